"""Installs, starts and serves a test cluster from FOLDER until Ctrl-C or SIGTERM."""

import argparse
import fcntl
import os
import signal
import threading
from pathlib import Path

from .supervisor import Supervisor


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.cluster.harness", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--no-controllers", action="store_true", help="leave out the controllers and the scheduler")
    parser.add_argument("--no-node", action="store_true", help="leave out the simulated node")
    parser.add_argument("--heartbeats", action="store_true", help="mark a node NotReady when it sends no heartbeats")
    parser.add_argument("--while-used", action="store_true", help="stop once nobody locks FOLDER/users.lock")
    options = parser.parse_args()
    folder = options.folder.resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: threading.Thread(target=stopping.set).start())

    with (folder / "users.lock").open("a") as users, (folder / "pid").open("a") as pid:
        try:
            fcntl.flock(pid, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SystemExit(f"a test cluster is already running in {folder}") from None
        pid.truncate(0)
        print(os.getpid(), file=pid, flush=True)

        def stop_when_unused():
            # The kernel drops a user's lock however that user ends, even on kill -9.
            fcntl.flock(users, fcntl.LOCK_EX)
            stopping.set()

        if options.while_used:
            threading.Thread(target=stop_when_unused, daemon=True).start()
        Supervisor(folder, stopping).serve(
            controllers=not options.no_controllers,
            node=not options.no_node,
            heartbeats=options.heartbeats,
            on_ready=lambda: print(f"export KUBECONFIG={folder / 'kubeconfig'}", flush=True),
        )


main()

"""Syncs an app and prints its progress: python run_sync.py APP NAMESPACE PATH..."""

import signal
import sys
import threading

from healthkit import HealthkitError
from healthkit.sync import Phase, Policy, Progress, sync


def main(app: str, namespace: str, *paths: str) -> int:
    shown: set[str] = set()

    def show(progress: Progress) -> None:
        lines = [f"{progress.step}: {each.object} is {each.verdict.status}" for each in progress.resources]
        for line in [*lines, progress.note]:
            if line and line not in shown:
                shown.add(line)
                print(line)

    # The library leaves signals to its caller.
    stop = threading.Event()
    signal.signal(signal.SIGINT, lambda *_: stop.set())
    try:
        result = sync(
            app,
            paths,
            namespace=namespace,
            create_namespace=True,
            policy=Policy(timeout=300),
            on_progress=show,
            stop=stop,
        )
    except HealthkitError as error:
        print(error, file=sys.stderr)
        return 2
    print(f"{result.phase} after {result.seconds:.0f}s. {result.message}".strip())
    return 0 if result.phase is Phase.SUCCEEDED else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

"""Runs whole processes in turn, and takes their medians."""

import os
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from tests.cluster.harness.control_plane import ControlPlane, running
from tests.cluster.harness.kube import until

HEALTHKIT = Path(sys.executable).with_name("healthkit")
# Without site-packages, which only our own programs need.
BARE_PYTHON = (sys.executable, "-I", "-S")
HERE = Path(__file__).parent


@dataclass(frozen=True)
class Run:
    seconds: float
    mebibytes: float
    output: str = ""


def environment(folder, kubeconfig=os.devnull):
    """Nothing of the user's: no customizations, proxies, caches or kubeconfig."""
    return {"PATH": os.defpath, "HOME": str(folder), "KUBECONFIG": str(kubeconfig), "LC_ALL": "C.UTF-8"}


def run(command, env, *, exit_code=0):
    with tempfile.TemporaryDirectory() as folder:
        report, output, errors = (Path(folder, name) for name in ("report", "output", "errors"))
        report.touch()
        with output.open("w") as stdout, errors.open("w") as stderr:
            timed = [*BARE_PYTHON, HERE / "stopwatch.py", report, *command]
            subprocess.run(timed, env=env, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr, check=True)
        code, seconds, mebibytes = report.read_text().split()
        text = output.read_text(encoding="utf-8")
        assert int(code) == exit_code, f"{command} exited with {code}:\n{errors.read_text()[-2000:]}{text[-2000:]}"
        return Run(float(seconds), float(mebibytes), text)


def race(contenders, rounds, *, warm_up=True):
    """Each contender is a function that does the work once, makes sure that it was done, and returns its Run."""
    names = list(contenders)
    runs = {name: [] for name in names}
    for number in range(-warm_up, rounds):
        # The order turns, so that nobody always inherits the same neighbour's background work.
        turn = number % len(names)
        for name in names[turn:] + names[:turn]:
            done = contenders[name]()
            if number >= 0:
                runs[name].append((done.seconds, done.mebibytes))
    return {name: Run(*map(median, zip(*figures, strict=True))) for name, figures in runs.items()}


def tally_of_table(output):
    """How many rows of healthkit's table have each status."""
    rows = output.partition("\n\n")[0].splitlines()[1:]
    return Counter(row.split(maxsplit=3)[2] for row in rows if not row.startswith(" "))


@contextmanager
def control_plane(folder, **parts):
    """Gives the control plane and an environment that leads to it, as a user whom the audit log leaves out."""
    try:
        with running(folder, **parts):
            yield ControlPlane(folder), environment(folder, folder / "machinery.kubeconfig")
    finally:
        until(lambda: not (folder / "etcd").exists() and not list(folder.glob("*.pid")))

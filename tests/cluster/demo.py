"""What scripts/demo-sync shows."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.cluster.harness.control_plane import REPOSITORY, ControlPlane, running

WHOLE = ["sync", "shop", "-f", "examples/shop", "-n", "shop", "--create-namespace"]
BROKEN = ["sync", "billing", "-f", "examples/billing.yaml", "-n", "billing", "--create-namespace", "--grace", "5s"]


def show(kubeconfig):
    """Returns whether the first sync succeeded and the second failed."""

    def run(arguments):
        print(f"\n$ healthkit {' '.join(arguments)}", flush=True)
        environment = {**os.environ, "KUBECONFIG": str(kubeconfig)}
        return subprocess.run(
            [sys.executable, "-m", "healthkit", *arguments], cwd=REPOSITORY, env=environment
        ).returncode

    return (run(WHOLE), run(BROKEN)) == (0, 1)


if __name__ == "__main__":
    print("Starting a control plane on loopback. The first run downloads it.", flush=True)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, running(Path(folder)):
        as_expected = show(ControlPlane(folder).kubeconfig)
    print("\nThe second sync was meant to fail." if as_expected else "\nThe demo did not go as it should.")
    sys.exit(not as_expected)

"""Runs the real Prometheus and promtool."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
import urllib3
import yaml
from filelock import FileLock

from . import binaries
from .commands import free_ports
from .control_plane import log_tail
from .kube import until

# Installed apart from the Kubernetes programs, so that a change to one pin does not download the others again.
PACKAGES = ("prometheus ==2.34.0",)


def promtool(*arguments, input=None):
    done = subprocess.run(
        [shutil.which("promtool") or _debians_promtool(), *arguments], input=input, capture_output=True
    )
    assert done.returncode == 0, (done.stdout + done.stderr).decode()


def _debians_promtool():
    """conda-forge's package lacks it. Debian's is only unpacked: that needs no root, and starts no service."""
    path = binaries.cache_folder() / "promtool"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        # From Debian 13 on, it is a package of its own.
        for package in ("prometheus", "promtool"):
            if not path.exists() and shutil.which("apt-get"):
                with tempfile.TemporaryDirectory(dir=path.parent) as folder:
                    unpack = f"apt-get download {package} && dpkg-deb --extract *.deb ."
                    subprocess.run(unpack, shell=True, cwd=folder, capture_output=True)
                    if (unpacked := Path(folder, "usr/bin/promtool")).exists():
                        unpacked.rename(path)
    if not path.exists():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("promtool is not on PATH, and `apt-get download prometheus` did not give it; try `apt-get update`")
    return path


@contextlib.contextmanager
def running_prometheus(folder, scrape_config):
    """Yields a function that runs a query and returns its series."""
    (port,) = free_ports(1)
    configuration = {"global": {"scrape_interval": "1s"}, "scrape_configs": [scrape_config]}
    (folder / "prometheus.yaml").write_text(yaml.safe_dump(configuration))
    command = [
        binaries.path("prometheus", PACKAGES),
        "--config.file=prometheus.yaml",
        f"--web.listen-address=127.0.0.1:{port}",
    ]
    pool = urllib3.HTTPConnectionPool("127.0.0.1", port, retries=False, timeout=30)

    def is_ready():
        assert process.poll() is None, f"Prometheus exited:\n{log_tail(folder, 'prometheus')}"
        with contextlib.suppress(urllib3.exceptions.HTTPError):
            return pool.request("GET", "/-/ready").status == 200
        return False

    def query(expression):
        answer = pool.request("GET", "/api/v1/query", fields={"query": expression}).json()
        assert answer["status"] == "success", (expression, answer)
        return answer["data"]["result"]

    with (folder / "prometheus.log").open("wb") as log:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd=folder, env={})
    try:
        until(is_ready, timeout=120)
        yield query
    finally:
        process.kill()
        process.wait()

import contextlib
import os
import secrets
from pathlib import Path

import pytest

from tests.cluster.harness.command_line import CommandLine
from tests.cluster.harness.control_plane import ControlPlane, PrivateControlPlane, running
from tests.cluster.harness.proxy import FaultProxy

# Owners come before what they own, so that nothing is made again.
WORKLOADS = (
    ("batch/v1", "CronJob"),
    ("batch/v1", "Job"),
    ("apps/v1", "Deployment"),
    ("apps/v1", "StatefulSet"),
    ("apps/v1", "DaemonSet"),
    ("apps/v1", "ReplicaSet"),
    ("v1", "Pod"),
    ("v1", "PersistentVolumeClaim"),
)


@pytest.fixture(scope="session")
def control_plane(tmp_path_factory):
    """The cluster that the whole run shares, or the running one in the folder HEALTHKIT_TEST_CLUSTER."""
    if given := os.environ.get("HEALTHKIT_TEST_CLUSTER"):
        if not (Path(given) / "kubeconfig").exists():
            pytest.fail(
                f"no test cluster is running in {given}: start one with python -m tests.cluster.harness {given}"
            )
        yield ControlPlane(given)
        return
    base = tmp_path_factory.getbasetemp()
    with running((base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "cluster") as folder:
        yield ControlPlane(folder)


@pytest.fixture
def own_control_plane(request, tmp_path_factory):
    """A private API server. Parametrize it indirectly with {"controllers": True, "node": True} to run pods too."""
    parts = {"controllers": False, "node": False, **getattr(request, "param", {})}
    with running(tmp_path_factory.mktemp("cluster"), **parts) as folder:
        yield PrivateControlPlane(folder)


@pytest.fixture(scope="session")
def kube(control_plane):
    return control_plane.kube


@pytest.fixture
def unique():
    return f"t-{secrets.token_hex(5)}"


@pytest.fixture
def namespace(kube):
    name = kube.create_namespace(f"ns-{secrets.token_hex(5)}")
    yield name
    # Deleting the namespace itself would make its controller sweep every type, several times over.
    for api_version, kind in WORKLOADS:
        kube.request("DELETE", kube.path(api_version, kind, name), {"propagationPolicy": "Background"})


@pytest.fixture
def healthkit(control_plane, tmp_path_factory):
    with contextlib.closing(CommandLine(control_plane.kubeconfig, tmp_path_factory.mktemp("home"))) as command_line:
        yield command_line


@pytest.fixture
def proxy(control_plane, tmp_path_factory):
    with contextlib.closing(FaultProxy(control_plane, tmp_path_factory.mktemp("proxy"))) as fault_proxy:
        yield fault_proxy

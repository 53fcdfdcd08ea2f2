"""What the generic check and `healthkit new` take from a CRD holds on a real API server."""

import pytest

from healthkit import Evaluator
from tests.cluster.harness.kube import ignoring
from tests.manifests import manifest
from tests.unit.checks.support import definition

KEEPS = {"x-kubernetes-preserve-unknown-fields": True}


@pytest.fixture
def install(kube, namespace, unique):
    """Installs a CRD in a group of the test's own, and creates the object `one`."""
    installed = []

    def install(*arguments, **root):
        crd = definition(*arguments, kind=f"{unique}.example.com/Gadget", **root)
        crd["spec"]["versions"][0]["subresources"] = {"status": {}}
        installed.append(crd["metadata"]["name"])
        kube.apply(crd)
        api_version = f"{unique}.example.com/v1"

        def is_served():
            with ignoring(404, 429, 503):
                return kube.list(api_version, "Gadget", namespace) is not None
            return False

        kube.until(is_served)
        kube.apply(manifest(api_version, "Gadget", "one"), namespace)
        return crd, api_version

    yield install
    for name in installed:
        kube.delete("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", name)


@pytest.mark.parametrize(
    ("status", "root"), [(None, {}), (None, KEEPS), ({"type": "object"}, KEEPS), ({"type": "object", **KEEPS}, {})]
)
def test_a_kind_is_passive_exactly_when_the_server_drops_its_status(kube, namespace, install, status, root):
    crd, api_version = install(status, **root)
    new = kube.get(api_version, "Gadget", namespace, "one")
    kube.patch_status(api_version, "Gadget", namespace, "one", {"phase": "Ready"})
    dropped = not kube.get(api_version, "Gadget", namespace, "one").get("status")
    assert (Evaluator(definitions=[crd]).evaluate(new).reason == "Passive") == dropped


def test_new_reads_the_crd_of_a_live_object(healthkit, namespace, install, tmp_path):
    crd, _ = install({"type": "object", **KEEPS}, {"Health": ".status.colour"})
    done = healthkit("new", f"{crd['metadata']['name']}/one", "-n", namespace, "--dir", str(tmp_path / "checks"))
    assert done.returncode == 0, done.stderr
    assert "status.colour" in next((tmp_path / "checks").rglob("health.lua")).read_text()


def test_check_waits_for_the_column_of_a_live_crd(kube, namespace, install, ask):
    crd, api_version = install({"type": "object", **KEEPS}, {"Health": ".status.colour"})
    target = f"{crd['metadata']['name']}/one"
    assert ask("check", target)[1]["Gadget/one"]["reason"] == "AwaitingStatus"
    kube.patch_status(api_version, "Gadget", namespace, "one", {"colour": "green"})
    assert ask("check", target)[1]["Gadget/one"]["reason"] == "Green"

"""A custom kind whose health the test sets, with no controller in between."""

from tests.manifests import manifest

GROUP = "live.example.com"


def readiness(ready):
    return {"conditions": [{"type": "Ready" if ready else "Reconciling", "status": "True"}]}


def add_widget(kube, namespace, name="one", *, ready=False, labels=None):
    widget = manifest(kube.install_crd(GROUP, "LiveWidget"), "LiveWidget", name)
    widget["metadata"]["labels"] = labels or {}
    kube.apply(widget, namespace)
    set_ready(kube, namespace, name, ready=ready)


def set_ready(kube, namespace, name="one", *, ready=True):
    kube.patch_status(f"{GROUP}/v1", "LiveWidget", namespace, name, readiness(ready))

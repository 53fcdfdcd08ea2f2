"""Small manifests. The image's tag tells the simulated node how the container behaves."""

from healthkit.live.cache import Cache
from healthkit.live.clock import Clock
from healthkit.live.view import CacheView, Surroundings


def thing(api_version, kind, name, *, metadata=None, **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, **(metadata or {})}, **fields}


def pod_spec(tag="1.0", container=None, **spec):
    return {"containers": [{"name": "app", "image": f"example.com/shop/web:{tag}", **(container or {})}], **spec}


def pod(name="web", **spec):
    return thing("v1", "Pod", name, spec=pod_spec(**spec))


def workload(kind, spec, name="web", **fields):
    labels = {"app": name}
    if kind == "Job":
        template = {"spec": {"restartPolicy": "Never", **spec}}
        return thing("batch/v1", kind, name, spec={"template": template, **fields})
    template = {"metadata": {"labels": labels}, "spec": spec}
    return thing("apps/v1", kind, name, spec={"selector": {"matchLabels": labels}, "template": template, **fields})


def mounting(volume, **spec):
    mount = {"volumeMounts": [{"name": "data", "mountPath": "/data"}]}
    return pod_spec(container=mount, volumes=[{"name": "data", **volume}], **spec)


def claim(storage_class):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    return thing("v1", "PersistentVolumeClaim", "data", spec={**spec, "storageClassName": storage_class})


def child_of(owner):
    reference = {key: owner[key] for key in ("apiVersion", "kind")}
    reference |= {key: owner["metadata"][key] for key in ("name", "uid")}
    return {"ownerReferences": [{**reference, "controller": True}]}


def event(about, reason, message, type="Warning", **overrides):
    subject = {key: about[key] for key in ("apiVersion", "kind")}
    subject |= {key: about["metadata"][key] for key in ("name", "namespace", "uid")}
    fields = {"involvedObject": subject | overrides, "type": type, "reason": reason, "message": message}
    return thing("v1", "Event", f"{subject['name']}.{reason.lower()}", **fields)


def ready(status, reason="", message="", type="Ready"):
    return {"conditions": [{"type": type, "status": status, "reason": reason, "message": message}]}


def view_of(cluster):
    return CacheView(Surroundings(Cache(cluster, Clock())), cluster)

"""A large cluster with no controllers, planted with apps of which a fifth are broken. `scan` and `serve` run on it."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from . import objects
from .racing import control_plane

APPS, REPLICAS = 1000, 10
# With the built-in kinds, more than 60 types have a state.
CUSTOM_KINDS = 42
_FAULTS = ("ImagePullFailed", "CrashLoop", "ImagePullFailed", "SecretNotFound")
_BAD_IMAGE = "example.com/shop/web:1.O"


@contextmanager
def planted_cluster(folder, apps=APPS):
    """Gives the control plane and an environment that leads to it. `plant_apps` can add more."""
    with control_plane(folder / "cluster", controllers=False, node=False) as (plane, env):
        for namespace in objects.NAMESPACES:
            plane.kube.create_namespace(namespace)
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda n: plane.kube.install_crd(f"group{n}.example.com", "Widget"), range(CUSTOM_KINDS)))
        plant_apps(plane.kube, range(apps))
        yield plane, env


def plant_apps(kube, numbers):
    """Each is a Service, a Deployment, its ReplicaSet and its pods. A broken pod has an Event."""
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: _plant_app(kube, number), numbers))


def fault_of(number):
    """The reason of the app's problem, or "" for a sound one."""
    return _FAULTS[number // 5 % len(_FAULTS)] if number % 5 == 4 else ""


def namespace_of(number):
    return objects.NAMESPACES[number // 10 % len(objects.NAMESPACES)]


def broken_apps(apps):
    """How many Deployments the problems of each reason affect."""
    return Counter(filter(None, map(fault_of, range(apps))))


def _plant_app(kube, number):
    fault = fault_of(number)
    deployment = objects.deployment(number)
    deployment["spec"]["replicas"] = REPLICAS
    template = deployment["spec"]["template"]
    if fault == "ImagePullFailed":
        template["spec"]["containers"][0]["image"] = _BAD_IMAGE
    if fault == "SecretNotFound":
        template["spec"]["containers"][0]["envFrom"] = [{"secretRef": {"name": "db-login"}}]
    counts = {"observedGeneration": 1, "replicas": REPLICAS}
    counts |= dict.fromkeys(("readyReplicas", "availableReplicas"), 0 if fault else REPLICAS)
    deployment["status"] |= counts | {"updatedReplicas": REPLICAS}
    name = f"web-{number}"
    _plant(kube, objects.service(number), name)
    deployment = _plant(kube, deployment, name)

    labels = template["metadata"]["labels"] | {"pod-template-hash": "5d8f7c9b64"}
    spec = {"replicas": REPLICAS, "selector": {"matchLabels": labels}, "template": template}
    template["metadata"]["labels"] = labels
    replica_set = {**deployment, "kind": "ReplicaSet", "spec": spec, "status": counts}
    replica_set = _plant(kube, replica_set, f"{name}-5d8f7c9b64", deployment, labels)
    for index in range(REPLICAS):
        pod = objects.pod(number, sound=not fault)
        pod["spec"]["containers"] = template["spec"]["containers"]
        reason, message = _break(pod, fault) if fault else ("", "")
        pod = _plant(kube, pod, f"{name}-5d8f7c9b64-{index:05}", replica_set, labels)
        if fault:
            metadata = {key: pod["metadata"][key] for key in ("name", "namespace")}
            subject = {"apiVersion": "v1", "kind": "Pod", "uid": pod["metadata"]["uid"], **metadata}
            event = {"type": "Warning", "reason": reason, "message": message, "count": 9, "involvedObject": subject}
            event["lastTimestamp"] = pod["metadata"]["creationTimestamp"]
            kube.create({"apiVersion": "v1", "kind": "Event", "metadata": metadata, **event})


def _break(pod, fault):
    """Gives the pod the status of the fault, and returns the reason and message of its Event."""
    waiting, event, message = {
        "ImagePullFailed": ("ImagePullBackOff", "Failed", f'Failed to pull image "{_BAD_IMAGE}": not found'),
        "CrashLoop": ("CrashLoopBackOff", "BackOff", "Back-off restarting failed container web"),
        "SecretNotFound": ("CreateContainerConfigError", "Failed", 'secret "db-login" not found'),
    }[fault]
    container = pod["status"]["containerStatuses"][0]
    container |= {"started": False, "state": {"waiting": {"reason": waiting, "message": message}}}
    if fault == "CrashLoop":
        container |= {"restartCount": 7, "lastState": {"terminated": {"exitCode": 1, "reason": "Error"}}}
    else:
        pod["status"]["phase"] = "Pending"
    return event, message


def _plant(kube, resource, name, owner=None, labels=None):
    """Creates the object, and then gives it its status."""
    namespace = resource["metadata"]["namespace"]
    metadata = {"name": name, "namespace": namespace, "labels": labels or resource["metadata"]["labels"]}
    if owner:
        reference = {key: owner["metadata"][key] for key in ("name", "uid")}
        reference |= {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "controller": True}
        metadata["ownerReferences"] = [reference]
    created = kube.create(resource | {"metadata": metadata})
    if created.get("status") != resource["status"]:
        path = kube.path(resource["apiVersion"], resource["kind"], namespace, name)
        kube.request("PUT", f"{path}/status", created | {"status": resource["status"]})
    return created

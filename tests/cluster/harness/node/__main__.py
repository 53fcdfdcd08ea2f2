"""Registers the node with the control plane in the given folder, and plays its part until killed."""

import queue
import sys
import threading
from functools import partial
from pathlib import Path

from .. import credentials
from ..kube import Kube
from . import provisioner
from .container import timestamp
from .events import Recorder
from .follow import follow
from .kubelet import Kubelet
from .logs import LogServer

NAME = "simulated"


def register(kube, port):
    labels = {"kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64", "kubernetes.io/hostname": NAME}
    capacity = {"cpu": "1000", "memory": "4Ti", "ephemeral-storage": "100Ti", "pods": "10000"}
    now = {"lastHeartbeatTime": timestamp(), "lastTransitionTime": timestamp()}
    ready = {"type": "Ready", "status": "True", "reason": "KubeletReady", "message": "kubelet is posting ready status"}
    status = {
        "capacity": capacity,
        "allocatable": capacity,
        "conditions": [ready | now],
        "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": port}},
        "nodeInfo": {"kubeletVersion": kube.request("GET", "/version")["gitVersion"], "operatingSystem": "linux"},
    }
    kube.apply({"apiVersion": "v1", "kind": "Node", "metadata": {"name": NAME, "labels": labels}})
    kube.patch_status("v1", "Node", "", NAME, status)


def main(folder):
    kube = Kube(*credentials.read_kubeconfig(folder / "machinery.kubeconfig"))
    logs = LogServer(kube, credentials.server_context(folder))
    recorder = Recorder(kube, NAME)
    kubelet = Kubelet(kube, recorder)
    register(kube, logs.server_port)

    # If any part fails the process ends, and the supervisor starts it afresh.
    failures = queue.SimpleQueue()
    threading.excepthook = lambda failure: failures.put(failure.exc_value)
    for part in (
        partial(logs.serve_forever, 60),
        recorder.run,
        kubelet.run,
        partial(follow, kube, "v1", "Pod", kubelet.pod_changed, kubelet.pod_deleted, f"spec.nodeName={NAME}"),
        partial(follow, kube, "v1", "Secret", kubelet.reference_changed),
        partial(follow, kube, "v1", "ConfigMap", kubelet.reference_changed),
        partial(follow, kube, "v1", "PersistentVolumeClaim", partial(provisioner.provision, kube)),
        partial(follow, kube, "v1", "PersistentVolume", partial(provisioner.reclaim, kube)),
    ):
        threading.Thread(target=part, daemon=True).start()
    raise failures.get()


main(Path(sys.argv[1]))

"""Reports Events as the kubelet does: in the background, with repeats counted on one Event."""

import queue
import time
import traceback

from ..kube import ignoring
from .container import timestamp


class Recorder:
    def __init__(self, kube, node_name):
        self._kube, self._node_name = kube, node_name
        self._queue = queue.SimpleQueue()
        self._sent = {}

    def record(self, pod, type, reason, message, field):
        target = {key: pod["metadata"][key] for key in ("namespace", "name", "uid", "resourceVersion")}
        self._queue.put(({"apiVersion": "v1", "kind": "Pod", "fieldPath": field, **target}, type, reason, message))

    def run(self):
        while True:
            event = self._queue.get()
            try:
                with ignoring(403, 404):  # The namespace is going or gone.
                    self._send(*event)
            except Exception:
                traceback.print_exc()

    def _send(self, target, type, reason, message):
        key, now = (target["uid"], target["fieldPath"], reason, message), timestamp()
        name, count = self._sent.get(key, (f"{target['name'][:230]}.{time.time_ns():x}", 0))
        if count:
            self._kube.patch("v1", "Event", target["namespace"], name, {"count": count + 1, "lastTimestamp": now})
        else:
            event = {
                "apiVersion": "v1",
                "kind": "Event",
                "metadata": {"name": name, "namespace": target["namespace"]},
                "involvedObject": target,
                "type": type,
                "reason": reason,
                "message": message,
                "count": 1,
                "firstTimestamp": now,
                "lastTimestamp": now,
                "source": {"component": "kubelet", "host": self._node_name},
                "reportingComponent": "kubelet",
                "reportingInstance": self._node_name,
            }
            self._kube.create(event)
        self._sent[key] = name, count + 1

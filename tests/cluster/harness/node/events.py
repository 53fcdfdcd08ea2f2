"""Reports Events as the kubelet does: in the background, with repeats counted on one Event, and rate-limited."""

import collections
import queue
import time
import traceback

from ..kube import ignoring
from .container import SPEED_UP, timestamp

# client-go's spam filter. A pod has one allowance for its Normal Events, and one for its Warnings.
BURST = 25
REFILL_SECONDS = 300 / SPEED_UP


class Recorder:
    def __init__(self, kube, node_name):
        self._kube, self._node_name = kube, node_name
        self._queue = queue.SimpleQueue()
        self._names = {}
        self._counts = collections.Counter()
        self._allowances = {}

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
        self._counts[key] += 1  # One that is dropped still counts in the next that is sent.
        if not self._allows(target["uid"], type):
            return
        count = self._counts[key]
        if name := self._names.get(key):
            self._kube.patch("v1", "Event", target["namespace"], name, {"count": count, "lastTimestamp": now})
        else:
            name = f"{target['name'][:230]}.{time.time_ns():x}"
            event = {
                "apiVersion": "v1",
                "kind": "Event",
                "metadata": {"name": name, "namespace": target["namespace"]},
                "involvedObject": target,
                "type": type,
                "reason": reason,
                "message": message,
                "count": count,
                "firstTimestamp": now,
                "lastTimestamp": now,
                "source": {"component": "kubelet", "host": self._node_name},
                "reportingComponent": "kubelet",
                "reportingInstance": self._node_name,
            }
            self._kube.create(event)
            self._names[key] = name

    def _allows(self, uid, type):
        now = time.monotonic()
        left, since = self._allowances.get((uid, type), (BURST, now))
        left = min(BURST, left + (now - since) / REFILL_SECONDS)
        allowed = left >= 1
        self._allowances[uid, type] = left - allowed, now
        return allowed

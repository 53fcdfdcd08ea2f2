"""Notes every change to the cluster's workloads, pods and Events, to save as the replay tests' recordings."""

import threading
import time
from functools import partial

from tests.cluster.harness.node.follow import follow
from tests.replay import recording

TYPES = {
    "v1": ("Pod", "Event", "Node"),
    "batch/v1": ("Job",),
    "apps/v1": ("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "ControllerRevision"),
}


class Recorder:
    def __init__(self, kube):
        self._rows, self._known, self._closed = [], set(), threading.Event()
        for api_version, kinds in TYPES.items():
            for kind in kinds:
                note = partial(self._note, {"apiVersion": api_version, "kind": kind})
                arguments = (kube, api_version, kind, note, partial(note, deleted=True))
                threading.Thread(target=follow, args=arguments, kwargs={"stop": self._closed}, daemon=True).start()

    def close(self):
        """The watches end, quietly, when the API server does."""
        self._closed.set()

    def save(self, namespace, began, folder):
        """Saves what has happened in a namespace, and to the node if that is the scenario's subject."""
        rows = [
            {"t": round(wall - began, 2), "wall": round(wall, 2), "type": type, "object": resource}
            for wall, type, resource in sorted(self._rows[:], key=lambda row: row[0])
            if resource["metadata"].get("namespace") == namespace
            or (resource["kind"] == "Node" and namespace.startswith("node-") and wall >= began)
        ]
        recording.save(namespace, rows, folder)

    def _note(self, header, resource, deleted=False):
        uid = resource["metadata"]["uid"]
        type = "DELETED" if deleted else "MODIFIED" if uid in self._known else "ADDED"
        self._known.add(uid)
        self._rows.append((time.time(), type, {**header, **resource}))

"""Advances each of the node's pods when it changes or a timer of its own is due, and reports the result."""

import math
import threading
import time
import traceback

from ..kube import ignoring
from .pod import Pod

FINISHED = ("Succeeded", "Failed")


class Kubelet:
    def __init__(self, kube, recorder):
        self._kube, self._recorder = kube, recorder
        self._changed = threading.Condition()
        self._latest = {}
        self._pods = {}
        self._due = {}

    def pod_changed(self, resource):
        with self._changed:
            self._latest[resource["metadata"]["uid"]] = resource
            self._wake(resource["metadata"]["uid"], time.monotonic())

    def pod_deleted(self, resource):
        with self._changed:
            for table in (self._latest, self._pods, self._due):
                table.pop(resource["metadata"]["uid"], None)

    def reference_changed(self, resource):
        with self._changed:
            for pod in self._pods.values():
                if pod.namespace == resource["metadata"]["namespace"] and pod.reported_phase == "Pending":
                    self._wake(pod.uid, time.monotonic())

    def run(self):
        while True:
            for uid in self._take_due():
                try:
                    with ignoring(404, 409):  # The pod is gone or replaced, and the watch will say so.
                        self._sync(uid)
                except Exception:
                    traceback.print_exc()
                    self._wake(uid, time.monotonic() + 1)

    def _wake(self, uid, moment):
        with self._changed:
            if uid in self._latest and moment < self._due.get(uid, math.inf):
                self._due[uid] = moment
                self._changed.notify()

    def _take_due(self):
        with self._changed:
            while not (due := [uid for uid, moment in self._due.items() if moment <= time.monotonic()]):
                self._changed.wait(min(self._due.values()) - time.monotonic() if self._due else None)
            for uid in due:
                del self._due[uid]
            return due

    def _sync(self, uid):
        with self._changed:
            if not (resource := self._latest.get(uid)):
                return
            if uid not in self._pods:
                self._pods[uid] = Pod(resource, self._kube, self._recorder)
            pod = self._pods[uid]
        if resource["status"]["phase"] not in FINISHED and pod.reported_phase not in FINISHED:
            status = pod.advance(resource)
            if status != pod.reported:
                patch = {"metadata": {"uid": uid}, "status": status}
                self._kube.patch("v1", "Pod", pod.namespace, f"{pod.name}/status", patch)
                pod.reported = status
            self._wake(uid, pod.next_wake)
        # Only after the final phase is reported: the Job controller counts a pod by it.
        if resource["metadata"].get("deletionGracePeriodSeconds"):
            options = {"gracePeriodSeconds": 0, "preconditions": {"uid": uid}}
            self._kube.request("DELETE", self._kube.path("v1", "Pod", pod.namespace, pod.name), options)

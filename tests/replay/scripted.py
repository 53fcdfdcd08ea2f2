"""Writes recordings of cases that the real ones lack: other kinds, several pods, and a node whose clock is off."""

import copy
from datetime import UTC, datetime

from healthkit.model.times import format_time

EPOCH = 1_900_000_000
KINDS = ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ReplicationController", "Pod")
PROBE = {"readinessProbe": {"tcpSocket": {"port": 80}}}


def stamp(t):
    return format_time(datetime.fromtimestamp(EPOCH + t, UTC))


class Script:
    """A workload called `web`, whose status follows its pods. `node_ahead` shifts the times that the node writes."""

    def __init__(self, kind="Deployment", *, replicas=1, probe=False, sidecar=False, node_ahead=0, annotations=None):
        self.kind, self.replicas, self.node_ahead, self.annotations = kind, replicas, node_ahead, annotations or {}
        self.target = f"{kind}/web"
        self.spec = {"containers": [{"name": "app", "image": "web:1", **(PROBE if probe else {})}]}
        self.sidecar = sidecar
        self._changes = []

    def runs(self, *lengths, pod=0, at=0, ready_after=0):
        """A pod that starts at `at` and crashes after each of these lengths. A last length of None is for ever."""
        self._changes.append((at - 1, pod, {"state": {"waiting": {"reason": "ContainerCreating"}}}))
        t, last = at, {}
        for restarts, length in enumerate(lengths):
            started = {"startedAt": stamp(t + self.node_ahead)}
            running = {"state": {"running": started}, "lastState": last, "restartCount": restarts}
            self._changes.append((t, pod, running))
            if length is None or ready_after <= length:
                self._changes.append((t + ready_after, pod, {**running, "ready": True}))
            if length is not None:
                t += length + 0.5
                last = {"terminated": {"exitCode": 1, **started, "finishedAt": stamp(t + self.node_ahead)}}
                backing_off = {"waiting": {"reason": "CrashLoopBackOff"}}
                self._changes.append((t, pod, {"state": backing_off, "lastState": last, "restartCount": restarts}))
                t += min(10 * 2 ** (restarts - 1), 300) if restarts else 1
        return self

    def waits(self, reason, *, pod=0, at=0):
        self._changes.append((at, pod, {"state": {"waiting": {"reason": reason}}}))
        return self

    def is_evicted(self, *, pod=0, at):
        self._changes.append((at, pod, None))
        return self

    def rows(self):
        pods, rows = {}, []
        for t, number, status in sorted(self._changes, key=lambda change: change[0]):
            pod = pods[number] = copy.deepcopy(pods.get(number)) or self._pod(number, t)
            pod["metadata"]["resourceVersion"] = str(len(rows) + 1)
            changed = [pod, *self._evict(pod, t)] if status is None else [self._with_status(pod, status)]
            ready = sum(each["status"]["conditions"][0]["status"] == "True" for each in pods.values())
            for resource in (*changed, *self._owners(ready)):
                rows.append({"t": t, "wall": EPOCH + t, "type": "MODIFIED", "object": resource})
        return rows

    def _with_status(self, pod, status):
        status = {"name": "app", "ready": False, "restartCount": 0, **status}
        pod["status"]["conditions"][0]["status"] = str(status["ready"])
        if self.sidecar:
            app = {"name": "app", "ready": True, "state": {"running": {"startedAt": pod["status"]["startTime"]}}}
            pod["status"].update(initContainerStatuses=[{**status, "name": "proxy"}], containerStatuses=[app])
        else:
            pod["status"]["containerStatuses"] = [status]
        return pod

    def _evict(self, pod, t):
        pod["status"].update(phase="Failed", reason="Evicted", conditions=[{"type": "Ready", "status": "False"}])
        if self.kind != "StatefulSet":
            return []
        # The replacement takes its name, and leaves only this.
        about = {"kind": "Pod", **{key: pod["metadata"][key] for key in ("name", "namespace", "uid")}}
        fields = {"involvedObject": about, "type": "Warning", "reason": "Evicted", "lastTimestamp": stamp(t)}
        return [_object("v1", "Event", f"evicted-{t}", **fields)]

    def _pod(self, number, t):
        names = {"Pod": "web", "StatefulSet": f"web-{number % self.replicas}"}
        owner = "ReplicaSet" if self.kind == "Deployment" else self.kind
        # A sidecar is in the pod and not in the template, as when a webhook injects it.
        spec = {**self.spec, "initContainers": [{"name": "proxy", "restartPolicy": "Always"}] if self.sidecar else []}
        status = {"phase": "Running", "startTime": stamp(t + self.node_ahead), "conditions": [{"type": "Ready"}]}
        pod = _object("v1", "Pod", names.get(self.kind, f"web-{number}"), owner, spec=spec, status=status)
        pod["metadata"].update(uid=f"pod-{number}", creationTimestamp=stamp(t), annotations=self.annotations)
        return pod

    def _owners(self, ready):
        if self.kind == "Pod":
            return []
        total = ("replicas", "updatedReplicas", "desiredNumberScheduled", "currentNumberScheduled")
        status = dict.fromkeys((*total, "updatedNumberScheduled"), self.replicas) | {"observedGeneration": 1}
        status |= dict.fromkeys(("readyReplicas", "availableReplicas", "numberReady", "numberAvailable"), ready)
        spec = {"replicas": self.replicas, "selector": {"matchLabels": {"app": "web"}}, "template": {"spec": self.spec}}
        api_version = "v1" if self.kind == "ReplicationController" else "apps/v1"
        owner = _object(api_version, self.kind, "web", spec=spec, status=status)
        owner["metadata"]["annotations"] = self.annotations
        if self.kind != "Deployment":
            return [owner]
        return [_object("apps/v1", "ReplicaSet", "web", "Deployment", spec=spec, status=status), owner]


def _object(api_version, kind, name, owner=None, **fields):
    metadata = {"name": name, "namespace": "shop", "uid": kind, "generation": 1, "labels": {"app": "web"}}
    if owner:
        metadata["ownerReferences"] = [{"kind": owner, "name": "web", "uid": owner}]
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}

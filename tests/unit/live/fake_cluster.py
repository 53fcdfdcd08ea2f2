"""An API server in memory, with just what the live layer asks of one, and a clock that tests move."""

import copy
import queue
import threading
from dataclasses import replace
from datetime import UTC, datetime

from healthkit.cluster import Page, ResourceType, UnknownTypeError
from healthkit.cluster.client import PAGE_SIZE
from healthkit.cluster.limit import Limit
from healthkit.cluster.threads import Threads
from healthkit.live.clock import Clock
from healthkit.model.selectors import matches_fields, matches_labels

TYPES = [
    ResourceType("v1", "Pod", "pods", True, has_status=True),
    ResourceType("v1", "Event", "events", True),
    ResourceType("v1", "Secret", "secrets", True),
    ResourceType("v1", "ConfigMap", "configmaps", True),
    ResourceType("apps/v1", "Deployment", "deployments", True, has_status=True),
    ResourceType("apps/v1", "ReplicaSet", "replicasets", True, has_status=True),
    ResourceType("batch/v1", "Job", "jobs", True, has_status=True),
    ResourceType("example.com/v1", "Widget", "widgets", True, has_status=True),
]


class FakeClock(Clock):
    """Time passes only when a test moves it, and by a microsecond at each look, so that no two moments are equal."""

    def __init__(self):
        self.moment = datetime(2026, 1, 5, tzinfo=UTC).timestamp()

    def now(self):
        self.moment += 1e-6
        return self.moment

    def wait(self, event, seconds):
        """Gives other threads a moment to bring news."""
        if not event.wait(0.002):
            self.moment += seconds
        return event.is_set()


class FakeCluster:
    """`requests` lists each (verb, plural, namespace, selector). `errors` is by verb and plural."""

    server, namespace, latency = "fake", "shop", 0.0
    concurrency, is_distant = 8, False

    def __init__(self):
        self.limit, self.threads = Limit(), Threads()
        self.served, self.requests, self.errors = list(TYPES), [], {}
        self.silent = threading.Event()
        self._objects, self._history, self._watches = {}, [], []
        self._lock = threading.RLock()

    def put(self, resource, change="MODIFIED"):
        with self._lock:
            resource = copy.deepcopy(resource)
            metadata = resource["metadata"]
            metadata.setdefault("namespace", "shop")
            metadata.setdefault("uid", f"{resource['kind']}-{metadata['name']}")
            metadata["resourceVersion"] = str(len(self._history) + 1)
            self._objects[resource["kind"], metadata["namespace"], metadata["name"]] = resource
            self._history.append((change, resource))
            for watch in self._watches:
                watch.put((change, resource))
            return resource

    def remove(self, resource):
        with self._lock:
            metadata = self.put(resource, "DELETED")["metadata"]
            del self._objects[resource["kind"], metadata["namespace"], metadata["name"]]

    def sent(self, *verbs):
        return [request for request in self.requests if request[0] in verbs]

    def limited(self, limit):
        other = copy.copy(self)
        other.limit = limit
        return other

    def allowing_lag(self, allowed=True):
        return self

    def within(self, deadline, cancelled=None):
        return self.limited(self.limit.narrowed(deadline, cancelled))

    def types(self):
        self._request("discover", TYPES[0], "", "")
        return [replace(type, verbs=("get", "list", "watch")) for type in self.served]

    def forget_types(self):
        pass

    def silent_group_versions(self):
        return []

    def type_of(self, api_version, kind, refresh=False):
        return self.preferred_type(api_version, kind)

    def preferred_type(self, group, kind):
        for type in self.served:
            if type.kind == kind:
                return type
        raise UnknownTypeError(kind)

    def get(self, type, namespace, name, metadata_only=False):
        self._request("get", type, namespace, name)
        found = self._objects.get((type.kind, namespace, name))
        return found and _shown(found, metadata_only)

    def pages(self, type, namespace="", labels="", fields="", metadata_only=False):
        with self._lock:
            found = [each for each in self._objects.values() if _is_selected(each, type, namespace, labels, fields)]
            version = str(len(self._history))
        for start in range(0, len(found) or 1, PAGE_SIZE):
            self._request("list", type, namespace, labels or fields)
            yield Page([_shown(each, metadata_only) for each in found[start : start + PAGE_SIZE]], False, version)

    def changes(self, type, namespace, labels, fields, since, seconds, metadata_only):
        events = queue.SimpleQueue()
        with self._lock:
            self._request("watch", type, namespace, labels or fields)
            for event in self._history[int(since) :]:
                events.put(event)
            self._watches.append(events)
        while self.limit.remaining:
            try:
                change, resource = events.get(timeout=0.05)
            except queue.Empty:
                continue
            if not self.silent.is_set() and _is_selected(resource, type, namespace, labels, fields):
                yield change, _shown(resource, metadata_only)

    def log_tail(self, namespace, pod, container, previous, lines):
        self.requests.append(("log", "pods", namespace, pod))
        return "out of cheese"

    def _request(self, verb, type, namespace, selector):
        self.requests.append((verb, type.plural, namespace, selector))
        if error := self.errors.get((verb, type.plural)):
            raise error


def _is_selected(resource, type, namespace, labels, fields):
    is_here = resource["kind"] == type.kind and namespace in ("", resource["metadata"]["namespace"])
    return is_here and matches_labels(resource, labels) and matches_fields(resource, fields)


def _shown(resource, metadata_only):
    return {key: resource[key] for key in ("apiVersion", "kind", "metadata")} if metadata_only else resource


def add_deployment(cluster, name, state, namespace="shop", restarts=0):
    """A Deployment of one pod, whose container is waiting with the reason `state`, or is "ready"."""
    ready, labels = state == "ready", {"app": name}
    container = {"name": "main", "image": "web:1", "readinessProbe": {"tcpSocket": {"port": 80}}}
    template = {"metadata": {"labels": labels}, "spec": {"containers": [container]}}
    spec = {"replicas": 1, "selector": {"matchLabels": labels}, "template": template}
    counts = {"observedGeneration": 1, "replicas": 1, "updatedReplicas": 1}
    counts |= {"readyReplicas": 1, "availableReplicas": 1} if ready else {}

    def thing(api_version, kind, owner, **fields):
        metadata = {"name": name, "namespace": namespace, "labels": labels, "generation": 1}
        if owner:
            reference = {"apiVersion": "apps/v1", "kind": owner, "name": name, "uid": f"{owner}-{name}"}
            metadata["ownerReferences"] = [reference | {"controller": True}]
        return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}

    status = {"name": "main", "ready": ready, "restartCount": restarts}
    status["state"] = {"running": {"startedAt": "2026-01-01T00:00:00Z"}} if ready else {"waiting": {"reason": state}}
    if restarts:
        status["lastState"] = {"terminated": {"exitCode": 1}}
    conditions = [{"type": "Ready", "status": str(ready)}]
    pod_status = {"phase": "Running" if ready else "Pending", "conditions": conditions, "containerStatuses": [status]}
    cluster.put(thing("apps/v1", "ReplicaSet", "Deployment", spec=spec, status=counts))
    cluster.put(thing("v1", "Pod", "ReplicaSet", spec=template["spec"] | {"nodeName": "node"}, status=pod_status))
    return cluster.put(thing("apps/v1", "Deployment", None, spec=spec, status=counts))


def widget(name="one", ready=None):
    status = {} if ready is None else {"status": {"conditions": [{"type": "Ready", "status": str(ready)}]}}
    return {"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": name}, **status}

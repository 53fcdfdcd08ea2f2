"""The cache as the `View` that diagnoses read, with the containers' logs."""

from __future__ import annotations

import builtins
import copy
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar, cast

import msgspec

from healthkit.cluster import ApiError, Cluster, ClusterError, ResourceType
from healthkit.live.cache import ANY_AGE, Cache, Reads
from healthkit.live.clock import Clock
from healthkit.live.reader import Query, is_refusal, read_one, selector_value
from healthkit.model.errors import UnreadableError
from healthkit.model.identity import ObjectRef
from healthkit.model.logs import NO_LOG, end_of_log
from healthkit.model.pods import container_statuses
from healthkit.model.resource import Resource, int_at, text_at, uid_of
from healthkit.model.view import View, same_incarnation, secret_without_values
from healthkit.redaction.output import LOG_LINES, Output, masked_output

T = TypeVar("T")

_READ_ATTEMPTS = 3
_NEW_KIND_SECONDS = 30.0
# After a read got no answer, others would wait just as long, so none is tried for a moment.
_OUTAGE_SECONDS = 2.0
_REMOTE_SECONDS, _REMOTE_MAX_AGE_SECONDS = 15.0, 2.0
_LOG_READ_SECONDS = 5.0
_LOG_MAX_AGE_SECONDS = 30.0
# Logs cannot be watched. All pods together get one repeated read in this time.
_LOG_REREAD_SECONDS = 1.5
_MOST_RUNNING_LOGS = 100
_MOST_LOGS = 2000
_MOST_REMEMBERED = 1000


class _Tail(msgspec.Struct, frozen=True):
    run: object
    read_at: float
    text: str = ""
    error: str = ""


class Logs:
    """The last lines of containers, read once for each run. Thread-safe."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._tails: dict[tuple[str, str, bool], _Tail] = {}
        self._next_reread = ANY_AGE
        self._silent_nodes: dict[str, _Tail] = {}
        self._running_read_at: deque[float] = deque([ANY_AGE] * _MOST_RUNNING_LOGS, _MOST_RUNNING_LOGS)

    def tail(self, cluster: Cluster, pod: Resource, container: str, *, previous: bool, since: float) -> str:
        statuses = container_statuses(pod)
        status = next((each for each in statuses if each.get("name") == container), {})
        is_running = not previous and "running" in status.get("state", {})
        key = (uid_of(pod), container, is_running)
        # The count goes up when the next run starts, so a container that is running has ended one run fewer.
        run = (int_at(status, "restartCount") or 0) - (previous and "running" in status.get("state", {}))
        with self._lock:
            known, now = self._tails.get(key), self._clock.now()
            if known and known.read_at >= since:
                may_change = is_running or not known.text
                is_current = known.run == run and not (may_change and now - known.read_at > _LOG_MAX_AGE_SECONDS)
                if is_current or now < self._next_reread:
                    return _text_of(known)
                self._next_reread = now + _LOG_REREAD_SECONDS
            elif is_running and not self._may_read_running(now):
                return ""
        tail = self._read(cluster, pod, container, previous, run)
        with self._lock:
            self._tails.pop(key, None)
            self._tails[key] = tail
            if len(self._tails) > _MOST_LOGS:
                del self._tails[next(iter(self._tails))]
        return _text_of(tail)

    def _may_read_running(self, now: float) -> bool:
        """When hundreds of pods are not ready, a log for each would load their nodes and say little more."""
        if may := now - self._running_read_at[0] > _LOG_MAX_AGE_SECONDS:
            self._running_read_at.append(now)
        return may

    def _read(self, cluster: Cluster, pod: Resource, container: str, previous: bool, run: object) -> _Tail:
        ref, node, now = ObjectRef.of(pod), text_at(pod, "spec", "nodeName"), self._clock.now()
        # The API server passes this on to the node, and a dead node must not hold up each of its pods in turn.
        if (silent := self._silent_nodes.get(node)) and now - silent.read_at < _LOG_MAX_AGE_SECONDS:
            return _Tail(run, now, error=silent.error)
        bounded = cluster.within(time.monotonic() + _LOG_READ_SECONDS + cluster.latency)
        try:
            text = bounded.log_tail(ref.namespace, ref.name, container, previous=previous, lines=LOG_LINES)
        except ApiError as error:
            # With 400 or 404 that run, or the pod, has gone meanwhile.
            return _Tail(run, now, error="" if error.status in (400, 404) else _denial("get pods/log", ref, error))
        except ClusterError as error:
            if not cluster.limit.remaining:
                # It was the caller that had no more time, so the next one may fare better.
                raise UnreadableError(_denial("get pods/log", ref, error)) from None
            tail = self._silent_nodes[node] = _Tail(run, now, error=f"cannot read logs from node {node}: {error}")
            return tail
        text = end_of_log(text)
        return _Tail(run, now, "" if text.startswith(NO_LOG) else text)


class _Remembered(msgspec.Struct, frozen=True):
    value: Any
    queries: Reads
    since: float


@dataclass
class Surroundings:
    """What all the views of one command share. Without `bodies`, a search for causes spares ConfigMaps' data.

    Without `container_output`, nothing that a container wrote is quoted, and no Secret's values are read.
    """

    cache: Cache
    bodies: bool = True
    container_output: bool = True
    logs: Logs = field(init=False)
    # By the pod's UID and the text, with the time at which to try again if a Secret could not be read.
    outputs: dict[tuple[str, str], tuple[Output, float]] = field(default_factory=dict)
    outage: tuple[float, str] = (ANY_AGE, "")
    by_context: dict[str, Surroundings] = field(default_factory=dict)
    remembered: dict[Hashable, _Remembered] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.logs = Logs(self.cache.clock)


class CacheView:
    """Make one for each diagnosis: `queries` collects what that read, so that it can be repeated when those change.

    Every answer rests on a direct read from `since` or later. `peers` is the number of objects being diagnosed.
    `failures` has the reads that failed, by the name of the type. Only the first `most_logs` pods have logs.
    """

    def __init__(
        self,
        shared: Surroundings,
        cluster: Cluster,
        *,
        since: float = ANY_AGE,
        peers: int = 0,
        most_logs: float = float("inf"),
    ) -> None:
        self.threads = cluster.threads
        self.queries: Reads = {}
        self.failures: dict[str, ClusterError] = {}
        self._with_bodies = True
        self._failures_elsewhere: dict[str, ClusterError] = {}
        self._most_logs = most_logs
        self._pods_with_logs: set[str] = set()
        self._shared = shared
        self._cache = shared.cache
        self._given_cluster = cluster
        self._since = since
        self._peers = peers

    @cached_property
    def _cluster(self) -> Cluster:
        """Most views are for a check that reads nothing."""
        return self._given_cluster.limited(self._given_cluster.limit.narrowed(attempts=_READ_ATTEMPTS))

    def get(self, ref: ObjectRef) -> Resource | None:
        type = self._type(ref)
        return next(iter(self._select("get", Query.named(type, ref))), None) if type else None

    def list(
        self, api_version: str, kind: str, namespace: str = "", *, labels: str = "", fields: str = ""
    ) -> builtins.list[Resource]:
        if not (type := self._type(ObjectRef(api_version, kind, "", ""))):
            return []
        return self._select("list", Query(type, namespace if type.namespaced else "", labels=labels, fields=fields))

    def events(self, resource: Resource) -> builtins.list[Resource]:
        ref = ObjectRef.of(resource)
        fields = f"involvedObject.kind={ref.kind},involvedObject.name={selector_value(ref.name)}"
        # Events about a cluster-scoped object are kept in the default namespace.
        found = self.list("v1", "Event", ref.namespace or "default", fields=fields)
        return [event for event in found if same_incarnation(event, resource)]

    def has_kind(self, api_version: str, kind: str) -> bool:
        return self._type(ObjectRef(api_version, kind, "", "")) is not None

    def kinds(self) -> set[tuple[str, str]]:
        try:
            return {(each.group, each.kind) for each in self._cluster.types()}
        except ClusterError as error:
            self.failures["kinds"] = error
            raise UnreadableError(f"cannot look up the cluster's kinds: {error}") from None

    def log_tail(self, pod: Resource, container: str, *, previous: bool = False) -> str:
        if len(self._pods_with_logs - {uid_of(pod)}) >= self._most_logs:
            return ""
        self._pods_with_logs.add(uid_of(pod))
        tail = self._shared.logs.tail(self._cluster, pod, container, previous=previous, since=self._since)
        return tail and self.masked_output(pod, tail).text

    def masked_output(self, pod: Resource, text: str) -> Output:
        """The Secrets are read anew for each new text, so that they are no older than it. Their values are not kept."""
        if not self._shared.container_output:
            return Output()
        outputs, now = self._shared.outputs, self._cache.clock.now()
        output, expires = outputs.get((uid_of(pod), text), (Output(), ANY_AGE))
        if not output.secrets_masked and expires < now:
            output = masked_output(pod, text, self._secret_with_values)
            if len(outputs) >= _MOST_LOGS:
                outputs.clear()
            # A diagnosis asks again about the tail that it was given.
            outputs[uid_of(pod), text] = outputs[uid_of(pod), output.text] = (output, now + _LOG_MAX_AGE_SECONDS)
        return output

    def _secret_with_values(self, ref: ObjectRef) -> Resource | None:
        """A failure is none of the diagnosis: it only decides where the output may be shown."""
        bounded = self._cluster.within(time.monotonic() + _LOG_READ_SECONDS + self._cluster.latency)
        try:
            return read_one(bounded, ref)
        except ClusterError as error:
            raise UnreadableError(str(error)) from None

    def remembered(self, key: Hashable, build: Callable[[View], T]) -> T:
        memory = self._shared.remembered
        known = memory.get(key)
        if not known or known.since < self._since or self._cache.has_changed(known.queries):
            reads = copy.copy(self)
            reads.queries, reads.failures = {}, {}
            known = _Remembered(build(reads), reads.queries, self._since)
            self.failures |= reads.failures
            if len(memory) >= _MOST_REMEMBERED:
                memory.clear()
            if not reads.failures:
                memory[key] = known
        self.queries.update(known.queries | self.queries)
        return cast("T", known.value)

    def peek(self, key: Hashable, build: Callable[[View], T]) -> T:
        aside = copy.copy(self)
        aside.queries = {}
        value = aside.remembered(key, build)
        for query, revision in aside.queries.items():
            if not self._cache.whole_type_of(query.ref):
                self.queries.setdefault(query, revision)
        return value

    def part(self, *, since: float | None = None) -> CacheView:
        """A view whose `failures` are its own. With `since`, its answers rest on direct reads from then or later."""
        part = copy.copy(self)
        part.failures, part._failures_elsewhere = {}, {}
        if since is not None:
            part._since, part._cluster = since, self._cluster.allowing_lag(False)
        return part

    def sparing_data(self) -> CacheView:
        view = copy.copy(self)
        view._with_bodies = self._shared.bodies
        return view

    def outages(self) -> dict[str, ClusterError]:
        """The failures that may pass, unlike a denial by RBAC. Those in other clusters count too."""
        failures = self._failures_elsewhere | self.failures
        return {name: error for name, error in failures.items() if not is_refusal(error)}

    def seconds_left(self) -> float:
        return self._cluster.limit.remaining

    def at(self, destination: str) -> tuple[str, CacheView] | None:
        """Another cluster is not watched, so what was read there is kept only for a moment."""
        destinations, clock = self._cluster.destinations, self._cache.clock
        if not destinations or not (context := destinations.context_of(destination)):
            return None
        try:
            cluster = destinations.cluster(context, self._cluster.limit)
        except UnreadableError as error:
            self._failures_elsewhere["destination"] = ClusterError(str(error), transient=True)
            raise
        fresh = Surroundings(Cache(cluster, clock), self._shared.bodies, self._shared.container_output)
        shared = self._shared.by_context.setdefault(context, fresh)
        shared.cache.follow(())
        since = max(self._since, clock.now() - _REMOTE_MAX_AGE_SECONDS)
        bounded = cluster.within(time.monotonic() + _REMOTE_SECONDS)
        there = CacheView(shared, bounded, since=since, most_logs=self._most_logs - len(self._pods_with_logs))
        there.failures = there._failures_elsewhere = self._failures_elsewhere
        return context, there

    def _type(self, ref: ObjectRef) -> ResourceType | None:
        try:
            return self._cache.type_of(self._cluster, ref, recheck_after=_NEW_KIND_SECONDS)
        except ClusterError as error:
            self.failures[ref.kind] = error
            raise UnreadableError(f"cannot look up the kind {ref.kind}: {error}") from None

    def _select(self, verb: str, query: Query) -> builtins.list[Resource]:
        name = query.type.full_name
        failed_at, outage = self._shared.outage
        began = self._cache.clock.now()
        if failed_at >= self._since and began - failed_at < _OUTAGE_SECONDS:
            self.failures[name] = ClusterError(outage, transient=True)
            raise UnreadableError(outage)
        try:
            found = self._cache.select(self._cluster, query, since=self._since, peers=self._peers, reads=self.queries)
            if name == "configmaps" and self._with_bodies:
                bodies = self.threads.in_parallel(
                    lambda each: self._cache.with_body(self._cluster, query.type, each), found
                )
                return [body for body in bodies if body]
            return [secret_without_values(secret) for secret in found] if name == "secrets" else found
        except ClusterError as error:
            self.failures[name] = error
            denial, now = _denial(f"{verb} {name}", query.ref, error), self._cache.clock.now()
            if not isinstance(error, ApiError) and now - began >= _OUTAGE_SECONDS and self._cluster.limit.remaining:
                self._shared.outage = (now, denial)
            raise UnreadableError(denial) from None


def _text_of(tail: _Tail) -> str:
    if tail.error:
        raise UnreadableError(tail.error)
    return tail.text


def _denial(what: str, ref: ObjectRef, error: ClusterError) -> str:
    why = "RBAC forbids it" if error.status == 403 else error
    return f"cannot {what}{f' in namespace {ref.namespace}' if ref.namespace else ''}: {why}"

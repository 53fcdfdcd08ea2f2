"""A cluster's cache, as the Tracker's source."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from healthkit.checks.entry import Context
from healthkit.cluster import Cluster, ClusterError, ResourceType
from healthkit.gate.observation import Observation, placeholder
from healthkit.live.cache import Cache
from healthkit.live.clock import Clock
from healthkit.live.informer import TypeInformer
from healthkit.live.judge import NOT_FOUND, Judge, has_status_subresource, unreadable, with_address_of
from healthkit.live.reader import Query, holds_data, is_refusal
from healthkit.live.related import with_parts, with_pods, with_unknown_parts
from healthkit.live.store import CachedObject
from healthkit.live.tracker.tracked import Found, RecordingView, Source, Tracked
from healthkit.live.view import CacheView, Surroundings
from healthkit.model.identity import ObjectRef
from healthkit.model.verdict import Status
from healthkit.model.workloads import has_pods

_NEW_KIND_SECONDS = 3.0


class ClusterSource(Source):
    """Watches last as long as `cluster`. Reads go through `reading`, which the owner replaces to bound them."""

    def __init__(
        self, cluster: Cluster, judge: Judge, clock: Clock, *, cluster_wide: bool = False, packed: bool = False
    ) -> None:
        self.reading = cluster
        self.judge, self.evaluator = judge, judge.evaluator
        # How many objects will be explained in each namespace, where the owner knows that beforehand.
        self.peers_by_namespace: Mapping[str, int] = {}
        self.cache = Cache(cluster, clock, cluster_wide=cluster_wide, packed=packed)
        self.surroundings = Surroundings(self.cache)
        self._cluster, self._clock = cluster, clock

    def close(self) -> None:
        self.cache.close()

    def look_up(self, items: Sequence[Tracked]) -> list[Found]:
        found, queries = {}, {}
        for item in items:
            if informer := self.cache.whole_type_of(item.ref):
                found[item] = _from_whole_type(informer, item)
            elif not item.named:
                found[item] = Found(CachedObject(None, gone=True))
            elif isinstance(type := self.type_of(item.ref), ResourceType):
                queries[item] = Query.named(type, item.ref)
            else:
                found[item] = Found(CachedObject(None, gone=type is None, failure=type))
        reads: dict[Query, int] = {}
        answers = self.cache.get_all(self.reading, {query: it.since for it, query in queries.items()}, reads)
        with_bodies = [item for item, query in queries.items() if self._needs_body(item, query, answers[query])]
        bodies = self._cluster.threads.in_parallel(
            lambda item: self._with_body(queries[item], answers[queries[item]]), with_bodies
        )
        answers |= {queries[item]: body for item, body in zip(with_bodies, bodies, strict=True)}
        for item, query in queries.items():
            found[item] = Found(answers[query], query.type, {query: reads[query]} if query in reads else {})
        return [found[item] for item in items]

    def type_of(self, ref: ObjectRef) -> ResourceType | ClusterError | None:
        try:
            return self.cache.type_of(self.reading, ref, recheck_after=_NEW_KIND_SECONDS)
        except ClusterError as error:
            return error

    def view(self, item: Tracked, *, peers: int) -> CacheView:
        peers = self.peers_by_namespace.get(item.ref.namespace, peers)
        return CacheView(self.surroundings, self.reading, since=item.since, peers=peers, most_logs=item.wanted.logs)

    def observe(self, item: Tracked, found: Found, view: RecordingView, context: Context) -> Observation:
        target, known = item.target, found.object
        if known.error or known.gone or known.resource is None:
            return Observation(placeholder(target.ref), unreadable(known.error) if known.error else NOT_FOUND)
        resource = with_address_of(known.resource, target.manifest)
        return Observation(
            resource,
            self.judge.verdict(resource, found.type, context),
            applied=target.applied,
            manifest=target.manifest,
            status_subresource=has_status_subresource(found.type),
            observed_at=self._clock.utc(),
        )

    def with_pods_or_parts(self, seen: Observation, view: RecordingView, now: datetime) -> Observation:
        is_workload = has_pods(seen.resource)
        seen = with_pods(seen, view, now) if is_workload else with_parts(seen, view, self.judge, now)
        outage = next((error for error in view.failures.values() if not is_refusal(error)), None)
        if is_workload:
            # The verdict stands, but the gate must wait: with None it would do without the pods.
            return replace(seen, pods=()) if outage and seen.pods is None else seen
        return with_unknown_parts(seen, unreadable(f"its parts: {outage}")) if outage else seen

    def in_background(self, name: str, work: Callable[[], None]) -> None:
        self._cluster.threads.in_background(name, work)

    def is_stale(self, ref: ObjectRef) -> bool:
        informer = self.cache.whole_type_of(ref)
        return bool(informer and informer.lapse)

    def take_changes(self) -> tuple[set[ObjectRef], set[Query]]:
        return self.cache.take_changes()

    def is_watched(self, item: Tracked, seen: Observation) -> bool:
        return True

    def can_change_unseen(self, seen: Observation) -> bool:
        """Whether the observation may change although nothing that was read for it does."""
        # A check that failed may work the next time, and a kind that is not installed may come.
        return seen.verdict.status in (Status.UNKNOWN, Status.MISSING)

    def is_cancelled(self) -> bool:
        return not self._cluster.limit.remaining

    def _needs_body(self, item: Tracked, query: Query, known: CachedObject) -> bool:
        """Of Secrets and ConfigMaps, the cache has only the metadata."""
        is_there = holds_data(query.type) and known.resource is not None and not known.gone
        return is_there and (item.target.compared or self.judge.has_check(query.type))

    def _with_body(self, query: Query, known: CachedObject) -> CachedObject:
        assert known.resource
        try:
            body = self.cache.with_body(self.reading, query.type, known.resource)
        except ClusterError as error:
            return CachedObject(None, failure=error)
        return replace(known, resource=body, gone=body is None)


def _from_whole_type(informer: TypeInformer, item: Tracked) -> Found:
    """While it is cut off, its objects keep their last state, and none counts as missing."""
    resource, lapse = informer.last_known((item.ref.namespace, item.ref.name)), informer.lapse
    failure = lapse.error if lapse and item.named and resource is None else None
    return Found(CachedObject(resource, resource is None and not failure, failure), informer.query.type)

"""The one cache behind everything live. It shares informers among queries, and knows which answers have changed."""

import threading
from collections import ChainMap, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from itertools import chain

import msgspec

from healthkit.cluster import Cluster, ClusterError, ResourceType
from healthkit.live.clock import Clock
from healthkit.live.informer import Informer, TypeInformer
from healthkit.live.reader import (
    FEW,
    FEW_WHEN_DISTANT,
    Query,
    holds_data,
    read,
    read_unless_crowded,
    served_type,
    wider_queries,
    worth_listing,
)
from healthkit.live.store import CachedObject
from healthkit.model.freshness import is_older
from healthkit.model.identity import ObjectRef
from healthkit.model.resource import Resource

ANY_AGE = float("-inf")
# The queries that some work has read, each with the cache's revision at that time.
Reads = dict[Query, int]
# A watch that has gone silent is only noticed when it fails to end on time, so watches are short. With many of them
# they are longer, which keeps the renewals of all together under one request a second.
WATCH_SECONDS, _WATCH_SECONDS_PER_INFORMER, _LONGEST_WATCH_SECONDS = 5, 1.5, 600
# A scan has a heartbeat that notices an outage, so its watches can be longer still.
_WATCH_SECONDS_PER_TYPE = 5
POLL_SECONDS, _POLL_SECONDS_PER_INFORMER, _LONGEST_POLL_SECONDS = 1.0, 0.6, 10.0
# A query that has just been asked is kept, although nobody follows it yet.
_UNFOLLOWED_SECONDS = 2.0


class _Asked(msgspec.Struct):
    informer: Informer
    at: float
    # The value of the cache's `revision` at its last change.
    changed: int = 0


class Cache:
    """Thread-safe. A read lists what is not there yet; `follow` says what must then be kept up to date.

    Up to a few queries of a type in a namespace get an informer each. More share one for the namespace, unless RBAC
    forbids that or it holds far more than they select. With `cluster_wide`, namespaces share in the same way. Without
    it, a read's `peers` are taken to be in its namespace, and count before they have come.

    A scan holds whole types, which then answer every query that they cover. It is likely to ask much of any other
    type too, so from then on the first query of a type already tries to share.
    """

    def __init__(
        self,
        cluster: Cluster,
        clock: Clock,
        on_change: Callable[[], None] = lambda: None,
        *,
        cluster_wide: bool = False,
        packed: bool = False,
    ) -> None:
        self.clock = clock
        self.revision = 0
        self._cluster = cluster
        self.on_change = on_change
        self._cluster_wide, self._packed = cluster_wide, packed
        self._lock = threading.RLock()
        self._informers: dict[Query, Informer] = {}
        self._unshared: list[Informer] = []
        self._asked: dict[Query, _Asked] = {}
        self._widening: dict[ResourceType, threading.Lock] = defaultdict(threading.Lock)
        self._too_wide: dict[Query, int] = {}
        self._absent_kinds: dict[tuple[str, str], float] = {}
        self._expected: dict[tuple[str, str], set[ObjectRef]] = defaultdict(set)
        self._bodies: dict[Query, Resource | None] = {}
        self._whole_types: dict[Query, TypeInformer] = {}
        # By group, kind and namespace. It also has those that are still being listed.
        self._whole_by_kind: dict[tuple[str, str, str], TypeInformer] = {}
        self._changed_objects: set[ObjectRef] = set()
        self._changed_queries: set[Query] = set()
        # Informers report objects while they hold their own lock, so this one guards nothing but those two.
        self._changes_lock = threading.Lock()

    def expect(self, refs: Iterable[ObjectRef]) -> None:
        """These will be asked for, perhaps one at a time. Where there are many, they share from the first on."""
        with self._lock:
            for ref in refs:
                self._expected[ref.group, ref.kind].add(ref)

    def hold(self, cluster: Cluster, query: Query, keeps: Callable[[str], bool] | None = None) -> TypeInformer:
        """Lists a whole type, and keeps it until `release`. If the list fails, the informer has a `lapse`."""
        informer = TypeInformer(query, self.clock, self._changed, self._objects_changed, keeps)
        self._whole_by_kind[query.type.group, query.type.kind, query.namespace] = informer
        informer.ensure_read(cluster, query, ANY_AGE)
        with self._lock:
            self._whole_types[query] = informer
            self._forget_asked(query.type)
        return informer

    def watch(self, cluster: Cluster, query: Query) -> Informer:
        """Reads a query that it shares with no other, and keeps it up to date for as long as the cache lasts."""
        informer = self._new_informer(query)
        informer.ensure_read(cluster, query, ANY_AGE)
        with self._lock:
            self._unshared.append(informer)
            informer.start(self._cluster, self)
        return informer

    def whole_type_of(self, ref: ObjectRef) -> TypeInformer | None:
        """The informer that would have this object, also while `hold` is still listing its type."""
        group, held = ref.group, self._whole_by_kind
        informer = held.get((group, ref.kind, "")) or held.get((group, ref.kind, ref.namespace))
        # One that holds only the objects with some labels cannot say that any other is absent.
        if informer and informer.query.labels and not informer.last_known((ref.namespace, ref.name)):
            return None
        return informer if informer and informer.covers(ref.namespace) else None

    def release(self, query: Query) -> None:
        with self._lock:
            if informer := self._whole_types.pop(query, None):
                informer.stop()
                self._forget_asked(query.type)
                self._whole_by_kind = {key: it for key, it in self._whole_by_kind.copy().items() if it is not informer}
                self._objects_changed(informer.refs())

    def take_changes(self) -> tuple[set[ObjectRef], set[Query]]:
        """The objects of whole types that came, changed or went, and the queries that have a new answer."""
        with self._changes_lock:
            changes = self._changed_objects, self._changed_queries
            self._changed_objects, self._changed_queries = set(), set()
        return changes

    def reconnect(self, *, list_again: bool = False) -> None:
        with self._lock:
            for informer in self._all_informers():
                informer.reconnect(list_again=list_again)

    def select(
        self, cluster: Cluster, query: Query, *, since: float = ANY_AGE, peers: int = 0, reads: Reads | None = None
    ) -> list[Resource]:
        """`cluster` bounds any request that this needs. The answer rests on a direct read from `since` or later.

        `peers` says how many queries of this sort are likely to come. The query is noted in `reads`, for `has_changed`.
        Raises ClusterError if it cannot tell.
        """
        return self._informer(cluster, query, since, peers, reads).select(query)

    def get(
        self, cluster: Cluster, query: Query, *, since: float = ANY_AGE, reads: Reads | None = None
    ) -> CachedObject:
        try:
            return self._informer(cluster, query, since, 0, reads).get(query)
        except ClusterError as error:
            return CachedObject(None, failure=error)

    def get_all(
        self, cluster: Cluster, since: Mapping[Query, float], reads: Reads | None = None
    ) -> dict[Query, CachedObject]:
        """`get` for each query with its own `since`, in few requests."""

        def get(query: Query) -> CachedObject:
            return self.get(cluster, query, since=since[query], reads=reads)

        def read(queries: list[Query]) -> dict[Query, CachedObject]:
            with suppress(ClusterError):
                self._widen(cluster, [query for query in queries if query not in self._asked], 0)
            return cluster.threads.answers_to(
                get, [it for it in queries if not self._was_read(it, since[it])], cluster.concurrency
            )

        unread: dict[ResourceType, list[Query]] = defaultdict(list)
        for query in since:
            if not self._was_read(query, since[query]):
                unread[query.type].append(query)
        found = ChainMap(*cluster.threads.in_parallel(read, list(unread.values())))
        return {query: found.get(query) or get(query) for query in since}

    def with_body(self, cluster: Cluster, type: ResourceType, listed: Resource) -> Resource | None:
        """The whole of a Secret or ConfigMap, of which informers keep only the metadata."""
        query = Query.named(type, ObjectRef.of(listed))
        body = self._bodies.get(query)
        if body is None or is_older(body, listed):
            body = self._bodies[query] = next(iter(read(cluster, query).items), None)
        return body

    def type_of(self, cluster: Cluster, ref: ObjectRef, *, recheck_after: float) -> ResourceType | None:
        """None for a kind that is not installed. The server is asked about such a kind again after so many seconds."""
        kind, now = (ref.api_version, ref.kind), self.clock.now()
        if now - self._absent_kinds.get(kind, ANY_AGE) < recheck_after:
            return None
        if (type := served_type(cluster, ref)) is None:
            self._absent_kinds[kind] = now
        return type

    def has_changed(self, reads: Mapping[Query, int]) -> bool:
        return any((asked := self._asked.get(query)) is None or asked.changed > at for query, at in reads.items())

    def has_unwatched(self) -> bool:
        with self._lock:
            return not all(informer.is_watching for informer in self._informers.values())

    def follow(self, queries: Collection[Query]) -> None:
        """Watches what these queries have read, and drops the rest."""
        with self._lock:
            oldest = self.clock.now() - _UNFOLLOWED_SECONDS
            for query in [query for query, asked in self._asked.items() if asked.at < oldest and query not in queries]:
                self._asked.pop(query).informer.remove_query(query)
                self._bodies.pop(query, None)
            needed = {self._asked[query].informer for query in queries if query in self._asked}
            in_use = {asked.informer for asked in self._asked.values()}
            for informer in [*self._informers.values()]:
                if informer not in in_use:
                    self._informers.pop(informer.query).stop()
                elif informer in needed and not informer.is_watching:
                    informer.start(self._cluster, self)

    def follow_whole_types(self) -> None:
        with self._lock:
            for informer in self._whole_types.values():
                if not informer.is_watching:
                    informer.start(self._cluster, self)

    def close(self) -> None:
        with self._lock:
            for informer in self._all_informers():
                informer.stop()
            self._informers, self._whole_types, self._whole_by_kind, self._asked = {}, {}, {}, {}

    def watch_seconds(self) -> int:
        each = _WATCH_SECONDS_PER_TYPE if self._whole_types else _WATCH_SECONDS_PER_INFORMER
        return round(min(max(WATCH_SECONDS, len(self._all_informers()) * each), _LONGEST_WATCH_SECONDS))

    def poll_seconds(self, *, refused: bool) -> float:
        if refused:
            return max(_LONGEST_POLL_SECONDS, self.watch_seconds())
        polling = sum(informer.is_polling for informer in self._all_informers())
        return min(max(POLL_SECONDS, polling * _POLL_SECONDS_PER_INFORMER), _LONGEST_POLL_SECONDS)

    def _new_informer(self, query: Query) -> Informer:
        return Informer(query, self.clock, self._changed, packed=self._packed)

    def _all_informers(self) -> list[Informer]:
        return [*self._informers.values(), *self._whole_types.values(), *self._unshared]

    def _forget_asked(self, type: ResourceType) -> None:
        """Whoever asked about this type asks again, and finds the informer that now covers it."""
        asked = [query for query in self._asked if query.type == type]
        for query in asked:
            self._asked.pop(query).informer.remove_query(query)
        self._changed(asked)

    def _informer(self, cluster: Cluster, query: Query, since: float, peers: int, reads: Reads | None) -> Informer:
        if query not in self._asked:
            self._widen(cluster, [query], peers)
        with self._lock:
            asked = self._asked.get(query) or self._register(query)
            asked.at = self.clock.now()
        try:
            asked.informer.ensure_read(cluster, query, since)
        finally:
            asked.at = self.clock.now()
            if reads is not None:
                reads.setdefault(query, self.revision)
        return asked.informer

    def _was_read(self, query: Query, since: float) -> bool:
        asked = self._asked.get(query)
        return asked is not None and asked.informer.was_read(query, since)

    def _register(self, query: Query) -> _Asked:
        informer = self._covering(query) or self._informers.setdefault(query, self._new_informer(query))
        informer.add_query(query)
        self._asked[query] = _Asked(informer, self.clock.now(), self.revision)
        return self._asked[query]

    def _covering(self, query: Query) -> Informer | None:
        candidates = (*reversed(wider_queries(query)), query)
        by_labels = (it for it in self._whole_types if it.labels and _narrows(query, it))
        for each in chain(candidates, by_labels):
            if (whole := self._whole_types.get(each)) and whole.covers(query.namespace):
                return whole
        return next((self._informers[each] for each in candidates if each in self._informers), None)

    def _widen(self, cluster: Cluster, new: list[Query], peers: int) -> None:
        """Replaces a type's narrow informers, and those that `new` would add, with shared ones where that pays."""
        if not new:
            return
        type = new[0].type
        with self._lock:
            widening = self._widening[type]
        with cluster.limit.for_call().holding(widening, f"a list of {type.plural}"):
            while candidate := self._worth_sharing(new, peers):
                wider, saves = candidate
                self._too_wide[wider], started = saves, self.clock.now()
                if listing := read_unless_crowded(cluster, wider, saves, metadata_only=holds_data(type)):
                    informer = self._new_informer(wider)
                    informer.take_listing(wider, listing, started)
                    self._share(informer)
            # Registered before the next thread counts them.
            with self._lock:
                for query in new:
                    if query not in self._asked:
                        self._register(query)

    def _worth_sharing(self, new: Collection[Query], peers: int) -> tuple[Query, int] | None:
        """A wider query, and the number of narrow ones that it would stand for."""
        with self._lock:
            uncovered = [query for query in new if not self._covering(query)]
            if not uncovered:
                return None
            type = uncovered[0].type
            narrow = [*uncovered, *(each for each in self._informers if each.type == type)]
            narrow += [Query.named(type, ref) for ref in self._expected[type.group, type.kind]]
        few = 0 if self._whole_types else FEW_WHEN_DISTANT if self._cluster.is_distant else FEW
        lists = worth_listing(narrow, few, cluster_wide=self._cluster_wide, peers=0 if self._cluster_wide else peers)
        for wider in sorted(lists, key=lambda query: query.namespace):
            saves = max(len(lists[wider]), peers)
            # One that was refused or too crowded is tried again when it would save twice as much.
            if not lists[wider].isdisjoint(uncovered) and saves >= 2 * self._too_wide.get(wider, 0):
                return wider, saves
        return None

    def _share(self, shared: Informer) -> None:
        with self._lock:
            self._informers[shared.query] = shared
            del self._too_wide[shared.query]
            moved = [query for query in self._asked if shared.query in (query, *wider_queries(query))]
            for query in moved:
                self._asked[query].informer = shared
                shared.add_query(query)
            for query in [query for query in self._informers if shared.query in wider_queries(query)]:
                self._informers.pop(query).stop()
        self._changed(moved)

    def _changed(self, queries: Collection[Query]) -> None:
        if not queries:
            return
        with self._lock:
            self.revision += 1
            for query in queries:
                if asked := self._asked.get(query):
                    asked.changed = self.revision
        with self._changes_lock:
            self._changed_queries.update(queries)
        self.on_change()

    def _objects_changed(self, refs: Collection[ObjectRef]) -> None:
        with self._changes_lock:
            self._changed_objects.update(refs)
        self.on_change()


def _narrows(query: Query, held: Query) -> bool:
    """Whether it asks for some of the objects that were selected by their labels."""
    is_there = query.type == held.type and held.namespace in ("", query.namespace) and not query.fields
    return is_there and set(held.labels.split(",")) <= set(query.labels.split(","))

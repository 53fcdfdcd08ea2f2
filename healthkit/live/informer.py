"""Keeps the objects of one query up to date: a list, then a watch, and direct reads while the watch does not work."""

import random
import threading
from collections import defaultdict
from collections.abc import Callable, Collection
from typing import Protocol

import msgspec

from healthkit.cluster import Cluster, ClusterError, Page
from healthkit.live.clock import Clock
from healthkit.live.reader import FEW, ITEMS_PER_REQUEST, Listing, Query, holds_data, is_refusal, read, read_in_pages
from healthkit.live.store import CachedObject, Name, Store, index_keys, matches, name_in_store, query_keys
from healthkit.model.identity import ObjectRef
from healthkit.model.resource import Resource, text_at

# A failure should show soon, and the loop tries again anyway.
_READ_ATTEMPTS = 3
_REFUSED_WATCH_SECONDS = 30.0
# While an object changes quickly, as just after an apply, a direct read may overtake a watch that works.
_BUSY_WATCH_SECONDS = 0.1


class Pace(Protocol):
    """Shares a request rate among all the informers of a cache."""

    def watch_seconds(self) -> int: ...

    def poll_seconds(self, *, refused: bool) -> float: ...


_MOST_UNPACKED = 1000


class Lapse(msgspec.Struct, frozen=True):
    """Why an informer's objects may be out of date, and since when."""

    since: float
    error: ClusterError


class Informer:
    """Thread-safe. It answers its own query and, if that has no selector, any narrower one.

    `on_change` is told which of the queries that it has answered would now get another answer.
    """

    def __init__(
        self, query: Query, clock: Clock, on_change: Callable[[Collection[Query]], None], *, packed: bool = False
    ) -> None:
        self.query = query
        self.is_polling = False
        self.lapse: Lapse | None = None
        self._clock = clock
        self._on_change = on_change
        self._lock = threading.Lock()
        self._store = Store(packed=packed)
        self._asked: dict[str, set[Query]] = defaultdict(set)
        self._read_at: dict[Query, float] = {}
        self._reading: dict[Query, threading.Lock] = {}
        self._error: ClusterError | None = None
        self._version = ""
        self._must_list = False
        self._stopped: threading.Event | None = None
        self._reconnect = threading.Event()
        self._last_event_at = float("-inf")

    @property
    def is_watching(self) -> bool:
        return self._stopped is not None

    @property
    def size(self) -> int:
        return len(self._store)

    def select(self, query: Query) -> list[Resource]:
        """Raises the error of the last read, if that failed."""
        with self._lock:
            if error := self._error_for(query):
                raise error.with_traceback(None)
            return self._store.select(query, known_to_match=query == self.query)

    def get(self, query: Query) -> CachedObject:
        with self._lock:
            found, error = self._store.get(query), self._error_for(query)
        return CachedObject(found.resource, failure=error) if error else found

    def add_query(self, query: Query) -> None:
        with self._lock:
            self._asked[query_keys(query)[0]].add(query)

    def remove_query(self, query: Query) -> None:
        key = query_keys(query)[0]
        with self._lock:
            self._asked[key].discard(query)
            if not self._asked[key]:
                del self._asked[key]

    def was_read(self, query: Query, since: float) -> bool:
        moments = (self._read_at.get(query), self._read_at.get(self.query))
        return any(moment is not None and moment >= since for moment in moments)

    def ensure_read(self, cluster: Cluster, query: Query, since: float) -> None:
        """Reads directly, unless a read that covers the query began at `since` or later."""
        with self._lock:
            if self.was_read(query, since):
                return
            recent = sum(moment >= since for moment in self._read_at.values())
            if recent >= max(FEW, len(self._store) / ITEMS_PER_REQUEST):
                query = self.query
            reading = self._reading.setdefault(query, threading.Lock())
        with cluster.limit.for_call().holding(reading, f"a read of {query.type.plural}"):
            if not self.was_read(query, since):
                self._read(cluster, query)

    def take_listing(
        self, query: Query, listing: Listing, started: float, already_put: Collection[Name] = (), *, sure: bool = False
    ) -> None:
        is_own = query == self.query
        with self._lock:
            now = self._clock.now()
            changed = self._store.merge(
                query, listing, started=started, now=now, known_to_match=is_own, already_put=already_put, sure=sure
            )
            affected = self._affected_by(changed)
            if is_own and started >= self._read_at.get(query, started):
                if self._error:
                    affected = self._all_queries()
                self._note_lapse(None)
                self._error, self._read_at = None, {}
                self._reading = {query: self._reading.get(query, threading.Lock())}
                # Once a watch has begun, it goes on from its own version, so that it misses no object's last state.
                if not (self._version and self.is_watching) or (sure and _is_lower(listing.version, self._version)):
                    newest = listing.items[0] if query.name and listing.items else None
                    self._version = listing.version or text_at(newest, "metadata", "resourceVersion")
            self._read_at[query] = max(started, self._read_at.get(query, started))
        if changed and started - self._last_event_at > _BUSY_WATCH_SECONDS:
            # The watch should have told us first, so its connection may be dead.
            self._reconnect.set()
        self._on_change(affected)

    def start(self, cluster: Cluster, pace: Pace) -> None:
        self._stopped = threading.Event()
        bounded = cluster.limited(cluster.limit.narrowed(cancelled=self._stopped, attempts=_READ_ATTEMPTS))
        cluster.threads.in_background(f"watch-{self.query.type.plural}", lambda: self._run(bounded, pace))

    def reconnect(self, *, list_again: bool = False) -> None:
        """For when the cluster was out of reach, which a watch may not have noticed."""
        self._must_list |= list_again
        self._reconnect.set()

    def has_gone_back(self, cluster: Cluster) -> bool:
        """Whether the server is behind what it has told us, as after a restore. A watch would then stay silent."""
        told, query = self._version, self.query
        page = next(cluster.pages(query.type, query.namespace, fields="metadata.name=none", metadata_only=True))
        return _is_lower(page.resource_version, told)

    def stop(self) -> None:
        if self._stopped:
            self._stopped.set()

    def _read(self, cluster: Cluster, query: Query, *, as_list: bool = False, sure: bool = False) -> None:
        """A failure of the informer's own query is kept, and shown to whoever asks. Any other is raised."""
        started = self._clock.now()
        try:
            self._read_into_store(cluster, query, started, as_list, sure)
        except ClusterError as error:
            if query != self.query:
                raise
            self._fail(error, started)

    def _fail(self, error: ClusterError, started: float) -> None:
        with self._lock:
            if started < self._read_at.get(self.query, started):
                return
            affected = self._all_queries() if str(error) != str(self._error) else set()
            self._error, self._read_at[self.query] = error, started
            self._note_lapse(error)
        self._reconnect.set()
        self._on_change(affected)

    def _read_into_store(self, cluster: Cluster, query: Query, started: float, as_list: bool, sure: bool) -> None:
        listing = read(cluster, query, metadata_only=holds_data(query.type), as_list=as_list)
        self.take_listing(query, listing, started, sure=sure)

    def _note_lapse(self, error: ClusterError | None) -> None:
        self.lapse = Lapse(self.lapse.since if self.lapse else self._clock.now(), error) if error else None

    def _run(self, cluster: Cluster, pace: Pace) -> None:
        while cluster.limit.remaining:
            try:
                self._keep_current(cluster, pace)
            except Exception as error:
                # If this thread ended, its objects would go on looking current.
                self._version = ""
                self._fail(ClusterError(f"the watch failed: {error!r}", transient=True), self._clock.now())
                cluster.limit.sleep(pace.poll_seconds(refused=False))

    def _keep_current(self, cluster: Cluster, pace: Pace) -> None:
        failures, next_watch = 0, 0.0
        while cluster.limit.remaining:
            began = self._clock.now()
            if self._must_list:
                self._must_list, self._version = False, ""
            if self._error or not self._version or failures > 1:
                self._read(cluster, self.query, as_list=not self._version, sure=True)
            read_seconds, retry_after = self._clock.now() - began, 0.0
            failures += 1
            if self._version and not self._error and began >= next_watch:
                try:
                    if self._watch(cluster, pace.watch_seconds()):
                        failures = 0
                except ClusterError as error:
                    retry_after = error.retry_after
                    # Our version has expired, or is ahead of a server that has just restarted.
                    if error.status in (410, 504):
                        self._version = ""
                    if is_refusal(error):
                        next_watch = began + _REFUSED_WATCH_SECONDS
                    elif failures > 1:
                        self._note_lapse(error)
            # One failure is tried again at once. After that, direct reads stand in for the watch.
            self.is_polling = failures > 1
            refused = self._error is not None and is_refusal(self._error)
            pause = (
                max(pace.poll_seconds(refused=refused), 5 * min(read_seconds, 2.0)) if failures > 1 or refused else 0
            )
            cluster.limit.sleep(max(pause, retry_after))

    def _watch(self, cluster: Cluster, seconds: int) -> bool:
        """Follows one watch request. False if it ended at once, which must not make the loop spin."""
        query, began = self.query, self._clock.now()
        with self._lock:
            reconnect = self._reconnect = threading.Event()
            if self._error or self._must_list:
                return False
        cluster = cluster.limited(cluster.limit.narrowed(cancelled=reconnect))
        try:
            for change, resource in cluster.changes(
                query.type,
                query.namespace,
                labels=query.labels,
                fields=query.field_selector,
                since=self._version,
                seconds=round(seconds * random.uniform(1, 1.3)),
                metadata_only=holds_data(query.type),
            ):
                self._take_event(change, resource)
        except ClusterError:
            if not reconnect.is_set():
                raise
        return reconnect.is_set() or self._clock.now() - began >= 1

    def _take_event(self, change: str, resource: Resource) -> None:
        with self._lock:
            self._version = text_at(resource, "metadata", "resourceVersion") or self._version
            if change == "BOOKMARK":
                return
            now = self._last_event_at = self._clock.now()
            self._store.forget_deleted(now)
            affected = self._affected_by(self._store.put(resource, started=now, now=now, deleted=change == "DELETED"))
        self._on_change(affected)

    def _error_for(self, query: Query) -> ClusterError | None:
        """A narrow read that has worked since the failure answers its own query."""
        if self._error and query != self.query and query in self._read_at:
            return self._error if self._read_at[query] <= self._read_at[self.query] else None
        return self._error

    def _affected_by(self, changed: list[Resource]) -> set[Query]:
        if changed and self.query != Query(self.query.type, self.query.namespace):
            return {self.query}
        return {
            query
            for resource in changed
            for key in index_keys(resource)
            for query in self._asked.get(key, ())
            if matches(query, resource)
        }

    def _all_queries(self) -> set[Query]:
        return {query for queries in self._asked.values() for query in queries}


class TypeInformer(Informer):
    """Holds a type's objects in the namespaces that it `keeps`, packed, and tells `on_objects` which change."""

    def __init__(
        self,
        query: Query,
        clock: Clock,
        on_change: Callable[[Collection[Query]], None],
        on_objects: Callable[[Collection[ObjectRef]], None],
        keeps: Callable[[str], bool] | None,
    ) -> None:
        super().__init__(query, clock, on_change, packed=True)
        self._on_objects = on_objects
        self._keeps = keeps if query.type.namespaced else None
        # A page is judged right after it is listed, and this spares unpacking it again.
        self._just_listed: dict[Name, Resource] = {}

    def covers(self, namespace: str) -> bool:
        return self._keeps is None or (bool(namespace) and self._keeps(namespace))

    def last_known(self, name: Name) -> Resource | None:
        """Also while it is cut off."""
        with self._lock:
            listed = self._just_listed.pop(name, None)
            return listed if listed and name in self._store.names() else self._store.current(name)

    def refs(self) -> list[ObjectRef]:
        with self._lock:
            return list(map(self._ref, self._store.names()))

    def _ref(self, name: Name) -> ObjectRef:
        return ObjectRef(self.query.type.api_version, self.query.type.kind, *name)

    def _read_into_store(self, cluster: Cluster, query: Query, started: float, as_list: bool, sure: bool) -> None:
        if query != self.query:
            return super()._read_into_store(cluster, query, started, as_list, sure)
        listed: set[Name] = set()

        def take(page: Page) -> None:
            if page.restarted:
                listed.clear()
            items, now = list(filter(self._is_kept, page.items)), self._clock.now()
            listed.update(map(name_in_store, items))
            with self._lock:
                changed = [it for item in items for it in self._store.put(item, started=started, now=now, sure=sure)]
                affected = self._affected_by(changed)
                if len(self._just_listed) < _MOST_UNPACKED:
                    self._just_listed.update((name_in_store(each), each) for each in changed)
            self._on_change(affected)

        listing = Listing([], read_in_pages(cluster, query, take))
        # The watch goes on from this list. Its own version may have expired, and that would cost a second list.
        self._version = ""
        return self.take_listing(query, listing, started, listed, sure=sure)

    def _take_event(self, change: str, resource: Resource) -> None:
        # Another shard's object only moves the version on, as a bookmark does.
        super()._take_event(change if self._is_kept(resource) else "BOOKMARK", resource)

    def _is_kept(self, resource: Resource) -> bool:
        return self._keeps is None or self._keeps(name_in_store(resource)[0])

    def _affected_by(self, changed: list[Resource]) -> set[Query]:
        if names := list(map(name_in_store, changed)):
            for name in names:
                self._just_listed.pop(name, None)
            self._on_objects(list(map(self._ref, names)))
        return super()._affected_by(changed) if self._asked else set()


def _is_lower(version: str, than: str) -> bool:
    return version.isdecimal() and than.isdecimal() and int(version) < int(than)

"""The scan of one live cluster: its first round, the loop that follows changes, and what it could not look at."""

import threading
import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace

import msgspec

from healthkit.checks.entry import Context
from healthkit.checks.evaluator import Evaluator, kinds_of
from healthkit.cluster import Cluster, ClusterError
from healthkit.cluster.discovery import NAMESPACES
from healthkit.cluster.limit import Background
from healthkit.diagnosis.context import SEEK_AGAIN_SECONDS
from healthkit.gate.observation import Observation
from healthkit.live.apps import AppFollower, AppRecords, required_by, with_health
from healthkit.live.clock import Clock
from healthkit.live.informer import Lapse
from healthkit.live.installation import Installation
from healthkit.live.judge import Judge
from healthkit.live.reader import Query, is_refusal
from healthkit.live.scan import held_types
from healthkit.live.scan.finder import SOUGHT, ProblemFinder
from healthkit.live.scan.held_types import HeldTypes, skipped_for
from healthkit.live.scan.namespace_labels import WatchedNamespaces
from healthkit.live.scan.scope import Scope
from healthkit.live.tracker.cluster_source import ClusterSource
from healthkit.live.tracker.live_tracker import LiveTracker, Pace
from healthkit.live.tracker.tracked import Found, RecordingView, Tracked
from healthkit.live.view import CacheView
from healthkit.model.identity import CRD_KIND, ObjectRef, is_built_in
from healthkit.model.problems import EVERY_TYPE, Skipped
from healthkit.model.resource import Resource
from healthkit.model.results import App
from healthkit.model.verdict import Status

_READ_ATTEMPTS = 3
_CHECK_ERRORS = ("CheckFailed", "CheckTimedOut", "InvalidVerdict")
# A verdict that rests on the time, such as a certificate's, is never older than `soonest`.
_PACE = Pace(soonest=12.0, latest=SEEK_AGAIN_SECONDS)
# A burst of changes is taken in one round.
_ROUND_SECONDS = 0.05
_LOOK_AROUND_SECONDS = 0.25
_NAMESPACE_LABELS_SECONDS = 1.0
# A later read that hangs must not hide a problem for longer than an outage can. Its informer goes on trying.
_FIRST_READ_SECONDS, _LATER_READ_SECONDS = 60.0, 15.0


class CheckStats(msgspec.Struct):
    """How often checks have run, how often one failed to give a verdict, and their time."""

    runs: int = 0
    errors: int = 0
    seconds: float = 0.0


class ScanSource(ClusterSource):
    """A cluster as the source of a scan, which holds whole types."""

    def __init__(self, name: str, cluster: Cluster, evaluator: Evaluator, scope: Scope, clock: Clock) -> None:
        self.bounded = cluster.limited(cluster.limit.narrowed(attempts=_READ_ATTEMPTS))
        judge = Judge(evaluator, lambda: self.bounded, clock, known_crd=self._held_object)
        super().__init__(cluster, judge, clock, cluster_wide=scope.all_namespaces and not scope.keeps, packed=True)
        self.surroundings.bodies, self.surroundings.container_output = False, scope.logs
        self.types = HeldTypes(name, self.bounded, self.cache, scope, clock, evaluator)
        self.stats = CheckStats()
        self._recorder = scope.recorder
        # Until the first lists are in, custom objects are held back, since their CRDs may yet come.
        self.is_listed = False
        self._held_back: set[ObjectRef] = set()
        self._stats_lock = threading.Lock()

    def use(self, evaluator: Evaluator) -> None:
        self.judge = Judge(evaluator, lambda: self.bounded, self._clock, known_crd=self._held_object)
        self.evaluator = self.judge.evaluator
        self.types.use(evaluator)

    def read_within(self, seconds: float) -> None:
        self.reading = self.bounded.within(time.monotonic() + seconds)

    def view(self, item: Tracked, *, peers: int) -> CacheView:
        if self._recorder:
            return self._recorder.view(self, since=item.since, peers=peers, most_logs=item.wanted.logs)
        return super().view(item, peers=peers)

    def observe(self, item: Tracked, found: Found, view: RecordingView, context: Context) -> Observation:
        began = time.perf_counter()
        seen = super().observe(item, found, view, context)
        with self._stats_lock:
            self.stats.runs += 1
            self.stats.errors += seen.verdict.status is Status.UNKNOWN and seen.verdict.reason in _CHECK_ERRORS
            self.stats.seconds += time.perf_counter() - began
        return seen

    def is_stale(self, ref: ObjectRef) -> bool:
        return self.types.lapse is not None or super().is_stale(ref)

    def is_watched(self, item: Tracked, seen: Observation) -> bool:
        """Where RBAC hides the apps' Secrets, each would otherwise have a watch of its own that is refused."""
        return not (item.failure and is_refusal(item.failure))

    def take_changes(self) -> tuple[set[ObjectRef], set[Query]]:
        refs, queries = super().take_changes()
        if not self.is_listed:
            self._held_back |= {ref for ref in refs if not is_built_in(ref.group)}
            return refs - self._held_back, queries
        if any(ref.kind in (CRD_KIND, "APIService") for ref in refs):
            self.types.discover_soon()
            refs |= self._defined_by({ref.name for ref in refs if ref.kind == CRD_KIND})
        refs, self._held_back = refs | self._held_back, set()
        return refs, queries

    def _defined_by(self, crds: Collection[str]) -> set[ObjectRef]:
        """The generic check goes by the CRD, so these are judged again."""
        self.judge.forget_definitions()
        return {ref for query, it in self.types.informers.items() if query.type.full_name in crds for ref in it.refs()}

    def _held_object(self, ref: ObjectRef) -> Resource | None:
        informer = self.cache.whole_type_of(ref)
        return informer.last_known((ref.namespace, ref.name)) if informer else None


@dataclass(frozen=True)
class WatchState:
    """`stale_seconds` is for how long it has been cut off, and None while it is current. Type `*` is the cluster."""

    cluster: str
    type: str
    listed: bool
    stale_seconds: float | None = None
    error: str = ""


class ClusterScan:
    """One thread calls `scan` and then `follow`. Any thread may read the rest. `on_change` is told of each change.

    With `records`, it also judges the apps that have one.
    """

    def __init__(
        self,
        name: str,
        cluster: Cluster,
        evaluator: Evaluator,
        scope: Scope,
        clock: Clock,
        on_change: Callable[[], None] = lambda: None,
        records: AppRecords | None = None,
    ) -> None:
        self.name = name
        self._closed = threading.Event()
        cluster = cluster.limited(cluster.limit.narrowed(cancelled=self._closed))
        self.source = ScanSource(name, cluster, evaluator, scope, clock)
        self.tracker = LiveTracker(self.source, clock, SOUGHT, _PACE)
        kinds = kinds_of(evaluator)
        self.finder = ProblemFinder(name, self.tracker, scope, clock)
        # It found no object, and could not ask whether the namespace exists.
        self.may_lack_namespace = False
        self._cluster, self.scope, self._clock, self._on_change = self.source.bounded, scope, clock, on_change
        self._namespace = "" if scope.all_namespaces else scope.namespace or cluster.namespace
        self._used_evaluator = self._wanted_evaluator = evaluator
        records = records if scope.objects is None else None
        self._follower = AppFollower(records, self._cluster, self.source.cache, scope, kinds) if records else None
        self._tracked_apps: list[Installation] = []
        self._namespaces: WatchedNamespaces | None = None
        self._next_labels_look = 0.0
        self._is_namespace_missing = False
        self._next_namespace_look = 0.0
        self._last_not_blind = clock.now()
        self._crash: Exception | None = None

    @property
    def records_error(self) -> str:
        return str(self._follower.error or "") if self._follower else ""

    def scan(self) -> None:
        """Lists and judges everything. Raises ClusterError if it cannot tell which types there are."""
        listing = Background("lists", self.source.types.discover)
        # Each page is judged while the server prepares the next.
        while listing.thread.is_alive():
            listing.thread.join(_ROUND_SECONDS)
            self.source.read_within(_FIRST_READ_SECONDS)
            self.tracker.take_changes()
            self.finder.take(self.tracker.drain())
        listing.result(self._cluster.limit, "the first lists")
        # The last pages go first, so that their CRDs do not count as new. Then come the objects that were held back.
        self.tracker.take_changes()
        self.source.is_listed = True
        self.tracker.take_changes()
        if self._follower:
            self._follower.read(self._namespace)
        self._track_apps()
        if self.scope.objects:
            self.finder.expect(self.scope.objects, self.scope.objects)
        self.source.read_within(_FIRST_READ_SECONDS)
        if self.scope.owner_label:
            self._namespaces = WatchedNamespaces(self.name, self.source.types.briefly(), self.source.cache, self.scope)
        self._take_namespace_labels()
        self.finder.finish_first_round()
        self._look_for_namespace()
        if self.scope.recorder:
            self.scope.recorder.finish(self)

    def follow(self) -> None:
        """Returns when the cluster's limit is cancelled. Raises what has ended one of its threads."""
        self._in_background("discovery", self._look_around)
        if self._follower:
            self._in_background("records", self._follower.follow)
        state = self._outward_state()
        while self._cluster.limit.sleep(0 if self.tracker.has_work and not self.source.types.lapse else _ROUND_SECONDS):
            if self._crash:
                raise self._crash
            changed = not self.source.types.lapse and self.take_round(_LOOK_AROUND_SECONDS)
            self._take_namespace_labels()
            before, state = state, self._outward_state()
            if state != before:
                self.tracker.retry_incomplete()
            if changed or state != before:
                self._on_change()

    def take_round(self, max_wait: float) -> bool:
        """Takes the news that comes within `max_wait`. False if there was none."""
        if (evaluator := self._wanted_evaluator) is not self._used_evaluator:
            self._used_evaluator = evaluator
            self.source.use(evaluator)
            for item in self.tracker.items.values():
                self.tracker.judge_again(item)
        self.source.read_within(_LATER_READ_SECONDS)
        has_new_apps = self._track_apps()
        self.finder.judge_what_is_due()
        self.finder.take(news := self.tracker.await_news(max_wait))
        return self.finder.update() or has_new_apps or bool(news)

    def close(self) -> None:
        self._closed.set()
        self.tracker.close()
        self.source.close()

    def use(self, evaluator: Evaluator) -> None:
        self._wanted_evaluator = evaluator

    def apps(self) -> Iterator[tuple[App, bool]]:
        """Each with whether it is stale. With a selector, only those that have an object which it selects."""
        items = self.finder.inventory.items
        for installation in self._tracked_apps:
            refs = [target.ref for target in installation.targets]
            if self.scope.selector and not any((it := items.get(ref.key)) and it.in_scope for ref in refs):
                continue
            app = with_health(installation, self.tracker.items, self.source.evaluator)
            is_stale = bool(self.records_error) or any(map(self.source.is_stale, (installation.record, *refs)))
            yield replace(app, status=Status.UNKNOWN, message="cut off from its cluster") if is_stale else app, is_stale

    def blindness(self) -> Skipped | None:
        """Why finding no problem says nothing: the namespace does not exist, or its workloads cannot be listed."""
        if self._is_namespace_missing and not self.finder.inventory.items:
            return Skipped(self.name, EVERY_TYPE, "NamespaceNotFound", f'there is no namespace "{self._namespace}"')
        if not (unlisted := [each for each in self.source.types.unlisted() if self.scope.needs(each.type)]):
            return None
        types, first = ", ".join(sorted({each.type for each in unlisted})), unlisted[0]
        message = f"{'RBAC forbids listing' if first.reason == 'Forbidden' else 'cannot list'} {types}: {first.message}"
        return Skipped(self.name, EVERY_TYPE, first.reason, message.removesuffix(": "))

    def skipped(self) -> list[Skipped]:
        types = self.source.types
        if lapse := types.lapse:
            return [Skipped(self.name, EVERY_TYPE, "Unreachable", str(lapse.error))]
        failed = {name: it for each in self.finder.failed_reads.copy().values() for name, it in each.items()}
        for ref in self.scope.objects or ():
            if (item := self.tracker.items.get(ref.key)) and item.failure:
                failed[ref.kind] = item.failure
        if self._follower and (error := self._follower.error) and not is_refusal(error):
            failed[self._follower.query.type.full_name] = error
        found = [skipped_for(self.name, name, error) for name, error in failed.items()]
        found += [*types.undiscovered, *types.unlisted(), *self.finder.skipped(self.source.evaluator)]
        return sorted({each.type: each for each in filter(None, (*found, self.blindness()))}.values())

    def watches(self) -> Iterator[WatchState]:
        now, blind, cut_off = self._clock.now(), self.blindness(), self.source.types.lapse
        lapses = {EVERY_TYPE: cut_off or (Lapse(self._last_not_blind, ClusterError(blind.message)) if blind else None)}
        for query, informer in self.source.types.informers.items():
            name = query.type.full_name
            lapses[name] = lapses.get(name) or informer.lapse or cut_off
        for name, lapse in lapses.items():
            state = WatchState(self.name, name, listed=True)
            yield replace(state, stale_seconds=now - lapse.since, error=str(lapse.error)) if lapse else state

    def _in_background(self, name: str, work: Callable[[], None]) -> None:
        def run() -> None:
            try:
                work()
            except Exception as error:
                self._crash = error

        self._cluster.threads.in_background(name, run)

    def _outward_state(self) -> object:
        return (self.skipped(), len(self.source.types.informers), self.records_error, self.finder.triage.state)

    def _take_namespace_labels(self) -> None:
        if self._namespaces and (now := self._clock.now()) >= self._next_labels_look:
            self._next_labels_look = now + _NAMESPACE_LABELS_SECONDS
            self.finder.triage.take_namespaces(*self._namespaces.read())

    def _look_around(self) -> None:
        """In a thread of its own, so that nothing else that hangs can hide an outage."""
        types, lapsed = self.source.types, set[Query]()
        while True:
            before, lapsed = lapsed, {query for query, informer in types.informers.items() if informer.lapse}
            if lapsed - before:
                # The whole cluster may be down, or the kind may have been removed.
                types.discover_soon()
            was_cut_off = types.lapse is not None
            types.keep_up()
            if was_cut_off != (types.lapse is not None):
                self._on_change()
            self._look_for_namespace()
            if not self.blindness():
                self._last_not_blind = self._clock.now()
            if not self._cluster.limit.sleep(_LOOK_AROUND_SECONDS):
                return

    def _look_for_namespace(self) -> None:
        """A list in a namespace that does not exist is only empty."""
        if not self._namespace or self.scope.objects is not None or self.finder.inventory.items:
            self._is_namespace_missing, self._next_namespace_look = False, 0.0
        elif (now := self._clock.now()) >= self._next_namespace_look:
            try:
                found = self.source.types.briefly().get(NAMESPACES, "", self._namespace, metadata_only=True)
                self._is_namespace_missing = found is None
            except ClusterError:
                self.may_lack_namespace = True
            pause = 2 * held_types.RETRY_SECONDS if self._is_namespace_missing else held_types.DISCOVERY_SECONDS
            self._next_namespace_look = now + pause

    def _track_apps(self) -> bool:
        if not self._follower or (apps := self._follower.apps) is self._tracked_apps:
            return False
        named = [target.ref for each in apps for target in each.targets]
        self.finder.expect(named, [ref for each in apps for ref in required_by(each)])
        self._tracked_apps = apps
        return True

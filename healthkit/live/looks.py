"""Answers a wait's looks from the Tracker, with what the gate needs to know around each object."""

import threading
from collections.abc import Sequence
from dataclasses import replace

from healthkit.checks.entry import Context
from healthkit.cluster import Cluster, ClusterError, ResourceType
from healthkit.cluster.limit import Limit
from healthkit.diagnosis import gate_findings, may_have_gate_findings
from healthkit.gate.answers import has_no_answer, outlook_in
from healthkit.gate.observation import Goal, Observation, StatusOutlook, Target, is_stateless, is_there
from healthkit.live.clock import Clock
from healthkit.live.judge import Judge, unreadable
from healthkit.live.reader import is_refusal
from healthkit.live.related import with_pods, with_related
from healthkit.live.store import CachedObject
from healthkit.live.tracker.cluster_source import ClusterSource
from healthkit.live.tracker.live_tracker import LiveTracker, Pace
from healthkit.live.tracker.tracked import Found, RecordingView, Tracked, Wanted
from healthkit.live.view import CacheView
from healthkit.model.cause import Cause
from healthkit.model.freshness import is_older, was_written_by_controller
from healthkit.model.identity import ObjectRef
from healthkit.model.resource import Resource, is_terminating, version_of
from healthkit.model.verdict import READ_FAILED, Status
from healthkit.model.workloads import has_pods

_CAUSES = Wanted(causes=True)
# Verdicts and causes are worked out again this often, or less often if there are many.
_REPEAT_SECONDS, _REPEATS_PER_SECOND = 2.0, 20
# The caller gets an answer this often, to show progress and to look after its lease.
_LONGEST_WAIT_SECONDS = 1.0
# Most rollouts and deletions are over before anyone would ask why they are not.
_EXPLAIN_AFTER_APPLY_SECONDS, _EXPLAIN_AFTER_DELETE_SECONDS = 0.3, 5.0
_SHORTEST_READ_SECONDS, _LONGEST_READ_SECONDS = 1.5, 20.0


class Looks:
    """Call it from one thread. In each call, `cluster` bounds the requests and cuts the call short when cancelled."""

    def __init__(self, cluster: Cluster, judge: Judge, clock: Clock) -> None:
        self._clock = clock
        self._source = _GateSource(cluster, judge, clock)
        self._tracker = LiveTracker(self._source, clock, _CAUSES, _pace(0))
        # The objects that the answer to our delete said are gone, which saves a read.
        self.gone_uids: set[str] = set()
        self.expect = self._source.cache.expect

    def close(self) -> None:
        self._tracker.close()
        self._source.close()

    def observe(self, cluster: Cluster, targets: Sequence[Target], max_wait: float) -> list[Observation]:
        """Answers once an observation has changed, or after `max_wait`. Targets that are left out are dropped."""
        tracker = self._tracker
        for target in tracker.items.keys() - set(targets):
            tracker.drop(target)
        new = [target for target in targets if target not in tracker.items]
        tracker.pace = _pace(len(targets))
        self._source.read_within(cluster, may_lag=not new)
        if not new:
            tracker.await_news(min(max_wait, _LONGEST_WAIT_SECONDS))
            return self._observations(targets)
        if len(new) == len(targets):
            # A wave may have changed the CRDs that the next one uses.
            self._source.judge.forget_definitions()
        else:
            # Time has passed for the others too, and their timers must not run out on what was seen before.
            tracker.await_news(0)
        for target in new:
            self._track(target)
        tracker.finish(verdicts_only=True)
        return self._observations(targets)

    def read(self, cluster: Cluster, targets: Sequence[Target]) -> list[Observation]:
        """Observes them, and seeks their causes, by direct reads that begin now."""
        self._source.read_within(cluster, may_lag=False)
        now = self._clock.now()
        items = [self._tracker.items.get(target) or self._track(target) for target in targets]
        # Terminal verdicts go first: they end the wait, and time may run out.
        for item in sorted(items, key=lambda item: not (item.verdict and item.verdict.terminal)):
            self._tracker.judge_again(item, since=now)
        self._tracker.finish()
        return self._observations(targets)

    def _track(self, target: Target) -> Tracked:
        given = self._source.as_written(target, gone=target.uid in self.gone_uids)
        return self._tracker.track(target, _CAUSES, given=given, since=self._clock.now())

    def _observations(self, targets: Sequence[Target]) -> list[Observation]:
        return [_with_causes(self._tracker.items[target]) for target in targets]


def _with_causes(item: Tracked) -> Observation:
    assert item.seen
    return replace(item.seen, causes=causes) if (causes := item.explanation.causes) else item.seen


def _pace(targets: int) -> Pace:
    seconds = max(_REPEAT_SECONDS, targets / _REPEATS_PER_SECOND)
    return Pace(seconds, seconds, _first_explanation)


def _first_explanation(item: Tracked) -> float:
    target = item.target
    if target.uid and target.manifest is None:
        return item.since + _EXPLAIN_AFTER_DELETE_SECONDS
    return item.since + (_EXPLAIN_AFTER_APPLY_SECONDS if target.applied else 0)


class _GateSource(ClusterSource):
    """A cluster as the source of a wait."""

    def __init__(self, cluster: Cluster, judge: Judge, clock: Clock) -> None:
        self._closed = threading.Event()
        super().__init__(
            cluster.limited(cluster.limit.narrowed(cancelled=self._closed)), judge, clock, cluster_wide=True
        )
        self._outlooks = _Outlooks(clock)
        self._caller_limit = cluster.limit

    def close(self) -> None:
        self._closed.set()
        super().close()

    def read_within(self, cluster: Cluster, *, may_lag: bool) -> None:
        """Even at the deadline there is time for one read, and a read that keeps failing is reported early."""
        seconds = min(max(cluster.limit.remaining, _SHORTEST_READ_SECONDS), _LONGEST_READ_SECONDS)
        deadline = self._clock.monotonic_at(self._clock.now() + seconds + 2 * cluster.latency)
        limit = Limit(deadline, (*cluster.limit.cancellations, self._closed), attempts=3)
        self._caller_limit, self.reading = cluster.limit, cluster.limited(limit).allowing_lag(may_lag)

    def as_written(self, target: Target, *, gone: bool) -> Found | None:
        """The answer to our own write is a read too, and often the only one that is needed."""
        if target.applied is None and not gone:
            return None
        type = self.type_of(target.ref) if target.applied else None
        return Found(CachedObject(target.applied, gone), type if isinstance(type, ResourceType) else None)

    def look_up(self, items: Sequence[Tracked]) -> list[Found]:
        """An object that is gone or unreadable keeps its last state, and no read takes it back to an earlier one."""
        answers = []
        for item, found in zip(items, super().look_up(items), strict=True):
            last, read = item.found.object.resource if item.found else item.target.applied, found.object.resource
            is_behind = last and (read is None or is_older(read, last))
            answers.append(replace(found, object=replace(found.object, resource=last)) if is_behind else found)
        return answers

    def observe(self, item: Tracked, found: Found, view: RecordingView, context: Context) -> Observation:
        assert isinstance(view, CacheView)
        seen = self.judge.observe(item.target, found.object, found.type, context)
        if not is_there(seen):
            return seen
        if found.type and has_no_answer(seen):
            seen = self._with_outlook(seen, found.type, item)
        if _needs_pods(seen, item):
            seen = self._with_pods(seen, view, item)
        if item.target.goal is Goal.HEALTHY and is_there(seen) and not is_terminating(seen.resource):
            part = view.part()
            seen = _with_failed_reads(with_related(seen, part, self.judge, self._clock.utc()), part)
        if seen.verdict.reason != READ_FAILED and may_have_gate_findings(seen.resource, seen.verdict, self.evaluator):
            seen = self._with_findings(seen, view, item.target)
        return seen

    def seconds_for_checks(self) -> float:
        return max(self.reading.limit.remaining, self._caller_limit.remaining)

    def is_watched(self, item: Tracked, seen: Observation) -> bool:
        """An object with no state is not. If its wave waits, a direct read confirms it at the end."""
        return bool(seen.findings or seen.parts) or item.target.compared or not is_stateless(seen)

    def can_change_unseen(self, seen: Observation) -> bool:
        return True

    def is_cancelled(self) -> bool:
        return not self._caller_limit.remaining

    def _with_outlook(self, seen: Observation, type: ResourceType, item: Tracked) -> Observation:
        try:
            crd = self.judge.crd_of(type)
            return replace(seen, outlook=self._outlooks.of(self.reading, type, item.ref.namespace, crd, item.since))
        except ClusterError as error:
            return replace(seen, verdict=unreadable(f"the others of its kind: {error}"))

    def _with_pods(self, seen: Observation, view: CacheView, item: Tracked) -> Observation:
        part = view.part()
        seen = with_pods(seen, part, self._clock.utc())
        if seen.pods is not None or seen.verdict.status is not Status.HEALTHY:
            return seen
        if item.version not in ("", version_of(seen.resource)):
            # It has just changed, and would pass without its pods. Their watch may only be behind.
            part = view.part(since=self._clock.now())
            seen = with_pods(seen, part, self._clock.utc())
        return _with_failed_reads(seen, part) if seen.pods is None and part.outages() else seen

    def _with_findings(self, seen: Observation, view: CacheView, target: Target) -> Observation:
        if target.inputs is None:
            return replace(seen, findings=None)
        part = view.part()
        found = gate_findings(
            seen.resource, seen.verdict, target.inputs, view=part, evaluator=self.evaluator, now=self._clock.utc()
        )
        seen = replace(seen, findings=found) if found else seen
        return seen if any(cause.certain for cause in found) else _with_failed_reads(seen, part)


def _with_failed_reads(seen: Observation, view: CacheView) -> Observation:
    """The gate does without what RBAC forbids, and says so. An outage must not hide a fault from it."""
    for name, error in view.outages().items():
        return replace(seen, verdict=unreadable(f"its {name}: {error}"))
    if not view.failures or seen.unread_parts:
        return seen
    message = f"what it refers to is not checked, since RBAC forbids reading {', '.join(view.failures)}"
    remark = Cause(ObjectRef.of(seen.resource), "Unreadable", message, certain=False, remark=True)
    return replace(seen, findings=(remark,))


def _needs_pods(seen: Observation, item: Tracked) -> bool:
    """The gate needs a workload's pods when it is Healthy. Before that it gets them once a diagnosis has read them."""
    is_needed = seen.verdict.status is Status.HEALTHY or item.explained is not None
    return is_needed and has_pods(seen.resource) and not is_terminating(seen.resource)


class _Outlooks:
    """Whether a kind gets a status, by the first page of its objects in the cluster and that of the namespace."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._read_at: dict[tuple[ResourceType, str], tuple[float, bool]] = {}

    def of(
        self, cluster: Cluster, type: ResourceType, namespace: str, crd: Resource | None, since: float
    ) -> StatusOutlook:
        """The answer rests on a read from `since` or later. Raises ClusterError in an outage."""
        if any(self._has_answers(cluster, type, each, since) for each in dict.fromkeys(("", namespace))):
            return StatusOutlook.CERTAIN
        return outlook_in(crd)

    def _has_answers(self, cluster: Cluster, type: ResourceType, namespace: str, since: float) -> bool:
        read_at, found = self._read_at.get((type, namespace), (float("-inf"), False))
        if not found and read_at < since:
            now = self._clock.now()
            try:
                found = any(map(was_written_by_controller, next(cluster.pages(type, namespace)).items))
            except ClusterError as error:
                if not is_refusal(error):
                    raise
            self._read_at[type, namespace] = (now, found)
        return found

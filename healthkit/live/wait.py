"""Waits until live objects pass the gate, changing nothing."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from healthkit.cluster import ApiError, Cluster, ClusterError
from healthkit.cluster.sightings import Sighting
from healthkit.gate.decision import Decision
from healthkit.gate.observation import READ_FAILED, Observation, Target
from healthkit.gate.overrides import unused
from healthkit.gate.rules import Outcome
from healthkit.live.reader import read_one
from healthkit.live.redaction import Redactor
from healthkit.live.session import Session, refuse_broken_plugins
from healthkit.model.annotations import counts_towards_overall
from healthkit.model.identity import ObjectRef
from healthkit.model.resource import uid_of
from healthkit.model.results import Phase, Progress, ResourceReport, Result
from healthkit.model.verdict import Status
from healthkit.sync.engine import actions
from healthkit.sync.engine.actions import Steps, drive
from healthkit.sync.engine.waiting import Round, await_gate, report_of
from healthkit.sync.planning.kinds import JOB, kind_of

Select = Callable[[Cluster], list[ObjectRef]]


def wait_for(session: Session, targets: Sequence[Target], select: Select | None = None) -> Result:
    """`select` lists the targets anew, where they were chosen by type or label and not by name."""
    refuse_broken_plugins(session.judge.evaluator)
    session.reporter.redactor = Redactor(target.manifest for target in targets if target.manifest)
    return session.finish(_Wait(session, targets, select).run())


class _AbandonedError(Exception):
    """The gate's decision is no longer wanted."""


class _Wait:
    def __init__(self, session: Session, targets: Sequence[Target], select: Select | None) -> None:
        self._session = session
        self._targets = targets
        self._select = select
        self._seen: Round = []
        self._reports: tuple[ResourceReport, ...] = ()
        self._gone_since: dict[Target, float] = {}

    def run(self) -> Result:
        decision = None
        while decision is None and not self._session.stop.is_set():
            decision = self._await_targets()
        for _, _, ruling in self._seen:
            if ruling.warning:
                self._session.reporter.warn(ruling.warning)
        counted = [
            report.verdict.status
            for report, (target, seen, _) in zip(self._reports, self._seen, strict=True)
            if counts_towards_overall(seen.resource) and counts_towards_overall(target.manifest or {})
        ]
        status = Status.worst(counted) if self._seen else Status.UNKNOWN
        return replace(_ending(decision), status=status, resources=self._reports)

    def _await_targets(self) -> Decision | None:
        """None when it was interrupted, or the targets have changed."""
        session, targets = self._session, self._targets

        def answer_to(action: actions.Action[object]) -> object:
            if self._targets is not targets:
                raise _AbandonedError
            answer = self._perform(action)
            if session.stop.is_set():
                raise _AbandonedError
            return answer

        try:
            return drive(await_gate(targets, session.policy, session.started, self._take_in), answer_to)
        except _AbandonedError:
            return None

    def _perform(self, action: actions.Action[object]) -> object:
        session = self._session
        match action:
            case actions.Observe(targets, patience, direct):
                observations = session.observer.observe(session.until_deadline(), targets, patience, direct)
                return list(map(session.reporter.redactor.observation, map(self._minding_jobs, targets, observations)))
            case actions.Notify(progress):
                session.reporter.show(progress)
                return None
        return session.clock.now()

    def _minding_jobs(self, target: Target, seen: Observation) -> Observation:
        """A Job that is not there yet may come, but one that went before it finished has no result to wait for."""
        if kind_of(target.ref) != JOB or seen.verdict.status is not Status.MISSING or not uid_of(seen.resource):
            return seen
        lost = Sighting(seen.resource, gone=True)
        return self._session.judge.observe(replace(target, runs_once=True), lost, status_subresource=True)

    def _take_in(self, seen: Round) -> Steps[set[Target]]:
        if not self._seen:
            self._raise_if_forbidden(seen)
            for warning in unused(self._session.overrides, [observation.resource for _, observation, _ in seen]):
                self._session.reporter.warn(warning)
        self._seen, self._reports = seen, tuple(report_of(*each) for each in seen)
        outcomes = [ruling.outcome for _, _, ruling in seen]
        progress = Progress(step="", done=outcomes.count(Outcome.PASS), total=len(seen), resources=self._reports)
        yield from actions.Notify(progress)
        if self._select and Outcome.FAIL not in outcomes:
            self._replace_the_deleted(self._select)
        return set()

    def _replace_the_deleted(self, select: Select) -> None:
        """A rollout deletes the pods that were selected. Its controller gets the settle time to make their heirs."""
        now = self._session.clock.now()
        self._gone_since = {
            target: self._gone_since.get(target, now)
            for target, seen, _ in self._seen
            if seen.verdict.status is Status.MISSING and seen.verdict.reason == "NotFound"
        }
        if not self._gone_since or now < max(self._gone_since.values()) + self._session.policy.settle:
            return
        try:
            refs = select(self._session.until_deadline())
        except ClusterError:
            return
        staying = {target.ref: target for target in self._targets if target not in self._gone_since}
        if targets := [*staying.values(), *(Target(ref) for ref in refs if ref not in staying)]:
            self._targets = targets

    def _raise_if_forbidden(self, seen: Round) -> None:
        """An outage may pass, but a denial will not: waiting out the deadline on it helps nobody."""
        unread = next((target for target, _, ruling in seen if ruling.reason == READ_FAILED), None)
        if unread is None:
            return
        cluster = self._session.until_deadline()
        try:
            read_one(cluster.limited(cluster.limit.narrowed(attempts=1)), unread.ref)
        except ClusterError as error:
            if isinstance(error, ApiError) and error.status in (400, 401, 403):
                raise


def _ending(decision: Decision | None) -> Result:
    if decision is None:
        return Result(phase=Phase.RUNNING, reason="Interrupted")
    if decision.outcome is Outcome.PASS:
        return Result(phase=Phase.SUCCEEDED, reason="Succeeded")
    return Result(phase=Phase.FAILED, reason=decision.reason, message=decision.message, timed_out=decision.timed_out)

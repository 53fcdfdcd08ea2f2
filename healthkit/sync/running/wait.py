"""Waits until live objects pass the gate, changing nothing."""

from collections.abc import Sequence
from dataclasses import replace

from healthkit.cluster import ApiError, ClusterError
from healthkit.model.annotations import counts_towards_overall
from healthkit.model.report import ResourceReport
from healthkit.model.verdict import Status
from healthkit.sync.engine import actions
from healthkit.sync.engine.actions import Steps
from healthkit.sync.engine.waiting import Round, await_gate, report_of
from healthkit.sync.gate_rows import Outcome
from healthkit.sync.observation import READ_FAILED
from healthkit.sync.results import Phase, Progress, Result
from healthkit.sync.running.reading import read_one
from healthkit.sync.running.redaction import Redactor
from healthkit.sync.running.session import Session, refuse_broken_plugins
from healthkit.sync.targets import Target

_STEP = "Wait"


def wait_for(session: Session, targets: Sequence[Target]) -> Result:
    refuse_broken_plugins(session.judge.evaluator)
    reporter = session.reporter
    reporter.redactor = Redactor(target.manifest for target in targets if target.manifest)
    reports: dict[Target, ResourceReport] = {}
    warnings: list[str] = []
    counted: list[Status] = [Status.UNKNOWN]

    def on_round(seen: Round) -> Steps[set[Target]]:
        if not reports:
            _raise_if_forbidden(session, seen)
        reports.update({target: report_of(target, observation, ruling) for target, observation, ruling in seen})
        warnings[:] = [ruling.warning for _, _, ruling in seen if ruling.warning]
        counted[:] = [
            reports[target].verdict.status for target, each, _ in seen if counts_towards_overall(each.resource)
        ]
        done = sum(ruling.outcome is Outcome.PASS for _, _, ruling in seen)
        yield from actions.Notify(
            Progress(step=_STEP, done=done, total=len(targets), resources=tuple(reports.values()))
        )
        return set()

    steps = await_gate(targets, session.policy, session.started, on_round)
    result = Result(phase=Phase.RUNNING, reason="Interrupted", message="stopped waiting")
    try:
        action = next(steps)
        while True:
            answer = _perform(session, action)
            if session.stop.is_set():
                break
            action = steps.send(answer)
    except StopIteration as end:
        decision = end.value
        result = Result(phase=Phase.SUCCEEDED, reason="Succeeded")
        if decision.outcome is Outcome.FAIL:
            result = Result(
                phase=Phase.FAILED, reason=decision.reason, message=decision.message, timed_out=decision.timed_out
            )
    for warning in warnings:
        reporter.warn(warning)
    return session.finish(replace(result, status=Status.worst(counted), resources=tuple(reports.values())))


def _perform(session: Session, action: actions.Action[object]) -> object:
    match action:
        case actions.Observe(targets, patience, direct):
            observations = session.observer.observe(session.until_deadline(), targets, patience, direct)
            return [session.reporter.redactor.observation(each) for each in observations]
        case actions.Notify(progress):
            session.reporter.show(progress)
            return None
    return session.clock.now()


def _raise_if_forbidden(session: Session, seen: Round) -> None:
    """An outage may pass, but a denial will not: waiting out the deadline on it helps nobody."""
    unread = next((target for target, observation, _ in seen if observation.verdict.reason == READ_FAILED), None)
    if unread is None:
        return
    try:
        read_one(session.cluster.limited(session.until_deadline().limit.narrowed(attempts=1)), unread.ref)
    except ApiError as error:
        if error.status in (400, 401, 403):
            raise
    except ClusterError:
        return

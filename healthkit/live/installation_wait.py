"""Waits for an app or a Helm release: first for its operation to succeed, then for its objects to pass the gate."""

from dataclasses import replace

from healthkit.cluster import ClusterError
from healthkit.gate.decision import DEADLINE_EXCEEDED
from healthkit.gate.observation import READ_FAILED
from healthkit.gate.revision import WantedRevision
from healthkit.gate.superseded import SUPERSEDED
from healthkit.gate.waiting import Look
from healthkit.live.installation import Finder, Installation, NoInstallationError
from healthkit.live.session import Session
from healthkit.live.wait import LOOKUP_SECONDS, Wait
from healthkit.model.report import ResourceReport
from healthkit.model.results import Phase, Progress, Result
from healthkit.model.verdict import Status

_POLL_SECONDS = 1.0


def wait_for_installation(session: Session, find: Finder, revision: WantedRevision | None) -> Result:
    follower = _Follower(session, find)
    while True:
        current = follower.current
        session.reporter.redactor = current.redactor
        if current.is_settled:
            targets = current.existing_targets(session.until_deadline(LOOKUP_SECONDS), session.reporter.warn)
            result = Wait(session, targets, [], revision).run_unless(follower.has_changed)
        else:
            result = _await_operation(session, follower)
        if result:
            return result


class _Follower:
    def __init__(self, session: Session, find: Finder) -> None:
        self._session, self._find = session, find
        self.current = find(session.until_deadline(LOOKUP_SECONDS))
        self._first_operation = self.current.operation
        self._read_at = session.clock.now()

    def has_changed(self, is_ending: bool) -> bool:
        """Reads the record now and then, and always before the wait ends."""
        clock = self._session.clock
        if self.current.state.terminal or not (is_ending or clock.now() >= self._read_at + _POLL_SECONDS):
            return False
        before, self.current, self._read_at = self.current, self._read(), clock.now()
        return self.current != before

    def _read(self) -> Installation:
        title = self.current.title
        try:
            found = self._find(self._session.until_deadline(LOOKUP_SECONDS))
        except NoInstallationError:
            return self.current.with_state(Status.MISSING, "Deleted", f"{title} was removed during the wait")
        except ClusterError as error:
            return self.current.with_state(Status.UNKNOWN, READ_FAILED, f"cannot be read: {error}")
        if found.operation == self._first_operation:
            return found
        if found.is_rollback:
            # The old version will be Healthy, and the pipeline would take that for its own.
            return found.with_state(Status.DEGRADED, SUPERSEDED, f"{title} was rolled back during the wait")
        self._session.reporter.warn(f"{title} was changed again during the wait, which now follows the newer version")
        return found


def _await_operation(session: Session, follower: _Follower) -> Result | None:
    """None once the record has changed. The objects are only shown: they may still be those of the version before."""
    installation, deadline = follower.current, session.started + session.policy.timeout
    targets = installation.targets
    state, reports = installation.state, tuple(installation.state_reports())
    while not session.stop.is_set():
        is_ending = state.terminal or session.clock.now() >= deadline
        if follower.has_changed(is_ending):
            return None
        seen = session.observe(session.until_deadline(), Look(targets, _POLL_SECONDS, direct=is_ending))
        reports = (
            reports[0],
            *(
                ResourceReport(target.ref, it.verdict, it.causes)
                for target, it in zip(targets, seen, strict=True)
                if it.verdict.status is not Status.MISSING or target.ref not in installation.optional
            ),
        )
        session.reporter.show(Progress(step="", done=0, total=len(reports), resources=reports))
        if is_ending:
            break
    result = Result(phase=Phase.RUNNING, status=state.status, reason="Interrupted", resources=reports)
    if not session.stop.is_set():
        reason = state.reason if state.terminal else DEADLINE_EXCEEDED
        result = replace(result, phase=Phase.FAILED, reason=reason, message=state.message, timed_out=not state.terminal)
    return session.finish(result)

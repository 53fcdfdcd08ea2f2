"""What every command on an app shares: its Lease, its record and revisions, and the running of its operation."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from healthkit.cluster import Cluster, ClusterError
from healthkit.cluster.lease import current_holder
from healthkit.cluster.retries import is_outage
from healthkit.gate.decision import DEADLINE_EXCEEDED
from healthkit.live.session import Reporter, Session
from healthkit.model.resource import Resource
from healthkit.model.results import Result
from healthkit.sync.engine import operation as engine
from healthkit.sync.engine.record import Failure, Operation, Record, RevisionEntry
from healthkit.sync.engine.state import OperationState
from healthkit.sync.options import Settings
from healthkit.sync.planning.task import Plan
from healthkit.sync.runner.pod_renewal import LaterChanges
from healthkit.sync.runner.runner import Runner
from healthkit.sync.store.lock import AppLock
from healthkit.sync.store.records import record_name
from healthkit.sync.store.revisions import RevisionError

T = TypeVar("T")
P = ParamSpec("P")

_FIRST_CALLS_SECONDS = 4.0


class NotBegunError(Exception):
    """The command ends with this result, before its operation has begun."""

    def __init__(self, result: Result) -> None:
        super().__init__(result.message)
        self.result = result


@dataclass(frozen=True)
class AppSession:
    """A command's session on one app. It holds the app's Lease only within `locked`."""

    session: Session
    settings: Settings
    lock: AppLock

    @property
    def reporter(self) -> Reporter:
        return self.session.reporter

    def retrying(self, call: Callable[[Cluster], T]) -> T:
        return self.session.until_deadline(_FIRST_CALLS_SECONDS).retry(call, note=self.reporter.note)

    def is_leased(self) -> bool:
        """It can have a lease and no record: its first sync has just begun, or its delete was killed at the end."""
        name = record_name(self.settings.app)
        return bool(self.retrying(lambda cluster: current_holder(cluster, self.settings.namespace, name)))

    @contextmanager
    def locked(self, meanwhile: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Waits for the Lease until the deadline, and calls `meanwhile` for as long as another run holds it."""
        session, name = self.session, self.settings.app

        def while_waiting(holder: str) -> None:
            self.reporter.note(f"waiting: {holder} holds the lease of {name}; a dead holder's usually lapses in 15s")
            meanwhile()

        try:
            holder = self.lock.acquire(session.until_deadline(at_least=2.0), while_waiting, self.reporter.note)
            if holder is not None:
                message = f"{holder} is still working on {name}; wait for it, or stop it with `healthkit terminate`"
                raise NotBegunError(_out_of_time(session, message, "Lease"))
            yield
        finally:
            self.lock.release()

    def manifests_of(self, revision: RevisionEntry, *, remedy: str) -> list[Resource]:
        try:
            return self.retrying(lambda cluster: self.lock.revisions.load(cluster, revision))
        except RevisionError as error:
            subject = f"revision {revision.number} of {self.settings.app}"
            raise RevisionError(f"{subject} {error}. Nothing was changed; {remedy}") from None

    def manifests_if_whole(self, revision: RevisionEntry) -> list[Resource] | None:
        with suppress(RevisionError):
            return self.retrying(lambda cluster: self.lock.revisions.load(cluster, revision))
        return None

    def run(self, plan: Plan, record: Record, operation: Operation, later: LaterChanges | None = None) -> Result:
        settings = replace(self.settings, revision=self.reporter.redactor.whole_values(self.settings.revision))
        state = OperationState(plan, record, operation, settings)
        return self.session.finish(Runner(self.session, self.lock, state, later).run(engine.run_operation(state)))


def app_command(command: Callable[Concatenate[AppSession, P], Result]) -> Callable[Concatenate[AppSession, P], Result]:
    """Turns what keeps a command from beginning, such as an outage or a stop, into its result."""

    @wraps(command)
    def run(app: AppSession, /, *args: P.args, **kwargs: P.kwargs) -> Result:
        try:
            return command(app, *args, **kwargs)
        except NotBegunError as error:
            return error.result
        except ClusterError as error:
            if app.session.stop.is_set() or is_outage(error):
                return _out_of_time(app.session, f"it could not begin: {error}")
            raise

    return run


def _out_of_time(session: Session, message: str, step: str = "") -> Result:
    """A stop cuts a wait short just as the deadline does."""
    if session.stop.is_set():
        return session.interrupted()
    return session.finish(Failure(DEADLINE_EXCEEDED, message, timed_out=True).as_result(step))

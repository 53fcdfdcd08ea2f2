"""Performs the engine's actions on a cluster."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from healthkit.cluster import Cluster, ClusterError
from healthkit.cluster.limit import Limit
from healthkit.live.reader import in_parallel
from healthkit.live.session import Session
from healthkit.model.identity import ObjectRef
from healthkit.model.results import Result
from healthkit.sync.apply.applier import Applier
from healthkit.sync.apply.refusals import refusal_for
from healthkit.sync.apply.validation import validate
from healthkit.sync.apply.writer import WriteOptions, Writer
from healthkit.sync.engine import actions
from healthkit.sync.engine.actions import Action, Refused, Steps, StopRequestedError, TerminationRequestedError, drive
from healthkit.sync.engine.record import Failure
from healthkit.sync.engine.state import State
from healthkit.sync.planning.task import Task
from healthkit.sync.runner import deletion
from healthkit.sync.runner.hook_activity import inspect
from healthkit.sync.runner.outages import is_outage, sitting_out
from healthkit.sync.runner.prune_reads import look_up
from healthkit.sync.store.lock import AppLock
from healthkit.sync.store.record_format import RecordError
from healthkit.sync.store.records import Store

# These change nothing of the app's, or follow from what has happened: no stop comes between them and their cause.
_UNSTOPPABLE = (actions.Now, actions.Allow, actions.RestoreTtl)
_WRITES = (actions.Apply, actions.Create, actions.Delete, actions.RestoreTtl)
_SHORTEST_CALL_SECONDS = 2.0
_LAST_SAVE_SECONDS = 4.0
_HICCUP_SECONDS = 5.0

_log = logging.getLogger(__name__)


class Runner:
    def __init__(self, session: Session, lock: AppLock, state: State, options: WriteOptions) -> None:
        self._session = session
        self._lock = lock
        self._state = state
        self._until = state.deadline
        self._stop_requests = StopRequests(session.stop)
        reporter = session.reporter
        self._writer = Writer(state.plan, state.settings, options, reporter.warn)
        self._applier = Applier(self._writer, state.settings.policy.grace, reporter.note, lock.confirm)

    def run(self, steps: Steps[Result], *, terminable: bool = True) -> Result:
        if terminable:
            self._stop_requests.listen_for_termination(
                self._session.cluster, self._lock.store, self._state.operation.id
            )
        try:
            return drive(steps, self._answer_or_lose_record)
        finally:
            self._stop_requests.close()

    def _answer_or_lose_record(self, action: Action[Any]) -> object:
        try:
            return self._answer(action)
        except RecordError as error:
            raise actions.RecordLostError(Failure("RecordLost", str(error))) from None

    def _answer(self, action: Action[Any]) -> object:
        if isinstance(action, actions.Save | actions.Forget):
            self._keep_record(action)
            return None
        stoppable = not isinstance(action, _UNSTOPPABLE)
        if stoppable:
            self._stop_requests.raise_pending()
        cluster = self._cluster_for(action)
        try:
            answer = self._perform(cluster, action)
        except ClusterError as error:
            self._stop_requests.raise_pending()
            failure = _failure(error, cluster)
            raise actions.FailedError(failure.reason, failure.message, timed_out=failure.timed_out) from None
        # What was written must reach the engine; any other answer may only show that the call was cut short.
        if stoppable and not isinstance(action, actions.Apply) and not isinstance(answer, actions.Written):
            self._stop_requests.raise_pending()
        for warning in self._session.cluster.warnings():
            self._session.reporter.warn(f"the API server warns: {warning}")
        return answer

    def _cluster_for(self, action: Action[Any]) -> Cluster:
        until, soonest = self._session.clock.monotonic_at(self._until), time.monotonic() + _SHORTEST_CALL_SECONDS
        # A wait ends on the dot. Anything else that begins near the deadline gets the time to be answered.
        limit = Limit(
            until if isinstance(action, actions.Observe) else max(until, soonest), self._stop_requests.cancellations
        )
        if isinstance(action, _UNSTOPPABLE) and not limit.remaining:
            limit = Limit(soonest)
        cluster = self._session.cluster.limited(limit)
        return self._guarded(cluster) if isinstance(action, _WRITES) else cluster

    def _guarded(self, cluster: Cluster) -> Cluster:
        """An outage can outlast the lease, and a write that it held up must not land after another run's."""

        def before_retry(error: ClusterError) -> None:
            self._session.reporter.note(f"waiting: {error}")
            self._lock.confirm(cluster)

        return cluster.limited(replace(cluster.limit, before_retry=before_retry))

    def _keep_record(self, action: actions.Save | actions.Forget) -> None:
        """Nothing goes on without the record, so an outage gets the whole deadline. A signal only shortens that."""
        session, store = self._session, self._lock.store

        def write(cluster: Cluster) -> None:
            self._lock.confirm(cluster)
            if isinstance(action, actions.Save):
                store.save(cluster, action.record)
            else:
                store.forget(cluster)

        while True:
            deadline, cancellations = time.monotonic() + _LAST_SAVE_SECONDS, self._stop_requests.cancellations
            if hurried := self._stop_requests.urgent:
                limit = Limit(deadline)
            else:
                limit = Limit(max(deadline, session.clock.monotonic_at(self._state.deadline)), cancellations)
            cluster = self._guarded(session.cluster.limited(limit))
            try:
                sitting_out(cluster, partial(write, cluster), session.reporter.note)
                break
            except ClusterError as error:
                if not hurried and self._stop_requests.urgent:
                    continue
                self._stop_requests.raise_pending()
                failure = _failure(error, cluster)
                message = session.reporter.redactor.text(f"{store} cannot be written: {failure.message}")
                raise actions.RecordLostError(replace(failure, message=message)) from None
        # Every wave begins with a save, so none begins after the request.
        if store.saw_termination_request(self._state.operation.id):
            self._stop_requests.terminating.set()

    def _perform(self, cluster: Cluster, action: Action[Any]) -> object:
        session, redactor = self._session, self._session.reporter.redactor
        if not isinstance(action, actions.Now | actions.Notify | actions.Observe):
            _log.debug("%s: %s", self._state.operation.step, type(action).__name__)
        match action:
            case actions.Now():
                return session.clock.now()
            case actions.Sleep(seconds):
                self._hold_on(cluster)
                replace(cluster.limit, deadline=None).sleep(seconds)
            case actions.Allow(until):
                self._until = until
            case actions.Notify(progress):
                session.reporter.show(progress)
            case actions.Validate(tasks):
                return self._validate(cluster, tasks)
            case actions.Apply(bodies):
                return [self._redacted(answer) for answer in self._applier.apply_all(cluster, bodies)]
            case actions.Create(body):
                return self._redacted(self._applier.create(cluster, body))
            case actions.Delete(victims):
                return in_parallel(lambda victim: self._delete(cluster, *victim), victims)
            case actions.RestoreTtl(ref, uid):
                self._write(cluster, partial(deletion.restore_ttl, cluster, ref, uid))
            case actions.Read() | actions.ListContents():
                return look_up(cluster, action)
            case actions.Inspect(ref):
                return inspect(cluster, session.judge.evaluator, ref)
            case actions.Observe(targets, patience, direct):
                self._hold_on(cluster)
                return [
                    redactor.observation(each) for each in session.observer.observe(cluster, targets, patience, direct)
                ]
            case _:
                raise AssertionError(f"no way to perform {action}")
        return None

    def _validate(self, cluster: Cluster, tasks: Sequence[Task]) -> dict[Task, object]:
        trials = validate(cluster, self._state, self._writer, tasks)
        # One 500 says nothing about a manifest.
        hiccup = any(trial.refused and trial.refused.reason == "InternalError" for trial in trials)
        if hiccup and cluster.limit.sleep(0.5):
            trials = validate(cluster, self._state, self._writer, tasks)
        self._applier.learn(trials)
        for trial in trials:
            if trial.deferred:
                self._session.deferred[trial.task.object] = None
                self._session.reporter.note(
                    f"deferred: {trial.task.object} is validated when it is applied; {trial.deferred}"
                )
        return {trial.task: self._redacted(trial.refused) for trial in trials if trial.refused}

    def _delete(self, cluster: Cluster, ref: ObjectRef, uid: str) -> Refused | None:
        try:
            self._write(cluster, partial(deletion.delete, cluster, ref, uid))
        except ClusterError as error:
            return refusal_for(error, out_of_time=_failure(error, cluster).timed_out)
        return None

    def _write(self, cluster: Cluster, write: Callable[[], None]) -> None:
        def confirmed() -> None:
            self._lock.confirm(cluster)
            write()

        sitting_out(cluster, confirmed, self._session.reporter.note, patience=_HICCUP_SECONDS)

    def _hold_on(self, cluster: Cluster) -> None:
        """Takes back a lease that lapsed in an outage now, since the next write may be minutes away."""
        with suppress(ClusterError):
            self._lock.confirm(cluster.limited(cluster.limit.narrowed(time.monotonic() + _HICCUP_SECONDS, attempts=1)))

    def _redacted(self, answer: object) -> object:
        redactor = self._session.reporter.redactor
        return replace(answer, message=redactor.text(answer.message)) if isinstance(answer, Refused) else answer


def _failure(error: ClusterError, cluster: Cluster) -> Failure:
    # The adapter sits out an outage until its next attempt would come too late.
    timed_out = is_outage(error) and cluster.limit.remaining < _SHORTEST_CALL_SECONDS
    refused = refusal_for(error, out_of_time=timed_out)
    return Failure(refused.reason, refused.message, timed_out)


_POLL_SECONDS = 1.0


class StopRequests:
    def __init__(self, stop: threading.Event) -> None:
        self.terminating = threading.Event()
        self._stop = stop
        self._closed = threading.Event()
        self._unraised: dict[threading.Event, Exception] = {stop: StopRequestedError()}

    @property
    def cancellations(self) -> tuple[threading.Event, ...]:
        return (*self._unraised, self._closed)

    @property
    def urgent(self) -> bool:
        return self._stop.is_set() or any(event.is_set() for event in self.cancellations)

    def raise_pending(self) -> None:
        """Each is raised once, so that the engine can still tidy up. Nothing follows a stop."""
        for event, error in self._unraised.items():
            if event.is_set():
                self._unraised = {} if event is self._stop else {self._stop: StopRequestedError()}
                raise error

    def listen_for_termination(self, cluster: Cluster, store: Store, operation_id: str) -> None:
        def listen() -> None:
            while not self.terminating.is_set() and not self._closed.wait(_POLL_SECONDS):
                brief = cluster.within(time.monotonic() + 5 * _POLL_SECONDS, self._closed)
                with suppress(ClusterError):
                    if store.termination_requested(brief, operation_id):
                        self.terminating.set()

        self._unraised = {self.terminating: TerminationRequestedError(), **self._unraised}
        cluster.in_background("terminate", listen)

    def close(self) -> None:
        self._closed.set()

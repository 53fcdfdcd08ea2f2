"""Performs the engine's actions on a cluster."""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from operator import call
from typing import Any

from healthkit.cluster import Cluster, ClusterError
from healthkit.cluster.limit import Limit
from healthkit.cluster.retries import is_outage
from healthkit.gate.waiting import Look
from healthkit.live.session import Session
from healthkit.model.identity import ObjectRef
from healthkit.model.resource import Resource
from healthkit.model.results import Result
from healthkit.model.workloads import has_pods
from healthkit.redaction import is_secret
from healthkit.sync.apply.applier import Applier
from healthkit.sync.apply.refusals import refusal_for
from healthkit.sync.apply.validation import validate
from healthkit.sync.apply.writer import Writer
from healthkit.sync.engine import actions
from healthkit.sync.engine.actions import (
    Action,
    Refused,
    Steps,
    StopRequestedError,
    TerminationRequestedError,
    Written,
    drive,
)
from healthkit.sync.engine.dependents import FindNeeds, ListWithOwners
from healthkit.sync.engine.record import Failure
from healthkit.sync.engine.state import OperationState
from healthkit.sync.planning.task import Task, tasks_in
from healthkit.sync.runner import deletion
from healthkit.sync.runner.pod_renewal import LaterChanges, PodRenewal
from healthkit.sync.runner.reads import look_up_with_checks
from healthkit.sync.store.lock import AppLock
from healthkit.sync.store.record_format import RecordError
from healthkit.sync.store.records import Store

# These run even after a stop request: they only read the clock, or finish a write that has begun.
_UNSTOPPABLE = (actions.Now, actions.Allow, actions.RestoreTtl)
_SHORTEST_CALL_SECONDS = 2.0
_LAST_SAVE_SECONDS = 4.0
# How long to retry an error that may be lasting: a 500, or a conflict on the record.
_DOUBTFUL_ERROR_SECONDS = 5.0
_POLL_SECONDS = 1.0

_log = logging.getLogger(__name__)


class Runner:
    def __init__(
        self, session: Session, lock: AppLock, state: OperationState, later: LaterChanges | None = None
    ) -> None:
        """`later` is for a rollback."""
        self._session = session
        self._lock = lock
        self._state = state
        self._until = state.deadline
        session.autoscalers.manifests = state.plan.manifests
        # Otherwise each wave would open a connection for a watch of its own.
        session.looks.expect(
            task.object for task in tasks_in(state.plan.waves) if has_pods(task.manifest) and not task.hook
        )
        self._stop_requests = StopRequests(session.stop)
        reporter = session.reporter
        self._writer = Writer(state, session.autoscalers.kinds, reporter.warn)
        self._applier = Applier(self._writer, state.settings.policy.grace, reporter.note, lock.confirm)
        self._renewal = later and PodRenewal(later, state.operation.id, reporter.warn)

    def run(self, steps: Steps[Result], *, terminable: bool = True) -> Result:
        if terminable:
            self._stop_requests.listen(self._session.cluster, self._lock.store, self._state.operation.id)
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
        if isinstance(action, actions.Save) and action.upcoming:
            cluster = self._cluster_for(action)
            read = partial(self._applier.read_ahead, cluster, action.upcoming)
            cluster.threads.in_parallel(call, [partial(self._keep_record, action), read])
            return None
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
            refused = _refusal(error, cluster)
            raise refused.as_error(refused.message) from None
        # The engine must learn what was written. Any other answer may be incomplete after a stop, so it is dropped.
        if stoppable and not isinstance(action, actions.Apply) and not isinstance(answer, Written):
            self._stop_requests.raise_pending()
        for warning in self._session.cluster.warnings():
            self._session.reporter.warn(f"the API server warns: {warning}")
        return answer

    def _cluster_for(self, action: Action[Any]) -> Cluster:
        if isinstance(action, actions.Now | actions.Notify):
            # These are most of the actions, and they make no request.
            return self._session.cluster
        # A wait ends exactly at the deadline. Any other call that begins near it gets the time to be answered.
        seconds = 0.0 if isinstance(action, actions.Observe) else _SHORTEST_CALL_SECONDS
        cluster = self._cluster_until(self._until, seconds, self._stop_requests.cancellations)
        if isinstance(action, _UNSTOPPABLE) and not cluster.limit.remaining:
            return self._cluster_until(0.0, seconds)
        return cluster

    def _cluster_until(self, until: float, at_least: float, stops: tuple[threading.Event, ...] = ()) -> Cluster:
        cluster, clock = self._session.cluster, self._session.clock
        if at_least:
            until = max(until, clock.now() + at_least + cluster.latency)
        limit = Limit(clock.monotonic_at(until), stops)
        # An outage can outlast the lease, and a write that it held up must not land after another run's.
        confirm = partial(self._lock.confirm, cluster.limited(limit.narrowed(attempts=1)))
        return cluster.limited(replace(limit, before_write=confirm))

    def _keep_record(self, action: actions.Save | actions.Forget) -> None:
        """A sync cannot go on without its record, so this retries until the deadline, or briefly after a stop."""
        store, stop_requests = self._lock.store, self._stop_requests

        def write(cluster: Cluster) -> None:
            self._lock.confirm(cluster)
            if isinstance(action, actions.Save):
                store.save(cluster, action.record)
            else:
                store.forget(cluster)

        def rule(error: ClusterError, failing_for: float) -> bool:
            return is_outage(error) or (error.status in (404, 409) and failing_for < _DOUBTFUL_ERROR_SECONDS)

        if stopping := stop_requests.urgent:
            cluster = self._cluster_until(0.0, _LAST_SAVE_SECONDS)
        else:
            cluster = self._cluster_until(self._state.deadline, _LAST_SAVE_SECONDS, stop_requests.cancellations)
        try:
            cluster.retry(write, rule, self._session.reporter.note)
        except ClusterError as error:
            if stop_requests.urgent and not stopping:
                self._keep_record(action)
                return
            stop_requests.raise_pending()
            refused = _refusal(error, cluster)
            message = self._session.reporter.redactor.text(f"{store} cannot be written: {refused.message}")
            raise actions.RecordLostError(refused.as_error(message).failure) from None
        # Every wave begins with a save, so checking here keeps a wave from starting after the request.
        if store.saw_termination_request(self._state.operation.id):
            self._stop_requests.terminating.set()

    def _perform(self, cluster: Cluster, action: Action[Any]) -> object:
        session = self._session
        if not isinstance(action, actions.Now | actions.Notify | actions.Observe):
            _log.debug("%s: %s", self._state.operation.step, type(action).__name__)
        if isinstance(action, actions.Create | actions.Delete | actions.Observe):
            self._applier.forget_reads()
        match action:
            case actions.Now():
                return session.clock.now()
            case actions.Sleep(seconds):
                self._lock.confirm_if_lost(cluster)
                replace(cluster.limit, deadline=None).sleep(seconds)
            case actions.Allow(until):
                self._until = until
            case actions.Notify(progress):
                session.reporter.show(progress)
            case actions.StoreManifests(revision, manifests):
                return self._lock.revisions.store(cluster, revision, manifests, _may_pass)
            case actions.SweepManifests(keep):
                self._write(cluster, lambda once: self._lock.revisions.sweep(once, keep))
            case actions.Validate(tasks):
                return self._validate(cluster, tasks)
            case actions.Apply(bodies, upcoming):
                return [self._redacted(answer) for answer in self._apply(cluster, bodies, upcoming)]
            case actions.Create(body):
                return self._redacted(self._applier.create(cluster, body))
            case actions.Delete(objects, versions):
                return cluster.threads.in_parallel(
                    lambda each: self._delete(cluster, *each, versions.get(each[1], "")), objects, cluster.concurrency
                )
            case actions.RestoreTtl(ref, uid):
                self._write(cluster, lambda once: deletion.restore_ttl(once, ref, uid))
            case actions.Read() | actions.ListContents() | actions.Inspect() | ListWithOwners() | FindNeeds():
                return look_up_with_checks(cluster, session.judge.evaluator, action)
            case actions.FindNotRolledBack():
                manifests = [task.manifest for task in tasks_in(self._state.plan.waves) if not task.hook]
                return self._renewal.not_rolled_back(cluster, manifests, session.flags) if self._renewal else []
            case actions.Observe(targets, max_wait, direct):
                self._lock.confirm_if_lost(cluster)
                return session.observe(cluster, Look(targets, max_wait, direct))
            case _:
                raise AssertionError(f"no way to perform {action}")
        return None

    def _apply(
        self, cluster: Cluster, bodies: Sequence[Resource], upcoming: Sequence[ObjectRef]
    ) -> Sequence[Written | Refused | None]:
        if not (renewal := self._renewal):
            return self._applier.apply_all(cluster, bodies, upcoming)

        def renewed(answer: Written | Refused | None) -> Written | Refused | None:
            if not isinstance(answer, Written):
                return answer
            resource = renewal.after_apply(cluster, answer.resource)
            return answer if resource is answer.resource else Written(resource)

        cluster.threads.in_parallel(partial(renewal.before_apply, cluster), bodies, cluster.concurrency)
        return cluster.threads.in_parallel(
            renewed, self._applier.apply_all(cluster, bodies, upcoming), cluster.concurrency
        )

    def _validate(self, cluster: Cluster, tasks: Sequence[Task]) -> dict[Task, object]:
        trials = validate(cluster, self._state, self._writer, tasks)
        self._applier.learn(trials)
        self._state.would_store = {trial.task: trial.result for trial in trials if trial.result}
        # Pods that started before this sync still have the old values, and may print them.
        if replaced := [trial.live for trial in trials if trial.live and is_secret(trial.live)]:
            self._session.reporter.redactor = self._session.reporter.redactor.including(replaced)
        for trial in trials:
            if trial.deferred:
                self._session.deferred[trial.task.object] = None
                self._session.reporter.note(
                    f"deferred: {trial.task.object} is validated when it is applied; {trial.deferred}"
                )
        return {trial.task: self._redacted(trial.refused) for trial in trials if trial.refused}

    def _delete(self, cluster: Cluster, ref: ObjectRef, uid: str, version: str) -> Refused | None:
        def delete(once: Cluster) -> None:
            if deletion.delete(once, ref, uid, version):
                self._session.looks.gone_uids.add(uid)

        try:
            self._write(cluster, delete)
        except ClusterError as error:
            return _refusal(error, cluster)
        return None

    def _write(self, cluster: Cluster, write: Callable[[Cluster], None]) -> None:
        cluster.retry(write, _may_pass, self._session.reporter.note)

    def _redacted(self, answer: object) -> object:
        redactor = self._session.reporter.redactor
        return replace(answer, message=redactor.text(answer.message)) if isinstance(answer, Refused) else answer


def _may_pass(error: ClusterError, failing_for: float) -> bool:
    return error.transient or (is_outage(error) and failing_for < _DOUBTFUL_ERROR_SECONDS)


def _refusal(error: ClusterError, cluster: Cluster) -> Refused:
    # Retries end a little before the deadline, when the next attempt would come too late.
    timed_out = is_outage(error) and (error.out_of_time or cluster.limit.remaining < _SHORTEST_CALL_SECONDS)
    return refusal_for(error, out_of_time=timed_out)


class StopRequests:
    """The two ways to end a run early: a stop from its caller, and `terminate`, which marks the record."""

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
        """Each is raised once, so that the engine can still tidy up. A termination is ignored after a stop."""
        for event, error in self._unraised.items():
            if event.is_set():
                self._unraised = {} if event is self._stop else {self._stop: StopRequestedError()}
                raise error

    def listen(self, cluster: Cluster, store: Store, operation_id: str) -> None:
        def poll_record() -> None:
            while not self.terminating.is_set() and not self._closed.wait(_POLL_SECONDS):
                cancellable = cluster.limited(cluster.limit.narrowed(cancelled=self._closed))
                with suppress(ClusterError):
                    if store.termination_requested(cancellable, operation_id):
                        self.terminating.set()

        self._unraised = {self.terminating: TerminationRequestedError(), **self._unraised}
        cluster.threads.in_background("terminate", poll_record)

    def close(self) -> None:
        self._closed.set()

"""Performs the engine's actions on a cluster."""

import logging
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from healthkit.cluster import Cluster, ClusterError
from healthkit.cluster.limit import Limit
from healthkit.model.identity import ObjectRef
from healthkit.sync.engine import actions
from healthkit.sync.engine.actions import Action, Refused, Steps
from healthkit.sync.engine.record import Failure
from healthkit.sync.engine.state import State
from healthkit.sync.planning.task import Task
from healthkit.sync.results import Result
from healthkit.sync.running import deleting
from healthkit.sync.running.activity import inspect
from healthkit.sync.running.applier import Applier
from healthkit.sync.running.reading import in_parallel, read_all
from healthkit.sync.running.record_format import RecordError
from healthkit.sync.running.refusals import refusal_for
from healthkit.sync.running.session import Session
from healthkit.sync.running.tenure import Tenure
from healthkit.sync.running.validation import validate
from healthkit.sync.running.writer import WriteOptions, Writer

# These change nothing of the app's, or record what has happened: no stop comes between them and their cause.
_UNSTOPPABLE = (actions.Now, actions.Allow, actions.Save, actions.Forget, actions.RestoreTtl)
_SHORTEST_CALL_SECONDS = 2.0
_TERMINATION_POLL_SECONDS = 1.0

_log = logging.getLogger(__name__)


class Runner:
    def __init__(self, session: Session, tenure: Tenure, state: State, options: WriteOptions) -> None:
        self._session = session
        self._tenure = tenure
        self._state = state
        self._until = state.deadline
        self._terminating = threading.Event()
        self._closed = threading.Event()
        self._signals: dict[threading.Event, Exception] = {
            self._terminating: actions.TerminationRequestedError(),
            session.stop: actions.StopRequestedError(),
        }
        reporter = session.reporter
        self._writer = Writer(state.plan, state.settings, options, reporter.warn)
        self._applier = Applier(self._writer, state.settings.policy.grace, reporter.note, tenure.confirm)

    def run(self, steps: Steps[Result], *, terminable: bool = True) -> Result:
        if terminable:
            threading.Thread(target=self._listen_for_termination, name="healthkit-terminate", daemon=True).start()
        try:
            action = next(steps)
            while True:
                try:
                    answer = self._answer(action)
                except actions.CutShortError as error:
                    action = steps.throw(error)
                else:
                    action = steps.send(answer)
        except StopIteration as end:
            result: Result = end.value
            return result
        finally:
            self._closed.set()

    def _answer(self, action: Action[Any]) -> object:
        stoppable = not isinstance(action, _UNSTOPPABLE)
        if stoppable:
            self._raise_signal()
        until = self._session.clock.monotonic_at(self._until)
        # A wait ends on the dot. Anything else that begins near the deadline gets the time to be answered.
        if not isinstance(action, actions.Observe):
            until = max(until, time.monotonic() + _SHORTEST_CALL_SECONDS)
        cluster = self._session.cluster.limited(Limit(until, (*self._signals, self._closed)))
        if not stoppable and not cluster.limit.remaining:
            cluster = cluster.limited(Limit(time.monotonic() + _SHORTEST_CALL_SECONDS))
        try:
            answer = self._perform(cluster, action)
        except RecordError as error:
            raise actions.RecordLostError(Failure("RecordLost", str(error))) from None
        except ClusterError as error:
            self._raise_signal()
            # The adapter sits out an outage until its next attempt would come too late.
            timed_out = error.transient and cluster.limit.remaining < _SHORTEST_CALL_SECONDS
            refused = refusal_for(error, out_of_time=timed_out)
            failure = Failure(refused.reason, refused.message, timed_out)
            if isinstance(action, actions.Save | actions.Forget):
                message = f"{self._tenure.store} cannot be written: {failure.message}"
                raise actions.RecordLostError(replace(failure, message=message)) from None
            raise actions.FailedError(failure.reason, failure.message, timed_out=failure.timed_out) from None
        # What was written must reach the engine; any other answer may only show that the call was cut short.
        if stoppable and not isinstance(action, actions.Apply) and not isinstance(answer, actions.Written):
            self._raise_signal()
        for warning in self._session.cluster.warnings():
            self._session.reporter.warn(f"the API server warns: {warning}")
        return answer

    def _raise_signal(self) -> None:
        """Each is raised once, so that the engine can still tidy up."""
        for event in self._signals:
            if event.is_set():
                raise self._signals.pop(event)

    def _perform(self, cluster: Cluster, action: Action[Any]) -> object:
        session, redactor = self._session, self._session.reporter.redactor
        if not isinstance(action, actions.Now | actions.Notify | actions.Observe):
            _log.debug("%s: %s", self._state.operation.step, type(action).__name__)
        match action:
            case actions.Now():
                return session.clock.now()
            case actions.Sleep(seconds):
                replace(cluster.limit, deadline=None).sleep(seconds)
            case actions.Allow(until):
                self._until = until
            case actions.Notify(progress):
                session.reporter.show(progress)
            case actions.Save(record):
                self._tenure.confirm(cluster)
                self._tenure.store.save(cluster, record)
            case actions.Forget():
                self._tenure.confirm(cluster)
                self._tenure.store.forget(cluster)
            case actions.Validate(tasks):
                return self._validate(cluster, tasks)
            case actions.Apply(bodies):
                return [self._redacted(answer) for answer in self._applier.apply_all(cluster, bodies)]
            case actions.Create(body):
                return self._redacted(self._applier.create(cluster, body))
            case actions.Delete(victims):
                return in_parallel(lambda victim: self._delete(cluster, *victim), victims)
            case actions.RestoreTtl(ref, uid):
                self._tenure.confirm(cluster)
                deleting.restore_ttl(cluster, ref, uid)
            case actions.Read(refs):
                found = read_all(cluster, refs, metadata_only=True)
                return [refusal_for(each) if isinstance(each := found[ref], ClusterError) else each for ref in refs]
            case actions.Inspect(ref):
                return inspect(cluster, session.judge.evaluator, ref)
            case actions.Observe(targets, patience, direct):
                return [
                    redactor.observation(each) for each in session.observer.observe(cluster, targets, patience, direct)
                ]
            case _:
                raise AssertionError(f"no way to perform {action}")
        return None

    def _validate(self, cluster: Cluster, tasks: Sequence[Task]) -> dict[Task, object]:
        trials = validate(cluster, self._state, self._writer, tasks)
        self._applier.learn(trials)
        for trial in trials:
            if trial.deferred:
                self._session.reporter.note(
                    f"deferred: {trial.task.object} is validated when it is applied; {trial.deferred}"
                )
        return {trial.task: self._redacted(trial.refused) for trial in trials if trial.refused}

    def _delete(self, cluster: Cluster, ref: ObjectRef, uid: str) -> Refused | None:
        try:
            self._tenure.confirm(cluster)
            deleting.delete(cluster, ref, uid)
        except ClusterError as error:
            return refusal_for(error)
        return None

    def _redacted(self, answer: object) -> object:
        redactor = self._session.reporter.redactor
        return replace(answer, message=redactor.text(answer.message)) if isinstance(answer, Refused) else answer

    def _listen_for_termination(self) -> None:
        while not self._closed.wait(_TERMINATION_POLL_SECONDS):
            cluster = self._session.cluster.within(time.monotonic() + 5 * _TERMINATION_POLL_SECONDS, self._closed)
            with suppress(ClusterError):
                if self._tenure.store.termination_requested(cluster, self._state.operation.id):
                    self._terminating.set()
                    return

"""Runs a sync, a delete or a terminate from start to end."""

from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime

from healthkit.gate.decision import name_culprits, warnings_of
from healthkit.gate.superseded import SUPERSEDED
from healthkit.model.results import ApplyResult, Phase, Result
from healthkit.model.times import format_duration, format_time
from healthkit.sync.engine import giving_up, history, install, removal
from healthkit.sync.engine.actions import (
    Allow,
    FailedError,
    FindNotRolledBack,
    Forget,
    Now,
    RecordLostError,
    Sleep,
    Steps,
    StopRequestedError,
    TerminationRequestedError,
    Validate,
)
from healthkit.sync.engine.hooks import delete_by_policy, finish_leftovers, forget_vanished_hooks, restore_ttls
from healthkit.sync.engine.recheck import fail_on_failed_one_offs
from healthkit.sync.engine.record import Failure, Operation, Record, Run, RunState
from healthkit.sync.engine.state import OperationState
from healthkit.sync.engine.waves import confirm_earlier_waves, refresh_reports, run_waves
from healthkit.sync.planning.task import (
    HOOK_FAILED,
    POST_DELETE,
    POST_SYNC,
    PRE_DELETE,
    SYNC_FAIL,
    label,
    run_key,
    step_key,
    tasks_in,
)

_FIRST_BACKOFF_SECONDS, _LONGEST_BACKOFF_SECONDS = 2.0, 60.0
_KILL_SECONDS = 45.0
_TERMINATED = Failure("Terminated", "stopped by `healthkit terminate`")
_INTERRUPTED = Failure("Interrupted", "stopped at a safe point; run the same command to resume")


def resumable(record: Record, command: str, digest_for: Callable[[str], str]) -> Operation | None:
    """The recorded operation, if it is unfinished and was started on the same input."""
    operation = record.operation
    if operation is None or operation.phase is not Phase.RUNNING or operation.command != command:
        return None
    return operation if operation.digest == digest_for(operation.id) else None


def run_operation(state: OperationState) -> Steps[Result]:
    return _handle_interruptions(state, _run(state))


def run_termination(state: OperationState) -> Steps[Result]:
    return _handle_interruptions(state, _terminate(state))


def _handle_interruptions(state: OperationState, work: Steps[Result]) -> Steps[Result]:
    try:
        try:
            return (yield from work)
        except TerminationRequestedError:
            return (yield from _terminate(state))
    except StopRequestedError:
        return (yield from _stop(state))
    except (RecordLostError, FailedError) as error:
        # Report the original failure first, and then the error that kept it from being saved.
        first = state.operation.failure
        failure = replace(first, message=f"{first.message}\n{error}") if first else error.failure
        return _result(state, Phase.FAILED, failure)


def _terminate(state: OperationState) -> Steps[Result]:
    operation = state.operation
    until = yield from giving_up.allow_cleanup(_KILL_SECONDS)
    failure = _TERMINATED
    try:
        yield from giving_up.kill_hooks(state, until)
    except FailedError as error:
        failure = Failure("HookNotKilled", f"{_TERMINATED.message}, but a hook may still run: {error}")
    yield from giving_up.allow_cleanup()
    yield from giving_up.warn_on_failure(state, giving_up.warn_of_unfinished_work(state, []))
    if state.record.history:
        state.record.history.due = None
    if operation.phase is Phase.RUNNING and state.record.operation is operation:
        yield from _close(state, Phase.TERMINATED, failure)
    else:
        yield from state.save()
    return _result(state, Phase.TERMINATED, failure)


def _validate(state: OperationState) -> Steps[None]:
    """Writes nothing, not even the record: a bad input must not replace a sync that can resume."""
    operation, plan = state.operation, state.plan
    if operation.failure:
        return
    if operation.command == "sync":
        waves = [wave for wave in plan.waves if step_key(wave) not in operation.done] + list(plan.on_failure)
    else:
        waves = list(plan.on_delete)
    tasks = [task for task in tasks_in(waves) if not state.has_started(task)]

    def validate() -> Steps[None]:
        refusals = yield from Validate(tasks)
        for task, refused in refusals.items():
            state.reports.reject(task, task.object, refused)
        if refusals:
            culprits = name_culprits([(task.object, each.message) for task, each in refusals.items()])
            raise next(iter(refusals.values())).as_error(f"{culprits}. Nothing was changed")

    operation.step = "Validate"
    if tasks:
        yield from state.timed("Validate", validate())
    # This comes second, as in a dry run, because an object may need what only the server's defaults name.
    yield from removal.check_removal(state)


def _run(state: OperationState) -> Steps[Result]:
    yield from _validate(state)
    record, operation = state.record, state.operation
    if record.operation is not operation:
        record.leftovers = record.unfinished_runs()
        record.install, record.operation = install.unfinished(record), operation
        if operation.command == "sync":
            record.delete_hooks = sorted({label(task.manifest) for task in tasks_in(state.plan.on_delete)})
    if unstored := (yield from _open_revision(state)):
        return _result(state, Phase.FAILED, unstored)
    running: list[Run] = []
    while True:
        if operation.failure is None:
            try:
                yield from _attempt(state)
                break
            except FailedError as error:
                operation.failure = error.failure
                yield from giving_up.allow_cleanup()
                yield from state.save()
        running = yield from giving_up.stop_stalled_hooks(state)
        if not (yield from _back_off(state, operation.failure)):
            break

    failure, step = operation.failure, operation.step
    if step == SYNC_FAIL:
        # It was resumed during its SyncFail hooks, and only the timeline still says where it had failed.
        failed = [span.step for span in operation.timeline if not span.succeeded and span.step != SYNC_FAIL]
        step = failed[-1] if failed else step
    if failure and operation.command == "sync":
        running = yield from giving_up.run_sync_fail(state, running)
        operation.step = step
    # A hook that is left running may still need the others.
    if not running:
        yield from giving_up.warn_on_failure(state, giving_up.apply_delete_policies(state, succeeded=not failure))
    yield from giving_up.allow_cleanup()
    for warning in warnings_of(state.assumed.values()):
        yield from state.warn(warning)
    if failure:
        yield from giving_up.warn_on_failure(state, giving_up.warn_of_unfinished_work(state, running))
    phase = Phase.FAILED if failure else Phase.SUCCEEDED
    if operation.command == "delete" and not failure:
        yield from _forget(state)
    else:
        yield from _close(state, phase, failure)
    return _result(state, phase, failure)


def _open_revision(state: OperationState) -> Steps[Failure | None]:
    """A failure here has applied nothing, so it calls for no SyncFail hook and no rollback."""
    operation = state.operation
    try:
        yield from history.open_revision(state)
    except FailedError as error:
        failure = replace(error.failure, message=f"the revision cannot be stored, so nothing was applied: {error}")
        operation.step = "History"
        # A resumed sync must stay resumable, or its hooks would run again.
        if not (operation.done or operation.runs):
            yield from giving_up.allow_cleanup()
            yield from _close(state, Phase.FAILED, failure)
        return failure
    return None


def _attempt(state: OperationState) -> Steps[None]:
    yield from Allow(state.deadline)
    yield from restore_ttls(state)
    if state.record.leftovers:
        state.operation.step = "Leftovers"
        yield from state.save()
        yield from state.timed("Leftovers", finish_leftovers(state))
    yield from (_sync(state) if state.operation.command == "sync" else _delete(state))


def _sync(state: OperationState) -> Steps[None]:
    def prune() -> Steps[None]:
        yield from confirm_earlier_waves(state)
        yield from removal.prune(state)

    yield from install.skip_finished_hooks(state)
    waves = state.plan.waves
    yield from forget_vanished_hooks(state)
    yield from run_waves(state, [wave for wave in waves if wave.phase != POST_SYNC])
    if extraneous := removal.extraneous(state):
        if state.settings.prune:
            yield from state.timed("Prune", prune())
        else:
            yield from state.warn(removal.left_in_place(extraneous))
    yield from run_waves(state, [wave for wave in waves if wave.phase == POST_SYNC])
    yield from confirm_earlier_waves(state)
    yield from refresh_reports(state)
    if state.operation.rollback_of:
        yield from fail_on_failed_one_offs(state)
        if left := removal.later_values_in_use(state) + (yield from FindNotRolledBack()):
            back = f"all else is back at revision {state.operation.rollback_of}"
            raise FailedError("NotRolledBack", f"{back}, but not {name_culprits(left)}. Then roll back again")


def _delete(state: OperationState) -> Steps[None]:
    def remove_all() -> Steps[None]:
        yield from state.save()
        planned = yield from removal.plan_removal(state, list(state.record.inventory.values()))
        yield from removal.remove(state, planned, ApplyResult.DELETED)

    waves = state.plan.on_delete
    yield from run_waves(state, [wave for wave in waves if wave.phase == PRE_DELETE])
    if "Delete" not in state.operation.done:
        yield from state.timed("Delete", remove_all())
        state.operation.done.append("Delete")
    yield from run_waves(state, [wave for wave in waves if wave.phase == POST_DELETE])


def _back_off(state: OperationState, failure: Failure) -> Steps[bool]:
    """Prepares a retry and sleeps until it is due. Returns False if there is to be no retry."""
    operation = state.operation
    pause = min(_FIRST_BACKOFF_SECONDS * 2 ** min(operation.attempt - 1, 10), _LONGEST_BACKOFF_SECONDS)
    # A retry would apply our manifest over the other's change, which may be a deliberate rollback.
    past_retrying = failure.reason == SUPERSEDED or any(task.phase == SYNC_FAIL for task, _ in state.runs())
    if past_retrying or operation.attempt > state.settings.retries or (yield from Now()) + pause >= state.deadline:
        return False
    until = yield from giving_up.allow_cleanup()
    for task, run in state.runs():
        if run.state is not RunState.FAILED:
            continue
        # The retry generates a new name, so this is the last chance to delete the failed hook.
        if run.uid and not task.object.name and HOOK_FAILED in task.delete_policies:
            yield from giving_up.warn_on_failure(state, delete_by_policy(state, [(task, run)], until))
        if run.holds_ttl:
            state.record.leftovers.append(run)
        del operation.runs[run_key(task)]
    operation.attempt, operation.failure = operation.attempt + 1, None
    yield from state.save()
    retry = f"retry {operation.attempt - 1} of {state.settings.retries} in {format_duration(pause)}"
    yield from state.warn(f"{operation.step} failed, {retry}: {failure.message}")
    yield from Sleep(pause)
    return True


def _forget(state: OperationState) -> Steps[None]:
    for task, run in state.runs():
        if task.phase == POST_DELETE and run.object.key in state.record.inventory:
            yield from state.warn(f"{run.object} stays: it is a PostDelete hook without the policy HookSucceeded")
    yield from history.remove_all(state)
    yield from Forget()


def _stop(state: OperationState) -> Steps[Result]:
    try:
        if state.record.operation is state.operation:
            yield from giving_up.allow_cleanup()
            yield from state.save()
    except RecordLostError as error:
        # The sync can still resume from the last record that was saved.
        yield from state.warn(str(error))
    return _result(state, Phase.RUNNING, _INTERRUPTED)


def _close(state: OperationState, phase: Phase, failure: Failure | None) -> Steps[None]:
    operation = state.operation
    finished = format_time(datetime.fromtimestamp((yield from Now()), UTC))
    operation.phase, operation.failure, operation.finished = phase, failure, finished
    history.close_revision(state)
    if phase is Phase.SUCCEEDED and not operation.rollback_of:
        state.record.install = None
    yield from state.save()
    yield from history.sweep(state)


def _result(state: OperationState, phase: Phase, failure: Failure | None) -> Result:
    return replace(state.reports.result(failure, state.operation.step), phase=phase, timeline=tuple(state.timeline))

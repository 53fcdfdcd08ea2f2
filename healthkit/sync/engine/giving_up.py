"""Leaves the cluster safe after a failure: nothing can start by surprise, and nothing at work is killed."""

from healthkit.model.resource import maps_at, text_at, uid_of
from healthkit.sync.engine.actions import Activity, Allow, FailedError, Inspect, Now, Steps
from healthkit.sync.engine.hooks import delete_hooks, inspect_run, restore_ttl, restore_ttls
from healthkit.sync.engine.record import Run, RunState
from healthkit.sync.engine.state import State
from healthkit.sync.engine.waves import await_targets, run_tasks
from healthkit.sync.planning.kinds import WEBHOOK_KINDS
from healthkit.sync.planning.planner import label, tasks_in
from healthkit.sync.planning.task import HOOK_FAILED, HOOK_SUCCEEDED, SYNC_FAIL, Task
from healthkit.sync.targets import Target

TIDY_SECONDS = 10.0
_SYNC_FAIL_SECONDS = 120.0


def allow_tidying(seconds: float = TIDY_SECONDS) -> Steps[float]:
    until = (yield from Now()) + seconds
    yield from Allow(until)
    return until


def tolerating(state: State, work: Steps[None]) -> Steps[None]:
    """Tidying up must not change the outcome, or hide the failure that came before it."""
    try:
        yield from work
    except FailedError as error:
        yield from state.warn(f"while tidying up: {error}")


def stop_stalled_hooks(state: State) -> Steps[list[Run]]:
    """Deletes the hooks that have work to do and are not doing it. Returns those that may still be running."""
    running = []
    until = yield from allow_tidying()
    for task, run in state.runs():
        if not run.hook or run.state is RunState.SUCCEEDED:
            continue
        try:
            found = yield from inspect_run(run)
            if found:
                run.uid = uid_of(found.resource)
            if found and found.activity is Activity.RUNNING and not run.finished:
                run.state = RunState.RUNNING
                running.append(run)
            elif found and found.activity is Activity.STALLED and not state.is_applied_in_place(task):
                run.state, run.reason = RunState.FAILED, run.reason or "NotRunning"
                yield from state.save()
                yield from delete_hooks(state, [(run.object, run.uid)], until)
                state.reports.amend(task, "it was deleted")
                yield from state.warn(f"{run.object} was not running, and was deleted so that it cannot start later")
            elif found and not run.finished and not found.has_result:
                run.state = RunState.FAILED
        except FailedError as error:
            running.append(run)
            yield from state.warn(f"{run.object} may still run: {error}")
    yield from restore_ttls(state)
    return running


def run_sync_fail(state: State, running: list[Run]) -> Steps[None]:
    tasks = tasks_in(state.plan.on_failure)
    if not tasks:
        return
    others = [run for run in running if run not in [state.run_of(task) for task in tasks]]
    if others:
        yield from state.warn(f"no SyncFail hook ran, because {others[0].object} is still running")
        return
    state.deadline = yield from allow_tidying(_SYNC_FAIL_SECONDS)
    yield from tolerating(state, state.timed(SYNC_FAIL, _run_all_of(state, tasks)))
    yield from stop_stalled_hooks(state)


def _run_all_of(state: State, tasks: list[Task]) -> Steps[None]:
    """One SyncFail hook that fails does not cut the others short."""
    work = run_tasks(state, [task for task in tasks if not ((run := state.run_of(task)) and run.finished)])
    going = len(tasks) + 1
    while True:
        try:
            yield from work
            return
        except FailedError as error:
            yield from state.save()
            yield from state.warn(f"a SyncFail hook failed: {error}")
        targets = {
            Target(run.object, task.manifest, uid=run.uid, runs_once=True): task
            for task in tasks
            if (run := state.run_of(task)) and run.state is RunState.RUNNING
        }
        if not targets or len(targets) >= min(going, len(tasks)):
            return
        going, work = len(targets), await_targets(state, targets)


def apply_delete_policies(state: State, *, succeeded: bool) -> Steps[None]:
    """Only at the very end, so that a hook such as a ServiceAccount outlives the Job that needs it."""
    until = yield from allow_tidying()
    victims = []
    for task, run in state.runs():
        passed = succeeded or (task.phase == SYNC_FAIL and run.state is RunState.SUCCEEDED)
        due = (passed and HOOK_SUCCEEDED in task.delete_policies) or (
            not succeeded and HOOK_FAILED in task.delete_policies
        )
        if not (due and run.uid) or state.is_applied_in_place(task):
            continue
        if run.reason == "GateSkipped" or not run.finished:
            found = yield from inspect_run(run)
            if found and found.activity is not Activity.IDLE:
                continue
        victims.append((run.object, run.uid))
    yield from delete_hooks(state, victims, until)


def warn_of_loose_ends(state: State, running: list[Run]) -> Steps[None]:
    for run in running:
        yield from state.warn(f"{run.object} is left running: the next sync waits for it, and `terminate` kills it")
    waves = state.plan.waves if state.operation.command == "sync" else state.plan.on_delete
    tasks = tasks_in(waves)
    unrun = [task for task in tasks if task.hook and not state.has_started(task)]
    if unrun:
        names = ", ".join(f"{label(task.manifest)} ({task.phase})" for task in unrun)
        yield from state.warn(f"these hooks never ran: {names}")
    for task in tasks:
        if task.object.kind in WEBHOOK_KINDS and task.object.key in state.record.inventory:
            found = yield from Inspect(task.object)
            for webhook in maps_at(found and found.resource, "webhooks"):
                if webhook.get("failurePolicy") != "Ignore" and not text_at(webhook, "clientConfig", "caBundle"):
                    yield from state.warn(
                        f"{task.object} is left without a CA bundle and fails closed, so its webhook"
                        f" {text_at(webhook, 'name')} blocks every write that it matches, across the cluster;"
                        " finish the sync, or delete it"
                    )


def kill_hooks(state: State, until: float) -> Steps[None]:
    record = state.record
    for run in [*state.operation.runs.values(), *record.leftovers]:
        if not run.hook or run.finished:
            continue
        found = yield from inspect_run(run)
        if found:
            run.uid = uid_of(found.resource)
        if found and found.activity is not Activity.IDLE:
            yield from delete_hooks(state, [(run.object, run.uid)], until)
            yield from state.warn(f"{run.object} had not finished, and was deleted")
        run.state, run.reason, run.message = RunState.FAILED, "Terminated", "its result was not waited for"
        yield from restore_ttl(state, run)

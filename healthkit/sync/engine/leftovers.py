"""Deals with hooks and Jobs that earlier operations left behind."""

from healthkit.model.resource import uid_of
from healthkit.sync.engine.actions import Activity, Read, Steps
from healthkit.sync.engine.hooks import await_idle, delete_hooks, inspect_run, restore_ttl
from healthkit.sync.engine.record import Operation, Run
from healthkit.sync.engine.state import State
from healthkit.sync.planning.planner import tasks_in


def loose_ends(operation: Operation) -> list[Run]:
    return [run for run in operation.runs.values() if run.holds_ttl or (run.hook and not run.finished)]


def settle_leftovers(state: State) -> Steps[None]:
    record = state.record
    for run in list(record.leftovers):
        # A Job that this sync awaits again keeps its TTL held back until that result is on record.
        if not run.hook and run.object.key in state.ordinary and state.operation.command == "sync":
            continue
        found = yield from inspect_run(run)
        if found:
            run.uid = uid_of(found.resource)
        if found and run.hook:
            yield from await_idle(state, run.object, found)
            found = yield from inspect_run(run)
        if found and run.hook and found.activity is Activity.STALLED:
            yield from delete_hooks(state, [(run.object, run.uid)], state.deadline)
            yield from state.warn(f"{run.object}, a hook of an earlier sync that was not running, was deleted")
        elif found:
            yield from restore_ttl(state, run)
        if not (found and run.holds_ttl and found.activity is not Activity.STALLED):
            record.leftovers.remove(run)


def forget_vanished_hooks(state: State) -> Steps[None]:
    """Hooks are not pruned, so with generated names the inventory would otherwise grow with every sync."""
    plan, inventory = state.plan, state.record.inventory
    current = {task.object.key for task in tasks_in((*plan.waves, *plan.on_failure, *plan.on_delete))}
    current |= {run.object.key for run in state.operation.runs.values()}
    old = [entry.object for key, entry in inventory.items() if entry.hook and key not in current]
    if old:
        for ref, found in zip(old, (yield from Read(old)), strict=True):
            if found is None:
                del inventory[ref.key]

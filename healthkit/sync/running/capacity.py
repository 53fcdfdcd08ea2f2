"""Finds out at the start, and not half way through, whether an app's record will fit."""

import uuid
from dataclasses import replace

from healthkit.sync.engine.leftovers import loose_ends
from healthkit.sync.engine.record import Entry, Operation, Record, Run, RunState
from healthkit.sync.engine.state import run_key
from healthkit.sync.engine.waves import runs_once, step_key
from healthkit.sync.planning.planner import tasks_in
from healthkit.sync.planning.task import Plan
from healthkit.sync.running.record_format import encode

# So many fit whatever their names and kinds.
_SURE_TO_FIT = 500
# For a failure's message, and for what compresses worse than the trial does.
_SPARE_BYTES = 32 * 2**10


def refuse_oversized(record: Record, plan: Plan) -> None:
    tasks = tasks_in((*plan.waves, *plan.on_failure))
    if len(tasks) + len(record.inventory) <= _SURE_TO_FIT:
        return
    inventory, operation = dict(record.inventory), Operation("", "sync", "", "", done=list(map(step_key, plan.waves)))
    for task in tasks:
        ref, uid = task.object, str(uuid.uuid4())
        ref = ref if ref.name else replace(ref, name=uid.ljust(63, "-"))
        inventory[ref.key] = Entry(ref, task.wave, task.hook, uid)
        if runs_once(task):
            token = f"00000000/{task.phase}/1"
            operation.runs[run_key(task)] = Run(ref, task.hook, token, RunState.SUCCEEDED, uid, reason="x" * 32)
    # An unfinished sync of the same objects must not count twice, or it could never be resumed.
    earlier = record.leftovers + (loose_ends(record.operation) if record.operation else [])
    awaited = {run.object.key for run in operation.runs.values()}
    leftovers = [run for run in earlier if run.object.key not in awaited]
    encode(Record(operation, inventory, leftovers, record.delete_hooks), spare=_SPARE_BYTES)

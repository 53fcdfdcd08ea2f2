"""An app's record, for people and for programs."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

from healthkit.cli.render.json import VERSION, identity
from healthkit.cli.render.streams import print_lines, result_style
from healthkit.cli.render.text import BOLD, Style, plain
from healthkit.model.results import Phase
from healthkit.model.times import format_duration
from healthkit.sync.engine.record import Operation, Record, Run

if TYPE_CHECKING:
    from healthkit.sync.store.lock import AppStatus

_NO_OPERATION = Operation("", "", "", "", Phase.SUCCEEDED)


def print_app_status(status: "AppStatus", output: str) -> None:
    print_lines([json.dumps(_document(status))] if output == "json" else _lines(status, result_style()))


def _lines(status: "AppStatus", style: Style) -> Iterator[str]:
    record = status.record
    operation = record.operation or _NO_OPERATION
    where = f" in {operation.step}" if operation.step and operation.phase is not Phase.SUCCEEDED else ""
    yield style.paint(plain(f"{operation.command} {status.app}: {operation.phase}{where}"), BOLD)
    facts = {
        "cause": operation.failure.message if operation.failure else "",
        "started": operation.started,
        "finished": operation.finished,
        "attempt": str(operation.attempt) if operation.attempt > 1 else "",
        "runner": _runner(status, operation),
        "passed": ", ".join(operation.done),
        "objects": str(sum(bool(entry.uid) for entry in record.inventory.values())),
    }
    yield from (f"  {name + ':':<10}{plain(value)}" for name, value in facts.items() if value)
    for phase, run in _runs(record):
        yield plain(f"  {phase or 'earlier':<9} {run.object}  {run.state}  {run.message}").rstrip()


def _runner(status: "AppStatus", operation: Operation) -> str:
    resume = "; run the same command to resume" if operation.phase is Phase.RUNNING else ""
    if status.holder is None:
        return "unknown: the Lease cannot be read"
    if status.holder_seems_dead:
        return f"{status.holder}, silent for {format_duration(status.silent_for)} and probably dead{resume}"
    return status.holder or (resume and f"none{resume}")


def _runs(record: Record) -> list[tuple[str, Run]]:
    """Each with its phase, which one of an earlier operation lacks."""
    runs = (record.operation or _NO_OPERATION).runs
    return [(key.partition("/")[0], run) for key, run in runs.items()] + [("", run) for run in record.leftovers]


def _document(status: "AppStatus") -> dict[str, object]:
    record = status.record
    operation = record.operation or _NO_OPERATION
    return {
        "version": VERSION,
        "app": status.app,
        "namespace": status.namespace,
        "command": operation.command,
        "phase": operation.phase,
        "reason": operation.failure.reason if operation.failure else "",
        "message": operation.failure.message if operation.failure else "",
        "step": operation.step,
        "attempt": operation.attempt,
        "started": operation.started,
        "finished": operation.finished,
        "holder": status.holder or "",
        "runs": [
            {**identity(run.object), "phase": phase, "state": run.state, "reason": run.reason, "message": run.message}
            for phase, run in _runs(record)
        ],
        "resources": [identity(entry.object) for entry in record.inventory.values() if entry.uid],
    }

"""An app's record, for people and for programs."""

import json
from collections.abc import Iterator

from healthkit.cli.render.json import VERSION, identity
from healthkit.cli.render.streams import print_lines, result_style
from healthkit.cli.render.text import BOLD, Style, plain
from healthkit.model.results import AppStatus, Phase
from healthkit.model.times import format_duration

# Four times the Lease's duration, since this compares the holder's clock with ours.
_PROBABLY_DEAD_SECONDS = 60.0


def print_app_status(status: AppStatus, output: str) -> None:
    print_lines([json.dumps(_document(status))] if output == "json" else _lines(status, result_style()))


def _lines(status: AppStatus, style: Style) -> Iterator[str]:
    where = f" in {status.step}" if status.step and status.phase is not Phase.SUCCEEDED else ""
    yield style.paint(plain(f"{status.command} {status.app}: {status.phase}{where}"), BOLD)
    facts = {
        "cause": status.message,
        "started": status.started,
        "finished": status.finished,
        "attempt": str(status.attempt) if status.attempt > 1 else "",
        "runner": _runner(status),
        "passed": ", ".join(status.passed),
        "objects": str(len(status.resources)),
    }
    yield from (f"  {name + ':':<10}{plain(value)}" for name, value in facts.items() if value)
    for run in status.runs:
        yield plain(f"  {run.phase or 'earlier':<9} {run.object}  {run.state}  {run.message}").rstrip()


def _runner(status: AppStatus) -> str:
    resume = "; run the same command to resume" if status.phase is Phase.RUNNING else ""
    if status.holder is None:
        return "unknown: the Lease cannot be read"
    if status.silent_for > _PROBABLY_DEAD_SECONDS:
        return f"{status.holder}, silent for {format_duration(status.silent_for)} and probably dead{resume}"
    return status.holder or (resume and f"none{resume}")


def _document(status: AppStatus) -> dict[str, object]:
    fields = ("app", "namespace", "command", "phase", "reason", "message", "step", "attempt", "started", "finished")
    return {
        "version": VERSION,
        **{name: getattr(status, name) for name in fields},
        "holder": status.holder or "",
        "runs": [
            {
                **identity(run.object),
                "phase": run.phase,
                "state": run.state,
                "reason": run.reason,
                "message": run.message,
            }
            for run in status.runs
        ],
        "resources": list(map(identity, status.resources)),
    }

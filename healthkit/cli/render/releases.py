"""Prints the list of apps, and an app's history."""

import json
from collections.abc import Iterator, Sequence

from healthkit.cli.render.json import VERSION, identity
from healthkit.cli.render.streams import note, print_lines, result_style
from healthkit.cli.render.text import BOLD, cell_width, first_line, pad, plain
from healthkit.model.results import App, Revision


def print_apps(apps: Sequence[App], output: str) -> None:
    if output == "json":
        print_lines([json.dumps({"version": VERSION, "apps": list(map(app_document, apps))})])
    elif apps:
        titles = ("NAMESPACE", "APP", "HEALTH", "LAST", "PHASE", "STARTED", "MESSAGE")
        print_lines(_table(titles, list(map(_app_row, apps))))
    else:
        note("no apps found; -n names a namespace, and -A looks in all")


def app_document(app: App) -> dict[str, object]:
    last = app.last_sync
    fields = ("command", "phase", "reason", "message", "step", "started", "finished")
    return {
        "app": app.name,
        "namespace": app.namespace,
        "status": app.status,
        "message": app.message,
        "unhealthy": [
            {**identity(each.object), **{name: getattr(each.verdict, name) for name in ("status", "reason", "message")}}
            for each in app.unhealthy
        ],
        "lastSync": last
        and {
            **{name: getattr(last, name) for name in fields},
            "timeline": [
                {name: getattr(span, name) for name in ("step", "start", "seconds", "succeeded")}
                for span in last.timeline
            ],
        },
    }


def _app_row(app: App) -> tuple[str, ...]:
    last = app.last_sync
    sync = (last.command, last.phase, last.started) if last else ("", "", "")
    return (app.namespace, app.name, app.status, *sync, first_line(app.message))


def print_history(app: str, revisions: Sequence[Revision], output: str) -> None:
    if output == "json":
        fields = ("number", "revision", "phase", "started", "finished")
        listed = [
            {**{name: getattr(each, name) for name in fields}, "rollbackOf": each.rollback_of} for each in revisions
        ]
        print_lines([json.dumps({"version": VERSION, "revisions": listed})])
    elif revisions:
        rows = [
            (str(each.number), each.phase, each.started, each.finished, str(each.rollback_of or ""), each.revision)
            for each in revisions
        ]
        print_lines(_table(("NUMBER", "PHASE", "STARTED", "FINISHED", "ROLLBACK-OF", "REVISION"), rows))
    else:
        note(f"{app} keeps no history; `sync --history N` starts one")


def _table(titles: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """An empty cell is a dash, so that awk counts the same fields on every line. The last column is free text."""
    lines = [titles, *([*(plain(cell) or "-" for cell in row[:-1]), plain(row[-1])] for row in rows)]
    widths = [max(map(cell_width, column)) for column in zip(*lines, strict=True)]
    header, *body = ("  ".join(map(pad, line, widths)).rstrip() for line in lines)
    yield result_style().paint(header, BOLD)
    yield from body

"""`healthkit checks`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from healthkit.checks.entry import Entry
from healthkit.checks.evaluator import registry_of
from healthkit.cli import options
from healthkit.cli.render import streams
from healthkit.cli.render.table import Row, Table, cells_of
from healthkit.cli.render.text import DIM, Style, plain, wrap
from healthkit.kit.listing import Listed, list_checks

if TYPE_CHECKING:
    from healthkit.model import json_types as form

_MOST_SHADOWS_SHOWN = 5


@click.command
@click.argument("kinds", metavar="[KIND]...", nargs=-1)
@options.output
@options.checks
def checks(kinds: tuple[str, ...], output: str, access: options.ClientFlags) -> None:
    """List the checks, and what each one shadows.

    KIND is a kind, a group or group/Kind, in any case. Whatever is not listed gets the generic check.

    \b
    Examples:
      healthkit checks
      healthkit checks certificate -c argocd-cm.yaml
      healthkit checks '*.crossplane.io/*' -o json
    """
    listed = list_checks(registry_of(access.evaluator()), kinds)
    if output == "json":
        streams.print_json(_checks_json(listed))
    elif listed:
        streams.print_lines(_lines(listed, streams.result_style()))
    else:
        streams.print_lines([plain(f"No check matches {' or '.join(kinds)}. Other kinds get the generic check.")])
    if any("/" not in kind and "." not in kind for kind in kinds) and not listed:
        # Without its group, there is no telling whether `*.example.com/*` covers a kind.
        streams.note("a wildcard check may still cover it: name its group too, as in acme.example.com/Widget")


def _checks_json(listed: list[Listed]) -> form.Checks:
    return {
        "version": 1,
        "checks": [{**_entry_json(each.entry), "shadows": list(map(_entry_json, each.shadows))} for each in listed],
    }


def _entry_json(entry: Entry) -> form.CheckEntry:
    return {"kind": entry.kind, "level": entry.level.name.lower(), "form": entry.form, "source": entry.source}


def _lines(listed: list[Listed], style: Style) -> Iterator[str]:
    rows = [Row(cells_of(it.entry.kind, it.entry.level.name.lower(), it.entry.form), it.entry.source) for it in listed]
    table = Table(("KIND", "LEVEL", "FORM", "SOURCE"), rows, style)
    yield from table.header()
    for each, row in zip(listed, rows, strict=True):
        yield from table.lines(row)
        shadows = [f"shadows {entry.kind} ({entry.source})" for entry in each.shadows[:_MOST_SHADOWS_SHOWN]]
        if more := len(each.shadows) - len(shadows):
            shadows.append(f"and {more} more, which -o json lists")
        yield from (style.paint(f"    {line}", DIM) for text in shadows for line in wrap(text, style.room(4)))

"""`healthkit checks`."""

import json
from collections.abc import Iterator

import click

from healthkit.checks.entry import Entry
from healthkit.checks.evaluator import registry_of
from healthkit.cli import options
from healthkit.cli.render import streams
from healthkit.cli.render.json import VERSION
from healthkit.cli.render.text import BOLD, DIM, Style, cell_width, pad, plain
from healthkit.kit.listing import Listed, list_checks

_MOST_SHADOWS_SHOWN = 5


@click.command("checks")
@click.argument("kinds", metavar="[KIND]...", nargs=-1)
@options.output
@options.customizations
@options.disable_plugins
def command(
    kinds: tuple[str, ...], output: str, customizations: tuple[str, ...], disable_plugins: tuple[str, ...]
) -> None:
    """List the checks, and what each one shadows.

    KIND is a kind, a group or group/Kind, in any case. Whatever is not listed gets the generic check.

    \b
    Examples:
      healthkit checks
      healthkit checks certificate -c argocd-cm.yaml
      healthkit checks '*.crossplane.io/*' -o json
    """
    listed = list_checks(registry_of(options.build_evaluator(customizations, disable_plugins)), kinds)
    if output == "json":
        checks = [{**_fields(item.entry), "shadows": [*map(_fields, item.shadows)]} for item in listed]
        streams.print_lines([json.dumps({"version": VERSION, "checks": checks}, indent=2)])
    elif listed:
        streams.print_lines(_table(listed, streams.result_style()))
    else:
        streams.print_lines([plain(f"No check matches {' or '.join(kinds)}. Other kinds get the generic check.")])
    if any("/" not in kind and "." not in kind for kind in kinds) and not listed:
        # Without its group, there is no telling whether `*.example.com/*` covers a kind.
        streams.note("a wildcard check may still cover it: name its group too, as in acme.example.com/Widget")


def _fields(entry: Entry) -> dict[str, str]:
    return {"kind": entry.kind, "level": entry.level.name.lower(), "form": entry.form, "source": entry.source}


def _table(listed: list[Listed], style: Style) -> Iterator[str]:
    titles = [title.upper() for title in _fields(listed[0].entry)]
    rows = [[plain(cell) for cell in _fields(item.entry).values()] for item in listed]
    widths = [max(map(cell_width, column)) for column in zip(titles, *rows, strict=True)]
    yield style.paint("  ".join(map(pad, titles, widths)).rstrip(), BOLD)
    for item, row in zip(listed, rows, strict=True):
        yield "  ".join(map(pad, row, widths)).rstrip()
        for shadowed in item.shadows[:_MOST_SHADOWS_SHOWN]:
            yield style.paint(plain(f"  shadows {shadowed.kind} ({shadowed.source})"), DIM)
        if (more := len(item.shadows) - _MOST_SHADOWS_SHOWN) > 0:
            yield style.paint(f"  and {more} more, which -o json lists", DIM)

"""Prints verdicts as a table or as JSON. The table is laid out here: rich takes longer to load than a check to run."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

from healthkit.cli.render.causes import RootsShown, cause_lines, message_of
from healthkit.cli.render.streams import REPORT_FORMATS, print_lines, result_style
from healthkit.cli.render.text import BOLD, DIM, Style, cell_width, pad, plain, wrap
from healthkit.model.report import ResourceReport
from healthkit.model.verdict import Status

_GAP = "  "
_BENEATH = "    "
# One very long name must not push every other row aside.
_WIDEST_CELL = 72
_NARROWEST_MESSAGE = 36


def print_results(overall: Status, reports: Sequence[ResourceReport], output: str, *, left_out: int = 0) -> None:
    if output == "json":
        from healthkit.cli.render.json import json_lines

        print_lines(json_lines(overall, reports))
    elif output in REPORT_FORMATS:
        from healthkit.cli.render.summary import of_check, print_summary

        (headline,) = _summary_lines(overall, reports, Style(unicode=False), left_out)
        print_summary(of_check(overall, reports, headline), output)
    else:
        style = result_style()
        print_lines(chain(table_lines(reports, style), [""], _summary_lines(overall, reports, style, left_out)))


def table_lines(reports: Sequence[ResourceReport], style: Style) -> Iterator[str]:
    """A header and a row for each report, with its causes beneath. In a pipe a row is one line, however long."""
    columns = _columns(reports)
    widths = [min(_widest([title, *cells]), _WIDEST_CELL) for title, cells in columns.items()]
    name_column, status_column = (list(columns).index(title) for title in ("NAME", "STATUS"))
    message_start = sum(widths) + len(_GAP) * len(widths)
    if style.width is None:
        return _piped(reports, columns, widths, style)
    if style.width - message_start < _NARROWEST_MESSAGE:
        excess = max(message_start - len(_GAP) - style.width, 0)
        widths[name_column] = max(widths[name_column] - excess, len("NAME"))
        return _on_terminal(reports, columns, widths, status_column, None, style)
    return _on_terminal(reports, columns, widths, status_column, message_start, style)


def _summary_lines(overall: Status, reports: Sequence[ResourceReport], style: Style, left_out: int = 0) -> list[str]:
    """`✗ Degraded: 3 objects (1 Degraded, 2 Healthy)`. `left_out` of them had no say in the overall status."""
    counts = Counter(report.verdict.status for report in reports)
    tally = ", ".join(f"{counts[status]:,} {status}" for status in reversed(Status) if counts[status])
    text = f"{len(reports):,} object{'' if len(reports) == 1 else 's'}" + (f" ({tally})" if tally else "")
    if left_out:
        text += f"; {left_out:,} not counted ({'a hook' if left_out == 1 else 'hooks'} or ignore-healthcheck)"
    first, *rest = wrap(text, style.room(len(overall) + 4))
    return [f"{style.mark(overall)}{style.status(overall)}: {first}", *(_GAP + line for line in rest)]


def _columns(reports: Sequence[ResourceReport]) -> dict[str, list[str]]:
    """An empty cell is a dash, so that awk counts the same fields on every line."""
    columns = {}
    if any(report.object.namespace for report in reports):
        columns["NAMESPACE"] = _plain_cells([report.object.namespace or "-" for report in reports])
    columns["NAME"] = _plain_cells([str(report.object) for report in reports])
    columns["STATUS"] = [report.verdict.status for report in reports]
    if any(report.result for report in reports):
        columns["RESULT"] = _plain_cells([report.result or "-" for report in reports])
    return columns


def _plain_cells(cells: list[str]) -> list[str]:
    return cells if all(map(str.isprintable, cells)) else list(map(plain, cells))


def _widest(cells: list[str]) -> int:
    return max(map(len if all(map(str.isascii, cells)) else cell_width, cells))


def _piped(
    reports: Sequence[ResourceReport], columns: dict[str, list[str]], widths: list[int], style: Style
) -> Iterator[str]:
    row = ("".join(f"%-{width}s{_GAP}" for width in widths) + "%s").__mod__
    yield row((*columns, "MESSAGE"))
    messages = _plain_cells(list(map(message_of, reports)))
    roots: RootsShown = {}
    for report, line in zip(reports, map(row, zip(*columns.values(), messages, strict=True)), strict=True):
        yield line.rstrip()
        if report.causes:
            yield from cause_lines(report.causes, style, _GAP, top=report.object, shown=roots)


def _on_terminal(
    reports: Sequence[ResourceReport],
    columns: dict[str, list[str]],
    widths: list[int],
    status_column: int,
    message_start: int | None,
    style: Style,
) -> Iterator[str]:
    """Without a `message_start`, the table is too wide for a last column and each message goes beneath its row."""
    titles = [pad(title, width) for title, width in zip(columns, widths, strict=True)]
    yield style.paint(_GAP.join([*titles, "MESSAGE" if message_start else ""]).rstrip(), BOLD)
    indent = " " * message_start if message_start else _BENEATH
    roots: RootsShown = {}
    for report, *cells in zip(reports, *columns.values(), strict=True):
        line, used = "", 0
        for column, (cell, width) in enumerate(zip(cells, widths, strict=True)):
            shown = style.status(report.verdict.status) if column == status_column else cell
            used += width + len(_GAP)
            if cell_width(cell) > width:
                # A name stays whole, to be copied; the row goes on in its columns on the next line.
                yield line + shown
                line = " " * used
            else:
                line += shown + " " * (width - cell_width(cell)) + _GAP
        message = wrap(text, style.room(len(indent))) if (text := message_of(report)) else []
        if report.verdict.status is Status.HEALTHY:
            message = [style.paint(part, DIM) for part in message]
        yield (line + (message.pop(0) if message and message_start else "")).rstrip()
        yield from ((indent + part).rstrip() for part in message)
        yield from cause_lines(report.causes, style, _BENEATH, top=report.object, shown=roots)

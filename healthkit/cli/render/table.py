"""Lays out columns, for every table.

rich's tables will not do: they take half a minute for 100,000 rows, and importing them slows the start of a sync.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from healthkit.cli.render.text import BOLD, Style, cell_width, plain, shortened, wrap

_GAP = 2
# Where a row goes on, if it needs another line.
_INDENT = 4
# One very long name must not push every other row aside.
_WIDEST_COLUMN = 72
_NARROWEST_MESSAGE = 36


class Row(NamedTuple):
    """The `cells` are rendered text, and stay whole, to be copied. The `message` is any text, and may wrap."""

    cells: Sequence[str]
    message: str
    colour: str = ""


def cells_of(*texts: str) -> list[str]:
    """An empty one becomes a dash, so that awk counts the same fields on every line."""
    return [plain(text) or "-" for text in texts]


def table_lines(titles: Sequence[str], rows: Sequence[Row], style: Style) -> Iterator[str]:
    table = Table(titles, rows, style)
    yield from table.header()
    for row in rows:
        yield from table.lines(row)


class Table:
    """In a pipe a row is one line, however long. On a terminal, what does not fit goes on in the next line."""

    def __init__(self, titles: Sequence[str], rows: Sequence[Row], style: Style) -> None:
        self._titles, self._style = titles, style
        columns = _cell_widths([titles[:-1], *(row.cells for row in rows)])
        *self._starts, self._message_start = _column_starts(columns, style.width)
        self._has_message_column = True
        if style.width:
            widest = max(map(cell_width, [titles[-1], *(row.message for row in rows)]))
            self._has_message_column = style.width - self._message_start >= min(widest, _NARROWEST_MESSAGE)

    def header(self) -> list[str]:
        row = Row(self._titles[:-1], self._titles[-1] if self._has_message_column else "")
        return [self._style.paint(line, BOLD) for line in self.lines(row)]

    def lines(self, row: Row) -> list[str]:
        style = self._style
        start = self._message_start if self._fits_its_column(row.message) else _INDENT
        parts = wrap(row.message, style.room(start)) if row.message else [""]
        first, *rest = (style.paint(part, row.colour) for part in parts)
        lines = _placed([*row.cells, first], [*self._starts, start], style.width)
        return lines + [(" " * start + part).rstrip() for part in rest]

    def _fits_its_column(self, message: str) -> bool:
        """Without breaking a word, such as a path."""
        if not self._style.width:
            return True
        longest_word = max(map(cell_width, message.split()), default=0)
        return self._has_message_column and self._message_start + longest_word <= self._style.width


def cut_lines(rows: Sequence[Sequence[str]], style: Style) -> list[str]:
    """One indented line for each row of rendered cells. What a terminal has no room for is cut off."""
    starts = [_GAP + start for start in _column_starts(_cell_widths(rows), None)[:-1]]
    return [shortened(line, style.width, style) for cells in rows for line in _placed(cells, starts, None)]


def _cell_widths(rows: Iterable[Sequence[str]]) -> list[list[int]]:
    """By column."""
    return [list(map(cell_width, column)) for column in zip(*rows, strict=True)]


def _column_starts(columns: list[list[int]], room: int | None) -> list[int]:
    """Where each column starts, and where one more would. One that has no room starts a new line."""
    widths = [min(max(column), _WIDEST_COLUMN) for column in columns]
    if room and (excess := sum(widths) + _GAP * (len(widths) - 1) - room) > 0:
        # If most cells of the widest column can do with less, only the rows of the others need a second line.
        widest = widths.index(max(widths))
        if 2 * sum(width > widths[widest] - excess for width in columns[widest]) < len(columns[widest]):
            widths[widest] -= excess
    starts = [0]
    for width in widths:
        if room and starts[-1] + width > room:
            starts[-1] = min(starts[-1], _INDENT)
        starts.append(starts[-1] + width + _GAP)
    return starts


def _placed(cells: Iterable[str], starts: Iterable[int], room: int | None) -> list[str]:
    """Each cell at its start. If the line is past that, a terminal gets a new line, and a pipe a shifted cell."""
    lines, used = [""], 0
    for cell, start in zip(cells, starts, strict=True):
        if not cell:
            continue
        width = cell_width(cell)
        if room and start + width > room:
            start = min(start, _INDENT)
        if used and start < used + _GAP:
            if room:
                lines, used = [*lines, ""], 0
            else:
                start = used + _GAP
        lines[-1] += " " * (start - used) + cell
        used = start + width
    return lines

"""Shows a wait, a sync or a delete on a terminal, as a table that is redrawn in place."""

import heapq
import sys
import threading
import time
from collections import Counter
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.text import Text

from healthkit.cli import as_invoked
from healthkit.cli.render.board import Board, Row, short_message, state_of
from healthkit.cli.render.causes import cause_lines, urgency
from healthkit.cli.render.ci import inert
from healthkit.cli.render.table import cut_lines
from healthkit.cli.render.text import BOLD, DIM, GREEN, STATUS_COLOURS, YELLOW, Style, plain, shortened, wrap
from healthkit.model.results import Progress
from healthkit.model.times import format_duration
from healthkit.model.verdict import Status

_FRAMES_PER_SECOND = 4
_BAR = 20
_STATE, _TIME = len(Status.PROGRESSING), len("10m00s")
_NARROWEST_NAME, _NARROWEST_MESSAGE = 16, 24
# With the indent, and the gaps between the columns.
_BESIDE_NAME = _STATE + _TIME + _NARROWEST_MESSAGE + 8


class LiveTable:
    """Is redrawn in place, with finished steps scrolling above it. Leaving it wipes it and brings the cursor back."""

    def __init__(self, title: str, style: Style) -> None:
        self._title, self._style = title, style
        self._lock = threading.Lock()
        self._started = time.monotonic()
        self._board = Board("", self._started)
        self._console = Console(file=sys.stderr, force_terminal=True, color_system="standard" if style.colour else None)
        self._live = Live(
            console=self._console,
            get_renderable=self._frame,
            refresh_per_second=_FRAMES_PER_SECOND,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )

    def __enter__(self) -> Self:
        self._live.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._live.stop()

    def show(self, progress: Progress) -> None:
        now, lines = time.monotonic(), []
        with self._lock:
            if progress.step != self._board.step:
                if self._board.rows:
                    lines.append(_finished_line(self._board, now, self._style))
                self._board = Board(progress.step, now)
            self._board.update(progress, now)
        if progress.note:
            lines += self._note_lines(progress)
        # Outside the lock: rich holds its own while it asks for a frame.
        if lines:
            self._console.print(_text(lines))

    def _note_lines(self, progress: Progress) -> list[str]:
        label = "warning: " if progress.is_warning else ""
        first, *rest = wrap(label + as_invoked(progress.note), self._console.width - 2)
        return [self._style.paint(label, YELLOW) + first.removeprefix(label), *(f"  {line}" for line in rest)]

    def _frame(self) -> Text:
        width, height = self._console.size
        style, now = self._style._replace(width=width), time.monotonic()
        with self._lock:
            # A table that filled the last line would scroll, and leave its top behind when it is wiped.
            return _text(frame_lines(self._title, self._board, now - self._started, now, style, max(height - 2, 1)))


def _text(lines: list[str]) -> Text:
    """The only escape codes in them are ours, and nothing is read as markup."""
    return Text.from_ansi(inert("\n".join(lines)), no_wrap=True, overflow="crop")


def frame_lines(title: str, board: Board, seconds: float, now: float, style: Style, height: int) -> list[str]:
    """At most `height` lines: the step, the objects that need a look with their causes, the others, then the bar."""
    heading = [style.mark(Status.PROGRESSING) + style.paint(plain(board.step), BOLD)] if board.step else []
    room = height - len(heading) - 1
    if len(board.rows) > room:
        room -= 1
    rows = heapq.nsmallest(max(room, 0), board.awaited(), key=lambda row: urgency(row.report))
    rows += [row for row in board.rows.values() if row.until is not None][: max(room - len(rows), 0)]
    blocks = [
        [line, *cause_lines(row.report.causes, style, "  ", row.report.object.namespace)]
        for row, line in zip(rows, _row_lines(rows, now, style), strict=True)
    ]
    if len(rows) == len(board.rows) > 1 and sum(map(len, blocks)) > room:
        room -= 1
    lines: list[str] = []
    shown = set()
    for row, block in zip(rows, blocks, strict=True):
        if len(lines) < room:
            lines += block[: room - len(lines)]
            shown.add(row.report.object)
    if hidden := Counter(state_of(row.report) for ref, row in board.rows.items() if ref not in shown):
        tally = ", ".join(f"{count:,} {state}" for state, count in hidden.items())
        lines.append(style.paint(f"  and {hidden.total():,} more ({tally})", DIM))
    return [*heading, *lines, _bar_line(title, board, seconds, style)][-height:]


def _finished_line(board: Board, now: float, style: Style) -> str:
    """What stays on the screen of a step that is over."""
    mark = style.mark(Status.DEGRADED if board.awaited() else Status.HEALTHY)
    count = len(board.rows)
    what = _name(next(iter(board.rows.values()))) if count == 1 else f"{count:,} objects"
    return f"{mark}{plain(board.step)}  " + style.paint(f"{what}, {format_duration(now - board.since)}", DIM)


def _name(row: Row) -> str:
    return plain(str(row.report.object))


def _row_lines(rows: list[Row], now: float, style: Style) -> list[str]:
    """One line for each row."""
    widest_name = max((style.width or 80) - _BESIDE_NAME, _NARROWEST_NAME)
    cells = []
    for row in rows:
        state = style.paint(state_of(row.report).ljust(_STATE), STATUS_COLOURS[row.report.verdict.status])
        elapsed = style.paint(_ticking(row.seconds(now)).rjust(_TIME), DIM)
        message = style.paint(short_message(row.report), "" if row.until is None else DIM)
        cells.append((shortened(_name(row), widest_name, style), state, elapsed, message))
    return cut_lines(cells, style)


def _bar_line(title: str, board: Board, seconds: float, style: Style) -> str:
    filled = _BAR * min(board.done, board.total) // board.total if board.total else 0
    full, empty = ("━", "─") if style.unicode else ("#", "-")
    bar = style.paint(full * filled, GREEN) + style.paint(empty * (_BAR - filled), DIM)
    count = f"{board.done:,}/{board.total:,}" if board.total else ""
    return "  ".join(filter(None, [bar, count, _ticking(seconds), plain(title)]))


def _ticking(seconds: float) -> str:
    return format_duration(int(seconds))

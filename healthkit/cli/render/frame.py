"""Lays out the live table so that it fits the screen."""

import heapq
from collections import Counter

from healthkit.cli.render.board import Board, Row, is_removed, state_of, urgency
from healthkit.cli.render.causes import cause_lines, message_of
from healthkit.cli.render.style import BOLD, DIM, GREEN, STATUS_COLOURS, Style
from healthkit.cli.render.text import cell_width, first_line, pad, plain, shorten
from healthkit.model.times import format_duration
from healthkit.model.verdict import Status

_BAR = 20
_STATE, _TIME = len(Status.PROGRESSING), len("10m00s")
_NARROWEST_NAME, _NARROWEST_MESSAGE = 16, 24


def frame_lines(title: str, board: Board, seconds: float, now: float, style: Style, height: int) -> list[str]:
    """At most `height` lines: the step, the objects that need a look with their causes, the others, then the bar."""
    heading = [style.mark(Status.PROGRESSING) + style.paint(plain(board.step), BOLD)] if board.step else []
    room = height - len(heading) - 1
    if len(board.rows) > room:
        room -= 1
    rows = heapq.nsmallest(max(room, 0), board.awaited(), key=lambda row: urgency(row.report))
    rows += [row for row in board.rows.values() if row.until is not None][: max(room - len(rows), 0)]
    widest = (style.width or 80) - _STATE - _TIME - _NARROWEST_MESSAGE - 8
    name_width = min(max((cell_width(_name(row)) for row in rows), default=0), max(widest, _NARROWEST_NAME))

    blocks: list[list[str]] = []
    for row in rows:
        causes = cause_lines(row.report.causes, style, "  ", row.report.object.namespace)
        blocks.append([_row_line(row, now, name_width, style), *causes])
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


def finished_line(board: Board, now: float, style: Style) -> str:
    """What stays on the screen of a step that is over."""
    mark = style.mark(Status.DEGRADED if board.awaited() else Status.HEALTHY)
    count = len(board.rows)
    what = _name(next(iter(board.rows.values()))) if count == 1 else f"{count:,} objects"
    return f"{mark}{plain(board.step)}  " + style.paint(f"{what}, {format_duration(now - board.since)}", DIM)


def _name(row: Row) -> str:
    return plain(str(row.report.object))


def _row_line(row: Row, now: float, name_width: int, style: Style) -> str:
    report = row.report
    name = pad(shorten(_name(row), name_width, style.ellipsis), name_width)
    state = style.paint(pad(state_of(report), _STATE), STATUS_COLOURS[report.verdict.status])
    room = (style.width or 80) - name_width - _STATE - _TIME - 7
    message = "" if is_removed(report) else shorten(first_line(message_of(report)), room, style.ellipsis)
    elapsed = style.paint(f"{_ticking(row.seconds(now)):>{_TIME}}", DIM)
    return f"  {name}  {state} {elapsed}  {message if row.until is None else style.paint(message, DIM)}".rstrip()


def _bar_line(title: str, board: Board, seconds: float, style: Style) -> str:
    filled = _BAR * min(board.done, board.total) // board.total if board.total else 0
    full, empty = ("━", "─") if style.unicode else ("#", "-")
    bar = style.paint(full * filled, GREEN) + style.paint(empty * (_BAR - filled), DIM)
    count = f"{board.done:,}/{board.total:,}" if board.total else ""
    return "  ".join(filter(None, [bar, count, _ticking(seconds), plain(title)]))


def _ticking(seconds: float) -> str:
    return format_duration(int(seconds))

"""Progress for a terminal: a table that is redrawn in place, with finished steps scrolling above it."""

import sys
import threading
import time
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.text import Text

from healthkit.cli.render.board import Board
from healthkit.cli.render.frame import finished_line, frame_lines
from healthkit.cli.render.style import YELLOW, Style
from healthkit.cli.render.text import wrap
from healthkit.model.results import Progress

_FRAMES_PER_SECOND = 4


class LiveTable:
    """Leaving it wipes the table and brings the cursor back."""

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
                    lines.append(finished_line(self._board, now, self._style))
                self._board = Board(progress.step, now)
            self._board.take_in(progress, now)
        if progress.note:
            lines += self._note_lines(progress)
        # Outside the lock: rich holds its own while it asks for a frame.
        if lines:
            self._console.print(_text(lines))

    def _note_lines(self, progress: Progress) -> list[str]:
        label = "warning: " if progress.is_warning else ""
        first, *rest = wrap(label + progress.note, self._console.width - 2)
        return [self._style.paint(label, YELLOW) + first.removeprefix(label), *(f"  {line}" for line in rest)]

    def _frame(self) -> Text:
        width, height = self._console.size
        style, now = self._style._replace(width=width), time.monotonic()
        with self._lock:
            # A table that filled the last line would scroll, and leave its top behind when it is wiped.
            return _text(frame_lines(self._title, self._board, now - self._started, now, style, max(height - 2, 1)))


def _text(lines: list[str]) -> Text:
    """The only escape codes in them are ours, and nothing is read as markup."""
    return Text.from_ansi("\n".join(lines), no_wrap=True, overflow="crop")

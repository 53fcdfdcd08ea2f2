"""What a stream can show: colour, width and line-drawing characters."""

import os
from typing import NamedTuple, TextIO

from healthkit.model.verdict import Status

BOLD, DIM, RED, GREEN, YELLOW, MAGENTA, CYAN = "1", "2", "31", "32", "33", "35", "36"

STATUS_COLOURS = {
    Status.HEALTHY: GREEN,
    Status.SUSPENDED: CYAN,
    Status.PROGRESSING: YELLOW,
    Status.MISSING: MAGENTA,
    Status.DEGRADED: RED,
    Status.UNKNOWN: MAGENTA,
}
_MARKS = {Status.HEALTHY: "✓", Status.SUSPENDED: "✓", Status.PROGRESSING: "…"}


class Style(NamedTuple):
    """The default suits a pipe: no colour, and no `width` to wrap at."""

    width: int | None = None
    colour: bool = False
    unicode: bool = True

    @classmethod
    def of(cls, stream: TextIO) -> "Style":
        unicode = (stream.encoding or "utf-8").lower().startswith("utf")
        if not stream.isatty():
            return cls(unicode=unicode)
        colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        return cls(_columns(stream), colour, unicode)

    @property
    def ellipsis(self) -> str:
        return "…" if self.unicode else "..."

    def paint(self, text: str, colour: str) -> str:
        return f"\x1b[{colour}m{text}\x1b[0m" if self.colour and text else text

    def status(self, status: Status) -> str:
        return self.paint(status.value, STATUS_COLOURS[status])

    def mark(self, status: Status) -> str:
        """A tick, an ellipsis or a cross to start a closing line, with its space."""
        return self.paint(_MARKS.get(status, "✗"), STATUS_COLOURS[status]) + " " if self.unicode else ""

    def room(self, used: int) -> int | None:
        """The width to wrap at, after `used` columns."""
        return None if self.width is None else max(self.width - used, 16)


def _columns(stream: TextIO) -> int:
    if (asked := os.environ.get("COLUMNS", "")).isdecimal() and int(asked):
        return int(asked)
    try:
        return os.get_terminal_size(stream.fileno()).columns or 80
    except OSError:
        return 80

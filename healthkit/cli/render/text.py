"""Fits text to a stream: its colours and width, and foreign text made safe to print."""

import os
import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple, TextIO

from healthkit.model.verdict import Status

# Controls, format characters (the bidirectional ones among them), lone surrogates, line and paragraph separators.
_UNSAFE_CATEGORIES = frozenset({"Cc", "Cf", "Cs", "Zl", "Zp"})
# Joiners are part of Persian spelling and of emoji.
_REPLACEMENTS = {"\t": " ", "\u200c": "\u200c", "\u200d": "\u200d"}
BOLD, DIM, RED, GREEN, YELLOW, MAGENTA, CYAN = "1", "2", "31", "32", "33", "35", "36"
STATUS_COLOURS = {
    Status.HEALTHY: GREEN,
    Status.SUSPENDED: CYAN,
    Status.PROGRESSING: YELLOW,
    Status.MISSING: MAGENTA,
    Status.DEGRADED: RED,
    Status.UNKNOWN: MAGENTA,
}
_COLOUR_CODE = re.compile(r"(\x1b\[\d+m)")
_COMMAND = re.compile(r"(`[a-z][\w.-]* [^`]+`[.,;:]?)")
# A flag stays on one line with its value. So does what is in quotes, where a backslash would be part of the name.
_SHELL_WORD = r"""(?:'[^']*'|"[^"]*"|\S)+"""
_COMMAND_WORD = re.compile(rf"(?:-\S+ (?!-))?{_SHELL_WORD}")
_MARKS = {Status.HEALTHY: "✓", Status.SUSPENDED: "✓", Status.PROGRESSING: "…"}


def plain(text: str) -> str:
    """One line in which whatever could steer a terminal is spelled out, such as `\\x1b`."""
    return text if text.isprintable() else "".join(map(_visible, text))


def plain_lines(text: str) -> list[str]:
    """Like `plain`, but keeps the line breaks."""
    return [plain(line.removesuffix("\r")) for line in text.rstrip().split("\n")]


def first_line(text: str) -> str:
    """For a cell or a log line. What follows in a message, such as a log tail, is detail."""
    return plain(text.strip().partition("\n")[0].removesuffix("\r"))


def cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}... ({len(text) - most:,} more characters)"


def cell_width(text: str) -> int:
    """How many columns a terminal gives it. Our colours take none."""
    if "\x1b" in text:
        text = _COLOUR_CODE.sub("", text)
    return len(text) if text.isascii() else sum(map(_character_width, text))


@cache
def _character_width(character: str) -> int:
    # Accents and joiners take no column of their own.
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1


def shortened(text: str, width: int | None, style: "Style") -> str:
    """Rendered text, cut to `width` columns. All its colour codes stay, so that each colour still ends."""
    if width is None or cell_width(text) <= width:
        return text
    ellipsis = "…" if style.unicode else ""
    pieces, room = _COLOUR_CODE.split(text), width - len(ellipsis)
    for place in range(0, len(pieces), 2):
        piece = pieces[place]
        pieces[place] = piece[: _end_of_fit(piece, 0, max(room, 0))]
        room -= cell_width(piece)
    return "".join(pieces) + ellipsis


def wrap(text: str, width: int | None) -> list[str]:
    """Safe lines of at most `width` columns, with nothing left out. Without a width, a single line.

    A command in backticks can still be pasted: it is broken only between words, with a backslash. So a very long name
    in one makes a longer line.
    """
    if width is None:
        return [plain(text.strip())]
    return [part for line in plain_lines(text) for part in _wrap_line(line, max(width, 2))]


def paragraphs(text: str, width: int | None) -> list[str]:
    """Like `wrap`, but a log tail keeps its lines in a pipe too."""
    return plain_lines(text) if width is None else wrap(text, width)


def labelled(indent: str, label: str, colour: str, text: str, style: "Style") -> Iterator[str]:
    """`hint: text`, with further lines under the first one's text."""
    lines = paragraphs(text, style.room(len(indent + label)))
    yield indent + style.paint(label, colour) + lines[0]
    for above, line in pairwise(lines):
        # A tree's stem in the indent would be pasted into the middle of a command.
        yield (" " * len(indent) if above.endswith("\\") else indent) + " " * len(label) + line


def headed(head: str, message: str, beneath: str, style: "Style", colour: str = "") -> Iterator[str]:
    """The message starts beside its rendered head where there is room, and goes on beneath it."""
    first, *rest = plain_lines(message)
    if style.width is not None and cell_width(first) > (room := style.width - cell_width(head) - 2):
        beside = wrap(first, room)[0] if room >= 24 else ""
        if first[len(beside) : len(beside) + 1] != " ":
            beside = ""
        first, rest = beside, [first[len(beside) :].lstrip(), *rest]
    yield f"{head}  {style.paint(first, colour)}".rstrip()
    for line in paragraphs("\n".join(rest), style.room(len(beneath))) if rest else ():
        yield (beneath + style.paint(line, colour)).rstrip()


def _wrap_line(line: str, width: int) -> list[str]:
    if "`" not in line or cell_width(line) <= width:
        return _wrap_words(line, width)
    parts = [""]
    for position, piece in enumerate(_COMMAND.split(line)):
        if position % 2 == 0:
            # Words go on after a command if the first of them fits.
            fits = cell_width(parts[-1] + piece[:1] + piece[1:].partition(" ")[0]) <= width
            start = parts.pop() + piece if fits else piece.lstrip()
            parts += _wrap_words(start, width)
        elif cell_width(parts[-1] + piece) <= width:
            parts[-1] += piece
        else:
            parts += _wrap_command(piece, width)
    return [part.rstrip() for part in parts if part.strip()]


def _wrap_command(command: str, width: int) -> list[str]:
    if cell_width(command) <= width:
        return [command]
    first, *words = _COMMAND_WORD.findall(command)
    parts = [first]
    for word in words:
        if cell_width(f"{parts[-1]} {word} \\") <= width:
            parts[-1] += f" {word}"
        else:
            parts[-1] += " \\"
            parts.append(word)
    return parts


def _wrap_words(line: str, width: int) -> list[str]:
    parts = []
    start = 0
    while (end := _end_of_fit(line, start, width)) < len(line):
        space = line.rfind(" ", start + 1, end + 1)
        # A word that is longer than the line is most often a path, which is best broken after a slash.
        end = space if space >= 0 else line.rfind("/", start + 1, end) + 1 or end
        parts.append(line[start:end])
        start = end + 1 if space >= 0 else end
    return [*parts, line[start:]]


def _end_of_fit(line: str, start: int, width: int) -> int:
    end = min(start + width, len(line))
    while cell_width(line[start:end]) > width:
        end -= 1
    return end


def _visible(character: str) -> str:
    if character in _REPLACEMENTS:
        return _REPLACEMENTS[character]
    if unicodedata.category(character) in _UNSAFE_CATEGORIES:
        return character.encode("unicode_escape").decode()
    return character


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

    def paint(self, text: str, colour: str) -> str:
        return f"\x1b[{colour}m{text}\x1b[0m" if self.colour and colour and text else text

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

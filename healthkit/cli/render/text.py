"""Makes foreign text safe to print, and fits it to a terminal."""

import unicodedata

# Controls, format characters (the bidirectional ones among them), lone surrogates, line and paragraph separators.
_UNSAFE_CATEGORIES = frozenset({"Cc", "Cf", "Cs", "Zl", "Zp"})
# Joiners are part of Persian spelling and of emoji.
_REPLACEMENTS = {"\t": " ", "\u200c": "\u200c", "\u200d": "\u200d"}


def plain(text: str) -> str:
    """One line in which whatever could steer a terminal is spelled out, such as `\\x1b`."""
    return text if text.isprintable() else "".join(map(_visible, text))


def plain_lines(text: str) -> list[str]:
    """Like `plain`, but keeps the line breaks."""
    return [plain(line.removesuffix("\r")) for line in text.rstrip().split("\n")]


def first_line(text: str) -> str:
    """For a cell or a log line. What follows in a message, such as a log tail, is detail."""
    return plain(text.strip().partition("\n")[0].removesuffix("\r"))


def shorten(text: str, width: int, ellipsis: str) -> str:
    if cell_width(text) <= width:
        return text
    return text[: _end_of_fit(text, 0, width - len(ellipsis))] + ellipsis if width > len(ellipsis) else ""


def cell_width(text: str) -> int:
    """How many columns a terminal gives it."""
    return len(text) if text.isascii() else sum(map(_character_width, text))


def pad(text: str, width: int) -> str:
    return text + " " * (width - cell_width(text))


def wrap(text: str, width: int | None) -> list[str]:
    """Safe lines of at most `width` columns, with nothing left out. Without a width, a single line."""
    if width is None:
        return [plain(text.strip())]
    return [part for line in plain_lines(text) for part in _wrap_line(line, max(width, 2))]


def _wrap_line(line: str, width: int) -> list[str]:
    parts = []
    start = 0
    while (end := _end_of_fit(line, start, width)) < len(line):
        space = line.rfind(" ", start + 1, end + 1)
        parts.append(line[start : end if space < 0 else space])
        start = end if space < 0 else space + 1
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


def _character_width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1

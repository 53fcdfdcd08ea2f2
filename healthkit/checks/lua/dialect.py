"""Rewrites gopher-lua's source as Lua 5.2. Every line keeps its number."""

import re

from healthkit.checks.lua.tokens import is_significant

_ESCAPE = r"(?s)\\([0-9]{1,3}|.)"
_SHARED_ESCAPES = "abfnrtv\\\"'\n"
_VARARG_TABLE = " local arg = {n = select('#', ...), ...};"


def translate(tokens: list[str]) -> bytes:
    pieces = [_literal(token) for token in tokens]
    if "arg" in tokens:
        _declare_arg(pieces)
    return "".join(pieces).encode(errors="replace")


def _literal(token: str) -> str:
    if token[0] in "\"'":
        return re.sub(_ESCAPE, _escape, token) if "\\" in token else token
    # gopher-lua ends a number at its last digit, as in `x > 0then`.
    return f"{token} " if token[0].isdigit() else token


def _escape(match: re.Match[str]) -> str:
    escaped = match[1]
    if escaped.isascii() and escaped.isdigit():
        return f"\\{int(escaped) % 256:03d}"
    return match[0] if escaped in _SHARED_ESCAPES else escaped


def _declare_arg(pieces: list[str]) -> None:
    """Gives each function that takes `...` the table `arg`, as in Lua 5.1."""
    in_header, previous = False, ""
    for index, piece in enumerate(pieces):
        if piece == "function":
            in_header = True
        elif piece == ")" and in_header:
            in_header = False
            if previous == "...":
                pieces[index] += _VARARG_TABLE
        if is_significant(piece):
            previous = piece

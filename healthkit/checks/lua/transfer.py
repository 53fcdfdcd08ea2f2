"""Copies a resource into values that are safe to hand to Lua, and reads Lua's strings back.

The runtime's encoding is Latin-1, which lets any bytes through. Text beyond ASCII crosses as UTF-8 bytes.
"""

import math
import re
from collections.abc import Mapping
from datetime import UTC, date, datetime
from typing import Any

from healthkit.checks.lua.selection import Selection

DEEPEST = 200
LARGEST_BYTES = 32 * 2**20
# Roughly what a table and an entry take on both sides together.
_TABLE_BYTES = 400
_ENTRY_BYTES = 64
_EXACT = 2**53


class UnfitError(Exception):
    """The resource cannot be shown to a script."""


class Copier:
    """Makes one copy, of bounded depth and size: lupa would crash on the first and expose any object that it met."""

    __slots__ = ("room",)

    def __init__(self) -> None:
        self.room = LARGEST_BYTES

    def selected(self, source: Any, selection: Selection) -> Any:
        if selection is None or type(source) is not dict:
            return self._value(source, 0)
        copy = {}
        for key, wanted in selection.items():
            if (value := source.get(key)) is not None:
                copy[key] = self.selected(value, wanted)
        return copy

    def _value(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if kind is str:
            self._spend(len(value))
            return value if value.isascii() else _utf8(value)
        if kind is dict:
            return self._map(value, depth + 1)
        if kind is list:
            self._spend(_TABLE_BYTES + _ENTRY_BYTES * len(value), depth)
            return [self._value(item, depth + 1) for item in value if item is not None]
        if kind is bool or kind is float or (kind is int and -_EXACT <= value <= _EXACT):
            return value
        return self._value(_as_json(value), depth)

    def _map(self, source: dict[Any, Any], depth: int) -> dict[Any, Any]:
        self._spend(_TABLE_BYTES + _ENTRY_BYTES * len(source), depth)
        copy = {}
        size = 0
        for key, value in source.items():
            if type(key) is not str or not key.isascii():
                key = self._value(_key_text(key), depth)
            size += len(key)
            if type(value) is str and value.isascii():
                size += len(value)
                copy[key] = value
            elif value is not None:
                copy[key] = self._value(value, depth)
        self._spend(size)
        return copy

    def _spend(self, size: int, depth: int = 0) -> None:
        self.room -= size
        if self.room < 0:
            raise UnfitError(f"it would take more than {LARGEST_BYTES >> 20} MiB")
        if depth > DEEPEST:
            raise UnfitError(f"it is nested more than {DEEPEST} deep, or contains itself")


def _as_json(value: object) -> object:
    """What the value would be after a trip through the API server."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int | float):
        try:
            return float(value)
        except OverflowError:
            return math.inf if value > 0 else -math.inf
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, datetime):
        moment = value.astimezone(UTC) if value.tzinfo else value
        return moment.replace(tzinfo=None).isoformat() + "Z"
    if isinstance(value, date):
        return value.isoformat()
    raise UnfitError(f"it holds a {type(value).__name__}, which JSON cannot express")


def _key_text(key: object) -> str:
    if key is None or isinstance(key, bool):
        return {None: "null", True: "true", False: "false"}[key]
    text = str(key) if type(key) in (int, float) else _as_json(key)
    if not isinstance(text, str):
        raise UnfitError(f"it has a {type(key).__name__} as a key")
    return text


def _utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        return _without_surrogates(text).encode()


def _without_surrogates(text: str) -> str:
    return re.sub("[\ud800-\udfff]", "\ufffd", text)


def from_lua(text: str) -> str:
    """Each byte that is not part of valid UTF-8 becomes one U+FFFD, as in Go."""
    if text.isascii():
        return text
    return _without_surrogates(text.encode("latin-1").decode(errors="surrogateescape"))

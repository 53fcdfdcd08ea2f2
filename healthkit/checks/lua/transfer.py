"""Turns a resource into plain values for Lua, and reads Lua's strings back.

The runtime's encoding is Latin-1, which lets any bytes through. Text beyond ASCII crosses as UTF-8 bytes.
"""

import math
import re
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime
from typing import Any

from healthkit.checks.lua.used_fields import UsedFields

DEEPEST = 200
LARGEST_BYTES = 32 * 2**20
# Roughly what a table and an entry take, in Python and Lua together.
_TABLE_BYTES = 200
_ENTRY_BYTES = 100
_WIDEST_CHARACTER = 4
_EXACT_INTEGER = 2**53


class UnfitError(Exception):
    """The resource cannot be shown to a script."""


def flatten(obj: dict[str, Any], used: UsedFields) -> tuple[list[Any], int]:
    """The items that prelude/runner.lua builds the used part of `obj` from, and about how many bytes that takes.

    They come in pairs: `key, value` sets a field, `key, None` opens a table and `None, None` closes it. lupa's own
    conversion has no bounds, crashes on deep input, and shows Lua any Python object that it meets.
    """
    items: list[Any] = []
    room = _add_map(items, obj, used, LARGEST_BYTES, 0)
    return items, LARGEST_BYTES - room


def _add_map(items: list[Any], source: dict[str, Any], used: UsedFields, room: int, depth: int) -> int:
    if used is None:
        return _add_all(items, source.items(), room, depth)
    whole = []
    for key, inner in used.items():
        if (value := source.get(key)) is None:
            continue
        if inner is None or type(value) is not dict:
            whole.append((key, value))
        else:
            items += key, None
            room = _add_map(items, value, inner, room, depth + 1)
            items += None, None
    return _add_all(items, whole, room, depth, True) if whole else room


def _add_all(items: list[Any], fields: Iterable[tuple[Any, Any]], room: int, depth: int, keys_fit: bool = False) -> int:
    """Returns the room that is left. `keys_fit` says that Lua can take the keys as they are."""
    for key, value in fields:
        if not keys_fit:
            if type(key) is not str or not key.isascii():
                key = _utf8(_key_text(key))
            room -= len(key)
        kind = type(value)
        if kind is str and value.isascii():
            room -= _ENTRY_BYTES + len(value)
            items += key, value
        elif kind is dict or kind is list:
            if depth >= DEEPEST:
                raise UnfitError(f"it is nested more than {DEEPEST} deep, or contains itself")
            items += key, None
            if kind is dict:
                room = _add_all(items, value.items(), room - _TABLE_BYTES, depth + 1)
            else:
                # As in Argo CD, nulls are dropped and the later items move up.
                present = [item for item in value if item is not None] if None in value else value
                room = _add_all(items, enumerate(present, 1), room - _TABLE_BYTES - len(value), depth + 1, True)
            items += None, None
        elif (kind is int and -_EXACT_INTEGER < value < _EXACT_INTEGER) or kind is bool or kind is float:
            room -= _ENTRY_BYTES
            items += key, value
        elif kind is str:
            if (room := room - _ENTRY_BYTES - _WIDEST_CHARACTER * len(value)) >= 0:
                items += key, _utf8(value)
        elif value is None:
            room -= 1
        else:
            room = _add_all(items, [(key, as_json(value))], room, depth, True)
        if room < 0:
            raise UnfitError(f"it would take more than {LARGEST_BYTES >> 20} MiB")
    return room


def as_json(value: object) -> object:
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
    text = str(key) if type(key) in (int, float) else as_json(key)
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

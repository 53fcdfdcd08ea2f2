"""The fast way into Lua, for small objects of a shape that a script keeps meeting.

Objects of one kind come in few shapes. For each we generate a Python function that checks the shape and picks out the
scalars, and a Lua constructor that puts them together again. That is several times faster than walking the object.
"""

from collections.abc import Callable
from typing import Any

from healthkit.checks.lua.transfer import EXACT_INTEGER
from healthkit.checks.lua.used_fields import UsedFields
from healthkit.model.resource import Resource

# Gives the scalars, or None for a resource of another shape.
Reader = Callable[[Resource], tuple[Any, ...] | None]

_MOST_VALUES = 100  # each can take two of a Lua function's 250 registers
_MOST_TEXT = 16_384
_LONGEST_KEY = 320


class _UnsuitedError(Exception):
    """The object is large, or holds something other than JSON with plain keys."""


def layout_of(resource: Resource, selection: UsedFields) -> tuple[Reader, bytes] | None:
    """The reader for this resource's shape, and a Lua chunk that builds `obj` from what the reader gives."""
    writer = _Writer()
    try:
        table = writer.value(resource, selection, "resource")
    except _UnsuitedError:
        return None
    writer.require(f"{' + '.join(f'len({name})' for name in writer.texts) or 0} <= {_MOST_TEXT}")
    scalars = "".join(f"{name}, " for name in writer.scalars)
    # Nothing of the resource is in this source but its keys, which are plain text in quotes.
    scope: dict[str, Reader] = {}
    exec("\n ".join(["def read(resource):", *writer.lines, f"return ({scalars})"]), scope)
    if scope["read"](resource) is None:
        return None
    return scope["read"], f"local {scalars}_ = ... return {table}".encode()


class _Writer:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.scalars: list[str] = []
        self.texts: list[str] = []
        self._count = 0

    def require(self, condition: str) -> None:
        self.lines.append(f"if not ({condition}): return None")

    def value(self, value: Any, selection: UsedFields, python: str) -> str:
        """Writes the checks on what the expression `python` gives, and returns it in Lua; empty for a null."""
        self._count += 1
        if self._count > _MOST_VALUES:
            raise _UnsuitedError
        if value is None:
            self.require(f"{python} is None")
            return ""
        name, kind = f"v{self._count}", type(value)
        self.lines.append(f"{name} = {python}")
        if kind is dict:
            return self._map(value, selection, name)
        if kind is list:
            self.require(f"type({name}) is list and len({name}) == {len(value)}")
            return _table([self.value(item, None, f"{name}[{index}]") for index, item in enumerate(value)])
        if kind is str:
            self.require(f"type({name}) is str and {name}.isascii()")
            self.texts.append(name)
        elif kind is int:
            self.require(f"type({name}) is int and {-EXACT_INTEGER} < {name} < {EXACT_INTEGER}")
        elif kind is bool or kind is float:
            self.require(f"type({name}) is {kind.__name__}")
        else:
            raise _UnsuitedError
        self.scalars.append(name)
        return name

    def _map(self, source: dict[Any, Any], selection: UsedFields, name: str) -> str:
        self.require(f"type({name}) is dict" + (f" and len({name}) == {len(source)}" if selection is None else ""))
        fields = []
        for key in source if selection is None else selection:
            quoted = _quoted(key)
            # In a map that is copied whole, a key that is missing means that some other key is there.
            python = f"{name}.get({quoted}, ...)" if selection is None else f"{name}.get({quoted})"
            if lua := self.value(source.get(key), None if selection is None else selection[key], python):
                fields.append(f"[{quoted}] = {lua}")
        return _table(fields)


def _table(fields: list[str]) -> str:
    return "{" + ", ".join(filter(None, fields)) + "}"


def _quoted(key: object) -> str:
    """A literal that means the same in Python and in Lua."""
    if type(key) is not str or len(key) > _LONGEST_KEY or '"' in key or "\\" in key:
        raise _UnsuitedError
    if not (key.isascii() and key.isprintable()):
        raise _UnsuitedError
    return f'"{key}"'

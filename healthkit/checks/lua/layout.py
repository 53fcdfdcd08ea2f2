"""The fast way into Lua for a small object: its values go to a constructor compiled for its shape.

Objects of one kind come in few shapes, and Lua builds a table from a constructor several times faster than key by key.
"""

from typing import Any

# For each value, breadth first: a map's keys, a list's length, None for a null, or _SCALAR.
Shape = tuple[Any, ...]

_SCALAR = "scalar"
_MOST_VALUES = 100  # each can take two of a Lua function's 250 registers
_MOST_TEXT = 16_384
_LONGEST_KEY = 320
_EXACT = 2**53


def split(obj: dict[str, Any]) -> tuple[Shape, list[Any]] | None:
    """The shape and the scalars; None for an object that is large, or holds anything but JSON in ASCII."""
    shape: list[Any] = []
    scalars = []
    values: list[Any] = [obj]
    room = _MOST_TEXT
    for value in values:
        kind = type(value)
        if kind is str and value.isascii():
            room -= len(value)
            shape.append(_SCALAR)
            scalars.append(value)
        elif kind is dict or kind is list:
            if len(values) + len(value) > _MOST_VALUES:
                return None
            shape.append(tuple(value) if kind is dict else len(value))
            values += value.values() if kind is dict else value
        elif (kind is int and -_EXACT < value < _EXACT) or kind is bool or kind is float:
            shape.append(_SCALAR)
            scalars.append(value)
        elif value is None:
            shape.append(None)
        else:
            return None
    return (tuple(shape), scalars) if room >= 0 else None


def constructor(shape: Shape) -> bytes | None:
    """A Lua chunk that takes the scalars and returns the object; None if a key is no plain text."""
    names = [f"v{index}" for index, part in enumerate(shape) if part is _SCALAR]
    unused = list(names)
    # Read backwards, a table's children are the oldest expressions still waiting for a parent.
    waiting: list[str | None] = []
    for part in reversed(shape):
        if part is None or part is _SCALAR:
            waiting.append(part and unused.pop())
            continue
        count = part if isinstance(part, int) else len(part)
        fields, waiting = waiting[:count][::-1], waiting[count:]
        if isinstance(part, tuple):
            if not all(map(_is_plain, part)):
                return None
            fields = [field and f'["{key}"]={field}' for key, field in zip(part, fields, strict=True)]
        waiting.append("{" + ",".join(filter(None, fields)) + "}")
    return f"local {','.join(names) or '_'} = ... return {waiting[0]}".encode()


def _is_plain(key: object) -> bool:
    if type(key) is not str or len(key) > _LONGEST_KEY:
        return False
    return key.isascii() and key.isprintable() and '"' not in key and "\\" not in key

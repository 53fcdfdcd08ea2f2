"""One document of a file, in either format, and its limits. Each is far above what a real cluster produces."""

import gc
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

KeyPath = tuple[str | int, ...]

NO_LINES: Mapping[str, int] = MappingProxyType({})


class Document(NamedTuple):
    """A value of JSON's types, and what only its parser could know about it."""

    value: Any
    line: int | None
    # The line of an item of a top-level list, or of a list under `items`.
    item_line: Callable[[KeyPath], int | None]
    # Unquoted strings that hold `{{`, and keys that came twice, with their lines.
    # Such a key is at the top level, or in an item of a list, where it is spelled as in `items.kind`.
    braced_strings: Mapping[str, int]
    repeated_keys: Mapping[str, int]


MAX_DEPTH = 200
TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep"


def alias_allowance(file_length: int) -> int:
    """How many characters the aliases of one file may stand for."""
    return 16 * 2**20 + 4 * file_length


def whole_if_possible(number: float) -> int | float:
    """kubectl goes through Go's JSON, which writes 1e3 and 1000.0 as 1000."""
    return int(number) if number.is_integer() and abs(number) < 2**63 else number


def is_too_deep(value: object) -> bool:
    # get_referents lists a whole level's children in C, many times faster than a walk in Python.
    level = [value]
    for _ in range(MAX_DEPTH):
        if not (level := gc.get_referents(*level)):
            return False
    return any(isinstance(child, dict | list) for child in level)

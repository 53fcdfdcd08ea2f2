"""One document of a file, in either format."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

KeyPath = tuple[str | int, ...]

NO_LINES: Mapping[str, int] = MappingProxyType({})


class Document(NamedTuple):
    """A value of JSON's types, and what only its parser could know about it."""

    value: Any
    line: int
    # The line of an item of a top-level list, or of a list under `items`.
    item_line: Callable[[KeyPath], int | None]
    # Unquoted strings that hold `{{`, and top-level keys that came twice, with their lines.
    braced_strings: Mapping[str, int]
    repeated_keys: Mapping[str, int]

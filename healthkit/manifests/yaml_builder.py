"""Builds JSON's types straight from YAML events: faster than PyYAML's constructor, and bounded at each step.

Scalars mean what they mean to Kubernetes, whose reader follows neither YAML 1.1 nor 1.2 exactly. An error never
repeats a scalar, since it may be a password.
"""

import binascii
import math
import re
from array import array
from collections.abc import Callable
from typing import Any

from yaml import AliasEvent, DocumentEndEvent, MappingStartEvent, ScalarEvent, SequenceStartEvent

from healthkit.manifests.document import (
    MAX_DEPTH,
    TOO_DEEP,
    Document,
    KeyPath,
    alias_allowance,
    is_too_deep,
    whole_if_possible,
)

# What the open collection expects next, unless that is the value of a key.
_KEY, _ITEM, _MERGE = object(), object(), object()
_UNSEEN, _UNFINISHED = object(), object()
_MOST_REMEMBERED = 50_000
Scalar = str | int | float | bool | None
_WORDS: dict[str, Scalar] = {
    **dict.fromkeys(("y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE"), True),
    **dict.fromkeys(("n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE"), False),
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
    **dict.fromkeys((".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF"), math.inf),
    **dict.fromkeys(("-.inf", "-.Inf", "-.INF"), -math.inf),
}
_NUMBER_STARTS = frozenset("+-.0123456789")
_INTEGER = re.compile(r"[-+]?(?:0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|(?P<octal>0[0-7]*)|[1-9][0-9]{0,19})")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_TAG_PREFIX = "tag:yaml.org,2002:"
_TAG_TYPES = {"null": (type(None),), "bool": (bool,), "int": (int,), "float": (int, float)}


class BuildError(Exception):
    def __init__(self, cause: str, line: int) -> None:
        super().__init__(cause, line)
        self.cause = cause
        self.line = line


class Builder:
    """Builds the documents of one file. Aliases share their anchor's value until the document proves small enough."""

    def __init__(self, next_event: Callable[[], Any], file_length: int) -> None:
        self._next_event = next_event
        self._allowance = alias_allowance(file_length)
        self._expanded = 0
        # Saves resolving a scalar again, and lets equal keys share one string.
        self._known: dict[str, Scalar] = {}
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._braced: dict[str, int] = {}

    def document(self) -> Document:
        """Call after a document's start event."""
        self._anchors, self._braced = {}, {}
        item_lines: dict[KeyPath, int] = {}
        repeated: dict[str, int] = {}
        expanded_before = self._expanded
        first = self._next_event()
        value = self._build(first, item_lines, repeated)
        if self._expanded > expanded_before:
            if is_too_deep(value):
                raise BuildError(TOO_DEEP, _line(first))
            value = _unshared(value)
        return Document(value, _line(first), item_lines.get, self._braced, repeated)

    def _build(self, event: Any, item_lines: dict[KeyPath, int], repeated: dict[str, int]) -> Any:
        # One flat loop: this runs for every scalar of a dump, and a call per event would double its cost.
        next_event, known = self._next_event, self._known
        root: list[Any] = []
        collection: Any = root
        awaited: Any = _ITEM
        parents: list[tuple[Any, Any, Any, int]] = []
        value: Any
        try:
            while (kind := type(event)) is not DocumentEndEvent:
                if kind is ScalarEvent:
                    value = event.value
                    if event.tag is not None:
                        value = self._tagged(event, awaited)
                    elif not event.style and (value := known.get(value, _UNSEEN)) is _UNSEEN:
                        value = self._plain(event, awaited)
                    if event.anchor is not None:
                        self._anchors[event.anchor] = (event, len(event.value) + 1)
                elif kind is MappingStartEvent or kind is SequenceStartEvent:
                    if awaited is _KEY:
                        raise ValueError("a key must be text, not a list or a map")
                    if len(parents) >= MAX_DEPTH:
                        raise ValueError(TOO_DEEP)
                    if awaited is _ITEM and parents and parents[-1][1] in ("items", _ITEM):
                        item_lines[(*_path(parents), len(collection))] = _line(event)
                    if event.anchor is not None:
                        self._anchors[event.anchor] = (_UNFINISHED, 0)
                    parents.append((collection, awaited, event, self._expanded))
                    collection, awaited = ({}, _KEY) if kind is MappingStartEvent else ([], _ITEM)
                    event = next_event()
                    continue
                elif kind is AliasEvent:
                    value = self._aliased(event.anchor, awaited)
                else:
                    value, end = collection, event
                    collection, awaited, event, expanded_before = parents.pop()
                    if event.anchor is not None:
                        written = end.end_mark.index - event.start_mark.index
                        self._anchors[event.anchor] = (value, written + self._expanded - expanded_before)

                if awaited is _KEY:
                    awaited = value if type(value) is str or value is _MERGE else as_key(value)
                    if awaited in collection:
                        if len(parents) == 1:
                            repeated.setdefault(awaited, _line(event))
                        elif _path(parents)[:-1] in ([], ["items"]) and parents[-1][1] is _ITEM:
                            repeated.setdefault(f"items.{awaited}", _line(event))
                elif awaited is _ITEM:
                    collection.append(value)
                elif awaited is _MERGE:
                    _merge(collection, value)
                    awaited = _KEY
                else:
                    collection[awaited] = value
                    awaited = _KEY
                event = next_event()
        except ValueError as error:
            raise BuildError(str(error), _line(event)) from None
        return root[0]

    def _plain(self, event: Any, awaited: object) -> object:
        text = event.value
        if text == "<<":
            return _MERGE if awaited is _KEY else text
        if "{{" in text:
            self._braced.setdefault(text, _line(event))
            return text
        value = plain_value(text)
        if isinstance(value, float):
            return _number(value, awaited)
        if len(self._known) >= _MOST_REMEMBERED:
            self._known.clear()
        self._known[text] = value
        return value

    def _tagged(self, event: Any, awaited: object) -> object:
        if awaited is _KEY and event.tag == "tag:yaml.org,2002:merge":
            return _MERGE
        value = _tagged_value(event.value, event.tag)
        return _number(value, awaited) if isinstance(value, float) else value

    def _aliased(self, anchor: str, awaited: object) -> object:
        # The anchor goes unnamed: an unquoted password that starts with * reads as an alias.
        if anchor not in self._anchors:
            raise ValueError("an alias to no anchor of this document; quote a value that starts with *")
        value, size = self._anchors[anchor]
        if value is _UNFINISHED:
            raise ValueError("an alias inside its own anchor")
        self._expanded += size
        if self._expanded > self._allowance:
            raise ValueError(f"aliases expand to more than {self._allowance // 2**20} MiB")
        if type(value) is not ScalarEvent:
            return value
        # Read again, since a number is spelled one way as a key and another as a value.
        if value.tag is not None:
            return self._tagged(value, awaited)
        return value.value if value.style else self._plain(value, awaited)


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _path(parents: list[tuple[Any, Any, Any, int]]) -> list[Any]:
    return [len(collection) if awaited is _ITEM else awaited for collection, awaited, _, _ in parents[1:]]


def _number(number: float, awaited: object) -> float | str:
    if awaited is _KEY:
        return _float_key(number)
    if not math.isfinite(number):
        raise ValueError("Kubernetes has no infinite or not-a-number values; quote it if it is text")
    return whole_if_possible(number)


def _float_key(number: float) -> str:
    """kubectl rounds such a key to 32 bits, and prints it with the fewest digits, as Go's %g does: 1e8 is 1e+08."""
    rounded = array("f", [number])[0]
    if not math.isfinite(rounded):
        return as_key(rounded)
    spellings = (f"{rounded:.{digits}e}" for digits in range(9))
    shortest = next(text for text in spellings if array("f", [float(text)])[0] == rounded)
    return repr(float(shortest)).removesuffix(".0") if -4 <= int(shortest.partition("e")[2]) < 6 else shortest


def _merge(target: dict[str, Any], merged: object) -> None:
    # Unlike the YAML specification, Kubernetes lets a merge replace keys that were written above it.
    for source in reversed(merged) if isinstance(merged, list) else [merged]:
        if not isinstance(source, dict):
            raise ValueError("<< merges only a map or a list of maps")
        target.update(source)


def _unshared(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _unshared(child) for key, child in value.items()}
    if isinstance(value, list):
        return [_unshared(child) for child in value]
    return value


def plain_value(text: str) -> Scalar:
    """The value of a scalar that has neither quotes nor a tag."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in _NUMBER_STARTS:
        return text
    digits = text.replace("_", "")
    if integer := _INTEGER.fullmatch(digits):
        whole = int(digits, 8 if integer["octal"] else 0)
        if -(2**63) <= whole < 2**64:
            return whole
    if _FLOAT.fullmatch(digits) and not text.startswith("._") and math.isfinite(number := float(digits)):
        return number
    return text


def _tagged_value(text: str, tag: str) -> Scalar:
    name = tag.removeprefix(_TAG_PREFIX)
    if name == "binary":
        try:
            return binascii.a2b_base64("".join(text.split()), strict_mode=True).decode(errors="replace")
        except ValueError:
            raise ValueError("the value tagged !!binary is not base64") from None
    if name not in _TAG_TYPES:
        return text
    value = plain_value(text)
    if type(value) not in _TAG_TYPES[name]:
        raise ValueError(f"the value does not fit its tag, !!{name}")
    return float(value) if name == "float" and isinstance(value, int) else value


def as_key(value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float) and not math.isfinite(value):
        return repr(value).replace("inf", ".inf").replace("nan", ".nan")
    if isinstance(value, str | int | float):
        return str(value)
    raise ValueError("a key is null or missing" if value is None else "a key must be text, not a list or a map")

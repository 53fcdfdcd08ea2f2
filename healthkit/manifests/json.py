"""JSON: one value, JSON Lines, or values one after another."""

import json
import math
import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property, partial

from healthkit.manifests.document import NO_LINES, TOO_DEEP, Document, KeyPath, is_too_deep, whole_if_possible
from healthkit.manifests.objects import UNRENDERED
from healthkit.model.errors import InputError

# \x1e separates the records of `jq --seq`.
_BETWEEN_VALUES = re.compile(r"(?:[\s\ufeff\x1e]+|(?<=\n)---(?=\s|\Z))*+")
_BETWEEN_MEMBERS = re.compile(r"[\s,:]*")


class NotJsonError(InputError):
    """A syntax error at `offset`. The text from `document_start` on may yet be YAML."""

    offset = 0
    document_start = 0


def json_documents(text: str, file: str) -> Iterator[Document]:
    lines = _ItemLines(text)
    line, counted = 1, 0
    start = _skip(_BETWEEN_VALUES, text, 0)
    while start < len(text):
        line += text.count("\n", counted, start)
        counted = start
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise _syntax_error(error, file, start) from None
        except RecursionError:
            raise InputError(TOO_DEEP, file, line) from None
        except ValueError:
            line = text.count("\n", 0, _bad_number_offset(text, start)) + 1
            raise InputError("a number that is infinite, NaN or too long", file, line) from None
        if not isinstance(value, dict | list) and value is not None:
            raise _syntax_error(json.JSONDecodeError("Expecting an object or an array", text, start), file, start)
        if is_too_deep(value):
            raise InputError(TOO_DEEP, file, line)
        if value is not None:
            yield Document(value, line, partial(lines.find, start), NO_LINES, NO_LINES)
        start = _skip(_BETWEEN_VALUES, text, end)


def _syntax_error(error: json.JSONDecodeError, file: str, document_start: int) -> NotJsonError:
    text, offset = error.doc, error.pos
    problem = error.msg.removesuffix(" at").removesuffix(" starting")
    cause = f"not valid JSON: {problem[0].lower()}{problem[1:]} at column {error.colno}"
    line = error.lineno
    if offset >= len(text) or problem == "Unterminated string":
        cause = "not valid JSON: it ends in the middle of a value; was it cut short?"
        line -= offset >= len(text) and text.endswith("\n")
    elif "{{" in text[max(offset - 1, 0) : offset + 2]:
        cause = UNRENDERED
    elif text.startswith(("//", "/*"), offset):
        cause = "not valid JSON: a comment, which JSON does not allow"
    failure = NotJsonError(cause, file, line)
    failure.offset, failure.document_start = offset, document_start
    return failure


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError
    return whole_if_possible(number)


def _bad_number_offset(text: str, start: int) -> int:
    tokens = re.compile(r'"(?:[^"\\]++|\\.)*+"|(NaN|Infinity|\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)').finditer(text, start)
    return next((token.start() for token in tokens if token[1] and not math.isfinite(float(token[1]))), start)


_DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)


def _skip(pattern: re.Pattern[str], text: str, offset: int) -> int:
    found = pattern.match(text, offset)
    return found.end() if found else offset


class _ItemLines:
    """Finds lines by parsing again, and only when asked: the fast parser keeps no positions."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._members: dict[int, dict[str | int, int]] = {}

    def find(self, offset: int, path: KeyPath) -> int:
        for step in path:
            if offset not in self._members:
                self._members[offset] = self._member_offsets(offset)
            offset = self._members[offset][step]
        return bisect_left(self._newlines, offset) + 1

    @cached_property
    def _newlines(self) -> list[int]:
        return [found.start() for found in re.finditer("\n", self._text)]

    def _member_offsets(self, start: int) -> dict[str | int, int]:
        text = self._text
        offsets: dict[str | int, int] = {}
        offset = _skip(_BETWEEN_MEMBERS, text, start + 1)
        while text[offset] not in "]}":
            key: str | int = len(offsets)
            if text[start] == "{":
                key, offset = _DECODER.raw_decode(text, offset)
                offset = _skip(_BETWEEN_MEMBERS, text, offset)
            offsets[key] = offset
            offset = _skip(_BETWEEN_MEMBERS, text, _DECODER.raw_decode(text, offset)[1])
        return offsets

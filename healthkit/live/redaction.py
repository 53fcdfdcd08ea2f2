"""Keeps the values of the input's Secrets out of messages: a log tail or a webhook's denial may quote one."""

import base64
import html
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from urllib.parse import unquote

from healthkit.gate.observation import Observation
from healthkit.model.cause import Cause
from healthkit.model.identity import ObjectRef
from healthkit.model.report import ResourceReport
from healthkit.model.resource import Resource, dig, map_at

MASK = "***"
# Shorter values are ports, flags and user names, and masking those would garble the evidence.
_SHORTEST = 6
# Any run of this many letters and digits from a value is masked. Shorter runs are often ordinary words.
_RUN = 2 * _SHORTEST
_LONGEST_PASSWORD = 256
# Parts are looked for in this much of each end of a value, so that a large file does not slow every message.
_SEARCHED = 2**14
_PUBLIC_FIELDS = {"apiVersion", "kind", "metadata", "type", "immutable"}
_PUBLIC_METADATA = {"name", "generateName", "namespace", "labels", "annotations", "finalizers", "ownerReferences"}
_SERVER_METADATA = {"uid", "resourceVersion", "creationTimestamp", "generation", "managedFields"}
# An escape of JSON, Go, Python, a URL or HTML; or the label of a log line; or else a run of letters and digits.
_TOKEN = r"(?m)(\\+(?:[nrt]|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2})|(?:%[0-9a-fA-F]{2})+|&#?\w{2,6};|^log: )|[^\W_]+"
_CUT = r"\.\.\.|…|\n|\A|\Z"
# A password inside a URL or a configuration file.
_INNER_SECRET = (
    r"""(?i)://[^/\s:@]*:([^\s@]+)@|(?:pass|pwd|secret|token|key|auth)\w{0,20}["']?[ \t]*[:=][ \t]*["']?([^\s"',;]+)"""
)


def is_secret(resource: Resource) -> bool:
    return (resource.get("apiVersion"), resource.get("kind")) == ("v1", "Secret")


def private_fields(secret: Resource) -> list[tuple[str, ...]]:
    """The paths of `data`, `stringData` and any unknown field, which may be one of them misspelt or misplaced."""
    misplaced = map_at(secret, "metadata").keys() - _PUBLIC_METADATA - _SERVER_METADATA
    return [(key,) for key in secret.keys() - _PUBLIC_FIELDS] + [("metadata", key) for key in misplaced]


class Redactor:
    def __init__(self, manifests: Iterable[Resource]) -> None:
        self._manifests = list(manifests)
        self._without_parts = lru_cache(maxsize=1024)(self._mask_parts)

    def text(self, text: str) -> str:
        """Masks each value, also where it is wrapped, escaped, encoded, cut short, or quoted only in part."""
        return self._without_parts(self.whole_values(text)) if self._values else text

    def whole_values(self, text: str) -> str:
        """Masks only exact copies of a value. That is quick on long text."""
        for value in self._values:
            text = text.replace(value, MASK)
        return text

    def observation(self, seen: Observation) -> Observation:
        if not self._values or not (seen.verdict.message or seen.causes):
            return seen
        verdict = replace(seen.verdict, message=self.text(seen.verdict.message))
        return replace(seen, verdict=verdict, causes=self.causes(seen.causes))

    def report(self, report: ResourceReport) -> ResourceReport:
        verdict = replace(report.verdict, message=self.text(report.verdict.message))
        return replace(
            report, verdict=verdict, causes=self.causes(report.causes), findings=self.causes(report.findings)
        )

    def causes(self, causes: Iterable[Cause]) -> tuple[Cause, ...]:
        return tuple(replace(each, message=self.text(each.message), causes=self.causes(each.causes)) for each in causes)

    def _mask_parts(self, text: str) -> str:
        """Compares letters and digits alone, since wrapping and escaping change only what is between them."""
        letters, spans = _letters_with_spans(text)
        cuts = {bisect_left(spans, (mark.start(), 0)) for mark in re.finditer(_CUT, text)}
        hidden = [False] * len(letters)
        for start, end in self._parts.found_in(letters, cuts):
            if letters[start:end] not in self._public:
                hidden[start:end] = [True] * (end - start)
        for run in reversed(list(re.finditer(b"\1+", bytes(hidden)))):
            text = text[: spans[run.start()][0]] + MASK + text[spans[run.end() - 1][1] :]
        return text

    @cached_property
    def _values(self) -> list[str]:
        values = {value for secret in filter(is_secret, self._manifests) for value in _values_of(secret)}
        # A value that is also an object's name is printed anyway.
        return sorted((value for value in values - self._names if len(value) >= _SHORTEST), key=len, reverse=True)

    @cached_property
    def _parts(self) -> "_Parts":
        ends = [end for value in self._values for end in {value[:_SEARCHED], value[-_SEARCHED:]}]
        return _Parts(ends)

    @cached_property
    def _names(self) -> set[str]:
        return {part for ref in map(ObjectRef.of, self._manifests) for part in (ref.name, ref.namespace)}

    @cached_property
    def _public(self) -> str:
        """Names and images stay readable, although a pull secret or a URL repeats parts of them."""
        others = [each for each in self._manifests if not is_secret(each)]
        return " ".join(map(_letters, self._names | {text for key, text in _leaves(others) if key == "image"}))


class _Parts:
    """What counts as a part of these values, in letters and digits alone."""

    def __init__(self, values: list[str]) -> None:
        inner = [url or setting for value in values for url, setting in re.findall(_INNER_SECRET, value)]
        passwords = [each for each in (*values, *inner) if _SHORTEST <= len(each) <= _LONGEST_PASSWORD]
        spellings = [*values, *inner, *(encoded for each in passwords for encoded in _encodings(each))]
        # What looks like an escape in a value, such as %41, is plain text in a message that escapes it again.
        wholes = {form for each in spellings for form in (_letters(each), re.sub(r"[\W_]+", "", each))}
        lines = {_letters(line) for value in values for line in value.splitlines() if not line.endswith((":", "]"))}
        self._all = " ".join(wholes)
        self._short = {each for each in wholes | lines if _SHORTEST <= len(each) < _RUN}
        self._starts = {each[:size] for each in wholes for size in range(_SHORTEST, _RUN)}
        self._ends = {each[-size:] for each in wholes for size in range(_SHORTEST, _RUN)}

    def found_in(self, letters: str, cuts: set[int]) -> Iterator[tuple[int, int]]:
        """A value's first or last few letters count only beside a cut, such as `...` or the end of a line."""
        for size in range(_SHORTEST, _RUN):
            for start in range(len(letters) - size + 1):
                end, part = start + size, letters[start : start + size]
                if (
                    part in self._short
                    or (end in cuts and part in self._starts)
                    or (start in cuts and part in self._ends)
                ):
                    yield start, end
        # Every run contains one of these blocks, so most text takes few searches.
        for block in range(0, len(letters), _SHORTEST):
            if letters[block : block + _SHORTEST] in self._all:
                for start in range(max(block - _SHORTEST + 1, 0), min(block, len(letters) - _RUN) + 1):
                    if letters[start : start + _RUN] in self._all:
                        yield start, start + _RUN


def _values_of(secret: Resource) -> Iterator[str]:
    for _, value in _leaves([dig(secret, *path) for path in private_fields(secret)]):
        yield value.strip()
        yield base64.b64encode(value.encode(errors="replace")).decode()
        with suppress(ValueError):
            yield base64.b64decode("".join(value.split()), validate=True).decode().strip()


def _encodings(password: str) -> Iterator[str]:
    """Hex, and base64 at each of the three offsets that it can have in longer text, such as `user:password`."""
    data = password.encode(errors="replace")
    yield data.hex()
    for skipped in range(3):
        end = len(data) - (len(data) - skipped) % 3
        yield base64.b64encode(data[skipped:end]).decode()


def _leaves(value: object, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        for name, child in value.items() if isinstance(value, dict) else ((key, item) for item in value):
            yield from _leaves(child, name)
    elif value is not None:
        yield key, str(value)


def _letters(text: str) -> str:
    return "".join(_unescaped(token[1]) if token[1] else token[0] for token in re.finditer(_TOKEN, text))


def _letters_with_spans(text: str) -> tuple[str, list[tuple[int, int]]]:
    """The letters and digits, and where in the text each one starts and ends."""
    spans: list[tuple[int, int]] = []
    for token in re.finditer(_TOKEN, text):
        if token[1]:
            spans += [token.span()] * len(_unescaped(token[1]))
        else:
            spans += ((index, index + 1) for index in range(*token.span()))
    return _letters(text), spans


def _unescaped(escape: str) -> str:
    """The letters that an escape stands for. Most stand for none."""
    if escape.startswith("\\"):
        digits = escape.lstrip("\\")[1:]
        text = chr(int(digits, 16)) if digits else ""
    else:
        text = "" if escape == "log: " else html.unescape(unquote(escape))
    return "".join(filter(str.isalnum, text))

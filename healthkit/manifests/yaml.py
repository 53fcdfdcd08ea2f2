"""YAML as Kubernetes reads it."""

import json
import math
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import yaml
from yaml import AliasEvent, MappingEndEvent, ScalarEvent, SequenceEndEvent, SequenceStartEvent
from yaml.constructor import ConstructorError

from healthkit.manifests.document import (
    MAX_DEPTH,
    TOO_DEEP,
    UNRENDERED,
    Document,
    KeyPath,
    is_too_deep,
    whole_if_possible,
)
from healthkit.manifests.scalars import as_key, plain_value, tagged_value
from healthkit.model.errors import InputError

try:
    from yaml import CSafeLoader as SafeLoader
except ImportError:  # PyYAML was built without libyaml
    from yaml import SafeLoader  # type: ignore[assignment]

# The aliases of a file may stand for this many characters, plus four times its length.
_ALIAS_CHARACTERS = 16 * 2**20
_VALUES_BETWEEN_CALLS = 1000
_QUOTED_OR_COMMENT = r""""(?:[^"\\]|\\.)*"|'[^']*'|(?:^|\s)#.*"""
_QUOTE_INSIDE_ACTION = r'\{\{[^{}"]*(?<!\\)"[^{}]*\}\}'


def load_documents(text: str, file: str) -> list[Any]:
    """The documents that are not empty, in JSON's types."""
    return [document.value for document in yaml_documents(text, file)]


def yaml_documents(
    text: str, file: str, now_and_then: Callable[[], object] = lambda: None, *, key_lines: bool = False
) -> Iterator[Document]:
    """`now_and_then` is called while it parses, even within one document, and may raise to end that.

    A document knows the lines of the objects in its lists. With `key_lines` it knows every line, in more memory.
    """
    # Joined files keep their byte order marks, and need no `---` after `...`. YAML 1.2 allows both; libyaml does not.
    stream = re.sub(r"\n\.\.\.(?=\s|\Z)", "\n---", text.replace("\n\ufeff", "\n"))
    try:
        yield from _Loader(stream, now_and_then, key_lines).documents()
    except yaml.MarkedYAMLError as error:
        raise _explained(error, text, file) from None
    except yaml.reader.ReaderError as error:
        line = text.partition(chr(error.character))[0].count("\n") + 1
        cause = f"a control character (U+{error.character:04X}), which YAML does not allow"
        raise InputError(cause, file, line) from None
    except UnicodeError:
        raise InputError("half of a surrogate pair, which YAML does not allow", file) from None


class _Loader(SafeLoader):
    """Builds values straight from the parser's events.

    PyYAML's own way first builds a tree of nodes, which takes many times the memory, has no limit on depth or on
    aliases, and refuses an anchor that is defined twice.
    """

    def __init__(self, text: str, now_and_then: Callable[[], object], key_lines: bool) -> None:
        super().__init__(text)
        self._next: Callable[[], Any] = self.get_event
        self._now_and_then = now_and_then
        self._key_lines = key_lines
        # The cache also lets equal keys share one string.
        self._plain_value = lru_cache(50_000)(plain_value)
        self._most_expanded = _ALIAS_CHARACTERS + 4 * len(text)
        self._expanded = self._values = 0

    def documents(self) -> Iterator[Document]:
        while (event := self._next()) is not None:
            if isinstance(event, yaml.DocumentStartEvent) and (document := self._document()).value is not None:
                yield document

    def _document(self) -> Document:
        # Each anchor's value, and how many characters it stands for. None while it is being read.
        self._anchors: dict[str, tuple[Any, int] | None] = {}
        self._lines: dict[KeyPath, int] = {}
        self._braced: dict[str, int] = {}
        self._repeated: dict[KeyPath, dict[str, int]] = {}
        self._spellings: dict[KeyPath, str] = {}
        first, expanded_before = self._next(), self._expanded
        value = self._value(first, ())
        self._next()  # its end, or else a syntax error
        if self._expanded > expanded_before:
            if is_too_deep(value):
                raise _error(TOO_DEEP, first)
            # Until here, an alias has shared its anchor's value.
            value = json.loads(json.dumps(value))
        return Document(value, _line(first), self._lines.get, self._braced, self._repeated, self._spellings)

    def _value(self, event: Any, path: KeyPath) -> Any:
        if self._values % _VALUES_BETWEEN_CALLS == 0:
            self._now_and_then()
        self._values += 1
        value = self._node(event, path)
        if self._key_lines and type(event) is ScalarEvent and isinstance(value, int | float):
            self._spellings[path] = event.value
        if type(value) is not float:
            return value
        if not math.isfinite(value):
            raise _error("Kubernetes has no infinite or not-a-number values; quote it if it is text", event)
        return whole_if_possible(value)

    def _node(self, event: Any, path: KeyPath) -> Any:
        if type(event) is AliasEvent:
            return self._aliased(event)
        expanded_before, last = self._expanded, event
        if event.anchor:
            self._anchors[event.anchor] = None
        value: Any
        if type(event) is ScalarEvent:
            value = self._scalar(event)
        elif len(path) >= MAX_DEPTH:
            raise _error(TOO_DEEP, event)
        else:
            value, last = self._list(path) if type(event) is SequenceStartEvent else self._map(path)
        if event.anchor:
            written = last.end_mark.index - event.start_mark.index
            self._anchors[event.anchor] = value, written + self._expanded - expanded_before
        return value

    def _scalar(self, event: Any) -> object:
        if event.tag:
            return _checked(tagged_value, event, event.value, event.tag)
        if event.style:
            return event.value
        if "{{" in event.value:
            self._braced.setdefault(event.value, _line(event))
        return self._plain_value(event.value)

    def _list(self, path: KeyPath) -> tuple[list[Any], Any]:
        items: list[Any] = []
        while type(event := self._next()) is not SequenceEndEvent:
            inner = (*path, len(items))
            if self._key_lines or not path or path[-1] == "items":
                self._lines[inner] = _line(event)
            items.append(self._value(event, inner))
        return items, event

    def _map(self, path: KeyPath) -> tuple[dict[str, Any], Any]:
        fields: dict[str, Any] = {}
        written: set[str] = set()
        while type(event := self._next()) is not MappingEndEvent:
            if type(event) is not ScalarEvent and type(event) is not AliasEvent:
                raise _error("a key must be text, not a list or a map", event)
            if type(key := self._node(event, path)) is not str:
                key = _checked(as_key, event, key)
            inner = (*path, key)
            if key == "<<" and _is_merge_key(event):
                # Unlike the YAML specification, Kubernetes lets a merge replace keys that were written above it.
                merged = self._value(self._next(), inner)
                for source in reversed(merged) if isinstance(merged, list) else [merged]:
                    if not isinstance(source, dict):
                        raise _error("<< merges only a map or a list of maps", event)
                    fields.update(source)
                continue
            if self._key_lines:
                self._lines[inner] = _line(event)
            if key in written:
                self._repeated.setdefault(path, {}).setdefault(key, _line(event))
            written.add(key)
            fields[key] = self._value(self._next(), inner)
        return fields, event

    def _aliased(self, event: Any) -> object:
        # The anchor goes unnamed: an unquoted password that starts with * reads as an alias.
        if event.anchor not in self._anchors:
            raise _error("an alias to no anchor of this document; quote a value that starts with *", event)
        if (anchor := self._anchors[event.anchor]) is None:
            raise _error("an alias inside its own anchor", event)
        self._expanded += anchor[1]
        if self._expanded > self._most_expanded:
            raise _error(f"aliases expand to more than {self._most_expanded >> 20} MiB", event)
        return anchor[0]


def _is_merge_key(event: Any) -> bool:
    return type(event) is ScalarEvent and (event.tag == "tag:yaml.org,2002:merge" or not (event.tag or event.style))


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _error(cause: str, event: Any) -> ConstructorError:
    return ConstructorError(problem=cause, problem_mark=event.start_mark)


def _checked(convert: Callable[..., Any], event: Any, *arguments: object) -> Any:
    try:
        return convert(*arguments)
    except ValueError as error:
        raise _error(str(error), event) from None


def _explained(error: yaml.MarkedYAMLError, text: str, file: str) -> InputError:
    """Built from the parser's fixed phrases alone: its full message may quote a Secret's line."""
    lines = text.removesuffix("\n").split("\n")
    line = min(error.problem_mark.line + 1, len(lines)) if error.problem_mark else len(lines)
    start = min(error.context_mark.line + 1, len(lines)) if error.context_mark else line
    if fence := next((number for number, each in enumerate(lines[:line], 1) if each.startswith("```")), None):
        return InputError("not valid YAML: a Markdown fence; keep only what is between the ``` lines", file, fence)
    for suspect in (start, line):
        if _holds_template(lines[suspect - 1][:2000]):
            return InputError(UNRENDERED, file, suspect)
    if isinstance(error, ConstructorError):
        return InputError(str(error.problem), file, line)
    if "nesting depth" in str(error.problem):  # libyaml reads ahead, so it may reach its own limit before ours
        return InputError(TOO_DEEP, file, line)
    # These two cannot be seen in the line.
    if re.match(r"[ -]*\t", lines[line - 1]):
        return InputError("not valid YAML: a tab in the indentation; use spaces", file, line)
    for suspect in (line - 1, start, line):
        if suspect and re.match(r"[ -]*([\w./-]+:)?\xa0", lines[suspect - 1]):
            return InputError("not valid YAML: a no-break space (U+00A0) in place of a space", file, suspect)
    if error.context == "while scanning a simple key":
        return InputError("not valid YAML: expected `key: value`, with a space after the colon", file, start)
    where = f" {error.context} that starts on line {start}" if error.context and start != line else ""
    return InputError(f"not valid YAML: {error.problem}{where}", file, line)


def _holds_template(line: str) -> bool:
    bare = re.sub(_QUOTED_OR_COMMENT, "", line)
    return "{{" in bare or bare.lstrip().startswith("{%") or re.search(_QUOTE_INSIDE_ACTION, line) is not None

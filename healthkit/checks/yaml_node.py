"""A value in a YAML file that knows its line, for strict formats whose errors point at the typo."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, TypeVar

from healthkit.manifests.yaml import line_of, load_documents
from healthkit.model.errors import InputError

T = TypeVar("T")
_ESCAPED_PAIR = r"(?i)\\\\|(\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})"
_IN_WORDS = {dict: "a map", list: "a list", str: "text", bool: "true or false"}


@dataclass(frozen=True)
class Node:
    """`text` is the whole file, or None for a value that came from no file."""

    value: Any
    text: str | None
    file: str
    steps: tuple[str | int, ...] = ()
    document: int = 0

    @classmethod
    def parse(cls, text: str, file: str) -> "Node":
        documents = load_documents(text, file)
        if len(documents) > 1:
            raise InputError(f"holds {len(documents)} YAML documents; expected one", file)
        return cls(documents[0] if documents else {}, text, file)

    def line(self) -> int | None:
        return None if self.text is None else line_of(self.text, self.steps, self.document) or 1

    def error(self, cause: str) -> InputError:
        return InputError(cause, self.file, self.line())

    def expect(self, wanted: type[T]) -> T:
        if isinstance(self.value, wanted):
            return self.value
        name = next((step for step in reversed(self.steps) if isinstance(step, str)), "the file")
        each = "each item of " if self.steps and isinstance(self.steps[-1], int) else ""
        hint = "; put it in quotes" if wanted is str and self.value is not None else ""
        raise self.error(f"{each}{name} must be {_IN_WORDS[wanted]}{hint}")

    def items(self) -> list["Node"]:
        return [self.child(index) for index in range(len(self.expect(list)))]

    def fields(self, known: Collection[str]) -> dict[str, "Node"]:
        for key in self.expect(dict):
            if key not in known:
                raise self._unknown(key, known)
        return {key: self.child(key) for key in self.value}

    def loose_fields(self, known: Collection[str], warnings: list[str]) -> dict[str, "Node"]:
        """As Go reads a struct: keys match in any case, a null is no value, and a stray key is no error."""
        spelling = {name.lower(): name for name in known}
        fields = {}
        for key, value in self.expect(dict).items():
            if key.lower() not in spelling:
                warnings.append(str(self._unknown(key, known)))
            elif value is not None:
                fields[spelling[key.lower()]] = self.child(key)
        return fields

    def _unknown(self, key: str, known: Collection[str]) -> InputError:
        return self.child(key).error(f"unknown key {key!r}; {suggest(key, known)}")

    def child(self, step: str | int) -> "Node":
        return Node(self.value[step], self.text, self.file, (*self.steps, step), self.document)


def without_escaped_pairs(text: str) -> str:
    """YAML reads nearly all JSON, but not the pair of escapes with which JSON writes an emoji."""
    if not text.lstrip().startswith(("{", "[")):
        return text
    return re.sub(_ESCAPED_PAIR, lambda found: json.loads(f'"{found[0]}"') if found[1] else found[0], text)


def suggest(typed: str, known: Collection[str]) -> str:
    spelling = {name.lower(): name for name in known}
    close = get_close_matches(typed.lower(), spelling, n=1)
    return f"did you mean {spelling[close[0]]}?" if close else f"expected one of {', '.join(known)}"

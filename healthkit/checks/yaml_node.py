"""A value in a YAML file that knows its line, for strict formats whose errors point at the typo."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, TypeVar

from healthkit.manifests.document import Document, KeyPath
from healthkit.manifests.formats import documents_in
from healthkit.manifests.yaml import yaml_documents
from healthkit.model.errors import InputError

T = TypeVar("T")
_OPENS_A_BLOCK = re.compile(r":\s+(&\S+\s+)?\|[-+0-9]*\s*(#.*)?$")
_IN_WORDS = {dict: "a map", list: "a list", str: "text", bool: "true or false"}


@dataclass(frozen=True)
class Node:
    """`text` is the whole file. It is empty for a value that came from no file."""

    value: Any
    file: str
    document: Document
    text: str = ""
    steps: KeyPath = ()

    @classmethod
    def parse(cls, text: str, file: str) -> "Node":
        document, *others = list(yaml_documents(text, file, key_lines=True)) or [Document({}, 1)]
        if others:
            raise InputError(f"holds {len(others) + 1} YAML documents; expected one", file)
        return cls(document.value, file, document, text)

    @classmethod
    def parse_all(cls, text: str, file: str) -> list["Node"]:
        """Each document of a file in YAML or JSON."""
        return [cls(document.value, file, document, text) for document in documents_in(text, file, key_lines=True)]

    @classmethod
    def of(cls, value: object, name: str) -> "Node":
        return cls(value, name, Document(value))

    def line(self) -> int | None:
        return self.document.line_at(self.steps)

    def block_start(self) -> int | None:
        """The first line of a value that is written as a `|` block. Only then are its lines those of the file."""
        line = self.line()
        return line + 1 if line and _OPENS_A_BLOCK.search(self.text.split("\n")[line - 1]) else None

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

    def expect_version(self, subject: str) -> None:
        """`subject` names the file's contents, such as "rules"."""
        if "version" not in self.expect(dict):
            raise self.error(f"{subject} must start with `version: 1`")
        if (version := self.value["version"]) != 1 or version is True:
            raise self.child("version").error(f"version {version!r} cannot be read here; write `version: 1`")

    def loose_fields(self, known: Collection[str], on_unknown: Callable[[str, InputError], None]) -> dict[str, "Node"]:
        """As Go reads a struct: keys match in any case, and a null is no value. `on_unknown` may raise the error."""
        spelling = {name.lower(): name for name in known}
        fields = {}
        for key, value in self.expect(dict).items():
            if key.lower() not in spelling:
                on_unknown(key, self._unknown(key, known))
            elif value is not None:
                fields[spelling[key.lower()]] = self.child(key)
        return fields

    def _unknown(self, key: str, known: Collection[str]) -> InputError:
        return self.child(key).error(f"unknown key {key!r}; {suggest(key, known)}")

    def child(self, step: str | int) -> "Node":
        return Node(self.value[step], self.file, self.document, self.text, (*self.steps, step))


def suggest(typed: str, known: Collection[str]) -> str:
    spelling = {name.lower(): name for name in known}
    close = get_close_matches(typed.lower(), spelling, n=1)
    return f"did you mean {spelling[close[0]]}?" if close else f"expected one of {', '.join(known)}"

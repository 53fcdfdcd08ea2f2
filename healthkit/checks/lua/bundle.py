"""Joins a script and the modules that it requires from `_lib` into one text, which Argo CD can run too.

So the modules fall under the script's own limits, and each run loads them anew.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from healthkit.checks.lua.syntax import significant, tokenize
from healthkit.manifests.text import read_text
from healthkit.model.errors import InputError

BUILT_IN_MODULES = frozenset({"healthkit", "string", "table", "math", "os"})
ANY_MODULE = "*"
_NAME = r"[\w-]+"
_QUOTED_NAME = re.compile(rf"""(["'])({_NAME})\1""", re.ASCII)

# All on one line. The modules stand outside the function, so that they see none of its variables.
_OPENING = (
    "local require = require; require = (function(built_in, loaders) local loaded, began = {}, {} "
    "return function(name) "
    "if not loaders[name] then return built_in(name) end "
    "if loaded[name] == nil then "
    'if began[name] then error("module " .. name .. " is in a cycle of requires, or failed to load", 2) end '
    "began[name] = true; loaded[name] = loaders[name](name) "
    "if loaded[name] == nil then loaded[name] = true end end "
    "return loaded[name] end end)(require, {\n"
)


class Source(NamedTuple):
    """`first_line` is where the code starts in the file."""

    code: str
    file: str
    first_line: int = 1


class Library(NamedTuple):
    """The `_lib` folder of a tree. `label` names it in messages."""

    folder: Path
    label: str

    def files(self) -> dict[str, Path]:
        """By the name that `require` takes. No name is ever made into a path, so none leads out of the folder."""
        files = {
            file.stem: file
            for file in sorted(self.folder.glob("*.lua"))
            if re.fullmatch(_NAME, file.stem, re.ASCII) and file.is_file()
        }
        for name in sorted(files.keys() & BUILT_IN_MODULES):
            raise InputError(f"{name} is a built-in module; rename this file", f"{self.label}/{name}.lua")
        return files


class Bundle(NamedTuple):
    """`parts` has each source with the line of `code` at which it starts. `required` is of all of them."""

    code: str
    parts: list[tuple[int, Source]]
    required: frozenset[str]

    def place(self, line: int | None) -> tuple[str, int | None]:
        """The file and the line in it, for a line of `code`."""
        index = bisect_right(self.parts, line or 0, key=lambda part: part[0]) - 1
        start, source = self.parts[index]
        return source.file, line - start + source.first_line if line and index >= 0 else None


def bundle(script: Source, words: list[str], library: Library | None, validate: Callable[[Source], None]) -> Bundle:
    """`words` are the script's significant tokens. `validate` must refuse a module that does not compile alone."""
    required = set(required_in(words))
    files = library.files() if library and required - BUILT_IN_MODULES else {}
    code, parts = _OPENING, []
    while library and (name := next((name for name in files if not required.isdisjoint((name, ANY_MODULE))), "")):
        module = Source(read_text(files.pop(name)), f"{library.label}/{name}.lua")
        validate(module)
        tokens = tokenize(module.code)
        required.update(required_in(significant(tokens)))
        parts.append((code.count("\n") + 1, module))
        code += f'["{name}"] = function(...) {"".join(tokens)}\nend,\n'
    if not parts:
        return Bundle(script.code, [(1, script)], frozenset(required))
    code += "});\n"
    parts.append((code.count("\n") + 1, script))
    return Bundle(code + "".join(tokenize(script.code)), parts, frozenset(required))


def required_in(words: list[str]) -> Iterator[str]:
    """The modules that these tokens require. ANY_MODULE stands for a name that is not spelled out."""
    if "require" not in words:
        return
    words = [*words, "", "", ""]
    for index in (index for index, word in enumerate(words) if word == "require"):
        # As in `require "name"`, `require("name")` and `pcall(require, "name")`.
        first, second, third = words[index + 1 : index + 4]
        found = _QUOTED_NAME.fullmatch(second if first in ("(", ",") and third == ")" else first)
        yield found[2] if found else ANY_MODULE

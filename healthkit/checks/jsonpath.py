"""JSONPath as kubectl users write it, and text with `{.paths}` in it."""

import json
import re
from collections.abc import Callable
from difflib import get_close_matches
from itertools import islice, product
from typing import Any

from healthkit.checks import locks
from healthkit.model.resource import Resource, dig

Finder = Callable[[Resource], list[Any]]

_MOST_STEPS = 250
_MOST_ALTERNATIVES = 10_000
_USUAL_ROOTS = ("status", "spec", "metadata")
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_PLAIN_FIELDS = re.compile(r"(\.[A-Za-z_][\w-]*)+")
# kubectl writes a key that holds dots as `.example\.com/name`.
_QUOTED_OR_ODD_FIELD = re.compile(rf"{_QUOTED}|\.((?:[\w-]|\\\.|/)*(?:\\\.|/)(?:[\w-]|\\\.|/)*)")
# Labels and annotations hold only text, so all that follows them in a path is one key.
_DOTTED_LABEL = re.compile(r"(\.metadata\.(?:labels|annotations))\.([\w-]+(?:\.[\w/-]+)+)$")
_PLACEHOLDER = re.compile(rf"\{{\s*([.$](?:{_QUOTED}|[^{{}}'\"])*)(}})?")
# These parts of jsonpath-ng run regular expressions or repeat strings, for as long as they like.
_UNBOUNDED = re.compile(r"=~|`|[\w\])]\s*\*")


def compile_path(written: str) -> Finder:
    """Takes `.status.x`, `{.status.x}`, `$.status.x` and `status.x`. The finder leaves out nulls. Raises ValueError."""
    path = written.strip()
    if path.startswith("{") and path.endswith("}"):
        path = path[1:-1].strip()
    path = path.removeprefix("$")
    if not path.startswith((".", "[")):
        path = f".{path}"
    _refuse_misspelt_root(written, path)
    path = _DOTTED_LABEL.sub(r"\1['\2']", path)
    if _PLAIN_FIELDS.fullmatch(path):
        # jsonpath-ng would take a field such as `where` for a keyword.
        fields = path[1:].split(".")
        return lambda resource: [] if (value := dig(resource, *fields)) is None else [value]
    if _UNBOUNDED.search(re.sub(_QUOTED, "''", path)):
        raise ValueError(f"{written!r} uses a regular expression or a function, which rules don't run; write Lua")
    # Most paths are plain fields, and loading the parser would add 7% to `check -f` on one object.
    with locks.loading:
        from jsonpath_ng.exceptions import JSONPathError
        from jsonpath_ng.ext import parse

    try:
        query = parse("$" + _QUOTED_OR_ODD_FIELD.sub(_quote_field, path))
    except JSONPathError as error:
        raise ValueError(f"{written!r} is not a JSONPath: {error}") from error
    _refuse_what_cannot_run(written, query)

    def find(resource: Resource) -> list[Any]:
        try:
            return [match.value for match in query.find(resource) if match.value is not None]
        except (TypeError, LookupError, ArithmeticError):
            return []  # such as an index into something that is no list

    return find


def _refuse_what_cannot_run(written: str, query: object) -> None:
    """jsonpath-ng parses `a&b` but cannot evaluate it, and it recurses once for each step of a path."""
    pending = [(query, 0)]
    while pending:
        part, depth = pending.pop()
        if type(part).__name__.lstrip("_") == "Intersect":
            raise ValueError(f"{written!r} joins paths with &; list a test for each, or use && inside a filter")
        if depth > _MOST_STEPS:
            raise ValueError(f"{written[:40]!r}... has more than {_MOST_STEPS} steps")
        inner = part if isinstance(part, list | tuple) else getattr(part, "__dict__", {}).values()
        pending += [(each, depth + 1) for each in inner]


def _refuse_misspelt_root(written: str, path: str) -> None:
    root = re.match(r"\.(\w+)", path)
    if root is None or root[1] in _USUAL_ROOTS:
        return
    if root[1] == "obj":
        raise ValueError(f"{written!r} starts with obj, as in Lua; a path starts inside the object, as in .status")
    if close := get_close_matches(root[1].lower(), _USUAL_ROOTS, n=1, cutoff=0.75):
        raise ValueError(f"{written!r} starts with {root[1]}; did you mean {close[0]}? If not, write ['{root[1]}']")


def _quote_field(match: re.Match[str]) -> str:
    return match[0] if match[1] is None else "['{}']".format(match[1].replace("\\.", "."))


def compile_template(text: str) -> Callable[[Resource], str]:
    """Several values are joined by commas, and none gives nothing. Raises ValueError."""
    if not (finders := _finders_in(text)):
        return lambda resource: text
    return lambda resource: _PLACEHOLDER.sub(
        lambda placeholder: ", ".join(map(as_text, finders[placeholder[0]](resource))), text
    ).strip()


def compile_alternatives(text: str, spell: Callable[[object], str]) -> Callable[[Resource], list[str]]:
    """The text once for each value of its paths, so not at all if one has none. Raises ValueError."""
    finders = _finders_in(text)

    def filled(values: tuple[str, ...]) -> str:
        by_placeholder = dict(zip(finders, values, strict=True))
        return _PLACEHOLDER.sub(lambda placeholder: by_placeholder[placeholder[0]], text)

    def values(found: list[Any]) -> list[str]:
        items = (item for value in found for item in (value if isinstance(value, list) else [value]))
        return list(dict.fromkeys(filter(None, (spell(item) for item in items if item is not None))))

    return lambda resource: [
        *map(filled, islice(product(*(values(find(resource)) for find in finders.values())), _MOST_ALTERNATIVES))
    ]


def with_sample_values(text: str) -> str:
    """For checking the text around the paths."""
    return _PLACEHOLDER.sub("x", text)


def _finders_in(text: str) -> dict[str, Finder]:
    finders = {}
    for placeholder in _PLACEHOLDER.finditer(text):
        if not placeholder[2]:
            raise ValueError(f"{placeholder[0]!r} lacks its closing brace")
        finders[placeholder[0]] = compile_path(placeholder[1])
    return finders


def is_reference(value: object) -> bool:
    """Whether it is one `{.path}` and nothing else."""
    return isinstance(value, str) and (whole := _PLACEHOLDER.fullmatch(value)) is not None and bool(whole[2])


def as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return json.dumps(value, ensure_ascii=False, default=str)

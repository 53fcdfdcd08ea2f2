"""What a CustomResourceDefinition says of its objects' status: its fields, and the columns that show readiness."""

import re
from collections.abc import Callable, Iterable
from enum import Enum, IntEnum, auto
from functools import partial
from typing import Any

import msgspec

from healthkit.checks.generic.counts import ready_noun
from healthkit.checks.generic.words import (
    SUMMARY_TYPES,
    Tone,
    is_about_another_time,
    is_lifecycle,
    is_ready_flag,
    only_informs,
    tone_of_type,
    words_of,
)
from healthkit.checks.jsonpath import compile_path
from healthkit.model.resource import Resource, dig, map_at, maps_at, text_at, texts_at

# Gives the schema of the field at a path; None when the API server would drop that field.
SchemaAt = Callable[[tuple[str, ...]], dict[str, Any] | None]

_BY_TYPE = re.compile(r"""(.*)\[\s*\?\s*\(\s*@\.type\s*==\s*(['"])(.+?)\2\s*\)\s*\](?:\.(\w+))?""")
_BY_KEY = re.compile(r"(.*[cC]onditions)\.(\w+)\.(status|reason|message)")
_BY_POSITION = re.compile(r"(.*[cC]onditions)\[([^\]]*)\]\.(type|status|reason|message)")
_QUOTED_FIELD = re.compile(r"""\[['"](\w+)['"]\]""")
_SUBSCRIPT = re.compile(r"\[[^\]]*\]")

_STATE_WORDS = frozenset({"phase", "state", "status", "health", "stage", "lifecycle", "readiness", "condition"})
_OF_THE_WHOLE = frozenset({"current", "overall", "display", "printable", "operational", "resource"})
_NO_STATE = frozenset({"message", "msg", "reason", "error", "description", "details", "time", "url", "version"})
_READY_WORDS = frozenset({"ready", "available", "healthy", "programmed", "established", "succeeded", "complete"})
_GOOD_WHEN_FALSE = frozenset(
    {"blocked", "changed", "deprecated", "detected", "drifted", "limited", "locked", "needed", "required", "throttled"}
)
_KEEPS_UNKNOWN = "x-kubernetes-preserve-unknown-fields"
_ANYTHING = {_KEEPS_UNKNOWN: True}


class Form(Enum):
    CONDITION = auto()  # the condition of one type
    CONDITIONS = auto()  # whichever conditions there are
    HISTORY = auto()  # conditions are appended, and the type of the last is the phase
    FIELD = auto()  # a phase, a flag, or text such as 2/3
    COUNT = auto()


class Rank(IntEnum):
    """How likely a column is to describe the whole object."""

    READY_CONDITION = 0
    SUMMARY_CONDITION = 1
    STATE = 2
    PART_READY = 3
    PART_DONE = 4
    COUNT = 5
    PART_STATE = 6
    GUESS = 7


class Column(msgspec.Struct, frozen=True):
    """`text` is the JSONPath; `path` has no subscripts. For conditions, `path` and `find` lead to the list."""

    rank: Rank
    form: Form
    text: str
    path: tuple[str, ...]
    find: Callable[[Resource], list[Any]]
    condition: str = ""

    def __str__(self) -> str:
        return f"the condition {self.condition}" if self.condition else ".".join(self.path)


def readiness_columns(columns: Iterable[dict[str, Any]], kind: str, schema_at: SchemaAt) -> tuple[Column, ...]:
    """The columns of the best rank. Where those describe only parts, the other parts follow them."""
    found = {str(column): column for each in columns if (column := _column(each, kind, schema_at))}
    best = min((column.rank for column in found.values()), default=None)
    ranks = (best, Rank.PART_DONE) if best is Rank.PART_READY else (best,)
    return tuple(column for rank in ranks for column in found.values() if column.rank is rank)


def _column(written: dict[str, Any], kind: str, schema_at: SchemaAt) -> Column | None:
    name = words_of(text_at(written, "name"))
    text = text_at(written, "jsonPath") or text_at(written, "JSONPath")
    text = whole = _QUOTED_FIELD.sub(r".\1", text.strip("{}$ "))
    form, condition, shown = Form.FIELD, "", ""
    if (match := _BY_TYPE.fullmatch(text)) and match[1].lower().endswith("conditions"):
        form, text, condition, shown = Form.CONDITION, match[1], match[3], match[4]
    elif match := _BY_KEY.fullmatch(text):
        form, text, condition, shown = Form.CONDITION, *match.groups()
    elif match := _BY_POSITION.fullmatch(text):
        is_last_type = match[2].strip().startswith("-1") and match[3] == "type"
        form, text = Form.HISTORY if is_last_type else Form.CONDITIONS, match[1]
    path = tuple(filter(None, _SUBSCRIPT.sub("", text).split(".")))
    # A column whose field is not in the schema stays empty for ever.
    if path[:1] != ("status",) or (schema := schema_at(path)) is None:
        return None
    if form is Form.CONDITION:
        rank = _rank_of_condition(condition, name) if shown in ("status", "reason", "message", "type") else None
    elif form is not Form.FIELD:
        rank = Rank.STATE if _STATE_WORDS.intersection(name) or _READY_WORDS.intersection(name) else None
    elif (schema.get("type") or written.get("type")) in ("integer", "number"):
        is_ready_count = ready_noun(path[-1]) is not None or name == ["ready"]
        form, rank = Form.COUNT, Rank.COUNT if is_ready_count else None
    else:
        rank = _rank_of_field(name, path, kind, {"type": written.get("type"), **schema})
    if rank is None:
        return None
    try:
        return Column(rank, form, whole, path, compile_path(text), condition)
    except ValueError:
        return None  # kubectl may show it, but we cannot read it


def _rank_of_condition(condition: str, name: list[str]) -> Rank | None:
    words, tone = words_of(condition.rpartition("/")[2]), tone_of_type(condition)
    if condition.lower() in SUMMARY_TYPES:
        return Rank.READY_CONDITION if words == ["ready"] else Rank.SUMMARY_CONDITION
    if not words or tone not in (Tone.GOOD, Tone.RUNNING, Tone.STEP, Tone.UNRECOGNISED):
        return None
    if not _GOOD_WHEN_FALSE.isdisjoint(words) or words[0] in ("upgrade", "update"):
        return None
    if name == ["ready"]:
        return Rank.SUMMARY_CONDITION
    if name in (["status"], ["state"], ["healthy"], ["available"]) or words[-1] in _READY_WORDS:
        return Rank.PART_READY
    if tone is not Tone.UNRECOGNISED:
        return Rank.PART_DONE
    return Rank.GUESS if words[-1].endswith("ed") else None


def _rank_of_field(name: list[str], path: tuple[str, ...], kind: str, schema: dict[str, Any]) -> Rank | None:
    field = words_of(path[-1])
    if not field or field[-1] in _NO_STATE or schema["type"] == "date" or schema.get("format") == "date-time":
        return None
    if schema["type"] == "boolean":
        if is_ready_flag(path[-1]) or name == ["ready"]:
            return Rank.STATE if len(field) == 1 or name == ["ready"] else Rank.PART_READY
        return None
    if only_informs(values := tuple(texts_at(schema, "enum"))):
        return None
    about_the_whole = _OF_THE_WHOLE.union(words_of(kind))
    for words in (name, field if len(path) == 2 else []):
        rest = [word for word in words if word not in about_the_whole or word in _STATE_WORDS]
        if len(rest) == 1 and (rest[0] in _STATE_WORDS or is_ready_flag(rest[0])):
            return Rank.STATE
    if is_about_another_time(" ".join([*name, *path])):
        return None
    return Rank.PART_STATE if is_lifecycle(values) or not _STATE_WORDS.isdisjoint(name[-1:] + field[-1:]) else None


class StatusSchema(msgspec.Struct, frozen=True):
    """`passive` means that the API server would drop any status that a controller wrote.

    `root` is the object's schema, cut down to its status. `replicas_path` is the spec's number of replicas.
    """

    passive: bool = False
    columns: tuple[Column, ...] = ()
    root: dict[str, Any] = msgspec.field(default_factory=dict)
    replicas_path: tuple[str, ...] = ()

    @property
    def is_conclusive(self) -> bool:
        """Whether it says how to judge an object that has no status yet."""
        return self.passive or bool(self.columns)

    @property
    def fields(self) -> dict[str, Any]:
        return map_at(self.root, "properties", "status", "properties")

    def status_values(self, *path: str) -> tuple[str, ...]:
        """The enum of the field at a path inside the status."""
        return tuple(texts_at(_schema_at(self.root, ("status", *path)), "enum")) if self.root else ()

    def type_of(self, *path: str) -> str:
        return text_at(_schema_at(self.root, ("status", *path)), "type")

    def default(self) -> dict[str, Any]:
        """The status that the API server gives to a new object."""
        return map_at(self.root, "properties", "status", "default")

    def is_default(self, name: str, value: object) -> bool:
        return value in (self.default().get(name), dig(self.fields, name, "default"))


NO_SCHEMA = StatusSchema()


def status_schema(crd: Resource, version: str) -> StatusSchema | None:
    """None when the CRD does not describe this version."""
    spec = map_at(crd, "spec")
    served = next((each for each in maps_at(spec, "versions") if text_at(each, "name") == version), None)
    if served is None and text_at(spec, "version") != version:
        return None
    # In apiextensions.k8s.io/v1beta1 the versions may share these, and unknown fields are kept by default.
    root = map_at(served, "schema", "openAPIV3Schema") or map_at(spec, "validation", "openAPIV3Schema")
    columns = maps_at(served, "additionalPrinterColumns") or maps_at(spec, "additionalPrinterColumns")
    prunes = bool(root) and not spec.get("preserveUnknownFields", text_at(crd, "apiVersion").endswith("/v1beta1"))
    if prunes and not _has_room(_schema_at(root, ("status",))):
        return StatusSchema(passive=True)
    schema_at = partial(_schema_at, root) if prunes else lambda path: _schema_at(root, path) or {}
    return StatusSchema(
        columns=readiness_columns(columns, text_at(spec, "names", "kind"), schema_at),
        root={"properties": {"status": _schema_at(root, ("status",))}},
        replicas_path=tuple(text_at(served, "subresources", "scale", "specReplicasPath").split(".")[1:]),
    )


def _has_room(schema: dict[str, Any] | None) -> bool:
    """Every field of an object is dropped unless its schema names it or allows any. A subresource changes nothing."""
    if schema is None:
        return False
    return schema.get("type") != "object" or any(
        map(schema.get, ("properties", "additionalProperties", _KEEPS_UNKNOWN))
    )


def _schema_at(schema: dict[str, Any], path: tuple[str, ...]) -> dict[str, Any] | None:
    for name in path:
        keeps_unknown = schema.get(_KEEPS_UNKNOWN)
        schema = map_at(schema, "items") or schema
        if isinstance(named := dig(schema, "properties", name), dict):
            schema = named
        elif others := map_at(schema, "additionalProperties"):
            schema = others
        elif keeps_unknown or schema.get(_KEEPS_UNKNOWN) or schema.get("additionalProperties"):
            schema = _ANYTHING
        else:
            return None
    return schema

"""Turns the kubernetes client's models into the dicts that the API server sent, without importing the client."""

import re
from collections.abc import Mapping
from datetime import UTC, date, datetime
from typing import Any, Protocol

from healthkit.model.built_in_kinds import KINDS_BY_GROUP
from healthkit.model.resource import Resource
from healthkit.model.times import format_time

_MODEL_NAME = r"(?:Core|Events)?(V\d+(?:(?:alpha|beta)\d+)?)([A-Z]\w*)"

# The items of a typed list carry no kind, and a model's name gives only the version and the kind.
_GROUP_OF = {kind: group for group, kinds in KINDS_BY_GROUP.items() for kind in kinds}


class ClientModel(Protocol):
    """An object of the kubernetes client, typed or dynamic, as far as a type checker can tell."""

    def to_dict(self) -> object: ...


AnyResource = Mapping[str, Any] | ClientModel


def as_resource(value: object) -> Resource:
    if isinstance(value, dict):
        return value
    if isinstance(value, Mapping):
        return dict(_plain(value))
    if hasattr(type(value), "attribute_map"):
        return {**_type_named_by(type(value).__name__), **_plain(value)}
    # The dynamic client's ResourceInstance keeps the API's own field names.
    if callable(to_dict := getattr(value, "to_dict", None)) and isinstance(resource := to_dict(), dict):
        return resource
    raise TypeError(f"expected a dict or a model of the kubernetes client, not {type(value).__name__}")


def _type_named_by(model_name: str) -> dict[str, str]:
    if not (name := re.fullmatch(_MODEL_NAME, model_name)):
        return {}
    version, kind = name[1].lower(), name[2]
    if (group := _GROUP_OF.get(kind.removesuffix("List"))) is None:
        return {"kind": kind}
    return {"apiVersion": f"{group}/{version}" if group else version, "kind": kind}


def _plain(value: Any) -> Any:
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, datetime):
        return format_time(value if value.tzinfo else value.replace(tzinfo=UTC))
    if isinstance(value, date):
        return value.isoformat()
    if names := getattr(type(value), "attribute_map", None):
        return {wire: _plain(item) for name, wire in names.items() if (item := getattr(value, name, None)) is not None}
    return str(value)

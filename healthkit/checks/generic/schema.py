"""What a CustomResourceDefinition says about the status of its objects."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

from healthkit.checks.generic.columns import Column, readiness_columns
from healthkit.model.resource import Resource, dig, map_at, maps_at, text_at, texts_at

_KEEPS_UNKNOWN = "x-kubernetes-preserve-unknown-fields"
_ANYTHING = {_KEEPS_UNKNOWN: True}


@dataclass(frozen=True)
class StatusSchema:
    """`passive` means that the API server would drop any status that a controller wrote.

    `root` is the object's schema, cut down to its status. `replicas_path` is the spec's number of replicas.
    """

    passive: bool = False
    columns: tuple[Column, ...] = ()
    root: dict[str, Any] = field(default_factory=dict)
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

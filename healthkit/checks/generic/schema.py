"""What a CustomResourceDefinition says about the status of its objects."""

from dataclasses import dataclass
from typing import Any

from healthkit.model.resource import Resource, dig, map_at, maps_at, text_at

_KEEPS_UNKNOWN = "x-kubernetes-preserve-unknown-fields"


@dataclass(frozen=True)
class StatusSchema:
    """`passive` means that the API server would drop any status that a controller wrote."""

    passive: bool = False

    @property
    def is_conclusive(self) -> bool:
        """Whether it says how to judge an object that has no status yet."""
        return self.passive


def status_schema(crd: Resource, version: str) -> StatusSchema | None:
    """None when the CRD does not describe this version."""
    spec = map_at(crd, "spec")
    served = next((each for each in maps_at(spec, "versions") if text_at(each, "name") == version), None)
    if served is None:
        return None
    root = map_at(served, "schema", "openAPIV3Schema")
    prunes = bool(root) and not spec.get("preserveUnknownFields", text_at(crd, "apiVersion").endswith("/v1beta1"))
    return StatusSchema(passive=prunes and not _has_room_for_status(root))


def _has_room_for_status(root: dict[str, Any]) -> bool:
    status = dig(root, "properties", "status")
    if not isinstance(status, dict):
        return bool(root.get(_KEEPS_UNKNOWN) or root.get("additionalProperties"))
    fields = ("properties", "additionalProperties", _KEEPS_UNKNOWN)
    return status.get("type") != "object" or any(status.get(field) for field in fields)

"""Makes the fields that another way of applying set our own, so that dropping one from a manifest removes it."""

from typing import Any

from healthkit.model.identity import FIELD_MANAGER
from healthkit.model.resource import Resource, map_at, maps_at, text_at
from healthkit.sync.marks import other_tools

_CLIENT_SIDE = {"kubectl-client-side-apply", "kubectl-last-applied"}


def inherited_entries(live: Resource, *, adopt: bool) -> list[dict[str, Any]]:
    managers = _CLIENT_SIDE | set(other_tools(live) if adopt else ())
    return [
        entry
        for entry in maps_at(live, "metadata", "managedFields")
        if not entry.get("subresource")
        and (
            entry.get("manager") in managers
            or (entry.get("manager"), entry.get("operation")) == (FIELD_MANAGER, "Update")
        )
    ]


def takeover_patch(live: Resource, inherited: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A JSON patch that folds these entries into ours. It conflicts if the object has changed since it was read."""
    others = [entry for entry in maps_at(live, "metadata", "managedFields") if entry not in inherited]
    ours = [entry for entry in others if entry.get("manager") == FIELD_MANAGER and not entry.get("subresource")]
    fields: dict[str, Any] = {}
    for entry in (*ours, *inherited):
        fields = _union(fields, map_at(entry, "fieldsV1"))
    merged = {**(ours or inherited)[0], "manager": FIELD_MANAGER, "operation": "Apply", "fieldsV1": fields}
    return [
        {"op": "replace", "path": "/metadata/managedFields", "value": [merged, *(e for e in others if e not in ours)]},
        {"op": "replace", "path": "/metadata/resourceVersion", "value": text_at(live, "metadata", "resourceVersion")},
    ]


def _union(left: dict[str, Any], right: dict[str, Any]) -> dict[str, Any]:
    merged = left | right
    for key in left.keys() & right.keys():
        merged[key] = _union(left[key], right[key])
        # An empty node is owned itself; once it has children, "." has to say so.
        if merged[key] and not (left[key] and right[key]):
            merged[key]["."] = {}
    return merged

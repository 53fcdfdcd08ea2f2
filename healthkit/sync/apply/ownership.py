"""Works with managedFields: takes over other managers' fields, and builds the writes that stand in for an apply."""

from collections.abc import Iterator
from typing import Any

from healthkit.cluster import ResourceType
from healthkit.cluster.messages import as_intent
from healthkit.model.identity import FIELD_MANAGER
from healthkit.model.resource import Resource, dig, map_at, maps_at, text_at, texts_at
from healthkit.sync.marks import other_tools

# A tree in the notation of managedFields.
Fields = dict[str, Any]
_CLIENT_SIDE = {"kubectl-client-side-apply", "kubectl-last-applied"}


def as_replacement(body: Resource, live: Resource, type: ResourceType, *, keep_replicas: bool = False) -> Resource:
    replacement = as_intent(body, namespaced=type.namespaced)
    metadata = replacement["metadata"]
    metadata["resourceVersion"] = text_at(live, "metadata", "resourceVersion")
    # Another controller's finalizer is not ours to strip.
    if finalizers := texts_at(live, "metadata", "finalizers"):
        metadata["finalizers"] = list(dict.fromkeys(finalizers + texts_at(metadata, "finalizers")))
    if keep_replicas:
        replacement["spec"] = {**replacement["spec"], "replicas": dig(live, "spec", "replicas")}
    return replacement


def as_merge_patch(body: Resource, live: Resource, type: ResourceType) -> Resource:
    """Like an apply, it removes what we alone set earlier and the body no longer has. Lists are replaced whole."""
    entries = maps_at(live, "metadata", "managedFields")
    ours = [map_at(entry, "fieldsV1") for entry in entries if entry.get("manager") == FIELD_MANAGER]
    theirs = [map_at(entry, "fieldsV1") for entry in entries if entry.get("manager") != FIELD_MANAGER]
    return _with_removals(as_replacement(body, live, type), ours, theirs)


def fields_lost(before: Resource, after: Resource) -> dict[str, list[str]]:
    """What each manager held before a write and holds no longer."""
    still_held = set(_owned_fields(after))
    lost: dict[str, list[str]] = {}
    for manager, field in _owned_fields(before):
        if (manager, field) not in still_held:
            lost.setdefault(manager, []).append(field)
    return lost


def _with_removals(wanted: dict[str, Any], ours: list[Fields], theirs: list[Fields]) -> dict[str, Any]:
    patch = dict(wanted)
    for key in {key for fields in ours for key in fields if key.startswith("f:")}:
        name = key.removeprefix("f:")
        ours_below, theirs_below = ([fields[key] for fields in side if key in fields] for side in (ours, theirs))
        if name not in wanted and not theirs_below:
            patch[name] = None
        elif isinstance(below := wanted.get(name, {}), dict) and (
            nested := _with_removals(below, ours_below, theirs_below)
        ):
            patch[name] = nested
    return patch


def _owned_fields(resource: Resource) -> Iterator[tuple[str, str]]:
    for entry in maps_at(resource, "metadata", "managedFields"):
        if entry.get("subresource") != "status":
            yield from ((text_at(entry, "manager"), field) for field in _leaves(map_at(entry, "fieldsV1"), ""))


def _leaves(fields: Fields, path: str) -> Iterator[str]:
    for key, below in fields.items():
        if key != ".":
            step = f".{key[2:]}" if key.startswith("f:") else f"[{key[2:]}]"
            yield from _leaves(below, path + step) if below else [path + step]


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

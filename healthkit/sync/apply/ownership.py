"""The bodies of writes that are no server-side apply: a replacement, and a merge patch that stands in for one."""

from collections.abc import Iterator
from typing import Any

from healthkit.cluster import ResourceType
from healthkit.cluster.bodies import as_intent
from healthkit.model.identity import FIELD_MANAGER
from healthkit.model.resource import Resource, dig, map_at, maps_at, text_at, texts_at

# A tree in the notation of managedFields.
Fields = dict[str, Any]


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
    still_held = set(_holdings(after))
    lost: dict[str, list[str]] = {}
    for manager, field in _holdings(before):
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


def _holdings(resource: Resource) -> Iterator[tuple[str, str]]:
    for entry in maps_at(resource, "metadata", "managedFields"):
        if entry.get("subresource") != "status":
            yield from ((text_at(entry, "manager"), field) for field in _leaves(map_at(entry, "fieldsV1"), ""))


def _leaves(fields: Fields, path: str) -> Iterator[str]:
    for key, below in fields.items():
        if key != ".":
            step = f".{key[2:]}" if key.startswith("f:") else f"[{key[2:]}]"
            yield from _leaves(below, path + step) if below else [path + step]

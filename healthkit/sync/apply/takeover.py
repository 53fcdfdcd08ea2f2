"""Finds the fields that go when we take an object over: those that its earlier manager set and the manifest lacks."""

import json
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from healthkit.model.resource import Resource, dig, map_at, maps_at, text_at
from healthkit.sync.apply.ownership import Fields

# Keys in the notation of managedFields, such as `f:env` and `k:{"name":"DEBUG"}`.
FieldPath = tuple[str, ...]

# What Helm and kubectl keep for themselves on every object. Its loss is no news.
_BOOKKEEPING = {
    "annotations": (
        "kubectl.kubernetes.io/last-applied-configuration",
        "meta.helm.sh/release-name",
        "meta.helm.sh/release-namespace",
    ),
    "labels": ("app.kubernetes.io/managed-by",),
}
_OWNED_METADATA = ("labels", "annotations", "finalizers", "ownerReferences")


def released_fields(inherited: list[dict[str, Any]], applied: Resource, body: Resource) -> list[FieldPath]:
    """The fields of the `inherited` entries that neither `body` nor another manager of `applied` holds."""
    previous = {_identity(entry) for entry in inherited}
    entries = maps_at(applied, "metadata", "managedFields")
    held = [map_at(entry, "fieldsV1") for entry in entries if _identity(entry) not in previous]
    return list(_released([map_at(entry, "fieldsV1") for entry in inherited], held, body, ()))


def _identity(entry: dict[str, Any]) -> tuple[str, ...]:
    return tuple(text_at(entry, key) for key in ("manager", "operation", "subresource"))


def _released(previous: list[Fields], held: list[Fields], wanted: Any, path: FieldPath) -> Iterator[FieldPath]:
    for key in sorted({key for fields in previous for key in fields} - {"."}):
        previous_below, held_below = ([fields[key] for fields in side if key in fields] for side in (previous, held))
        if key.startswith("f:"):
            goes = not held_below
        else:
            # An item of a list goes whole, even if another manager owns some of its fields.
            goes = any(map(_owns_itself, previous_below)) and not any(map(_owns_itself, held_below))
        below = _child(wanted, key)
        if goes and below is None:
            yield (*path, key)
        else:
            yield from _released(previous_below, held_below, below, (*path, key))


def _owns_itself(node: Fields) -> bool:
    return not node or "." in node


def _child(value: Any, key: str) -> Any:
    if key.startswith("f:"):
        return dig(value, key[2:])
    return next((item for item in value if _is_item(key, item)), None) if isinstance(value, list) else None


def _is_item(key: str, item: Any) -> bool:
    wanted = json.loads(key[2:])
    if not key.startswith("k:") or not isinstance(item, dict):
        return key.startswith("v:") and item == wanted
    # A manifest may leave out the protocol that is part of a port's key.
    return all(item.get(name, "TCP" if name == "protocol" else None) == value for name, value in wanted.items())


def _value_at(value: Any, path: FieldPath) -> Any:
    for key in path:
        value = _child(value, key)
    return value


def without(resource: Resource, fields: list[FieldPath]) -> Resource:
    pruned = deepcopy(resource)
    for *above, key in fields:
        parent = _value_at(pruned, tuple(above))
        if isinstance(parent, dict):
            parent.pop(key[2:], None)
        elif isinstance(parent, list):
            parent[:] = [item for item in parent if not _is_item(key, item)]
    return pruned


def patch_to(live: Resource, wanted: Resource) -> list[dict[str, Any]]:
    """A JSON patch that gives `live` the content of `wanted`."""
    paths: list[tuple[str, ...]] = [(key,) for key in sorted((live.keys() | wanted.keys()) - {"metadata", "status"})]
    patch = []
    for path in (*paths, *(("metadata", key) for key in _OWNED_METADATA)):
        if (value := dig(wanted, *path)) != dig(live, *path):
            operation = {"op": "remove"} if value is None else {"op": "add", "value": value}
            patch.append({**operation, "path": "/" + "/".join(path)})
    return patch


def say_losses(fields: list[FieldPath], before: Resource, after: Resource) -> str:
    """Such as `removes spec.paused; resets to the default spec.replicas`. It quotes no value."""
    losses: dict[str, list[str]] = {"removes": [], "resets to the default": []}
    for field in fields:
        for path, is_gone in _changes(_value_at(before, field), _value_at(after, field), field):
            if not (len(path) == 3 and path[0] == "f:metadata" and path[2][2:] in _BOOKKEEPING.get(path[1][2:], ())):
                losses["removes" if is_gone else "resets to the default"].append(_spelled(path))
    return "; ".join(f"{verb} {', '.join(names)}" for verb, names in losses.items() if names)


def _changes(before: Any, after: Any, path: FieldPath) -> Iterator[tuple[FieldPath, bool]]:
    """Each field that differs, and whether it is gone. The server puts its defaults back, so many do not differ."""
    if before == after or before in (None, {}, []):
        return
    if isinstance(before, dict) and path[-1].startswith("f:"):
        for key, value in sorted(before.items()):
            yield from _changes(value, dig(after, key), (*path, f"f:{key}"))
    elif after is None and isinstance(before, list) and all(text_at(item, "name") for item in before):
        yield from (((*path, "k:" + json.dumps({"name": item["name"]})), True) for item in before)
    else:
        yield path, after is None


def _spelled(path: FieldPath) -> str:
    """Such as `spec.template.spec.containers[web].env[DEBUG]`."""

    def step(key: str) -> str:
        if key.startswith("f:"):
            return f".{key[2:]}"
        item = json.loads(key[2:])
        return f"[{'/'.join(map(str, item.values())) if isinstance(item, dict) else item}]"

    return "".join(map(step, path))[1:]

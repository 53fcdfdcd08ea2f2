"""Proves from an object and its managedFields that applying a body would change nothing. In doubt, it says no.

An apply sets the body's values, removes what we alone set before and the body lacks, and makes the body's fields
ours. So it does nothing if the values are there already, and we own just those fields.
"""

import json
from typing import Any

from healthkit.cluster.messages import as_intent
from healthkit.model.identity import FIELD_MANAGER, ObjectRef, is_built_in
from healthkit.model.resource import Resource, map_at, maps_at

# A tree in the notation of managedFields.
Fields = dict[str, Any]
# managedFields show a map that is owned as a whole just as they show one that was applied empty, and whose keys are
# all defaults. These are the maps that Kubernetes' own types own as a whole.
_WHOLE_MAPS = frozenset(
    {
        *("selector", "nodeSelector", "podSelector", "labelSelector", "namespaceSelector", "objectSelector"),
        *("roleRef", "secretKeyRef", "configMapKeyRef", "fieldRef", "resourceFieldRef", "secretRef"),
        "requiredDuringSchedulingIgnoredDuringExecution",
    }
)
# What the server adds inside such maps of a pod.
_DEFAULTS = {"fieldRef": {"apiVersion": "v1"}, "resourceFieldRef": {"divisor": "0"}}
_HAVE_PODS = ("CronJob", "DaemonSet", "Deployment", "Job", "Pod", "ReplicaSet", "StatefulSet")


def is_applied(body: Resource, live: Resource) -> bool:
    """`live` is the whole object."""
    entries = maps_at(live, "metadata", "managedFields")
    ours = [entry for entry in entries if entry.get("manager") == FIELD_MANAGER and not entry.get("subresource")]
    if [(entry.get("operation"), entry.get("apiVersion")) for entry in ours] != [("Apply", body.get("apiVersion"))]:
        return False
    # Nobody owns the fields that name an object.
    wanted = {
        key: value for key, value in as_intent(body, namespaced=False).items() if key not in ("apiVersion", "kind")
    }
    wanted["metadata"].pop("name", None)
    if "spec" in wanted and is_built_in(ObjectRef.of(body).group) and body.get("kind") in _HAVE_PODS:
        wanted["spec"] = _with_defaults(wanted["spec"])
    theirs = [map_at(entry, "fieldsV1") for entry in entries if entry is not ours[0]]
    return _has_fields(wanted, live, map_at(ours[0], "fieldsV1"), theirs)


def _with_defaults(value: Any, name: str = "") -> Any:
    if isinstance(value, dict):
        return _DEFAULTS.get(name, {}) | {key: _with_defaults(item, key) for key, item in value.items()}
    return list(map(_with_defaults, value)) if isinstance(value, list) else value


def _has_fields(wanted: dict[str, Any], live: dict[str, Any], ours: Fields, theirs: list[Fields]) -> bool:
    owned = ours.keys() - {"."}
    # managedFields leave out a list that has no items.
    if owned != {f"f:{name}" for name, value in wanted.items() if value != [] or f"f:{name}" in owned}:
        return False
    return all(
        name in live and _has_value(name, value, live[name], ours.get(f"f:{name}", {}), _below(theirs, f"f:{name}"))
        for name, value in wanted.items()
    )


def _has_value(name: str, wanted: object, live: object, ours: Fields, theirs: list[Fields]) -> bool:
    if not ours.keys() - {"."}:
        if wanted and isinstance(wanted, dict) and (theirs or name not in _WHOLE_MAPS):
            return False
        return not any(theirs) and is_same(wanted, live)
    if isinstance(wanted, dict) and isinstance(live, dict):
        return _has_fields(wanted, live, ours, theirs)
    return isinstance(wanted, list) and isinstance(live, list) and _has_items(wanted, live, ours, theirs)


def _has_items(wanted: list[Any], live: list[Any], ours: Fields, theirs: list[Fields]) -> bool:
    """For a list whose items are owned one by one. An apply also puts ours in the body's order."""
    keys = [key for key in ours if key != "."]
    if len(keys) != len(wanted) or not all(key.startswith(("k:", "v:")) for key in keys):
        return False
    places = {}
    for key in keys:
        identity = json.loads(key[2:])
        found = [place for place, item in enumerate(live) if _is_item(key, identity, item)]
        if len(found) != 1:
            return False
        places[found[0]] = key
    return len(places) == len(wanted) and all(
        is_same(item, live[place])
        if key.startswith("v:")
        else isinstance(item, dict) and _has_fields(item, live[place], ours[key], _below(theirs, key))
        for item, (place, key) in zip(wanted, sorted(places.items()), strict=True)
    )


def _is_item(key: str, identity: Any, item: object) -> bool:
    if key.startswith("v:"):
        return is_same(identity, item)
    return isinstance(item, dict) and all(item.get(name) == value for name, value in identity.items())


def _below(trees: list[Fields], key: str) -> list[Fields]:
    return [tree[key] for tree in trees if key in tree]


def is_same(one: object, other: object) -> bool:
    """Unlike `==`, it tells 1 from true."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(is_same(value, other[key]) for key, value in one.items())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(is_same, one, other))
    return one == other and isinstance(one, bool) == isinstance(other, bool)

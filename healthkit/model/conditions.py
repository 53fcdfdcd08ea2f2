"""Reads `status.conditions`."""

from typing import Any

from healthkit.model.resource import Resource, maps_at

Condition = dict[str, Any]


def conditions_of(resource: Resource) -> list[Condition]:
    return maps_at(resource, "status", "conditions")


def find_condition(resource: Resource, condition_type: str) -> Condition | None:
    """The last one of that type: a few controllers append instead of replacing."""
    for condition in reversed(conditions_of(resource)):
        if condition.get("type") == condition_type:
            return condition
    return None


def is_true(condition: Condition | None) -> bool:
    return condition is not None and condition.get("status") in ("True", "true", True)


def is_false(condition: Condition | None) -> bool:
    return condition is not None and condition.get("status") in ("False", "false", False)

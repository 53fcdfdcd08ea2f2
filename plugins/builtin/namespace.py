"""Namespace."""

from healthkit import Context, Status, Verdict
from healthkit.model.conditions import conditions_of, is_true
from healthkit.model.resource import Resource, text_at


def namespace(resource: Resource, context: Context) -> Verdict:
    if text_at(resource, "status", "phase") != "Terminating":
        return Verdict(Status.HEALTHY)
    # Each of a namespace's conditions, when true, is something that holds up its deletion.
    obstacles = [text_at(condition, "message") for condition in conditions_of(resource) if is_true(condition)]
    return Verdict(Status.PROGRESSING, "; ".join(["being deleted", *filter(None, obstacles)]), reason="Terminating")

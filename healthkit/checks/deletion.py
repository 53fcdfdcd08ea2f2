"""The verdict on an object that is being deleted."""

from healthkit.model.conditions import conditions_of, is_true
from healthkit.model.resource import Resource, text_at, texts_at
from healthkit.model.verdict import Status, Verdict


def being_deleted(resource: Resource) -> Verdict:
    finalizers = texts_at(resource, "metadata", "finalizers")
    obstacles = []
    if resource.get("kind") == "Namespace" and resource.get("apiVersion") == "v1":
        # A Namespace has finalizers in its spec too, and its conditions say what is left inside.
        finalizers += texts_at(resource, "spec", "finalizers")
        obstacles = [text_at(condition, "message") for condition in conditions_of(resource) if is_true(condition)]
    message = "being deleted"
    if finalizers:
        message += f", waiting for the finalizer{'s' if len(finalizers) > 1 else ''} {', '.join(finalizers)}"
    return Verdict(
        Status.PROGRESSING, "; ".join([message, *filter(None, obstacles)]), reason="Terminating", source="generic"
    )

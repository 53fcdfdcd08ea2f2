"""Judges a kind that has no check of its own, by the conventions that controllers share."""

from healthkit.checks.definitions import Definitions
from healthkit.checks.entry import Context
from healthkit.checks.generic.conditions import condition_evidence
from healthkit.checks.generic.evidence import weigh
from healthkit.checks.generic.fields import field_evidence, nested_trouble
from healthkit.checks.generic.words import runs_to_completion
from healthkit.model.conditions import conditions_of, is_true
from healthkit.model.freshness import suspended_in_spec
from healthkit.model.resource import Resource, int_at, text_at, texts_at
from healthkit.model.verdict import NO_STATUS, Status, Verdict

_NO_STATUS = Verdict(Status.HEALTHY, reason=NO_STATUS)
_PASSIVE = Verdict(Status.HEALTHY, reason="Passive")
_SUSPENDED = Verdict(Status.SUSPENDED, "suspended in its spec", reason="Suspended")


def generic(resource: Resource, context: Context, definitions: Definitions | None = None) -> Verdict:
    # The spec alone: an annotation named "pause-something" may mean anything on a kind that we don't know.
    if "spec" in resource and suspended_in_spec({"spec": resource["spec"]}):
        return _SUSPENDED
    schema = definitions.schema_of(resource) if definitions else None
    status = resource.get("status")
    if status and isinstance(status, str):
        status = {"status": status}
    if not status or not isinstance(status, dict):
        return _PASSIVE if schema and schema.passive else _NO_STATUS
    one_off = runs_to_completion(text_at(resource, "kind"))
    evidence = [
        *condition_evidence(status, int_at(resource, "metadata", "generation"), one_off=one_off),
        *field_evidence(resource, status, one_off=one_off),
    ] or list(nested_trouble(status, one_off=one_off))
    return weigh(evidence) or _NO_STATUS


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

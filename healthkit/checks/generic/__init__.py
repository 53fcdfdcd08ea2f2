"""Judges a kind that has no check of its own, by the conventions that controllers share."""

from healthkit.checks.definitions import Definitions
from healthkit.checks.entry import Context
from healthkit.model.freshness import suspended_in_spec
from healthkit.model.resource import Resource
from healthkit.model.verdict import NO_STATUS, Status, Verdict

_NOTHING_TO_GO_ON = Verdict(Status.HEALTHY, reason=NO_STATUS)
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
        return _PASSIVE if schema and schema.passive else _NOTHING_TO_GO_ON
    # Most objects that come here, such as ConfigMaps, have no status: they should not pay for the vocabulary.
    from healthkit.checks.generic.status import judge_status

    return judge_status(resource, status) or _NOTHING_TO_GO_ON

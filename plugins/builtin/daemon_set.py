"""apps/DaemonSet."""

from healthkit import Context, Status, Verdict
from healthkit.model.resource import Resource, text_at

from . import workload


def daemon_set(resource: Resource, context: Context) -> Verdict:
    if not workload.is_observed(resource):
        return workload.NOT_OBSERVED
    wanted = workload.count(resource, "desiredNumberScheduled")
    updated = workload.count(resource, "updatedNumberScheduled")
    available = workload.count(resource, "numberAvailable")
    if wanted == 0:
        return Verdict(Status.HEALTHY, "no node matches it, so it runs no pods", reason="NoMatchingNodes")
    # OnDelete excuses pods of an old revision, but not pods that are down.
    if updated < wanted and text_at(resource, "spec", "updateStrategy", "type") != "OnDelete":
        return workload.rolling_out(f"{updated} of {wanted} pods updated, {available} available")
    message = f"{available} of {wanted} pods available"
    if available < wanted:
        return workload.unavailable(message)
    if updated < wanted:
        message += f"; {wanted - updated} on an old revision until deleted (OnDelete)"
    return Verdict(Status.HEALTHY, message, reason="Available")

"""apps/ReplicaSet, and ReplicationController, which has the same status."""

from healthkit import Context, Verdict
from healthkit.model.resource import Resource

from . import workload
from .wording import counted


def replica_set(resource: Resource, context: Context) -> Verdict:
    if not workload.is_observed(resource):
        return workload.NOT_OBSERVED
    wanted = workload.wanted_replicas(resource)
    total = workload.count(resource, "replicas")
    available = workload.count(resource, "availableReplicas")
    if available < wanted:
        waiting = workload.unavailable(f"{available} of {wanted} replicas available")
    elif total > wanted:
        waiting = workload.scaling_down(f"scaling down from {total} to {counted(wanted, 'replica')}")
    else:
        return workload.available(wanted)
    return workload.refusal(resource, waiting.message) or waiting

"""apps/StatefulSet."""

from healthkit import Context, Verdict
from healthkit.model.resource import Resource, int_at, text_at

from . import workload
from .wording import counted


def stateful_set(resource: Resource, context: Context) -> Verdict:
    if not workload.is_observed(resource):
        return workload.NOT_OBSERVED
    wanted = workload.wanted_replicas(resource)
    total = workload.count(resource, "replicas")
    ready = workload.count(resource, "readyReplicas")
    # Once the revisions agree every pod is current, and old controllers then leave updatedReplicas out.
    revision = text_at(resource, "status", "updateRevision")
    settled = revision and revision == text_at(resource, "status", "currentRevision")
    updated = int_at(resource, "status", "updatedReplicas")
    if updated is None:
        updated = workload.count(resource, "currentReplicas") if settled else 0

    on_delete = text_at(resource, "spec", "updateStrategy", "type") == "OnDelete"
    partition = int_at(resource, "spec", "updateStrategy", "rollingUpdate", "partition") or 0
    to_update = 0 if on_delete else max(wanted - partition, 0)

    if updated < min(to_update, total):
        return workload.rolling_out(f"{updated} of {to_update} replicas updated, {ready} of {wanted} ready")
    if ready < wanted:
        return workload.unavailable(f"{ready} of {wanted} replicas ready")
    if total > wanted:
        return workload.scaling_down(f"scaling down from {total} to {counted(wanted, 'replica')}")
    if updated < to_update:
        return workload.rolling_out(f"{updated} of {to_update} replicas updated")
    # Controllers that predate minReadySeconds never write availableReplicas.
    available = workload.count(resource, "availableReplicas")
    if available < wanted and int_at(resource, "spec", "minReadySeconds"):
        return workload.unavailable(f"{available} of {wanted} replicas available")
    if updated >= wanted:
        return workload.available(wanted)
    why = "until deleted (OnDelete)" if on_delete else f"below partition {partition}"
    return workload.available(wanted, f"; {wanted - updated} on an old revision {why}")

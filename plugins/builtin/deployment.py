"""apps/Deployment."""

from healthkit import Context, Status, Verdict
from healthkit.model.conditions import find_condition
from healthkit.model.resource import Resource, dig, text_at

from . import workload
from .wording import counted, from_condition


def deployment(resource: Resource, context: Context) -> Verdict:
    wanted = workload.wanted_replicas(resource)
    if dig(resource, "spec", "paused") is True:
        updated = workload.count(resource, "updatedReplicas")
        return Verdict(Status.SUSPENDED, f"paused with {updated} of {wanted} replicas updated", reason="Paused")
    if not workload.is_observed(resource):
        return workload.NOT_OBSERVED

    # The counts decide. Available=True allows for maxUnavailable, and a failure can outlive the rollout it was about.
    waiting = _unfinished(resource, wanted)
    if waiting is None:
        return workload.available(wanted)
    if refused := workload.refusal(resource, waiting.message):
        return refused
    progressing = find_condition(resource, "Progressing")
    if text_at(progressing, "reason") in ("ProgressDeadlineExceeded", "ReplicaSetCreateError"):
        # Not terminal: the controller carries on, and keeps this condition under a new generation until a pod moves.
        return from_condition(Status.DEGRADED, waiting.message, progressing, "")
    return waiting


def _unfinished(resource: Resource, wanted: int) -> Verdict | None:
    total = workload.count(resource, "replicas")
    updated = workload.count(resource, "updatedReplicas")
    available = workload.count(resource, "availableReplicas")
    if updated < wanted:
        return workload.rolling_out(f"{updated} of {wanted} replicas updated")
    if total > updated:
        old = counted(total - updated, "old replica")
        return workload.rolling_out(f"{updated} of {wanted} replicas updated, {old} still running")
    if available < wanted:
        return workload.unavailable(f"{available} of {wanted} replicas available")
    if total > wanted:
        return workload.scaling_down(f"scaling down from {total} to {counted(wanted, 'replica')}")
    return None

"""What the kinds that keep pods running have in common."""

from healthkit import Status, Verdict
from healthkit.model.conditions import find_condition, is_true
from healthkit.model.resource import Resource, int_at

from .wording import from_condition

NOT_OBSERVED = Verdict(Status.PROGRESSING, "waiting for its controller to observe it", reason="NotObserved")


def is_observed(resource: Resource) -> bool:
    """Until then every count is the API's default of zero, which would read as "0 of 0 ready"."""
    return (int_at(resource, "status", "observedGeneration") or 0) > 0


def wanted_replicas(resource: Resource) -> int:
    replicas = int_at(resource, "spec", "replicas")
    return 1 if replicas is None else replicas


def count(resource: Resource, field: str) -> int:
    """The API leaves out a count of zero."""
    return int_at(resource, "status", field) or 0


def refusal(resource: Resource, progress: str) -> Verdict | None:
    """Pods that the API server will not create or delete.

    Not terminal: the controller keeps trying, and a quota frees up as old pods stop.
    """
    failure = find_condition(resource, "ReplicaFailure")
    return from_condition(Status.DEGRADED, progress, failure, "ReplicaFailure") if is_true(failure) else None


def rolling_out(progress: str) -> Verdict:
    return Verdict(Status.PROGRESSING, progress, reason="RollingOut")


def scaling_down(progress: str) -> Verdict:
    return Verdict(Status.PROGRESSING, progress, reason="ScalingDown")


def unavailable(progress: str) -> Verdict:
    return Verdict(Status.PROGRESSING, progress, reason="PodsUnavailable")


def available(wanted: int, note: str = "") -> Verdict:
    if wanted == 0:
        return Verdict(Status.HEALTHY, "scaled to zero", reason="ScaledToZero")
    return Verdict(Status.HEALTHY, f"{wanted} of {wanted} replicas available{note}", reason="Available")

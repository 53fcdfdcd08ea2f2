"""How a scan and a gate treat the kinds that ship with Kubernetes."""

import math
from typing import TYPE_CHECKING

from healthkit import Kind, Status, Verdict
from healthkit.toolkit import Resource, map_at

from .finalizers import FINALIZER_HINTS
from .on_demand import OnDemand
from .scaling import hold_while_scaling

if TYPE_CHECKING:
    from . import changes
else:
    changes = OnDemand("changes")

# The labels of the Secrets in which Helm keeps its releases.
HELM_REVISIONS = "owner=helm"
# How long the pods behind an APIService may take to restart.
_RESTART_SECONDS = 60.0


def kinds() -> list[Kind]:
    return [
        Kind("*", finalizer_hints=FINALIZER_HINTS, patience=_never_for_unfamiliar_conditions),
        Kind("*", changes=changes.changes_of),
        # Old ones stay around, failed or scaled down.
        Kind("Pod", reported_by=("ReplicaSet", "StatefulSet", "DaemonSet", "ReplicationController", "Job")),
        Kind("apps/ReplicaSet", reported_by=("Deployment",)),
        Kind("apps/{Deployment,StatefulSet,DaemonSet}", must_list=True),
        Kind("batch/{Job,CronJob}", must_list=True),
        Kind("PersistentVolumeClaim", must_list=True),
        Kind("Service", must_list=True, serves=True),
        Kind("networking.k8s.io/Ingress", must_list=True, serves=True),
        Kind(
            "autoscaling/HorizontalPodAutoscaler",
            must_list=True,
            patience=_while_metrics_come,
            gate_verdict=hold_while_scaling,
        ),
        Kind("apiregistration.k8s.io/APIService", serves=True, one_problem=True, patience=_while_pods_restart),
        Kind("Node", one_problem=True, patience=_while_it_joins),
        # These have no state, but can have findings.
        Kind("admissionregistration.k8s.io/{Mutating,Validating}WebhookConfiguration", scanned=True),
        Kind("Secret", scanned_labels=HELM_REVISIONS),
        # Only a user's wildcard could check these, and their bodies are private or many.
        Kind("{Secret,ConfigMap,Event,Endpoints,ComponentStatus}", scanned=False),
        Kind("{events.k8s.io/Event,coordination.k8s.io/Lease,discovery.k8s.io/EndpointSlice}", scanned=False),
    ]


def _never_for_unfamiliar_conditions(resource: Resource, verdict: Verdict, age: float, grace: float) -> float | None:
    """One such as Upgradeable or SamplesExist is no sign of trouble, whereas an unfamiliar phase may be stuck."""
    status = map_at(resource, "status")
    has_phase = any(str(field).lower().endswith(("phase", "state", "status", "health")) for field in status)
    return math.inf if verdict.reason == "Inconclusive" and not has_phase else None


def _while_metrics_come(resource: Resource, verdict: Verdict, age: float, grace: float) -> float | None:
    """An autoscaler has no metrics until its pods have run for a while. The reason is its controller's."""
    return grace if verdict.status is Status.DEGRADED and "Metric" in verdict.reason else None


def _while_pods_restart(resource: Resource, verdict: Verdict, age: float, grace: float) -> float | None:
    return min(grace, _RESTART_SECONDS) if verdict.status is Status.PROGRESSING else None


def _while_it_joins(resource: Resource, verdict: Verdict, age: float, grace: float) -> float | None:
    return None if verdict.status is Status.PROGRESSING else max(grace - age, 0.0)

"""Which function explains which kind."""

from typing import TYPE_CHECKING

from healthkit import Diagnosis, Status, Verdict
from healthkit.toolkit import Resource, is_terminating, is_unwell

from ..on_demand import OnDemand

if TYPE_CHECKING:
    from . import addresses, api_servers, claims, deletion, jobs, nodes, shared, workloads
else:
    addresses = OnDemand("causes.addresses")
    api_servers = OnDemand("causes.api_servers")
    claims = OnDemand("causes.claims")
    deletion = OnDemand("causes.deletion")
    jobs = OnDemand("causes.jobs")
    nodes = OnDemand("causes.nodes")
    shared = OnDemand("causes.shared")
    workloads = OnDemand("causes.workloads")

_WORKLOADS = {
    "ReplicationController": workloads.explain_replica_set,
    "apps/DaemonSet": workloads.explain_daemon_set,
    "apps/Deployment": workloads.explain_deployment,
    "apps/ReplicaSet": workloads.explain_replica_set,
    "apps/StatefulSet": workloads.explain_stateful_set,
}
_OTHERS = {
    "PersistentVolumeClaim": claims.explain_claim,
    "Service": addresses.explain_service,
    "batch/CronJob": jobs.explain_cron_job,
    "batch/Job": shared.explain_job,
    "networking.k8s.io/Ingress": addresses.explain_ingress,
}


def diagnoses() -> list[Diagnosis]:
    return [
        Diagnosis("*", deletion.explain_deletion, when=lambda it, _: is_terminating(it), replaces_default=True),
        Diagnosis("*", api_servers.explain_refusal, when=_is_refused_by_webhook),
        Diagnosis("Pod", shared.explain_pod, when=_is_not_terminating, replaces_default=True),
        Diagnosis("Node", nodes.explain_node),
        Diagnosis("apiregistration.k8s.io/APIService", api_servers.explain_api_service, when=is_unwell),
        Diagnosis(
            "autoscaling/HorizontalPodAutoscaler", api_servers.explain_autoscaler, when=api_servers.lacks_metrics
        ),
        *(
            Diagnosis(kind, explain, when=is_unwell, replaces_default=True)
            for kind, explain in (_WORKLOADS | _OTHERS).items()
        ),
        *(Diagnosis(kind, workloads.explain_healthy, when=_is_healthy, replaces_default=True) for kind in _WORKLOADS),
    ]


def _is_refused_by_webhook(resource: Resource, verdict: Verdict) -> bool:
    return is_unwell(resource, verdict) and api_servers.is_refused_by_webhook(resource, verdict)


def _is_not_terminating(resource: Resource, verdict: Verdict) -> bool:
    return not is_terminating(resource)


def _is_healthy(resource: Resource, verdict: Verdict) -> bool:
    return verdict.status is Status.HEALTHY

"""Checks for the kinds that ship with Kubernetes."""

from healthkit import Check, hookimpl

from .api_service import api_service
from .autoscaler import autoscaler
from .claim import claim
from .cron_job import cron_job
from .custom_resource_definition import custom_resource_definition
from .daemon_set import daemon_set
from .deployment import deployment
from .disruption_budget import disruption_budget
from .namespace import namespace
from .node import node
from .pod import pod
from .replica_set import replica_set
from .service import service
from .stateful_set import stateful_set
from .volume import volume


@hookimpl
def healthkit_checks() -> list[Check]:
    return [
        Check("Namespace", namespace),
        Check("Node", node),
        Check("PersistentVolume", volume),
        Check("PersistentVolumeClaim", claim),
        Check("Pod", pod),
        Check("ReplicationController", replica_set),
        Check("Service", service),
        Check("apiextensions.k8s.io/CustomResourceDefinition", custom_resource_definition),
        Check("apiregistration.k8s.io/APIService", api_service),
        Check("apps/DaemonSet", daemon_set),
        Check("apps/Deployment", deployment),
        Check("apps/ReplicaSet", replica_set),
        Check("apps/StatefulSet", stateful_set),
        Check("autoscaling/HorizontalPodAutoscaler", autoscaler),
        Check("batch/CronJob", cron_job),
        # A controller that cannot count the pods says so without advancing observedGeneration.
        Check("policy/PodDisruptionBudget", disruption_budget, allow_stale=True),
    ]

"""Tells from a pod's status alone what its containers are doing."""

from healthkit.model.identity import group_kind
from healthkit.model.resource import Resource

_KINDS_WITH_PODS = frozenset(
    {"Pod", "ReplicationController", "apps/DaemonSet", "apps/Deployment", "apps/ReplicaSet", "apps/StatefulSet"}
)


def has_pods(resource: Resource) -> bool:
    """True for a Pod, and for the built-in kinds that keep pods running. Jobs are not among them."""
    return group_kind(resource) in _KINDS_WITH_PODS

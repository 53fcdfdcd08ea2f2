"""What the plan knows about kinds without asking a cluster."""

from healthkit.model.identity import ObjectRef, group_of, is_built_in
from healthkit.model.resource import Resource, dig, map_at, maps_at, text_at

# Argo CD's order, which ignores the group.
_ORDER = [
    *("Namespace", "NetworkPolicy", "ResourceQuota", "LimitRange", "PodSecurityPolicy", "PodDisruptionBudget"),
    *("ServiceAccount", "Secret", "SecretList", "ConfigMap", "StorageClass", "PersistentVolume"),
    *("PersistentVolumeClaim", "CustomResourceDefinition", "ClusterRole", "ClusterRoleList", "ClusterRoleBinding"),
    *("ClusterRoleBindingList", "Role", "RoleList", "RoleBinding", "RoleBindingList", "Service", "DaemonSet", "Pod"),
    *("ReplicationController", "ReplicaSet", "Deployment", "HorizontalPodAutoscaler", "StatefulSet", "Job"),
    *("CronJob", "IngressClass", "Ingress", "APIService"),
]
_RANKS = {kind: rank for rank, kind in enumerate(_ORDER)}
WEBHOOK_KINDS = frozenset({"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"})
# A webhook comes last, or it would stand in the way of its own wave while its server is still starting.
_RANKS |= dict.fromkeys(WEBHOOK_KINDS, len(_ORDER) + 1)
# A pod is refused outright while the class that it names is missing.
_RANKS |= dict.fromkeys(("PriorityClass", "RuntimeClass"), _RANKS["LimitRange"])

NAMESPACE = ("", "Namespace")
CRD = ("apiextensions.k8s.io", "CustomResourceDefinition")
JOB = ("batch", "Job")
POD = ("", "Pod")

# Deleting one of these destroys data that no manifest can bring back.
HOLDS_DATA = frozenset({NAMESPACE, CRD, ("", "PersistentVolumeClaim"), ("", "PersistentVolume")})


def kind_of(ref: ObjectRef) -> tuple[str, str]:
    return (ref.group, ref.kind)


def kind_rank(kind: str) -> int:
    return _RANKS.get(kind, len(_ORDER))


def has_work(kind: tuple[str, str]) -> bool:
    """Whether creating one starts some work. Applying over an old one would not start it again."""
    return kind in (JOB, POD) or not is_built_in(kind[0])


def scales(autoscaler: Resource, ref: ObjectRef) -> bool:
    """Whether a HorizontalPodAutoscaler or a ScaledObject has this workload as its target."""
    target = map_at(autoscaler, "spec", "scaleTargetRef")
    # KEDA's ScaledObject may leave out the kind.
    names_it = (target.get("kind", "Deployment"), target.get("name")) == (ref.kind, ref.name)
    same_group = group_of(text_at(target, "apiVersion")) in (ref.group, "")
    return names_it and same_group and ObjectRef.of(autoscaler).namespace == ref.namespace


def can_scale_to_zero(autoscaler: Resource) -> bool:
    # KEDA owns the HorizontalPodAutoscaler that it makes, and takes the last step to zero itself.
    kinds = [each.get("kind") for each in (autoscaler, *maps_at(autoscaler, "metadata", "ownerReferences"))]
    return "ScaledObject" in kinds or dig(autoscaler, "spec", "minReplicas") == 0

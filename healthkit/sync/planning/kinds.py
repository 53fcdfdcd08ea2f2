"""What the plan knows about kinds without asking a cluster."""

from healthkit.checks.plugins.kinds import Kinds
from healthkit.model.identity import ObjectRef, is_built_in
from healthkit.model.resource import Resource, text_at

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
CLAIM = ("", "PersistentVolumeClaim")
JOB = ("batch", "Job")
POD = ("", "Pod")
STATEFUL_SET = ("apps", "StatefulSet")
# These hold the values that pods read.
VALUE_KINDS = (("", "ConfigMap"), ("", "Secret"))

# Deleting one of these destroys data that no manifest can bring back.
HOLDS_DATA = frozenset({NAMESPACE, CRD, CLAIM, ("", "PersistentVolume")})


def kind_of(ref: ObjectRef) -> tuple[str, str]:
    return (ref.group, ref.kind)


def kind_rank(kind: str) -> int:
    return _RANKS.get(kind, len(_ORDER))


def may_make_claims(ref: ObjectRef) -> bool:
    """Whether its controller may create claims that belong to it and outlive a pod."""
    return kind_of(ref) == STATEFUL_SET or not is_built_in(ref.group)


def has_work(kind: tuple[str, str]) -> bool:
    """Whether creating one starts some work. Applying over an old one would not start it again."""
    return kind in (JOB, POD) or not is_built_in(kind[0])


def is_one_off(resource: Resource, kinds: Kinds) -> bool:
    """Whether this ordinary object does its work once, as a migration does. A rollback starts none of them."""
    if kind_of(ref := ObjectRef.of(resource)) == POD:
        return text_at(resource, "spec", "restartPolicy") in ("Never", "OnFailure")
    return is_one_off_kind(ref, kinds)


def is_one_off_kind(ref: ObjectRef, kinds: Kinds) -> bool:
    return kind_of(ref) == JOB or kinds.of(ref.group_kind).one_off

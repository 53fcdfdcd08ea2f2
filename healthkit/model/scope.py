"""Whether an object lives in a namespace, as far as that can be told without a cluster."""

from healthkit.model.identity import group_of, is_built_in
from healthkit.model.resource import Resource, map_at, text_at, uid_of

_CLUSTER_SCOPED_KINDS = frozenset(
    {"Namespace", "Node", "PersistentVolume", "ComponentStatus", "CustomResourceDefinition", "APIService"}
    | {"ClusterRole", "ClusterRoleBinding", "CertificateSigningRequest", "ClusterTrustBundle", "PodSecurityPolicy"}
    | {"StorageClass", "CSIDriver", "CSINode", "VolumeAttachment", "VolumeAttributesClass"}
    | {"IngressClass", "IPAddress", "ServiceCIDR", "PriorityClass", "RuntimeClass", "DeviceClass", "ResourceSlice"}
    | {"FlowSchema", "PriorityLevelConfiguration", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"}
    | {"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"}
    | {"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"}
)


def looks_cluster_scoped(resource: Resource) -> bool:
    """Sure for built-in kinds. A custom kind goes by convention: ClusterIssuer and GatewayClass, but not Cluster."""
    kind = text_at(resource, "kind")
    if is_built_in(group_of(text_at(resource, "apiVersion"))):
        return kind in _CLUSTER_SCOPED_KINDS
    return (kind.startswith("Cluster") and kind != "Cluster") or kind.endswith("Class")


def with_default_namespace(resource: Resource, namespace: str) -> Resource:
    # An object with a UID came from a cluster, which would have named its namespace.
    if text_at(resource, "metadata", "namespace") or uid_of(resource) or looks_cluster_scoped(resource):
        return resource
    return {**resource, "metadata": {**map_at(resource, "metadata"), "namespace": namespace}}

"""Gives each manifest the namespace that it will have in the cluster, and refuses one that cannot be applied."""

from collections.abc import Callable

from healthkit.manifests.objects import Manifest
from healthkit.model.annotations import is_hook
from healthkit.model.built_in_kinds import CLUSTER_SCOPED_KINDS
from healthkit.model.errors import InputError
from healthkit.model.identity import ObjectRef, defined_kind, group_of, is_built_in, is_definition
from healthkit.model.resource import Resource, dig, map_at, text_at, uid_of

# Whether a kind is namespaced, by apiVersion and kind; None when that is not known.
ScopeLookup = Callable[[str, str], bool | None]


def looks_cluster_scoped(resource: Resource) -> bool:
    """Sure for built-in kinds. A custom kind goes by convention: ClusterIssuer and GatewayClass, but not Cluster."""
    kind = text_at(resource, "kind")
    if is_built_in(group_of(text_at(resource, "apiVersion"))):
        return kind in CLUSTER_SCOPED_KINDS
    return (kind.startswith("Cluster") and kind != "Cluster") or kind.endswith("Class")


def with_default_namespace(resource: Resource, namespace: str) -> Resource:
    # An object with a UID came from a cluster, which would have named its namespace.
    if text_at(resource, "metadata", "namespace") or uid_of(resource) or looks_cluster_scoped(resource):
        return resource
    return {**resource, "metadata": {**map_at(resource, "metadata"), "namespace": namespace}}


def with_namespaces(manifests: list[Manifest], default: str, scope: ScopeLookup | None) -> list[Resource]:
    for manifest in manifests:
        if fault := _fault(manifest.resource):
            raise InputError(fault, manifest.file, manifest.line)
    declared = {
        defined_kind(each.resource): text_at(each.resource, "spec", "scope") != "Cluster"
        for each in manifests
        if is_definition(each.resource)
    }
    placed = []
    for manifest in manifests:
        ref = ObjectRef.of(manifest.resource)
        namespaced = declared.get((ref.group, ref.kind))
        if namespaced is None and scope:
            namespaced = scope(ref.api_version, ref.kind)
        if namespaced is None:
            # A custom resource that names a namespace is namespaced, whatever its kind's name suggests.
            names_one = bool(ref.namespace) and not is_built_in(ref.group)
            namespaced = names_one or not looks_cluster_scoped(manifest.resource)
        metadata = {key: value for key, value in map_at(manifest.resource, "metadata").items() if key != "namespace"}
        if namespaced:
            metadata["namespace"] = ref.namespace or default
        placed.append({**manifest.resource, "metadata": metadata})
    return placed


def _fault(resource: Resource) -> str:
    ref = ObjectRef.of(resource)
    # The reader refuses these too, but a stored revision does not pass through it.
    if not ref.kind or not ref.api_version:
        return f"{ref or 'a manifest'} has no {'apiVersion' if ref.kind else 'kind'}"
    for field in ("name", "generateName", "namespace"):
        value = dig(resource, "metadata", field)
        if value is not None and not isinstance(value, str):
            return f"{ref}: metadata.{field} must be a string; put it in quotes"
    for field in ("annotations", "labels"):
        values = dig(resource, "metadata", field)
        if values is not None and not isinstance(values, dict):
            return f"{ref}: metadata.{field} must be a map"
        for name, value in (values or {}).items():
            # An unquoted wave would be read as absent, which would silently change the order.
            if value is not None and not isinstance(value, str):
                return f"{ref}: the value of {name} in metadata.{field} must be a string; put it in quotes"
    if ref.name:
        return ""
    if not text_at(resource, "metadata", "generateName"):
        return f"this {ref.kind} has no metadata.name"
    if not is_hook(resource):
        return f"this {ref.kind} has only a generateName, which works for hooks alone; give it a name or make it a hook"
    return ""

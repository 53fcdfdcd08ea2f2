"""Finds the objects that another refers to, such as the Secrets and ConfigMaps of its pods.

It asks no plugin, so a prune keeps these whichever plugins are enabled. They are more than what must exist first: an
optional Secret, or the one that cert-manager has yet to make for an Ingress. A prune also keeps a kind's `needs`.
"""

import re
from collections.abc import Iterator
from typing import Any

from healthkit.model.identity import ObjectKey, ObjectRef, is_built_in
from healthkit.model.references import references_in
from healthkit.model.resource import Resource, map_at, maps_at, text_at
from healthkit.model.workloads import pod_template

_CLASSES = {
    "priorityClassName": ("scheduling.k8s.io", "PriorityClass"),
    "runtimeClassName": ("node.k8s.io", "RuntimeClass"),
}
NEEDED_KINDS = (
    *(("", kind) for kind in ("Secret", "ConfigMap", "PersistentVolumeClaim", "ServiceAccount", "Service")),
    *_CLASSES.values(),
)
_POD_FIELDS = ("containers", "initContainers", "volumes", "imagePullSecrets", "serviceAccountName")
# As in secretRef, existingSecret, passwordSecretKeyRef, tlsSecretName or configMapRefs.
_NAMING_FIELD = re.compile(r"(secret|configmap)(?:key)?(?:name|ref)?s?$", re.IGNORECASE)


def referred_to(resource: Resource) -> set[ObjectKey]:
    """Optional references count too: the pods use the object for as long as it is there."""
    ref = ObjectRef.of(resource)
    named = [(each.kind, each.name) for each in references_in(list(pod_specs(resource)))]
    if ref.kind == "ServiceAccount":
        named += [("Secret", text_at(each, "name")) for each in maps_at(resource, "imagePullSecrets")]
    if ref.kind == "Ingress":
        named += [("Secret", text_at(each, "secretName")) for each in maps_at(resource, "spec", "tls")]
    return {("", kind, ref.namespace, name) for kind, name in named if name}


def read_if_there(resource: Resource) -> set[ObjectKey]:
    """What its pods refer to only as optional."""
    namespace, optional, required = ObjectRef.of(resource).namespace, set[ObjectKey](), set[ObjectKey]()
    for each in references_in(list(pod_specs(resource))):
        (optional if each.optional else required).add(("", each.kind, namespace, each.name))
    return optional - required


def pod_needs(resource: Resource) -> list[tuple[str, str]]:
    """The kind and name of all that its pods cannot start without. A CronJob has none: nothing waits for its pods."""
    spec = map_at(resource, "spec") if resource.get("kind") == "Pod" else map_at(resource, "spec", "template", "spec")
    return list(dict.fromkeys((each.kind, each.name) for each in references_in(spec) if not each.optional))


def needed_by(resource: Resource) -> set[ObjectKey]:
    """What a prune must leave to it. That is more than its pods read, and for a custom resource partly a guess."""
    ref, needed = ObjectRef.of(resource), referred_to(resource)
    for spec in pod_specs(resource):
        needed |= {(*kind, "", name) for field, kind in _CLASSES.items() if (name := text_at(spec, field))}
    if ref.kind == "StatefulSet" and (service := text_at(resource, "spec", "serviceName")):
        needed.add(("", "Service", ref.namespace, service))
    for holder in _maps_in_custom_spec(resource):
        for kind, named in _named_values(holder):
            if name := named if isinstance(named, str) else text_at(named, "name"):
                needed.add(("", kind, text_at(named, "namespace") or ref.namespace, name))
    return needed


def _named_values(holder: Resource) -> Iterator[tuple[str, Any]]:
    """Each kind with a name, or with a map that has one."""
    if (kind := text_at(holder, "kind")) in ("Secret", "ConfigMap"):
        yield kind, holder
    for field, value in holder.items():
        if match := _NAMING_FIELD.search(str(field)):
            kind = "Secret" if match[1].lower() == "secret" else "ConfigMap"
            yield from ((kind, each) for each in (value if isinstance(value, list) else [value]))


def pod_specs(resource: Resource) -> Iterator[Resource]:
    """A custom resource may have any number of them anywhere, and often only a part of one."""
    # A PodTemplate is no workload, and has its template at the top.
    spec = map_at(pod_template(resource) or resource.get("template"), "spec")
    if "containers" in spec and is_built_in(ObjectRef.of(resource).group):
        yield spec
    yield from (each for each in _maps_in_custom_spec(resource) if any(field in each for field in _POD_FIELDS))


def _maps_in_custom_spec(resource: Resource) -> Iterator[Resource]:
    pending = [] if is_built_in(ObjectRef.of(resource).group) else [resource.get("spec")]
    while pending:
        if isinstance(value := pending.pop(), list):
            pending += value
        elif isinstance(value, dict):
            pending += value.values()
            yield value

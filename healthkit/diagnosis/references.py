"""The Secrets and ConfigMaps that a pod cannot start without."""

import re
from collections.abc import Iterator

from healthkit.diagnosis.investigation import Investigation
from healthkit.diagnosis.ownership import beside
from healthkit.diagnosis.wording import does_not_exist, quote
from healthkit.model.cause import Cause
from healthkit.model.identity import ObjectRef
from healthkit.model.resource import Resource, containers_in, map_at, maps_at, text_at

_KINDS = {"secret": "Secret", "configmap": "ConfigMap"}
_NOT_FOUND = re.compile(r'\b(secret|configmap)s? "([^"]+)" not found', re.IGNORECASE)
_NO_KEY_FOR_ENV = re.compile(r"couldn't find key (\S+) in (Secret|ConfigMap) (?:[^/\s]*/)?(\S+)")
_NO_KEY_FOR_VOLUME = re.compile(r"references non-existent (?:secret|config) key")


def missing_reference(pod: Resource, ref: ObjectRef, evidence: str = "", *, certain: bool = True) -> Cause:
    where = f" in namespace {ref.namespace}" if ref.namespace else ""
    return Cause(
        ObjectRef.of(pod),
        f"{ref.kind}NotFound",
        f"cannot start: {does_not_exist(ref.kind, ref.name)}{evidence}",
        hint=f"Create {ref}{where}, or correct the name in the pod template.",
        certain=certain,
    )


def named_as_missing(pod: Resource, words: str) -> ObjectRef | None:
    """The object that the kubelet's words say does not exist."""
    named = _NOT_FOUND.search(words)
    return beside(pod, _KINDS[named[1].lower()], named[2]) if named else None


def missing_key(pod: Resource, words: str, evidence: str) -> Cause | None:
    if named := _NO_KEY_FOR_ENV.search(words):
        message = f'{named[2]} "{named[3]}" has no key "{named[1]}"'
    elif _NO_KEY_FOR_VOLUME.search(words):
        message = quote(words)
    else:
        return None
    hint = "Add the key, or correct its name in the pod template."
    return Cause(ObjectRef.of(pod), "KeyNotFound", f"cannot start: {message}{evidence}", hint=hint)


def absent_references(pod: Resource, investigation: Investigation, *, mounting: bool) -> Iterator[Cause]:
    """Looks for what the pod will need, before the kubelet has complained.

    Only a volume that is being mounted now is certain: a CSI driver or an init container may yet create the rest.
    """
    mounted = dict.fromkeys(_required(pod, _volume_sources(pod)))
    for ref in {**mounted, **dict.fromkeys(_required(pod, _environment_sources(pod)))}:
        if investigation.find(ref, quiet=True).missing:
            yield missing_reference(pod, ref, certain=mounting and ref in mounted)


def _required(pod: Resource, sources: Iterator[tuple[str, Resource]]) -> Iterator[ObjectRef]:
    for kind, source in sources:
        name = text_at(source, "name") or text_at(source, "secretName")
        # Kubernetes publishes its CA into each new namespace within moments.
        if name and name != "kube-root-ca.crt" and source.get("optional") is not True:
            yield beside(pod, kind, name)


def _volume_sources(pod: Resource) -> Iterator[tuple[str, Resource]]:
    mounted = {
        text_at(mount, "name")
        for container in containers_in(map_at(pod, "spec"))
        for mount in maps_at(container, "volumeMounts")
    }
    for volume in maps_at(pod, "spec", "volumes"):
        # The kubelet never sets up a volume that no container mounts.
        if text_at(volume, "name") not in mounted:
            continue
        for source in (volume, *maps_at(volume, "projected", "sources")):
            yield "Secret", map_at(source, "secret")
            yield "ConfigMap", map_at(source, "configMap")


def _environment_sources(pod: Resource) -> Iterator[tuple[str, Resource]]:
    for container in containers_in(map_at(pod, "spec")):
        for source in maps_at(container, "envFrom"):
            yield "Secret", map_at(source, "secretRef")
            yield "ConfigMap", map_at(source, "configMapRef")
        for variable in maps_at(container, "env"):
            yield "Secret", map_at(variable, "valueFrom", "secretKeyRef")
            yield "ConfigMap", map_at(variable, "valueFrom", "configMapKeyRef")

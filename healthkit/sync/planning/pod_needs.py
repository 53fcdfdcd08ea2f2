"""The Secrets, ConfigMaps, claims and ServiceAccount without which a workload's pods cannot start."""

from collections.abc import Iterator
from typing import Any

from healthkit.model.resource import Resource, containers_in, map_at, maps_at, text_at


def pod_needs(resource: Resource) -> list[tuple[str, str]]:
    """Kind and name of each, once. A CronJob has none: nothing waits for its pods."""
    spec = map_at(resource, "spec") if resource.get("kind") == "Pod" else map_at(resource, "spec", "template", "spec")
    needs = [
        (kind, text_at(reference, field))
        for kind, reference, field in _references(spec)
        if reference.get("optional") is not True
    ]
    return list(dict.fromkeys(need for need in needs if need[1]))


def _references(spec: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any], str]]:
    yield "ServiceAccount", spec, "serviceAccountName" if spec.get("serviceAccountName") else "serviceAccount"
    for pull_secret in maps_at(spec, "imagePullSecrets"):
        yield "Secret", pull_secret, "name"
    for volume in maps_at(spec, "volumes"):
        yield "Secret", map_at(volume, "secret"), "secretName"
        yield "ConfigMap", map_at(volume, "configMap"), "name"
        yield "PersistentVolumeClaim", map_at(volume, "persistentVolumeClaim"), "claimName"
        for source in maps_at(volume, "projected", "sources"):
            yield "Secret", map_at(source, "secret"), "name"
            yield "ConfigMap", map_at(source, "configMap"), "name"
    for container in containers_in(spec):
        for source in maps_at(container, "envFrom"):
            yield "Secret", map_at(source, "secretRef"), "name"
            yield "ConfigMap", map_at(source, "configMapRef"), "name"
        for variable in maps_at(container, "env"):
            yield "Secret", map_at(variable, "valueFrom", "secretKeyRef"), "name"
            yield "ConfigMap", map_at(variable, "valueFrom", "configMapKeyRef"), "name"

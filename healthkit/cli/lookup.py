"""Finds the live objects that a selection or a set of manifests stands for."""

from collections.abc import Sequence
from dataclasses import dataclass

from healthkit.cli.render import streams
from healthkit.cli.selection import Selection
from healthkit.cluster import Cluster, ClusterError, ResourceType
from healthkit.manifests import Manifest
from healthkit.model.errors import HealthkitError
from healthkit.model.identity import ObjectRef
from healthkit.model.resource import Resource, text_at
from healthkit.sync.planning.planner import with_namespaces

DEFAULT_TYPES = (
    *("deployments.apps", "statefulsets.apps", "daemonsets.apps", "jobs.batch", "cronjobs.batch", "services"),
    *("ingresses.networking.k8s.io", "persistentvolumeclaims", "horizontalpodautoscalers.autoscaling"),
)


@dataclass(frozen=True)
class Scope:
    """One object or, without a name, all of a type. Without a namespace, in the whole cluster."""

    type: ResourceType
    namespace: str
    name: str = ""

    @property
    def ref(self) -> ObjectRef:
        return ObjectRef(self.type.api_version, self.type.kind, self.namespace, self.name)


def scopes_of(cluster: Cluster, selected: Selection) -> list[Scope]:
    namespace = "" if selected.all_namespaces else selected.namespace or cluster.namespace
    scopes = []
    for type_name, name in selected.wanted() or [(each, "") for each in DEFAULT_TYPES]:
        types = cluster.resolve(type_name)
        if name and len(types) > 1:
            raise HealthkitError(f'"{type_name}" stands for several types, and cannot go with a name')
        scopes += [Scope(type, namespace if type.namespaced else "", name) for type in types]
    return list(dict.fromkeys(scopes))


def nothing_found(scopes: Sequence[Scope], selected: Selection) -> HealthkitError:
    what = scopes[0].type.full_name if len(scopes) == 1 else "objects"
    namespace = next((scope.namespace for scope in scopes if scope.namespace), "")
    place = f'the namespace "{namespace}"' if namespace else "the cluster"
    return HealthkitError(f"no {what} in {place}" + (f" match {selected.selector}" if selected.selector else ""))


def placed(cluster: Cluster, manifests: Sequence[Manifest], namespace: str) -> list[Resource]:
    """The manifests that have a live counterpart to look for, each once, with the namespace that it would be in."""
    unknown: set[tuple[str, str]] = set()

    def is_namespaced(api_version: str, kind: str) -> bool | None:
        if (api_version, kind) not in unknown:
            try:
                return cluster.type_of(api_version, kind).namespaced
            except ClusterError:
                unknown.add((api_version, kind))
        return None

    named = []
    for manifest in manifests:
        resource = manifest.resource
        if not ObjectRef.of(resource).name and (prefix := text_at(resource, "metadata", "generateName")):
            streams.note(f"left out {resource['kind']}/{prefix}*: the cluster chooses its name")
        else:
            named.append(manifest)
    if not named:
        raise HealthkitError("no object in the input has a name to look for; select them by label, with -l")
    resources = with_namespaces(named, namespace or cluster.namespace, is_namespaced)
    return list({ObjectRef.of(resource).key: resource for resource in resources}.values())

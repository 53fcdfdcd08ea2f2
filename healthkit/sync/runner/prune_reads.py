"""Answers the two actions with which a prune chooses its objects."""

from collections.abc import Sequence

from healthkit.cluster import ApiError, Cluster, ClusterError, ResourceType
from healthkit.live.reader import in_parallel, read_all, read_one
from healthkit.model.identity import ObjectRef, defined_kind
from healthkit.model.resource import Resource, dig, is_terminating
from healthkit.sync.apply.refusals import refusal_for
from healthkit.sync.engine.actions import ListContents, Read, Refused
from healthkit.sync.marks import APP_LABEL, owner_of
from healthkit.sync.planning.kinds import NAMESPACE, kind_of
from healthkit.sync.store.records import CONFIG_MAPS, RECORD_LABEL


def look_up(cluster: Cluster, action: Read | ListContents) -> Sequence[Resource | ObjectRef | Refused | None] | Refused:
    if isinstance(action, Read):
        found = read_all(cluster, action.objects, metadata_only=True)
        return [
            _refused(cluster, each) if isinstance(each := found[ref], ClusterError) else each for ref in action.objects
        ]
    try:
        return tenants_of(cluster, action.parent)
    except ClusterError as error:
        return _refused(cluster, error)


def _refused(cluster: Cluster, error: ClusterError) -> Refused:
    return refusal_for(error, out_of_time=not cluster.limit.remaining)


def tenants_of(cluster: Cluster, holder: ObjectRef) -> list[ObjectRef]:
    """A CRD's objects, or what any healthkit app has in a Namespace. Dependents go with their owners."""
    found = _in_namespace(cluster, holder.name) if kind_of(holder) == NAMESPACE else _instances(cluster, holder)
    return [
        ObjectRef.of(each) for each in found if not (is_terminating(each) or dig(each, "metadata", "ownerReferences"))
    ]


def _instances(cluster: Cluster, ref: ObjectRef) -> list[Resource]:
    crd = read_one(cluster, ref)
    served = [type for type in cluster.types() if crd and (type.group, type.kind) == defined_kind(crd)]
    return cluster.list(served[0], metadata_only=True) if served else []


def _in_namespace(cluster: Cluster, namespace: str) -> list[Resource]:
    def applied(type: ResourceType) -> list[Resource]:
        try:
            return [
                each for each in cluster.list(type, namespace, labels=APP_LABEL, metadata_only=True) if owner_of(each)
            ]
        except ApiError as error:
            # Few accounts may list every kind, and the user has consented to what we cannot see.
            if error.status not in (403, 404, 405):
                raise
            return []

    # Every version of a type shows the same objects, so the first, which is the preferred one, will do.
    types: dict[str, ResourceType] = {}
    for type in cluster.types():
        if type.namespaced and "list" in type.verbs:
            types.setdefault(type.full_name, type)
    records = cluster.list(CONFIG_MAPS, namespace, labels=RECORD_LABEL, metadata_only=True)
    return records + [each for part in in_parallel(applied, list(types.values())) for each in part]

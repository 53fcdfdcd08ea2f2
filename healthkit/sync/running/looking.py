"""Answers the two actions with which a prune chooses its objects."""

from collections.abc import Sequence

from healthkit.cluster import Cluster, ClusterError
from healthkit.model.identity import ObjectRef
from healthkit.model.resource import Resource
from healthkit.sync.engine.actions import FindTenants, Read, Refused
from healthkit.sync.running.reading import read_all
from healthkit.sync.running.refusals import refusal_for
from healthkit.sync.running.tenants import tenants_of


def look_up(cluster: Cluster, action: Read | FindTenants) -> Sequence[Resource | ObjectRef | Refused | None] | Refused:
    if isinstance(action, Read):
        found = read_all(cluster, action.objects, metadata_only=True)
        return [
            _refused(cluster, each) if isinstance(each := found[ref], ClusterError) else each for ref in action.objects
        ]
    try:
        return tenants_of(cluster, action.holder)
    except ClusterError as error:
        return _refused(cluster, error)


def _refused(cluster: Cluster, error: ClusterError) -> Refused:
    return refusal_for(error, out_of_time=not cluster.limit.remaining)

"""Reads many objects with few requests."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from healthkit.cluster import ApiError, Cluster, ClusterError, ResourceType, UnknownTypeError
from healthkit.model.identity import ObjectRef
from healthkit.model.resource import Resource, text_at

T = TypeVar("T")
R = TypeVar("R")
Found = Resource | ClusterError | None

_CONNECTIONS = 8
_FEW = 16


def in_parallel(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    if len(items) < 2:
        return [work(item) for item in items]
    pool = ThreadPoolExecutor(min(_CONNECTIONS, len(items)), thread_name_prefix="healthkit")
    try:
        results = list(pool.map(work, items))
        pool.shutdown()
        return results
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def served_type(cluster: Cluster, ref: ObjectRef) -> ResourceType | None:
    """The object's type in any version that is served now. None when the cluster is sure that there is none."""
    try:
        return cluster.type_of(ref.api_version, ref.kind)
    except UnknownTypeError:
        try:
            return cluster.preferred_type(ref.group, ref.kind)
        except UnknownTypeError:
            return None


def read_one(cluster: Cluster, ref: ObjectRef, *, metadata_only: bool = False) -> Resource | None:
    if (type := served_type(cluster, ref)) is None:
        return None
    try:
        return cluster.get(type, ref.namespace, ref.name, metadata_only=metadata_only)
    except ApiError as error:
        if error.status == 404 and is_withdrawn(cluster, type):
            return None
        raise


def is_withdrawn(cluster: Cluster, type: ResourceType) -> bool:
    """Whether its CRD has been deleted since we discovered it."""
    try:
        cluster.type_of(type.api_version, type.kind, refresh=True)
    except UnknownTypeError:
        return served_type(cluster, ObjectRef(type.api_version, type.kind, "", "")) is None
    return False


def read_all(cluster: Cluster, refs: Iterable[ObjectRef], *, metadata_only: bool = False) -> dict[ObjectRef, Found]:
    """A failure stands in place of the object, since a failed read must never pass for an absence."""
    groups: dict[tuple[str, str, str], list[ObjectRef]] = defaultdict(list)
    for ref in dict.fromkeys(refs):
        groups[ref.api_version, ref.kind, ref.namespace].append(ref)

    def listed(group: list[ObjectRef]) -> dict[ObjectRef, Found]:
        try:
            type = served_type(cluster, group[0])
            items = cluster.list(type, group[0].namespace, metadata_only=metadata_only) if type else []
        except ApiError:
            # RBAC can allow a get but no list.
            return {}
        except ClusterError as error:
            return dict.fromkeys(group, error)
        by_name = {text_at(item, "metadata", "name"): item for item in items}
        return {ref: by_name.get(ref.name) for ref in group}

    def single(ref: ObjectRef) -> Found:
        try:
            return read_one(cluster, ref, metadata_only=metadata_only)
        except ClusterError as error:
            return error

    found: dict[ObjectRef, Found] = {}
    for part in in_parallel(listed, [group for group in groups.values() if len(group) > _FEW]):
        found |= part
    rest = [ref for group in groups.values() for ref in group if ref not in found]
    return found | dict(zip(rest, in_parallel(single, rest), strict=True))

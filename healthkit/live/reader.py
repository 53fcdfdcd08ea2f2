"""Direct reads: one object, many objects with few requests, or all that match a selector."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

import msgspec

from healthkit.cluster import ApiError, Cluster, ClusterError, ResourceType, UnknownTypeError
from healthkit.cluster.client import PAGE_SIZE, Page
from healthkit.model.annotations import APP_LABEL
from healthkit.model.identity import ObjectRef
from healthkit.model.resource import Resource, text_at

T = TypeVar("T")
Found = Resource | ClusterError | None

# Up to this many objects or selectors of one type are read one by one.
FEW = 8
# A distant cluster gets a list sooner. Each read or watch that finds no idle connection takes two more round trips.
FEW_WHEN_DISTANT = 3
# One request costs about as much as this many items of a list.
ITEMS_PER_REQUEST = 50
# Field selectors that mean the same here as on the server.
_LOCAL_FIELDS = re.compile(r"((involvedObject\.(kind|name)|status\.phase|spec\.nodeName)=[^,=\\]+(,|$))*")


class Query(msgspec.Struct, frozen=True, cache_hash=True):
    """One object by name, or those that match the selectors. An empty namespace stands for the whole cluster."""

    type: ResourceType
    namespace: str = ""
    name: str = ""
    labels: str = ""
    fields: str = ""

    @classmethod
    def named(cls, type: ResourceType, ref: ObjectRef) -> "Query":
        return cls(type, ref.namespace if type.namespaced else "", ref.name)

    def of_type(self, type: ResourceType) -> "Query":
        return Query(type, self.namespace, self.name, self.labels, self.fields)

    @property
    def ref(self) -> ObjectRef:
        return ObjectRef(self.type.api_version, self.type.kind, self.namespace, self.name)

    @property
    def field_selector(self) -> str:
        return f"metadata.name={selector_value(self.name)}" if self.name else self.fields


class Listing(msgspec.Struct, frozen=True):
    """What a query found. `version` is the list's resourceVersion, and is empty if it was no list."""

    items: list[Resource]
    version: str = ""


def selector_value(text: str) -> str:
    return re.sub(r"[\\,=]", r"\\\g<0>", text)


def holds_data(type: ResourceType) -> bool:
    """Other people's Secrets and ConfigMaps can be large and private, so only their metadata is ever listed."""
    return type.full_name in ("secrets", "configmaps")


def is_refusal(error: ClusterError) -> bool:
    """RBAC, or the type itself, does not allow the verb or the selector."""
    return error.status in (400, 403, 405)


def served_type(cluster: Cluster, ref: ObjectRef) -> ResourceType | None:
    """The object's type in any version that is served. None when the cluster is sure that there is none."""
    try:
        return cluster.type_of(ref.api_version, ref.kind)
    except UnknownTypeError:
        try:
            return cluster.preferred_type(ref.group, ref.kind)
        except UnknownTypeError:
            return None


def with_served_type(cluster: Cluster, type: ResourceType, call: Callable[[ResourceType], T]) -> T | None:
    """Repeats a call at another version if this one is no longer served. None if its CRD has been deleted."""
    try:
        return call(type)
    except ApiError as error:
        if error.status != 404:
            raise
        cluster.forget_types()
        served = served_type(cluster, ObjectRef(type.api_version, type.kind, "", ""))
        if served == type:
            raise
        return None if served is None else call(served)


def read(cluster: Cluster, query: Query, *, metadata_only: bool = False, as_list: bool = False) -> Listing:
    """A name is read with a GET or, with `as_list`, with a list. RBAC may allow just one, so the other is tried too."""

    def get(type: ResourceType) -> Listing:
        found = cluster.get(type, query.namespace, query.name, metadata_only=metadata_only)
        return Listing([found] if found else [])

    def list_(type: ResourceType) -> Listing | None:
        return _list(cluster, query.of_type(type), metadata_only)

    first, second = (get, list_) if query.name and not as_list else (list_, get)
    try:
        return with_served_type(cluster, query.type, first) or Listing([])
    except ClusterError as error:
        if not (query.name and is_refusal(error)):
            raise
        try:
            return second(query.type) or Listing([])
        except ClusterError:
            raise error from None


def read_in_pages(cluster: Cluster, query: Query, take: Callable[[Page], None]) -> str:
    """A list that is too large to hold at once. Returns its version, which is empty if its CRD has been deleted."""

    def list_(type: ResourceType) -> str:
        version = ""
        for page in cluster.pages(type, query.namespace, labels=query.labels, metadata_only=holds_data(type)):
            take(page)
            version = page.resource_version
        return version

    return with_served_type(cluster, query.type, list_) or ""


def read_unless_crowded(cluster: Cluster, query: Query, saves: int, *, metadata_only: bool) -> Listing | None:
    """Lists in place of `saves` narrow reads. None if that is refused, or if the narrow reads would cost less."""
    try:
        return with_served_type(
            cluster,
            query.type,
            lambda type: _list(cluster, query.of_type(type), metadata_only, saves * ITEMS_PER_REQUEST),
        )
    except ApiError:
        return None


def read_one(cluster: Cluster, ref: ObjectRef, *, metadata_only: bool = False) -> Resource | None:
    if (type := served_type(cluster, ref)) is None:
        return None
    return next(iter(read(cluster, Query.named(type, ref), metadata_only=metadata_only).items), None)


def wider_queries(query: Query) -> list[Query]:
    """The queries whose lists could answer this one too: its namespace's, and the whole cluster's."""
    if not _LOCAL_FIELDS.fullmatch(query.fields):
        return []
    return [wider for wider in dict.fromkeys([Query(query.type, query.namespace), Query(query.type)]) if wider != query]


def worth_listing(
    queries: Iterable[Query], few: int, *, cluster_wide: bool = False, peers: int = 0
) -> dict[Query, set[Query]]:
    """The lists to try in place of narrow reads, each with the queries that it would answer.

    A namespace is listed for more than `few` queries, or as many `peers`. With `cluster_wide`, the whole cluster is
    listed for more than `few` namespaces.
    """
    answered: dict[Query, set[Query]] = defaultdict(set)
    for query in queries:
        for wider in wider_queries(query):
            answered[wider].add(query)

    def is_many(wider: Query, narrow: set[Query]) -> bool:
        if wider.type.namespaced and not wider.namespace:
            return cluster_wide and len({query.namespace for query in narrow}) > few
        return max(len(narrow), peers) > few

    return {wider: narrow for wider, narrow in answered.items() if is_many(wider, narrow)}


def read_all(cluster: Cluster, refs: Iterable[ObjectRef], *, metadata_only: bool = False) -> dict[ObjectRef, Found]:
    """A failure stands in place of the object, since a failed read must never pass for an absence."""

    def type_of(ref: ObjectRef) -> ResourceType | ClusterError | None:
        try:
            return served_type(cluster, ref)
        except ClusterError as error:
            return error

    def listed(wider: Query) -> Mapping[Query, Found]:
        try:
            return _read_by_list(cluster, wider, lists[wider], metadata_only)
        except ClusterError as error:
            return dict.fromkeys(lists[wider], error)

    def single(query: Query) -> Found:
        try:
            return next(iter(read(cluster, query, metadata_only=metadata_only).items), None)
        except ClusterError as error:
            return error

    kinds = {ref: ObjectRef(ref.api_version, ref.kind, "", "") for ref in refs}
    types = cluster.threads.answers_to(type_of, set(kinds.values()))
    asked = {
        ref: Query.named(type, ref) if isinstance(type := types[kind], ResourceType) else type
        for ref, kind in kinds.items()
    }
    queries = [query for query in asked.values() if isinstance(query, Query)]
    lists = worth_listing(queries, FEW_WHEN_DISTANT if metadata_only and cluster.is_distant else FEW)
    found = {
        query: answer for part in cluster.threads.in_parallel(listed, list(lists)) for query, answer in part.items()
    }
    found |= cluster.threads.answers_to(single, [query for query in queries if query not in found], cluster.concurrency)
    return {ref: found[query] if isinstance(query, Query) else query for ref, query in asked.items()}


def _read_by_list(cluster: Cluster, wider: Query, narrow: set[Query], metadata_only: bool) -> Mapping[Query, Found]:
    """Those that it leaves out must be read one by one."""
    listing = read_unless_crowded(cluster, wider, len(narrow), metadata_only=metadata_only or holds_data(wider.type))
    if listing is None:
        return {}
    items = _by_name(listing)
    found = {query: items.get(query.name) for query in narrow}
    if metadata_only or not holds_data(wider.type):
        return found
    # The label of the app that applied them selects these objects' bodies, and nobody else's.
    bodies: dict[str, Resource] = {}
    for app, count in Counter(text_at(each, "metadata", "labels", APP_LABEL) for each in found.values()).items():
        if app and count > FEW:
            ours = Query(wider.type, wider.namespace, labels=f"{APP_LABEL}={app}")
            bodies |= _by_name(read_unless_crowded(cluster, ours, count, metadata_only=False) or Listing([]))
    return {query: bodies.get(query.name) for query in narrow if found[query] is None or query.name in bodies}


def _by_name(listing: Listing) -> dict[str, Resource]:
    return {text_at(item, "metadata", "name"): item for item in listing.items}


def _list(cluster: Cluster, query: Query, metadata_only: bool, most: float = float("inf")) -> Listing | None:
    items: list[Resource] = []
    version = ""
    for page in cluster.pages(
        query.type, query.namespace, labels=query.labels, fields=query.field_selector, metadata_only=metadata_only
    ):
        items = page.items if page.restarted else items + page.items
        version = page.resource_version
        if len(page.items) >= PAGE_SIZE and len(items) > most:
            return None
    return Listing(items, version)

"""The types that the API server serves: reading them from discovery, and finding them by kubectl's names."""

import difflib
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeVar
from urllib.parse import quote

import msgspec

from healthkit.cluster.errors import ApiError, ClusterError, UnknownTypeError
from healthkit.cluster.limit import Limit
from healthkit.cluster.messages import JSON, Request, decode
from healthkit.cluster.retries import retry
from healthkit.cluster.threads import Threads
from healthkit.cluster.transport import Transport
from healthkit.model.identity import group_of
from healthkit.model.resource import maps_at, text_at, texts_at

T = TypeVar("T")

_AGGREGATED = f"{JSON};g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,{JSON}"
# How old the cache may be. A client may live for days while CRDs come and go, so a miss is soon checked again.
_HIT_SECONDS, _LISTING_SECONDS, _MISS_SECONDS = 600.0, 30.0, 2.0
_DISAGREEMENT_SECONDS = 0.6


@dataclass(frozen=True)
class ResourceType:
    api_version: str
    kind: str
    plural: str
    namespaced: bool
    has_status: bool = field(default=False, compare=False)
    singular: str = field(default="", compare=False)
    verbs: tuple[str, ...] = field(default=(), compare=False)
    short_names: tuple[str, ...] = field(default=(), compare=False)
    categories: tuple[str, ...] = field(default=(), compare=False)

    @property
    def group(self) -> str:
        return group_of(self.api_version)

    @property
    def version(self) -> str:
        return self.api_version.rpartition("/")[2]

    @property
    def full_name(self) -> str:
        return f"{self.plural}.{self.group}" if self.group else self.plural

    def collection_path(self, namespace: str) -> str:
        scope = f"/namespaces/{_segment(namespace)}" if self.namespaced and namespace else ""
        return f"{version_path(self.api_version)}{scope}/{self.plural}"

    def object_path(self, namespace: str, name: str) -> str:
        if self.namespaced and not namespace:
            raise ApiError(400, "BadRequest", f"{self.kind}/{name} needs a namespace")
        return f"{self.collection_path(namespace)}/{_segment(name)}"


def version_path(api_version: str) -> str:
    group, _, version = api_version.rpartition("/")
    return f"/apis/{_segment(group)}/{_segment(version)}" if group else f"/api/{_segment(version)}"


def is_path_segment(name: str) -> bool:
    return name not in ("", ".", "..") and "/" not in name and "%" not in name


@lru_cache(maxsize=64)
def _segment(name: str) -> str:
    # The server decodes a path before routing it, so quoting alone would let "web/status" address something else.
    if not is_path_segment(name):
        raise ApiError(
            400, "BadRequest", f'"{name}" is no valid name: it may not be empty, "." or "..", or hold / or %'
        )
    return quote(name, safe=":", errors="replace")


CONFIG_MAPS = ResourceType("v1", "ConfigMap", "configmaps", namespaced=True)
NAMESPACES = ResourceType("v1", "Namespace", "namespaces", namespaced=False)
PODS = ResourceType("v1", "Pod", "pods", namespaced=True)
SECRETS = ResourceType("v1", "Secret", "secrets", namespaced=True)


class Catalog(msgspec.Struct, frozen=True):
    # By group version, in the server's order of preference: core first, and each group's best version first.
    versions: dict[str, list[ResourceType]]
    # Group versions whose types are unknown, with the cause.
    failing: dict[str, str] = msgspec.field(default_factory=dict)

    @property
    def types(self) -> list[ResourceType]:
        return [each for types in self.versions.values() for each in types]

    def resolve(self, name: str) -> list[ResourceType]:
        resource, _, qualifier = name.lower().partition(".")
        types = self.types
        if found := _named(types, resource, qualifier):
            return [found]
        if members := best_versions(each for each in types if name.lower() in each.categories):
            return members
        suspects = [each for each in self.failing if not qualifier or _qualifies(each, qualifier, loosely=True)]
        raise self._miss(f'resource type "{name}"', suspects, _suggestion(name, types))

    def preferred(self, group: str, kind: str) -> ResourceType:
        for each in self.types:
            if each.kind == kind and each.group == group:
                return each
        suspects = [each for each in self.failing if group_of(each) == group]
        raise self._miss(f"kind {kind} in {f'the group {group}' if group else 'the core group'}", suspects)

    def _miss(self, what: str, suspects: list[str], suggestion: str = "") -> ClusterError:
        if not suspects:
            return UnknownTypeError(f"the cluster has no {what}{suggestion}")
        causes = "; ".join(f"{each}: {self.failing[each]}" for each in suspects)
        return ClusterError(f"found no {what}, but discovery is incomplete ({causes}){suggestion}", transient=True)


def aggregated_types(api_version: str, version: dict[str, Any]) -> list[ResourceType]:
    return [
        ResourceType(
            api_version,
            text_at(entry, "responseKind", "kind"),
            text_at(entry, "resource"),
            entry.get("scope") == "Namespaced",
            any(each.get("subresource") == "status" for each in maps_at(entry, "subresources")),
            text_at(entry, "singularResource"),
            *_lists(entry),
        )
        for entry in maps_at(version, "resources")
        if text_at(entry, "responseKind", "kind")
    ]


def listed_types(api_version: str, document: dict[str, Any]) -> list[ResourceType]:
    entries = {text_at(entry, "name"): entry for entry in maps_at(document, "resources")}
    return [
        ResourceType(
            api_version,
            text_at(entry, "kind"),
            name,
            entry.get("namespaced") is True,
            f"{name}/status" in entries,
            text_at(entry, "singularName"),
            *_lists(entry),
        )
        for name, entry in entries.items()
        if "/" not in name
    ]


def listed_versions(document: dict[str, Any]) -> list[str]:
    """The group versions in a plain /api or /apis document."""
    names = texts_at(document, "versions")
    for group in maps_at(document, "groups"):
        versions = (group.get("preferredVersion"), *maps_at(group, "versions"))
        names += [text_at(version, "groupVersion") for version in versions]
    return [name for name in dict.fromkeys(names) if name]


def _lists(entry: dict[str, Any]) -> tuple[tuple[str, ...], tuple[str, ...], tuple[str, ...]]:
    return tuple(texts_at(entry, "verbs")), tuple(texts_at(entry, "shortNames")), tuple(texts_at(entry, "categories"))


def _named(types: list[ResourceType], resource: str, qualifier: str) -> ResourceType | None:
    # A full name beats a short one, and a whole group beats its beginning, as in `storageclass.storage`.
    for loosely in (False, True):
        scope = [each for each in types if not qualifier or _qualifies(each.api_version, qualifier, loosely=loosely)]
        for each in scope:
            if resource in (each.plural, each.singular or None, each.kind.lower()):
                return each
        for each in scope:
            if resource in each.short_names:
                return each
    return None


def _qualifies(api_version: str, qualifier: str, *, loosely: bool) -> bool:
    group, _, version = api_version.rpartition("/")
    return qualifier in (group, f"{version}.{group}") or (loosely and group.startswith(qualifier))


def best_versions(types: Iterable[ResourceType]) -> list[ResourceType]:
    best: dict[str, ResourceType] = {}
    for each in types:
        best.setdefault(each.full_name, each)
    return list(best.values())


def _suggestion(name: str, types: list[ResourceType]) -> str:
    spellings: dict[str, str] = {}
    for each in types:
        for spelling in (each.full_name, each.plural, each.kind.lower(), *each.short_names):
            spellings.setdefault(spelling, each.full_name)
    near = dict.fromkeys(spellings[each] for each in difflib.get_close_matches(name.lower(), spellings, cutoff=0.75))
    return f"; did you mean {' or '.join(near)}?" if near else ""


class _StillStartingError(ClusterError):
    pass


class Discovery:
    """Asks the server as late and as little as possible, and once for all threads."""

    def __init__(self, transport: Transport, threads: Threads) -> None:
        self._transport, self._threads = transport, threads
        self._catalog, self._catalog_read_at = Catalog({}), float("-inf")
        # By group version: when it was read, and its types or the reason why it failed.
        self._versions: dict[str, tuple[float, list[ResourceType] | str]] = {}
        self._locks: dict[str | None, threading.Lock] = {}

    def catalog(self, limit: Limit, max_age: float = _LISTING_SECONDS) -> Catalog:
        with self._reading(None, limit):
            if (began := time.monotonic()) - self._catalog_read_at > max_age:
                self._catalog, self._catalog_read_at = self._read_catalog(limit), time.monotonic()
                known = {name: (began, types) for name, types in self._catalog.versions.items() if types}
                self._versions = {**known, **{name: it for name, it in self._versions.copy().items() if it[0] > began}}
        # What was read since, one group version at a time, is newer.
        newer = {name: types for name, (_, types) in self._versions.copy().items() if not isinstance(types, str)}
        failing = {name: cause for name, cause in self._catalog.failing.items() if name not in newer}
        return Catalog(self._catalog.versions | newer, failing)

    def forget(self) -> None:
        self._catalog_read_at, self._versions = float("-inf"), {}

    def search(self, find: Callable[[Catalog], T], limit: Limit) -> T:
        catalog = self.catalog(limit)
        with suppress(ClusterError):
            return find(catalog)
        return find(self.catalog(limit, _MISS_SECONDS))

    def type_of(self, api_version: str, kind: str, limit: Limit, *, refresh: bool) -> ResourceType:
        for max_age in (0.0,) if refresh else (_HIT_SECONDS, _MISS_SECONDS):
            types = self._types_in(api_version, limit, max_age)
            if found := next((each for each in types if each.kind == kind), None):
                return found
        near = [each.kind for each in types if kind.lower() in (each.kind.lower(), each.plural)]
        hint = f"; did you mean {near[0]}?" if near else ""
        raise UnknownTypeError(f"the cluster has no kind {kind} in {api_version}{hint}")

    def _types_in(self, api_version: str, limit: Limit, max_age: float) -> list[ResourceType]:
        oldest = time.monotonic() - max_age
        read_at, types = self._versions.get(api_version, (float("-inf"), ""))
        if read_at > oldest and not isinstance(types, str):
            return types
        with self._reading(api_version, limit):
            read_at, types = self._versions.get(api_version, (float("-inf"), ""))
            if read_at > oldest and not isinstance(types, str):
                return types
            # A group that fails is not asked about again for each of its objects.
            if read_at > max(oldest, time.monotonic() - _MISS_SECONDS):
                raise ClusterError(str(types), transient=True)
            try:
                types = self._read_version(api_version, limit)
            except ApiError as error:
                cause = f"cannot discover the kinds of {api_version}: {error}"
                if error.status >= 500:
                    self._versions[api_version] = (time.monotonic(), cause)
                failure = ClusterError(cause, transient=error.status not in (401, 403))
                failure.retry_after = error.retry_after
                raise failure from None
            self._versions[api_version] = (time.monotonic(), types)
            return types

    def _reading(self, subject: str | None, limit: Limit) -> AbstractContextManager[None]:
        return limit.for_call().holding(self._locks.setdefault(subject, threading.Lock()), "discovery")

    def _read_version(self, api_version: str, limit: Limit) -> list[ResourceType]:
        if not all(map(is_path_segment, api_version.split("/", 1))):
            return []

        def read() -> list[ResourceType]:
            try:
                request = Request("GET", version_path(api_version), max_5xx_seconds=0.15)
                return listed_types(api_version, self._get(request, limit))
            except ApiError as error:
                if error.status != 404:
                    raise
                # A proxy can answer 404 too, so only the server's index proves absence.
                self._wait_until_started(limit)
                index = self._get(Request("GET", "/apis" if "/" in api_version else "/api"), limit)
                if api_version in listed_versions(index):
                    raise
                return []

        # The index and a group's own page disagree for a moment when a CRD comes or goes.
        return retry(
            read, limit, lambda error, failing_for: error.status == 404 and failing_for < _DISAGREEMENT_SECONDS
        )

    def _read_catalog(self, limit: Limit) -> Catalog:
        catalog = Catalog({})
        unread: list[str] = []
        self._wait_until_started(limit)
        for root in ("/api", "/apis"):
            document = self._get(Request("GET", root, accept=_AGGREGATED, large=True), limit)
            unread += listed_versions(document)
            catalog.versions.update({name: [] for name in listed_versions(document)})
            for group in maps_at(document, "items"):
                for version in maps_at(group, "versions"):
                    name = f"{text_at(group, 'metadata', 'name')}/{text_at(version, 'version')}".removeprefix("/")
                    stale = version.get("freshness") == "Stale"
                    catalog.versions[name] = [] if stale else aggregated_types(name, version)
                    if stale:
                        catalog.failing[name] = "its API service is not answering"

        def read(name: str) -> None:
            try:
                catalog.versions[name] = self._read_version(name, limit.narrowed(attempts=3))
            except ClusterError as error:
                catalog.failing[name] = str(error)

        self._threads.in_parallel(read, unread)
        if catalog.failing:
            # Groups that failed only because this caller ran out of time must not be remembered as failing.
            limit.next_wait("discovery")
        return catalog

    def _wait_until_started(self, limit: Limit) -> None:
        """A server that is starting already answers, with an index that lacks the custom groups."""

        def ask() -> None:
            try:
                self._transport.send(Request("GET", "/readyz", accept="*/*", max_5xx_seconds=0), limit)
            except ApiError as error:
                # Its other checks, such as that of a key service, say nothing about the index.
                if b"[-]poststarthook/" in error.body:
                    raise _StillStartingError(f"{self._transport.server} is still starting", transient=True) from None

        retry(ask, limit.for_call(), lambda error, _: isinstance(error, _StillStartingError))

    def _get(self, request: Request, limit: Limit) -> dict[str, Any]:
        document = decode(self._transport.send(request, limit), self._transport.server)
        if not document.keys() & {"resources", "groupVersion", "groups", "versions", "items"}:
            raise ClusterError(f"{self._transport.server}{request.path} is no discovery document")
        return document

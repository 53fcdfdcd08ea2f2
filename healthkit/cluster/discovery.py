"""The types that the API server serves: reading them from discovery, and finding them by kubectl's names."""

import difflib
import threading
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from healthkit.cluster.errors import ApiError, ClusterError, UnknownTypeError
from healthkit.cluster.limit import Limit
from healthkit.cluster.messages import JSON, Request, decode
from healthkit.model.resource import maps_at, text_at, texts_at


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
        return self.api_version.rpartition("/")[0]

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


def _segment(name: str) -> str:
    # The server decodes a path before routing it, so quoting alone would let "web/status" address something else.
    if not is_path_segment(name):
        raise ApiError(
            400, "BadRequest", f'"{name}" is no valid name: it may not be empty, "." or "..", or hold / or %'
        )
    return quote(name, safe=":", errors="replace")


@dataclass(frozen=True, slots=True)
class Catalog:
    # By group version, in the server's order of preference: core first, and each group's best version first.
    versions: dict[str, list[ResourceType]]
    # Group versions whose types are unknown, with the cause.
    failing: dict[str, str] = field(default_factory=dict)

    @property
    def types(self) -> list[ResourceType]:
        return [each for types in self.versions.values() for each in types]

    def resolve(self, name: str) -> list[ResourceType]:
        resource, _, qualifier = name.lower().partition(".")
        types = self.types
        if found := _named(types, resource, qualifier):
            return [found]
        if members := _best_versions(each for each in types if name.lower() in each.categories):
            return members
        suspects = [each for each in self.failing if not qualifier or _qualifies(each, qualifier, loosely=True)]
        raise self._miss(f'resource type "{name}"', suspects, _suggestion(name, types))

    def preferred(self, group: str, kind: str) -> ResourceType:
        for each in self.types:
            if each.kind == kind and each.group == group:
                return each
        suspects = [each for each in self.failing if each.rpartition("/")[0] == group]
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


def _best_versions(types: Iterable[ResourceType]) -> list[ResourceType]:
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


if TYPE_CHECKING:
    from healthkit.cluster.transport import Transport

_AGGREGATED = f"{JSON};g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,{JSON}"
# A group that fails is not asked about again for each of its objects.
_FAILURE_SECONDS = 2.0


class Discovery:
    def __init__(self, transport: "Transport") -> None:
        self._transport = transport
        self._catalog: Catalog | None = None
        self._versions: dict[str, list[ResourceType]] = {}
        self._failures: dict[str, tuple[float, str]] = {}
        self._locks: dict[str | None, threading.Lock] = {}

    def catalog(self, limit: Limit) -> Catalog:
        lock = self._acquire(None, limit)
        try:
            if self._catalog is None:
                self._catalog = self._read_catalog(limit)
        finally:
            lock.release()
        # What was read since, one group version at a time, is newer.
        newer = self._versions.copy()
        failing = {name: cause for name, cause in self._catalog.failing.items() if name not in newer}
        return Catalog(self._catalog.versions | newer, failing)

    def type_of(self, api_version: str, kind: str, limit: Limit, *, refresh: bool) -> ResourceType:
        types = None if refresh else self._known(api_version)
        if types is None:
            types = self._load(api_version, limit, refresh)
        for each in types:
            if each.kind == kind:
                return each
        near = [each.kind for each in types if kind.lower() in (each.kind.lower(), each.plural)]
        hint = f"; did you mean {near[0]}?" if near else ""
        raise UnknownTypeError(f"the cluster has no kind {kind} in {api_version}{hint}")

    def _known(self, api_version: str) -> list[ResourceType] | None:
        if api_version in self._versions:
            return self._versions[api_version]
        return (self._catalog.versions.get(api_version) or None) if self._catalog else None

    def _load(self, api_version: str, limit: Limit, refresh: bool) -> list[ResourceType]:
        lock = self._acquire(api_version, limit)
        try:
            if not refresh:
                if api_version in self._versions:
                    return self._versions[api_version]
                until, cause = self._failures.get(api_version, (float("-inf"), ""))
                if time.monotonic() < until:
                    raise ClusterError(cause, transient=True)
            try:
                types = self._versions[api_version] = self._read_version(api_version, limit)
            except ApiError as error:
                cause = f"cannot discover the kinds of {api_version}: {error}"
                transient = error.status not in (401, 403)
                if transient:
                    self._failures[api_version] = (time.monotonic() + _FAILURE_SECONDS, cause)
                raise ClusterError(cause, transient=transient) from None
            return types
        finally:
            lock.release()

    def _acquire(self, subject: str | None, limit: Limit) -> threading.Lock:
        lock = self._locks.setdefault(subject, threading.Lock())
        if not lock.acquire(blocking=False):
            limit.for_call().acquire(lock, "discovery")
        return lock

    def _read_version(self, api_version: str, limit: Limit) -> list[ResourceType]:
        if not all(map(is_path_segment, api_version.split("/", 1))):
            return []
        # The index and a group's own page disagree for a moment when a CRD comes or goes.
        pauses = [0.4, 0.2, 0.05]
        while True:
            try:
                document = self._get(Request("GET", version_path(api_version), refusals=3), limit)
            except ApiError as error:
                if error.status != 404:
                    raise
                # Anything on the way can answer 404, so only the server's index proves absence.
                index = self._get(Request("GET", "/apis" if "/" in api_version else "/api"), limit)
                if api_version not in listed_versions(index):
                    return []
                if not pauses or not limit.sleep(pauses.pop()):
                    raise
            else:
                return listed_types(api_version, document)

    def _read_catalog(self, limit: Limit) -> Catalog:
        catalog = Catalog({})
        unread: list[str] = []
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

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(read, unread))
        if catalog.failing:
            # Groups that failed only because this caller ran out of time must not be remembered as failing.
            limit.next_wait("discovery")
        return catalog

    def _get(self, request: Request, limit: Limit) -> dict[str, Any]:
        document = decode(self._transport.send(request, limit), self._transport.server)
        if not document.keys() & {"resources", "groupVersion", "groups", "versions", "items"}:
            raise ClusterError(f"{self._transport.server}{request.path} is no discovery document")
        return document

"""Asks the server which types it serves: as late and as little as possible, and once for all threads."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

from healthkit.cluster.catalog import Catalog, aggregated_types, listed_types, listed_versions
from healthkit.cluster.errors import ApiError, ClusterError, UnknownTypeError
from healthkit.cluster.limit import Limit
from healthkit.cluster.messages import JSON, Request, decode
from healthkit.cluster.types import ResourceType, is_path_segment, version_path
from healthkit.model.resource import maps_at, text_at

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

"""Connects to a cluster, and reads and writes its objects. Thread-safe; plain dicts in and out."""

from __future__ import annotations

import builtins
import copy
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any, Self, TypeVar

import msgspec

from healthkit.cluster.auth.access import find_access
from healthkit.cluster.auth.kubeconfig import Overrides
from healthkit.cluster.discovery import PODS, Discovery, ResourceType
from healthkit.cluster.errors import ApiError, ClusterError, NotSentError
from healthkit.cluster.limit import Limit
from healthkit.cluster.messages import JSON, Request, as_intent, decode, encode, status_error
from healthkit.cluster.retries import RetryRule, during_outage, is_outage, retry
from healthkit.cluster.threads import AT_ONCE, Threads
from healthkit.cluster.transport import Transport
from healthkit.model.identity import FIELD_MANAGER, is_built_in
from healthkit.model.resource import Resource, is_terminating, map_at, maps_at, text_at, uid_of
from healthkit.redaction.rejections import without_values_of

T = TypeVar("T")

# When connecting: the time without a deadline, how long to retry a server that is down, and how many Retry-Afters
# to wait out (client-go's number).
_CHECK_SECONDS, _DOWN_SECONDS, _BUSY_ANSWERS = 60.0, 1.0, 10
PAGE_SIZE = 500
_LIST_RESTARTS = 3
_MOST_LOG_BYTES = 2**20
_MOST_WARNINGS = 1000
# Beyond this round trip a request is mostly waiting, so more of them are sent at once.
_DISTANT_SECONDS = 0.02
_AT_ONCE_WHEN_DISTANT = 48
_METADATA = f"{JSON};as=PartialObjectMetadata;g=meta.k8s.io;v=v1,{JSON}"
_METADATA_LIST = f"{JSON};as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,{JSON}"


class Page(msgspec.Struct, frozen=True):
    items: list[Resource]
    restarted: bool = False  # the list expired and began again: forget the earlier pages
    resource_version: str = ""


class Cluster:
    def __init__(self, transport: Transport, namespace: str) -> None:
        self.namespace = namespace
        self.server = transport.server
        self._closed = threading.Event()
        self.limit = Limit(cancellations=(self._closed,))
        self._warnings: dict[str, None] = {}
        self._lists_may_lag = False
        # The live layer's `Destinations`: the other clusters that diagnoses may read.
        self.destinations: Any = None
        self._transport = transport
        self.threads = Threads()
        self._discovery = Discovery(transport, self.threads)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Cancels every call that is under way, whatever its limit."""
        self._closed.set()
        self._transport.close()
        self.threads.close()

    def join_background(self, seconds: float) -> None:
        """Waits for background work that has been told to stop."""
        deadline = time.monotonic() + seconds
        self.threads.join(deadline)
        self._transport.join(max(0.0, deadline - time.monotonic()))

    def within(self, deadline: float, cancelled: threading.Event | None = None) -> Cluster:
        """The same cluster, where no call outlasts this `time.monotonic()` deadline or an earlier one."""
        return self.limited(self.limit.narrowed(deadline, cancelled))

    def limited(self, limit: Limit) -> Cluster:
        """The same cluster under this limit alone."""
        other = copy.copy(self)
        other.limit = limit if self._closed in limit.cancellations else limit.narrowed(cancelled=self._closed)
        return other

    def retry(
        self,
        operation: Callable[[Cluster], T],
        rule: RetryRule = during_outage,
        note: Callable[[str], None] | None = None,
    ) -> T:
        """Repeats a whole operation while `rule` allows. The cluster that it is given sends each request only once."""
        limit = self.limit.for_call()
        return retry(partial(operation, self.limited(limit.narrowed(attempts=1))), limit, rule, note)

    @property
    def latency(self) -> float:
        """The seconds that the slowest recent answer took. A short time allowance should grow by it."""
        return self._transport.latency

    @property
    def round_trip(self) -> float:
        """The seconds that the fastest answer took, and at most one."""
        return min(self._transport.fastest_answer, 1.0)

    @property
    def is_distant(self) -> bool:
        return self.round_trip > _DISTANT_SECONDS

    @property
    def concurrency(self) -> int:
        """How many requests are worth sending at once."""
        return _AT_ONCE_WHEN_DISTANT if self.is_distant else AT_ONCE

    def open_connections(self, count: int) -> None:
        """On a distant server, where a new connection takes two round trips, opens some in the background."""

        def open_one() -> None:
            with suppress(ClusterError):
                self._transport.send(Request("GET", "/version"), self.limit.narrowed(attempts=1))

        for _ in range(min(count, self.concurrency) if self.is_distant else 0):
            self.threads.in_background("connect", open_one)

    def allowing_lag(self, allowed: bool = True) -> Cluster:
        """The same cluster, where a list by label may come from the server's cache. A watch must follow such a list.

        Otherwise the server may have to read every object of the namespace from etcd to find the few that match.
        """
        other = copy.copy(self)
        other._lists_may_lag = allowed
        return other

    def with_own_warnings(self) -> Cluster:
        """The same cluster, whose `warnings` are only those of requests made through it."""
        other = copy.copy(self)
        other._warnings = {}
        return other

    def warnings(self) -> builtins.list[str]:
        """The server's warnings since the last call of this."""
        warnings = builtins.list(self._warnings)
        for each in warnings:
            self._warnings.pop(each, None)
        return warnings

    def forget_types(self) -> None:
        """Has the next look-up ask the server again, as after a CRD has changed."""
        self._discovery.forget()

    def resolve(self, name: str) -> builtins.list[ResourceType]:
        return self._discovery.search(lambda catalog: catalog.resolve(name), self.limit)

    def types(self) -> builtins.list[ResourceType]:
        """Every type that is served, once for each of its versions."""
        return self._discovery.catalog(self.limit).types

    def silent_group_versions(self) -> builtins.list[str]:
        """Those whose API service does not answer, so that their types are unknown."""
        return [*self._discovery.catalog(self.limit).failing]

    def type_of(self, api_version: str, kind: str, *, refresh: bool = False) -> ResourceType:
        return self._discovery.type_of(api_version, kind, self.limit, refresh=refresh)

    def preferred_type(self, group: str, kind: str) -> ResourceType:
        return self._discovery.search(lambda catalog: catalog.preferred(group, kind), self.limit)

    def get(self, type: ResourceType, namespace: str, name: str, *, metadata_only: bool = False) -> Resource | None:
        request = Request("GET", type.object_path(namespace, name), accept=_METADATA if metadata_only else JSON)
        try:
            return _typed(self._call(request), type)
        except ApiError as error:
            if error.says_absent(name):
                return None
            raise

    def list(
        self,
        type: ResourceType,
        namespace: str = "",
        *,
        labels: str = "",
        fields: str = "",
        metadata_only: bool = False,
    ) -> builtins.list[Resource]:
        items: builtins.list[Resource] = []
        for page in self.pages(type, namespace, labels=labels, fields=fields, metadata_only=metadata_only):
            if page.restarted:
                items.clear()
            items += page.items
        return items

    def pages(
        self,
        type: ResourceType,
        namespace: str = "",
        *,
        labels: str = "",
        fields: str = "",
        metadata_only: bool = False,
    ) -> Iterator[Page]:
        query = {"labelSelector": labels, "fieldSelector": fields, "limit": str(PAGE_SIZE), "continue": ""}
        query["resourceVersion"] = "0" if labels and self._lists_may_lag else ""
        large = not fields.startswith("metadata.name=")
        accept = _METADATA_LIST if metadata_only else JSON
        request = Request("GET", type.collection_path(namespace), query, accept=accept, large=large)
        restarts, restarted = 0, False
        while True:
            try:
                document = self._call(request)
            except ApiError as error:
                if error.status != 410 or not query["continue"] or restarts == _LIST_RESTARTS:
                    raise
                # The token that comes with the 410 would go on from another moment, and could miss objects.
                query["continue"], restarts, restarted = "", restarts + 1, True
                continue
            # Some lists leave their items out when they have none, as ValidatingAdmissionPolicyList does in 1.30.
            if "items" not in document and not text_at(document, "kind").endswith("List"):
                raise ClusterError(f"{self.server} did not answer with a list of {type.plural}")
            items = [_typed(item, type) for item in maps_at(document, "items")]
            yield Page(items, restarted, text_at(document, "metadata", "resourceVersion"))
            query["continue"], restarted = text_at(document, "metadata", "continue"), False
            query["resourceVersion"] = ""
            if not query["continue"]:
                return

    def changes(
        self,
        type: ResourceType,
        namespace: str,
        *,
        labels: str = "",
        fields: str = "",
        since: str,
        seconds: int,
        metadata_only: bool = False,
    ) -> Iterator[tuple[str, Resource]]:
        """The events of one watch request, which the server ends after `seconds`."""
        query = {"watch": "true", "allowWatchBookmarks": "true", "labelSelector": labels, "fieldSelector": fields}
        query |= {"resourceVersion": since, "timeoutSeconds": str(seconds)}
        request = Request("GET", type.collection_path(namespace), query, accept=_METADATA if metadata_only else JSON)
        # If not even the end arrives, the connection is half open.
        for line in self._transport.stream(request, self.limit, silence=seconds * 1.2):
            event = decode(line, self.server)
            if event.get("type") == "ERROR":
                raise status_error(map_at(event, "object"))
            yield text_at(event, "type"), _typed(map_at(event, "object"), type)

    def apply(
        self, type: ResourceType, body: Resource, *, force: bool, dry_run: bool = False, validate: bool = True
    ) -> Resource:
        query = _write_options(dry_run, validate) | {"force": "true" if force else ""}
        request = Request("PATCH", self._path_of(type, body), query, content_type="application/apply-patch+yaml")
        return self._write(type, request, as_intent(body, namespaced=type.namespaced))

    def create(self, type: ResourceType, body: Resource, *, dry_run: bool = False, validate: bool = True) -> Resource:
        path = type.collection_path(self._namespace_of(body))
        request = Request("POST", path, _write_options(dry_run, validate), repeatable=dry_run)
        return self._write(type, request, as_intent(body, namespaced=type.namespaced))

    def replace(
        self, type: ResourceType, body: Resource, *, dry_run: bool = False, validate: bool | None = None
    ) -> Resource:
        # Sent again, it could conflict with its own first attempt. `retry` can read the object in between.
        request = Request("PUT", self._path_of(type, body), _write_options(dry_run, validate), repeatable=dry_run)
        return self._write(type, request, body)

    def patch(
        self,
        type: ResourceType,
        namespace: str,
        name: str,
        patch: dict[str, Any] | builtins.list[Any],
        *,
        dry_run: bool = False,
        validate: bool | None = None,
        manager: str = FIELD_MANAGER,
    ) -> Resource:
        content_type = f"application/{'merge' if isinstance(patch, dict) else 'json'}-patch+json"
        path = type.object_path(namespace, name)
        options = _write_options(dry_run, validate) | {"fieldManager": manager}
        request = Request("PATCH", path, options, content_type=content_type, repeatable=dry_run)
        return self._write(type, request, patch)

    def delete(
        self,
        type: ResourceType,
        namespace: str,
        name: str,
        *,
        uid: str,
        propagation: str = "Foreground",
        resource_version: str = "",
    ) -> bool:
        """Starts the deletion. True if the object with this UID is gone now; False if it may still be going."""
        preconditions = {"uid": uid} | ({"resourceVersion": resource_version} if resource_version else {})
        body = encode({"propagationPolicy": propagation, "preconditions": preconditions})
        try:
            answer = self._call(Request("DELETE", type.object_path(namespace, name), body=body))
        except ApiError as error:
            if error.says_absent(name) or (error.status == 409 and "UID in" in error.message):
                return True
            raise
        # What has to wait comes back with a deletionTimestamp. An aggregated API server may answer as it likes.
        names_it = uid in (uid_of(answer), text_at(answer, "details", "uid"))
        return is_built_in(type.group) and names_it and not is_terminating(answer)

    def log_tail(self, namespace: str, pod: str, container: str, *, previous: bool, lines: int) -> str:
        query = {"container": container, "previous": "true" if previous else "", "tailLines": str(lines)}
        path = f"{PODS.object_path(namespace, pod)}/log"
        # The server relays this to the node, which may be down for good.
        request = Request("GET", path, query | {"limitBytes": str(_MOST_LOG_BYTES)}, accept="*/*", max_5xx_seconds=0)
        log = self._transport.send(request, self.limit.narrowed(attempts=2))
        if len(log) >= _MOST_LOG_BYTES and lines > 1:
            # The kubelet cuts off the end, which matters most.
            return self.log_tail(namespace, pod, container, previous=previous, lines=max(lines // 20, 1))
        return log.decode(errors="replace")

    def _call(self, request: Request) -> dict[str, Any]:
        try:
            return decode(self._transport.send(request, self.limit), self.server)
        finally:
            # A scan reads for days, and never asks for its warnings.
            if request.warnings and len(self._warnings) < _MOST_WARNINGS:
                self._warnings.update(dict.fromkeys(request.warnings))

    def _write(self, type: ResourceType, request: Request, body: object) -> Resource:
        request.body = encode(body)
        try:
            return _typed(self._call(request), type)
        except ApiError as error:
            if type.full_name == "secrets" and isinstance(body, dict):
                error.message, error.details = without_values_of(body, [error.message, error.details])
                error.args, error.body = (error.message,), b""
            raise

    def _namespace_of(self, body: Resource) -> str:
        return text_at(body, "metadata", "namespace") or self.namespace

    def _path_of(self, type: ResourceType, body: Resource) -> str:
        return type.object_path(self._namespace_of(body), text_at(body, "metadata", "name"))


def _write_options(dry_run: bool, validate: bool | None = None) -> dict[str, str]:
    validation = "" if validate is None else "Strict" if validate else "Ignore"
    return {"fieldManager": FIELD_MANAGER, "dryRun": "All" if dry_run else "", "fieldValidation": validation}


def _typed(resource: Resource, type: ResourceType) -> Resource:
    if not isinstance(resource.get("metadata"), dict) or (resource.get("kind") == "Status" != type.kind):
        raise ClusterError(f"the server's answer is no {type.kind}")
    # Items of built-in lists carry no kind, and metadata alone comes as a kind of its own.
    resource["apiVersion"], resource["kind"] = type.api_version, type.kind
    return resource


def connect(
    *,
    kubeconfig: str | os.PathLike[str] | None = None,
    context: str | None = None,
    api_client: object | None = None,
    overrides: Overrides | None = None,
    limit: Limit | None = None,
) -> Cluster:
    """`api_client` is the kubernetes package's ApiClient. `limit` bounds this call, but no later one."""
    access = find_access(os.fspath(kubeconfig) if kubeconfig else None, context, api_client, overrides)
    with ExitStack() as on_failure:
        try:
            transport = Transport(access)
            cluster = Cluster(transport, access.namespace)
            on_failure.callback(cluster.close)
            transport.authenticate(limit or Limit())
            _check_server(transport, limit or Limit())
        except ClusterError as error:
            cause = str(error) if access.origin in str(error) else f"{error} ({access.origin})"
            raise ClusterError(cause, transient=error.transient) from None
        on_failure.pop_all()
    return cluster


def _check_server(transport: Transport, limit: Limit) -> None:
    """Waits for a server that is slow or busy, but not for one that is down: the address may simply be wrong."""
    began = time.monotonic()
    limit = limit.narrowed(began + _CHECK_SECONDS if limit.deadline is None else None)

    def rule(error: ClusterError, failing_for: float) -> bool:
        if error.retry_after:
            return failing_for < _BUSY_ANSWERS * error.retry_after
        # A connection that timed out is not tried again.
        waited = time.monotonic() - began if isinstance(error, NotSentError) else failing_for
        return is_outage(error) and waited < _DOWN_SECONDS

    try:
        # Unlike /version, this is closed to anonymous users, so it tests the credentials too.
        body = retry(partial(transport.send, Request("GET", "/api"), limit.narrowed(attempts=1)), limit, rule)
    except ApiError as error:
        verb = {401: "rejected the credentials", 403: "rejected the credentials", 429: "is overloaded"}
        message = f"{transport.server} {verb.get(error.status, 'is not serving the Kubernetes API')}: {error}"
        raise ClusterError(message, transient=error.transient) from None
    if "versions" not in decode(body, transport.server):
        raise ClusterError(f"{transport.server} is no Kubernetes API server")

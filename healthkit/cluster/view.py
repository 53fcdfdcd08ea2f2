"""The live objects around a resource, read for a diagnosis."""

from __future__ import annotations

import builtins
import re
import threading
import time
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from healthkit.cluster.client import Cluster
from healthkit.cluster.discovery import ResourceType
from healthkit.cluster.errors import ApiError, ClusterError, UnknownTypeError
from healthkit.model.errors import UnreadableError
from healthkit.model.identity import ObjectRef, group_of
from healthkit.model.resource import Resource, text_at
from healthkit.model.view import same_incarnation, secret_without_values

_LOG_LINES = 10
_LOG_SECONDS = 2.0

T = TypeVar("T")


class ClusterView:
    """Makes each read once, whether it works or not, so make a new one for each round. Thread-safe."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._locks: dict[Hashable, threading.Lock] = {}
        self._answers: dict[Hashable, Any] = {}
        self._failures: dict[Hashable, str] = {}
        self._outage = ""
        self._log_outage = ""

    def get(self, ref: ObjectRef) -> Resource | None:
        if not (type := self._type(ref.api_version, ref.kind)):
            return None
        namespace, is_secret = ref.namespace if type.namespaced else "", type.full_name == "secrets"

        def read() -> Resource | None:
            found = self._cluster.get(type, namespace, ref.name, metadata_only=is_secret)
            return secret_without_values(found) if found and is_secret else found

        return self._once(("get", type, namespace, ref.name), _access("get", type.full_name, namespace), read)

    def list(
        self, api_version: str, kind: str, namespace: str = "", *, labels: str = "", fields: str = ""
    ) -> builtins.list[Resource]:
        if not (type := self._type(api_version, kind)):
            return []
        namespace, is_secret = namespace if type.namespaced else "", type.full_name == "secrets"

        def read() -> builtins.list[Resource]:
            found = self._cluster.list(type, namespace, labels=labels, fields=fields, metadata_only=is_secret)
            return [secret_without_values(secret) for secret in found] if is_secret else found

        key = ("list", type, namespace, labels, fields)
        return [*self._once(key, _access("list", type.full_name, namespace), read)]

    def events(self, resource: Resource) -> builtins.list[Resource]:
        ref = ObjectRef.of(resource)
        name = re.sub(r"[\\,=]", r"\\\g<0>", ref.name)
        fields = f"involvedObject.kind={ref.kind},involvedObject.name={name}"
        # Events about a cluster-scoped object are kept in the default namespace.
        found = self.list("v1", "Event", ref.namespace or "default", fields=fields)
        return [event for event in found if same_incarnation(event, resource)]

    def log_tail(self, pod: Resource, container: str, *, previous: bool) -> str:
        ref = ObjectRef.of(pod)

        def read() -> str:
            # The API server passes this on to the node, and a dead node must not hold up each of its pods in turn.
            if self._log_outage:
                raise UnreadableError(self._log_outage)
            cluster = self._cluster.within(time.monotonic() + _LOG_SECONDS)
            try:
                log = cluster.log_tail(ref.namespace, ref.name, container, previous=previous, lines=_LOG_LINES)
            except ApiError as error:
                if error.status not in (400, 404):
                    raise
                return ""  # That run, or the pod, has gone meanwhile.
            except ClusterError as error:
                self._log_outage = f"cannot read logs from node {text_at(pod, 'spec', 'nodeName')}: {error}"
                raise UnreadableError(self._log_outage) from None
            # The kubelet says this with status 200.
            return "" if log.startswith("unable to retrieve container logs") else log

        return self._once(("log", ref, container, previous), _access("get", "pods/log", ref.namespace), read)

    def _type(self, api_version: str, kind: str) -> ResourceType | None:
        """None for a kind that is not installed: there are no such objects."""

        def discover() -> ResourceType | None:
            attempts: tuple[Callable[[], ResourceType], ...] = (
                lambda: self._cluster.type_of(api_version, kind),
                # Its CRD may be newer than what discovery remembers.
                lambda: self._cluster.type_of(api_version, kind, refresh=True),
                lambda: self._cluster.preferred_type(group_of(api_version), kind),
            )
            for attempt in attempts:
                try:
                    return attempt()
                except UnknownTypeError:
                    continue
            return None

        return self._once(("type", api_version, kind), f"look up the kind {kind}", discover, proves_outage=False)

    def _once(self, key: Hashable, access: str, read: Callable[[], T], *, proves_outage: bool = True) -> T:
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._answers and key not in self._failures:
                if self._outage:
                    raise UnreadableError(self._outage)
                try:
                    self._answers[key] = read()
                except ClusterError as error:
                    why = "RBAC forbids it" if isinstance(error, ApiError) and error.status == 403 else error
                    self._failures[key] = f"cannot {access}: {why}"
                    # With no answer from the server, every further read would wait just as long.
                    if proves_outage and not isinstance(error, ApiError):
                        self._outage = self._failures[key]
            if key in self._failures:
                raise UnreadableError(self._failures[key])
            answer: T = self._answers[key]
            return answer


def _access(verb: str, resource: str, namespace: str) -> str:
    return f"{verb} {resource}" + (f" in namespace {namespace}" if namespace else "")

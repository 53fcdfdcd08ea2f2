"""Keeps one list-and-watch going, whatever happens to its connections."""

import random
import threading
import time
from collections.abc import Callable

from healthkit.cluster.client import Cluster
from healthkit.cluster.errors import ApiError, ClusterError
from healthkit.cluster.retries import backoff
from healthkit.cluster.scope import Scope, is_refusal, name_selector
from healthkit.model.resource import int_at, text_at

WATCH_SECONDS = 30
_REFUSED_SECONDS = 30.0


class Stream:
    """Follows one name, or with None every name of the scope. `on_trouble` asks for direct reads meanwhile."""

    def __init__(self, cluster: Cluster, scope: Scope, name: str | None, on_trouble: Callable[[], None]) -> None:
        self.troubled = False
        self._stopped = threading.Event()
        self._interrupted = threading.Event()
        self._limit = cluster.limit.narrowed(cancelled=self._stopped)
        self._cluster = cluster.limited(self._limit)
        self._scope = scope
        self._name = name
        self._on_trouble = on_trouble
        self._version = ""
        self._failures = 0

    def start(self) -> None:
        self._cluster.in_background(f"watch-{self._scope.type.plural}", self._run)

    def stop(self) -> None:
        self._stopped.set()

    def reopen(self) -> None:
        """Resumes on a new connection, so the events that the old one held back still arrive."""
        self._interrupted.set()

    def _run(self) -> None:
        while self._limit.remaining:
            self._interrupted = threading.Event()
            began = time.monotonic()
            pause = 0.0
            try:
                self._follow()
            except ClusterError as error:
                if self._interrupted.is_set() or not self._limit.remaining:
                    continue
                pause = self._recover(error)
            # Something that ends every watch at once must not make us spin.
            self._failures = self._failures + 1 if time.monotonic() - began < 1 else 0
            self._limit.sleep(max(pause, backoff(self._failures - 1) if self._failures > 1 else 0))

    def _follow(self) -> None:
        scope = self._scope
        if not self._version:
            listed = scope.sightings().keys()
            self._version, _ = scope.relist(self._cluster, self._name)
            if self._name is None:
                # For names added meanwhile, neither this list nor the watch covers the time before it.
                scope.read(self._cluster, scope.sightings().keys() - listed)
        cluster = self._cluster.limited(self._limit.narrowed(cancelled=self._interrupted))
        seconds = round(WATCH_SECONDS * random.uniform(1, 1.3))
        fields = name_selector(self._name)
        self.troubled = False
        for change, resource in cluster.changes(
            scope.type, scope.namespace, fields=fields, since=self._version, seconds=seconds
        ):
            if change != "BOOKMARK":
                scope.on_event(resource, deleted=change == "DELETED")
            self._version = text_at(resource, "metadata", "resourceVersion") or self._version

    def _recover(self, error: ClusterError) -> float:
        """Returns the least time to wait."""
        # Our version has expired, or is ahead of a server that has just restarted.
        if isinstance(error, ApiError) and error.status in (410, 504):
            self._version = ""
            if error.status == 410:
                return 0
        self.troubled = True
        self._on_trouble()
        if is_refusal(error):
            return _REFUSED_SECONDS
        return (int_at(error.details, "retryAfterSeconds") or 0) if isinstance(error, ApiError) else 0

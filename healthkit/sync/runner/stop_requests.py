"""The two ways to cut a run short: a stop from its caller, and a termination asked for through its record."""

import threading
import time
from contextlib import suppress

from healthkit.cluster import Cluster, ClusterError
from healthkit.sync.engine.actions import StopRequestedError, TerminationRequestedError
from healthkit.sync.store.records import Store

_POLL_SECONDS = 1.0


class StopRequests:
    def __init__(self, stop: threading.Event) -> None:
        self.terminating = threading.Event()
        self._stop = stop
        self._closed = threading.Event()
        self._unraised: dict[threading.Event, Exception] = {stop: StopRequestedError()}

    @property
    def cancellations(self) -> tuple[threading.Event, ...]:
        return (*self._unraised, self._closed)

    @property
    def urgent(self) -> bool:
        return self._stop.is_set() or any(event.is_set() for event in self.cancellations)

    def raise_pending(self) -> None:
        """Each is raised once, so that the engine can still tidy up. Nothing follows a stop."""
        for event, error in self._unraised.items():
            if event.is_set():
                self._unraised = {} if event is self._stop else {self._stop: StopRequestedError()}
                raise error

    def listen_for_termination(self, cluster: Cluster, store: Store, operation_id: str) -> None:
        def listen() -> None:
            while not self.terminating.is_set() and not self._closed.wait(_POLL_SECONDS):
                brief = cluster.within(time.monotonic() + 5 * _POLL_SECONDS, self._closed)
                with suppress(ClusterError):
                    if store.termination_requested(brief, operation_id):
                        self.terminating.set()

        self._unraised = {self.terminating: TerminationRequestedError(), **self._unraised}
        cluster.in_background("terminate", listen)

    def close(self) -> None:
        self._closed.set()

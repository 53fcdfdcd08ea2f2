"""The right to change an app: its lease, kept through outages for as long as nobody else takes it."""

import os
import secrets
import socket
import threading
from collections.abc import Callable
from dataclasses import replace

from healthkit.cluster import Cluster, ClusterError
from healthkit.cluster.lease import Lease
from healthkit.sync.runner.outages import sitting_out
from healthkit.sync.store.record_format import RecordError
from healthkit.sync.store.records import Store, record_name

_ASK_AGAIN_SECONDS = 0.5


class AppLock:
    def __init__(self, cluster: Cluster, namespace: str, app: str) -> None:
        holder = f"{socket.gethostname()}/{os.getpid()}/{secrets.token_hex(3)}"
        self.store = Store(namespace, app, holder)
        self._lease = Lease(cluster, namespace, record_name(app), holder)
        self._lock = threading.Lock()
        self._in_doubt = False
        self._lost: RecordError | None = None

    def acquire(
        self, cluster: Cluster, while_waiting: Callable[[str], None], note: Callable[[str], None]
    ) -> str | None:
        """None once we hold it. Otherwise its holder, when the time is up."""
        holder = None
        while True:
            try:
                if (holder := sitting_out(cluster, lambda: self._lease.try_acquire(cluster), note)) is None:
                    return None
                while_waiting(holder)
            except ClusterError:
                if holder is None or cluster.limit.remaining:
                    raise
            if not cluster.limit.sleep(_ASK_AGAIN_SECONDS):
                return holder

    def confirm(self, cluster: Cluster) -> None:
        """Call before each write. Raises `RecordError` once another run has taken over."""
        if self._lease.held and not self._in_doubt:
            return
        with self._lock:
            if self._lost is None and (self._in_doubt or not self._lease.held):
                self._in_doubt = True
                try:
                    self._regain(cluster.limited(replace(cluster.limit, before_retry=None)))
                    self._in_doubt = False
                except RecordError as error:
                    self._lost = error
            if self._lost:
                raise self._lost

    def release(self) -> None:
        self._lease.release()

    def _regain(self, cluster: Cluster) -> None:
        """A free lease proves nothing: another run may have come and gone, even between our two looks at it."""
        self.store.confirm_ours(cluster)
        if holder := self._lease.try_acquire(cluster):
            raise RecordError(f"the lease lapsed, and {holder} has taken over")
        self.store.confirm_ours(cluster)

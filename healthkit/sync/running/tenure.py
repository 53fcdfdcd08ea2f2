"""The right to change an app: its lease, kept through outages for as long as nobody else takes it."""

import os
import secrets
import socket
import threading
from collections.abc import Callable

from healthkit.cluster import Cluster, ClusterError
from healthkit.cluster.lease import Lease
from healthkit.sync.running.record_format import RecordError
from healthkit.sync.running.store import Store, record_name

_ASK_AGAIN_SECONDS = 0.5


class Tenure:
    def __init__(self, cluster: Cluster, namespace: str, app: str) -> None:
        holder = f"{socket.gethostname()}/{os.getpid()}/{secrets.token_hex(3)}"
        self.store = Store(namespace, app, holder)
        self._lease = Lease(cluster, namespace, record_name(app), holder)
        self._lock = threading.Lock()
        self._lost: RecordError | None = None

    def acquire(self, cluster: Cluster, while_waiting: Callable[[str], None]) -> str | None:
        """None once we hold it. Otherwise its holder, when the time is up."""
        holder = None
        while True:
            try:
                if (holder := self._lease.try_acquire(cluster)) is None:
                    return None
            except ClusterError:
                if holder is None or cluster.limit.remaining:
                    raise
            while_waiting(holder)
            if not cluster.limit.sleep(_ASK_AGAIN_SECONDS):
                return holder

    def confirm(self, cluster: Cluster) -> None:
        """Call before each write. Raises `RecordError` once another run has taken over."""
        if self._lease.held and not self._lost:
            return
        with self._lock:
            try:
                if self._lost is None and not self._lease.held:
                    if holder := self._lease.try_acquire(cluster):
                        raise RecordError(f"the lease lapsed, and {holder} has taken over")
                    self._confirm_record(cluster)
            except RecordError as error:
                self._lost = error
            if self._lost:
                raise self._lost

    def release(self) -> None:
        self._lease.release()

    def _confirm_record(self, cluster: Cluster) -> None:
        try:
            self.store.confirm_ours(cluster)
        except ClusterError:
            # Holding the lease again proves nothing until the record has been seen.
            self._lease.release()
            raise

"""A Lease that keeps two runs apart. It does not fence: the holder must stop writing once `held` is false."""

import math
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

from healthkit.cluster.client import Cluster
from healthkit.cluster.discovery import ResourceType
from healthkit.cluster.errors import ApiError, ClusterError
from healthkit.cluster.limit import Limit
from healthkit.model.resource import Resource, int_at, map_at, text_at, uid_of

LEASES = ResourceType("coordination.k8s.io/v1", "Lease", "leases", namespaced=True)
_RELEASE_SECONDS = 3.0
_RACES = 5


def current_holder(cluster: Cluster, namespace: str, name: str) -> str | None:
    """Whom the record names. One read cannot tell whether they are still alive."""
    return _holder_of(cluster.get(LEASES, namespace, name)) or None


class Lease:
    def __init__(self, cluster: Cluster, namespace: str, name: str, holder: str, *, duration: float = 15) -> None:
        self._cluster = cluster
        self._namespace = namespace
        self._name = name
        self._holder = holder
        self._duration = duration
        # Tells our record from that of another run with the same holder name.
        self._acquire_time = ""
        self._held_until = float("-inf")
        self._held_until_by_wall = float("-inf")
        self._stopped = threading.Event()
        self._observed: tuple[object, float] = (None, 0.0)

    @property
    def held(self) -> bool:
        # The monotonic clock stands still while a laptop sleeps.
        in_time = time.monotonic() < self._held_until and time.time() < self._held_until_by_wall
        return in_time and not self._stopped.is_set()

    def try_acquire(self, cluster: Cluster | None = None) -> str | None:
        """None when we hold it, or else who does. Call it repeatedly: a record expires by staying unchanged.

        `cluster` puts its own limit on this call.
        """
        if self.held:
            return None
        cluster = cluster or self._cluster
        self._stopped.set()
        for _ in range(_RACES):
            record = cluster.get(LEASES, self._namespace, self._name)
            if record and _holder_of(record) and not self._is_ours(record) and not self._has_expired(record):
                return _holder_of(record)
            try:
                self._take(cluster, record)
            except ApiError as error:
                if error.status != 409 and not error.says_absent(self._name):
                    raise
            else:
                if self.held:
                    return None
        raise ClusterError(f"cannot take Lease/{self._name}: it keeps changing, or writes are slow", transient=True)

    def release(self) -> None:
        self._stopped.set()
        if not self._acquire_time:
            return
        # Release follows a deadline or an interrupt, so it has time of its own.
        cluster = self._cluster.limited(Limit(time.monotonic() + _RELEASE_SECONDS))
        with suppress(ClusterError):
            for _ in range(_RACES):
                record = cluster.get(LEASES, self._namespace, self._name)
                if not record or not self._is_ours(record) or self._give_up(cluster, record):
                    self._acquire_time = ""
                    return

    def _give_up(self, cluster: Cluster, record: Resource) -> bool:
        version = text_at(record, "metadata", "resourceVersion")
        try:
            cluster.delete(
                LEASES,
                self._namespace,
                self._name,
                uid=uid_of(record),
                propagation="Background",
                resource_version=version,
            )
        except ApiError as error:
            if error.status == 403:
                cluster.replace(LEASES, record | {"spec": {}})
            # A conflict is our own last renewal, which was still on its way.
            return error.status != 409
        return True

    def _take(self, cluster: Cluster, record: Resource | None) -> None:
        began = time.monotonic()
        if not (record and self._is_ours(record)):
            self._acquire_time = _now()
        spec = {
            "holderIdentity": self._holder,
            "leaseDurationSeconds": math.ceil(self._duration),
            "acquireTime": self._acquire_time,
            "renewTime": _now(),
        }
        if record:
            record = cluster.replace(LEASES, record | {"spec": spec})
        else:
            metadata = {"name": self._name, "namespace": self._namespace}
            body = {"apiVersion": LEASES.api_version, "kind": LEASES.kind, "metadata": metadata, "spec": spec}
            record = cluster.create(LEASES, body)
        self._extend(began)
        self._stopped = threading.Event()
        cluster.in_background("lease", partial(self._keep, record, self._stopped))

    def _keep(self, record: Resource | None, stopped: threading.Event) -> None:
        interval = self._duration * 2 / 15
        while record and not stopped.wait(interval) and self.held:
            began = time.monotonic()
            # One silent connection must not use up all the time that is left.
            limit = Limit(min(self._held_until, began + 2 * interval), (stopped,))
            with suppress(ClusterError):
                record = self._renew(self._cluster.limited(limit), record)
                if record and self.held:
                    self._extend(began)
        stopped.set()

    def _renew(self, cluster: Cluster, record: Resource) -> Resource | None:
        """None if it is no longer ours."""
        try:
            return cluster.replace(LEASES, _renewed(record))
        except ApiError as error:
            if error.status != 409 and not error.says_absent(self._name):
                raise
        live = cluster.get(LEASES, self._namespace, self._name)
        return cluster.replace(LEASES, _renewed(live)) if live and self._is_ours(live) else None

    def _extend(self, began: float) -> None:
        # Counted from before the write, and short of the duration, so we stop before anyone else may start.
        self._held_until = began + self._duration * 2 / 3
        self._held_until_by_wall = time.time() + self._held_until - time.monotonic()

    def _is_ours(self, record: Resource) -> bool:
        acquired = text_at(record, "spec", "acquireTime")
        return bool(acquired) and acquired == self._acquire_time and _holder_of(record) == self._holder

    def _has_expired(self, record: Resource) -> bool:
        # The holder's clock may be wrong, so its timestamps count only as signs of life.
        state, now = (uid_of(record), map_at(record, "spec")), time.monotonic()
        if state != self._observed[0]:
            self._observed = (state, now)
        return now - self._observed[1] >= (int_at(record, "spec", "leaseDurationSeconds") or self._duration)


def _holder_of(record: Resource | None) -> str:
    return text_at(record, "spec", "holderIdentity")


def _renewed(record: Resource) -> Resource:
    return record | {"spec": map_at(record, "spec") | {"renewTime": _now()}}


def _now() -> str:
    # The server insists on six fractional digits.
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")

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
from healthkit.cluster.retries import is_outage
from healthkit.model.resource import Resource, int_at, map_at, text_at, uid_of, version_of

LEASES = ResourceType("coordination.k8s.io/v1", "Lease", "leases", namespaced=True)
_RELEASE_SECONDS = 3.0
# A renewal is sent before the last has run out, so a Lease must last for several of the slowest writes.
_WRITES_PER_LEASE = 6
_LONGEST_RENEWAL_SECONDS = 36.0


def current_holder(cluster: Cluster, namespace: str, name: str) -> str | None:
    """Who holds the Lease. One read cannot tell whether they are still alive."""
    return _holder_of(cluster.get(LEASES, namespace, name)) or None


class Lease:
    def __init__(self, cluster: Cluster, namespace: str, name: str, holder: str, *, duration: float = 15) -> None:
        self._cluster = cluster
        self._namespace = namespace
        self._name = name
        self._holder = holder
        self._duration = duration
        self._interval = duration * 2 / 15
        # Another run may have the same holder name, but not the same acquireTime.
        self._acquire_time = ""
        self._held_until = float("-inf")
        self._held_until_by_wall = float("-inf")
        self._stopped = threading.Event()
        self._stopped.set()
        self._has_tried = False
        self.taken_from = ""  # the holder whose Lease had expired when we took it
        self._written: Resource | None = None
        self._observed: tuple[object, float] = (None, 0.0)

    @property
    def held(self) -> bool:
        # The monotonic clock stands still while a laptop sleeps.
        in_time = time.monotonic() < self._held_until and time.time() < self._held_until_by_wall
        return in_time and not self._stopped.is_set()

    @property
    def renewing(self) -> bool:
        """False once the Lease is released, deleted or taken. Until then a lapse ends with the next renewal."""
        return not self._stopped.is_set()

    def try_acquire(self, cluster: Cluster | None = None) -> str | None:
        """None when we hold it, or else who does. Call it repeatedly: a Lease expires by staying unchanged.

        `cluster` puts its own limit on this call.
        """
        if self.held:
            return None
        cluster = cluster or self._cluster
        self._stopped.set()
        if self._take_if_absent(cluster):
            return None
        record = cluster.get(LEASES, self._namespace, self._name)
        if record and _holder_of(record) and not self._is_ours(record) and not self._has_expired(record):
            return _holder_of(record)
        if not (record and self._is_ours(record)):
            self.taken_from = _holder_of(record)
        try:
            self._take(cluster, record)
        except ApiError as error:
            if not self._lost_a_race(error):
                raise
            record = cluster.get(LEASES, self._namespace, self._name)
            if record and _holder_of(record) and not self._is_ours(record):
                return _holder_of(record)
        if self.held:
            return None
        raise ClusterError(f"cannot take Lease/{self._name}: it keeps changing, or writes are slow", transient=True)

    def release(self) -> None:
        if not self.held:
            # It may be another's by now, so it is read before anything is written.
            self._written = None
        self._stopped.set()
        if not self._acquire_time:
            return
        # Release may follow a deadline or an interrupt, so it has time of its own.
        limit = Limit(time.monotonic() + _RELEASE_SECONDS + 2 * self._cluster.latency)
        with suppress(ClusterError):
            # A conflict may be with our own last renewal, which was still on its way.
            self._cluster.limited(limit).retry(self._give_up, self._is_worth_retrying)
            self._acquire_time = ""

    def _take_if_absent(self, cluster: Cluster) -> bool:
        """There is usually no Lease, so the first try saves the read."""
        if self._has_tried:
            return False
        self._has_tried = True
        try:
            self._take(cluster, None)
        except ApiError as error:
            # An account may be allowed to update a Lease that it may not create.
            if error.status not in (403, 409):
                raise
            self._acquire_time = ""
        return self.held

    def _give_up(self, cluster: Cluster) -> None:
        # The delete's preconditions fail if the Lease has changed since we wrote it. The next attempt then reads it.
        written, self._written = self._written, None
        record = written or cluster.get(LEASES, self._namespace, self._name)
        if not record or not self._is_ours(record):
            return
        uid, version = uid_of(record), version_of(record)
        try:
            cluster.delete(
                LEASES, self._namespace, self._name, uid=uid, propagation="Background", resource_version=version
            )
        except ApiError as error:
            if error.status != 403:
                raise
            cluster.replace(LEASES, record | {"spec": {}})

    def _take(self, cluster: Cluster, record: Resource | None) -> None:
        if not (record and self._is_ours(record)):
            self._acquire_time = _now()
        record, held_until = self._write(cluster, record)
        self._hold_until(held_until)
        self._stopped = threading.Event()
        cluster.threads.in_background("lease", partial(self._keep, record, self._stopped))

    def _keep(self, record: Resource | None, stopped: threading.Event) -> None:
        """Goes on after a lapse: a Lease that still names us has had no other holder meanwhile."""
        timeout = 2 * self._interval

        def renew(cluster: Cluster) -> None:
            nonlocal record
            # If this attempt fails, the next one must read the Lease again.
            known, record = record if self.held else None, None
            live = known or cluster.get(LEASES, self._namespace, self._name)
            if live is None or not self._is_ours(live):
                stopped.set()
                return
            record, held_until = self._write(cluster, live)
            if not stopped.is_set():
                self._hold_until(held_until)

        while not stopped.wait(self._interval):
            # Short at first, so that one silent connection does not use up all the time that is left.
            limit = Limit(time.monotonic() + max(timeout, 3 * self._cluster.latency), (stopped,))
            with suppress(ClusterError):
                self._cluster.limited(limit).retry(renew, self._is_worth_retrying)
            timeout = 2 * self._interval if limit.remaining else min(3 * timeout, _LONGEST_RENEWAL_SECONDS)

    def _write(self, cluster: Cluster, record: Resource | None) -> tuple[Resource, float]:
        """The written Lease, and until when it lets us write."""
        # It never shrinks: after a write with no answer, we would count on more time than others give us.
        duration = self._duration = max(self._duration, _WRITES_PER_LEASE * cluster.latency)
        # Counted from before the write, and short of the duration, so we stop before anyone else may start.
        held_until = time.monotonic() + duration * 2 / 3
        spec = {
            "holderIdentity": self._holder,
            "leaseDurationSeconds": math.ceil(duration),
            "acquireTime": self._acquire_time,
            "renewTime": _now(),
        }
        self._written = None
        metadata = {"name": self._name, "namespace": self._namespace}
        body = {"apiVersion": LEASES.api_version, "kind": LEASES.kind, "metadata": metadata, "spec": spec}
        written = cluster.replace(LEASES, record | {"spec": spec}) if record else cluster.create(LEASES, body)
        self._written = written
        return written, held_until

    def _hold_until(self, moment: float) -> None:
        self._held_until, self._held_until_by_wall = moment, time.time() + moment - time.monotonic()

    def _lost_a_race(self, error: ClusterError) -> bool:
        return error.status == 409 or (isinstance(error, ApiError) and error.says_absent(self._name))

    def _is_worth_retrying(self, error: ClusterError, failing_for: float) -> bool:
        return is_outage(error) or self._lost_a_race(error)

    def _is_ours(self, record: Resource) -> bool:
        acquired = text_at(record, "spec", "acquireTime")
        return bool(acquired) and acquired == self._acquire_time and _holder_of(record) == self._holder

    def _has_expired(self, record: Resource) -> bool:
        # The holder's clock may be wrong, so we only look at whether its timestamps change.
        state, now = (uid_of(record), map_at(record, "spec")), time.monotonic()
        if state != self._observed[0]:
            self._observed = (state, now)
        return now - self._observed[1] >= (int_at(record, "spec", "leaseDurationSeconds") or self._duration)


def _holder_of(record: Resource | None) -> str:
    return text_at(record, "spec", "holderIdentity")


def _now() -> str:
    # The server insists on six fractional digits.
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")

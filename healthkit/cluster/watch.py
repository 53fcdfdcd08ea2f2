"""Keeps the latest state of chosen objects: watches for speed, and direct reads in case a watch lies silent."""

import threading
import time
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from typing import Self

from healthkit.cluster.client import Cluster
from healthkit.cluster.discovery import ResourceType
from healthkit.cluster.limit import POLL_SECONDS
from healthkit.cluster.scope import FEW, Scope
from healthkit.cluster.sightings import Sighting
from healthkit.cluster.stream import Stream

__all__ = ["Sighting", "Watcher"]

RECHECK_SECONDS = 5.0
POLLING_SECONDS = 1.0  # while a watch is refused or failing
_LONGEST_RECHECK_SECONDS = 30.0
# Each stream costs a thread and a connection.
_NAMED_STREAMS = 64
# A failure should show in the sightings soon; the next round tries again.
_READ_ATTEMPTS = 3


class Watcher:
    def __init__(self, cluster: Cluster, on_change: Callable[[], None]) -> None:
        """`on_change` is called from the watcher's threads, and must be quick."""
        self._cluster = cluster
        self._on_change = on_change
        self._lock = threading.Lock()
        self._trackers: dict[tuple[ResourceType, str], _Tracker] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def track(self, type: ResourceType, namespace: str, names: Collection[str]) -> None:
        if not names:
            return
        key = _key(type, namespace)
        with self._lock:
            if key not in self._trackers:
                self._trackers[key] = _Tracker(self._cluster, *key, self._on_change)
            in_use = sum(tracker.stream_count for tracker in self._trackers.values())
            self._trackers[key].add(names, room=_NAMED_STREAMS - in_use)

    def latest(self, type: ResourceType, namespace: str, name: str) -> Sighting | None:
        tracker = self._trackers.get(_key(type, namespace))
        return tracker.scope.latest(name) if tracker else None

    def recheck(self) -> None:
        """Reads everything directly, now. Failures show in the sightings."""
        with self._lock:
            trackers = list(self._trackers.values())
        pool = ThreadPoolExecutor(8)
        try:
            list(pool.map(_Tracker.recheck, trackers))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def clear(self) -> None:
        with self._lock:
            trackers, self._trackers = self._trackers, {}
        for tracker in trackers.values():
            tracker.stop()

    def close(self) -> None:
        self.clear()


class _Tracker:
    """Runs the streams and the backstop of one scope."""

    def __init__(self, cluster: Cluster, type: ResourceType, namespace: str, on_change: Callable[[], None]) -> None:
        self._stopped = threading.Event()
        self._wake = threading.Event()
        self._cluster = cluster.limited(cluster.limit.narrowed(cancelled=self._stopped, attempts=_READ_ATTEMPTS))
        self._on_change = on_change
        self.scope = Scope(type, namespace, self._notify)
        self._streams: dict[str | None, Stream] = {}
        self._trouble_at = float("-inf")
        cluster.in_background(f"recheck-{type.plural}", self._backstop)

    @property
    def stream_count(self) -> int:
        return len(self._streams)

    def add(self, names: Collection[str], room: int) -> None:
        new = self.scope.add(names)
        if not new:
            return
        if None in self._streams:
            # The stream has passed over these names so far.
            self._wake.set()
        elif len(self._streams) + len(new) <= FEW and (len(new) <= room or (len(new) == 1 and not self._streams)):
            self._streams = self._streams | {name: self._open(name) for name in new}
        else:
            for stream in self._streams.values():
                stream.stop()
            self._streams = {None: self._open(None)}

    def recheck(self) -> None:
        for name in self.scope.read(self._cluster, self.scope.sightings()):
            if stream := self._streams.get(name) or self._streams.get(None):
                stream.reopen()

    def stop(self) -> None:
        self._stopped.set()
        self._wake.set()

    def _open(self, name: str | None) -> Stream:
        stream = Stream(self._cluster, self.scope, name, self._on_trouble)
        stream.start()
        return stream

    def _notify(self) -> None:
        if not self._stopped.is_set():
            self._on_change()

    def _on_trouble(self) -> None:
        self._trouble_at = time.monotonic()
        self._wake.set()

    def _backstop(self) -> None:
        began = ended = time.monotonic()
        cost = 0.0
        polled = False
        while self._cluster.limit.remaining:
            woken = self._wake.wait(POLL_SECONDS)
            self._wake.clear()
            if self._stopped.is_set():
                return
            streams = self._streams.values()
            troubled = self._trouble_at > began or any(stream.troubled for stream in streams)
            # Large sets are read less often, so that reading takes a small share of the time.
            pause = max(POLLING_SECONDS, 2 * cost) if troubled else max(RECHECK_SECONDS, 20 * cost)
            if (troubled and not polled) or time.monotonic() - ended >= min(pause, _LONGEST_RECHECK_SECONDS):
                began, polled = time.monotonic(), True
                self.recheck()
                ended = time.monotonic()
                failing = any(each and each.error for each in self.scope.sightings().values())
                cost = 0.0 if failing else min(ended - began, len(self.scope.sightings()) * 0.01)
                if failing:
                    self._trouble_at = ended
            elif woken and None in self._streams:
                self.scope.read(self._cluster, [name for name, each in self.scope.sightings().items() if each is None])


def _key(type: ResourceType, namespace: str) -> tuple[ResourceType, str]:
    return type, namespace if type.namespaced else ""

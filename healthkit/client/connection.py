"""What the calls of one Client share: its cluster or its snapshot, its checks, and the means to stop them."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

from healthkit.checks.evaluator import Evaluator, registry_of, stopped_at, with_earliest_time, with_trace
from healthkit.diagnosis.wording import some_of
from healthkit.manifests import Manifest, Sources, iter_manifests
from healthkit.manifests.dumps.dump import Dump, Index
from healthkit.manifests.text import STDIN
from healthkit.model.errors import HealthkitError, InputError
from healthkit.model.resource import Resource

if TYPE_CHECKING:
    from healthkit.cluster import Cluster
    from healthkit.cluster.limit import Limit

_WIND_DOWN_SECONDS = 2.0
_POLL_SECONDS = 0.1


class _Stop(threading.Event):
    """Also counts as set once the caller's event is. We never set that one, since other calls may share it."""

    def __init__(self, callers: threading.Event | None) -> None:
        super().__init__()
        self._callers = callers or threading.Event()

    def is_set(self) -> bool:
        return super().is_set() or self._callers.is_set()

    def wait(self, timeout: float | None = None) -> bool:
        end = time.monotonic() + (float("inf") if timeout is None else timeout)
        while not self.is_set() and (left := end - time.monotonic()) > 0:
            super().wait(min(left, _POLL_SECONDS))
        return self.is_set()


class Calls:
    """The calls that are under way, so that closing the Client can end them."""

    def __init__(self) -> None:
        self._threads: dict[threading.Event, threading.Thread] = {}  # by the call's stop
        self._changed = threading.Condition()

    @contextmanager
    def running(self, callers_stop: threading.Event | None) -> Iterator[threading.Event]:
        """Gives the event at which the call must stop."""
        stop = _Stop(callers_stop)
        with self._changed:
            self._threads[stop] = threading.current_thread()
        try:
            yield stop
        finally:
            with self._changed:
                del self._threads[stop]
                self._changed.notify_all()

    def stop_all(self, seconds: float) -> None:
        """Waits this long for them to end, so that a sync can save its record and release its Lease."""
        with self._changed:
            for stop in self._threads:
                stop.set()
            # A callback may close the client, and its own call cannot end before the callback does.
            others = {stop for stop, thread in self._threads.items() if thread is not threading.current_thread()}
            self._changed.wait_for(lambda: others.isdisjoint(self._threads), seconds)


@dataclass(kw_only=True, repr=False, eq=False)
class Connection:
    """`access` has the arguments of `cluster.connect`. With a `snapshot`, there is no cluster."""

    access: dict[str, Any]
    namespace: str
    evaluator: Evaluator | None
    customizations: list[Any]
    disable_plugins: list[str]
    argocd_cm: str | None
    destinations: dict[str, str]
    note: Callable[[str], None]
    snapshot: list[Sources] | None = None
    snapshot_time: datetime | None = None
    is_traced: bool = False
    calls: Calls = field(default_factory=Calls)

    def __post_init__(self) -> None:
        self._cluster: Cluster | None = None
        self._connecting = threading.Lock()
        self._others: list[Connection] = []

    def cluster(self, limit: Limit | None = None) -> Cluster:
        from healthkit.cluster import connect
        from healthkit.live.destinations import Destinations

        if self.snapshot is not None:
            raise HealthkitError("a snapshot can only be checked, explained and scanned; this call needs a cluster")
        with self._connecting:
            if self._cluster is None:
                destinations = Destinations(self.destinations, self.access["kubeconfig"])
                self._cluster = connect(**self.access, limit=limit)
                self._cluster.destinations = destinations
            else:
                # CRDs may have come or gone since the last call.
                self._cluster.forget_types()
            return self._cluster.with_own_warnings()

    def checks(self, cluster: Cluster | None) -> Evaluator:
        if self.evaluator is None:
            self.evaluator = self.load_checks(cluster)
        return with_trace(self.evaluator) if self.is_traced else self.evaluator

    def load_checks(self, cluster: Cluster | None) -> Evaluator:
        from_cluster = [_argocd_cm(cluster, self.argocd_cm)] if cluster and self.argocd_cm else []
        return Evaluator([*from_cluster, *self.customizations], disable_plugins=self.disable_plugins)

    def cluster_and_checks(self, limit: Limit) -> tuple[Cluster, Evaluator]:
        cluster = self.cluster(limit)
        return cluster, self.checks(cluster.limited(limit))

    def with_access(self, **changes: object) -> Connection:
        """The connection to another cluster. It is closed with this one."""
        access = self.access | changes
        if known := next((other for other in self._others if other.access == access), None):
            return known
        # Each cluster has its own argocd-cm.
        other = replace(self, access=access, evaluator=None if self.argocd_cm else self.evaluator)
        self._others.append(other)
        return other

    def read(self, sources: Sources, **options: Any) -> Iterator[Manifest]:
        return iter_objects(sources, self.note, **options)

    @cached_property
    def dump(self) -> Dump:
        dump, left_out = Dump(), list[str]()
        found = iter_objects(
            self.snapshot or [], self.note, dump=dump, on_skip=lambda *it: left_out.append(": ".join(it))
        )
        dump.objects = [manifest.resource for manifest in found]
        dump.recorded = self.snapshot_time or dump.recorded
        for what, files in (("skipped", left_out), ("could not read", dump.unreadable)):
            if files:
                self.note(f"{what} {files[0]}" if len(files) == 1 else f"{what} {len(files)} files, such as {files[0]}")
        if dump.index:
            self._note_missing_checks(dump.index)
        return dump

    def snapshot_checks(self) -> Evaluator:
        """Their clock stands at the snapshot's time, unless that is the present."""
        evaluator, dump = self.checks(None), self.dump
        if dump.recorded:
            return stopped_at(evaluator, dump.recorded)
        if dump.is_saved:
            return with_earliest_time(stopped_at(evaluator, dump.time()), dump.earliest_time)
        return evaluator

    def _note_missing_checks(self, index: Index) -> None:
        registry = registry_of(self.checks(None))
        for name in index.plugins:
            if name not in (*registry.plugin_names(), *self.disable_plugins):
                self.note(f"the snapshot was saved with the plugin {name}; without it, problems may be missed")
        if kinds := sorted(set(index.customized).difference(registry.customized_kinds())):
            self.note(f"the snapshot was saved with checks for {some_of(kinds)}; give them with -c for the same result")

    def close(self) -> None:
        for other in self._others:
            other.close()
        cluster, self._cluster = self._cluster, None
        if cluster:
            cluster.close()
            cluster.join_background(_WIND_DOWN_SECONDS)
            if cluster.destinations:
                cluster.destinations.close()


def _argocd_cm(cluster: Cluster, namespace: str) -> Resource:
    config_map = cluster.get(cluster.type_of("v1", "ConfigMap"), namespace, "argocd-cm")
    if config_map is None:
        raise HealthkitError(
            f'there is no ConfigMap/argocd-cm in the namespace "{namespace}"; name the one that Argo CD runs in'
        )
    return config_map


def iter_objects(sources: Sources, note: Callable[[str], None], **options: Any) -> Iterator[Manifest]:
    """The objects of an input, which must have some. `note` is told of each file that is left out."""
    options.setdefault("on_skip", lambda file, why: note(f"skipped {file}: {why}"))
    manifests = iter_manifests(sources, on_note=note, **options)
    if (first := next(manifests, None)) is None:
        paths = ", ".join(_paths_in(sources))
        raise InputError(f"no objects in {paths}" if paths else "there are no objects in the input")
    yield first
    yield from manifests


def _paths_in(sources: object) -> Iterator[str]:
    if isinstance(sources, str | os.PathLike):
        yield STDIN if sources == "-" else str(sources)
    elif isinstance(sources, list | tuple):
        for source in sources:
            yield from _paths_in(source)

"""The tracked objects of one type in one namespace, and the direct reads that keep them true."""

import threading
import time
from collections.abc import Callable, Collection
from functools import partial

from healthkit.cluster.client import Cluster
from healthkit.cluster.discovery import ResourceType
from healthkit.cluster.errors import ApiError, ClusterError
from healthkit.cluster.sightings import Record, Sighting
from healthkit.model.resource import Resource, text_at

# Up to this many names are watched and read one by one.
FEW = 8
# One GET costs about as much as this many items of a list.
_ITEMS_PER_GET = 20


def is_refusal(error: ClusterError) -> bool:
    """RBAC, or the type itself, does not allow the verb or the selector."""
    return isinstance(error, ApiError) and error.status in (400, 403, 405)


def name_selector(name: str | None) -> str:
    if name is None:
        return ""
    return "metadata.name=" + name.replace("\\", "\\\\").replace(",", "\\,").replace("=", "\\=")


class Scope:
    def __init__(self, type: ResourceType, namespace: str, on_change: Callable[[], None]) -> None:
        self.type = type
        self.namespace = namespace
        self._on_change = on_change
        self._lock = threading.Lock()
        self._records: dict[str, Record] = {}
        self._population = 0
        self._may_list = True

    def add(self, names: Collection[str]) -> list[str]:
        """Returns the names that are new."""
        with self._lock:
            new = [name for name in dict.fromkeys(names) if name not in self._records]
            self._records.update({name: Record() for name in new})
        return new

    def sightings(self) -> dict[str, Sighting | None]:
        with self._lock:
            return {name: record.sighting for name, record in self._records.items()}

    def latest(self, name: str) -> Sighting | None:
        with self._lock:
            record = self._records.get(name)
            return record.sighting if record else None

    def on_event(self, resource: Resource, *, deleted: bool) -> None:
        now = time.monotonic()
        name = text_at(resource, "metadata", "name")
        self._update({name: partial(Record.saw, resource=resource, started=now, now=now, deleted=deleted)})

    def read(self, cluster: Cluster, names: Collection[str]) -> list[str]:
        """Reads these directly, and returns those that had changed. A failure shows in their sightings."""
        started = time.monotonic()
        unread = list(names)
        changed: list[str] = []
        try:
            if self._may_list and len(names) > max(FEW, self._population / _ITEMS_PER_GET):
                try:
                    return self.relist(cluster, None)[1]
                except ClusterError as error:
                    if not is_refusal(error):
                        raise
                    self._may_list = False
            while unread:
                changed += self._read_one(cluster, unread[-1])
                unread.pop()
        except ClusterError as error:
            self.fail(unread, error, started)
        return changed

    def relist(self, cluster: Cluster, only: str | None) -> tuple[str, list[str]]:
        """Lists one name or all. Returns the resourceVersion to watch from, and the names that had changed."""
        started = time.monotonic()
        names = set(self.sightings()) if only is None else {only}
        found: dict[str, Resource] = {}
        version, population = "", 0
        for page in cluster.pages(self.type, self.namespace, fields=name_selector(only)):
            if page.restarted:
                found, population = {}, 0
            found |= {name: item for item in page.items if (name := text_at(item, "metadata", "name")) in names}
            version, population = page.resource_version, population + len(page.items)
        if only is None:
            self._population = population
        return version, self._update({name: _finding(found.get(name), version, started) for name in names})

    def fail(self, names: Collection[str], error: ClusterError, started: float) -> None:
        self._update(dict.fromkeys(names, partial(Record.failed, error=str(error), started=started)))

    def _read_one(self, cluster: Cluster, name: str) -> list[str]:
        started = time.monotonic()
        try:
            return self._update({name: _finding(cluster.get(self.type, self.namespace, name), "", started)})
        except ClusterError as error:
            if not is_refusal(error):
                raise
            # RBAC can allow a list but no get, and can differ from name to name.
            try:
                return self.relist(cluster, name)[1]
            except ClusterError:
                self.fail([name], error, started)
                return []

    def _update(self, updates: dict[str, Callable[[Record], None]]) -> list[str]:
        notify, changed = False, []
        with self._lock:
            for name, update in updates.items():
                if record := self._records.get(name):
                    before = record.sighting
                    update(record)
                    if record.sighting != before:
                        notify = True
                        if before is not None:
                            changed.append(name)
        if notify:
            self._on_change()
        return changed


def _finding(resource: Resource | None, list_version: str, started: float) -> Callable[[Record], None]:
    if resource is None:
        return partial(Record.missed, list_version=list_version, started=started, now=time.monotonic())
    return partial(Record.saw, resource=resource, started=started, now=time.monotonic())

"""What a dump holds, and the index that a snapshot of ours adds to it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec

from healthkit.model.conditions import conditions_of
from healthkit.model.errors import InputError
from healthkit.model.identity import ObjectKey, ObjectRef
from healthkit.model.ownership import created
from healthkit.model.pods import container_statuses
from healthkit.model.resource import Resource, maps_at, text_at
from healthkit.model.times import parse_time, utc_now

SNAPSHOT_VERSION = 1
INDEX_FILE, SCANNED_FILE, RELATED_FILE = "healthkit-snapshot.json", "scanned.json", "related.json"

_EPOCH = datetime.fromtimestamp(0, UTC)
_LAST_SEEN = {
    "Event": (("lastTimestamp",), ("deprecatedLastTimestamp",), ("series", "lastObservedTime")),
    "Lease": (("spec", "renewTime"),),
}
_CONDITION_TIMES = ("lastTransitionTime", "lastHeartbeatTime", "lastUpdateTime")
_CONTAINER_TIMES = (
    ("state", "running", "startedAt"),
    ("state", "terminated", "finishedAt"),
    ("lastState", "terminated", "finishedAt"),
)


class LogName(NamedTuple):
    namespace: str
    pod: str
    container: str
    previous: bool


class Read(NamedTuple):
    """One question to a cluster. With no more than a kind and a namespace, it stands for all such objects."""

    group: str
    kind: str
    namespace: str
    name: str = ""
    labels: str = ""
    fields: str = ""


class Unread(msgspec.Struct, frozen=True):
    """An object that a scan was to judge and could not read or, if `object` has no name, a whole list.

    `type` is its name among the skipped types, and `status` that of the HTTP answer, or 0.
    """

    object: ObjectRef
    type: str
    is_namespaced: bool
    status: int
    message: str


class Index(msgspec.Struct, kw_only=True):
    """What a scan asked, so that a snapshot can tell an object that did not exist from one that it did not save."""

    version: int = SNAPSHOT_VERSION
    time: datetime
    cluster: str = ""
    selector: str = ""
    # The installed plugins that the scan used, and the kinds for which it had the user's own checks.
    plugins: list[str] = msgspec.field(default_factory=list)
    customized: list[str] = msgspec.field(default_factory=list)
    # The objects that the scan was limited to, and those that have to exist.
    objects: list[ObjectRef] | None = None
    required: list[ObjectRef] = msgspec.field(default_factory=list)
    answered: list[Read] = msgspec.field(default_factory=list)
    failed: list[tuple[Read, str]] = msgspec.field(default_factory=list)
    # The type, the reason and the message of each thing that could not be read.
    skipped: list[tuple[str, str, str]] = msgspec.field(default_factory=list)
    unread: list[Unread] = msgspec.field(default_factory=list)
    # The UIDs of the pods whose Secrets could all be read, and are masked in their output.
    masked_pods: list[str] = msgspec.field(default_factory=list)
    # What is wrong with the app or the Helm release itself: its record, a reason and a message.
    record_faults: list[tuple[ObjectRef, str, str]] = msgspec.field(default_factory=list)
    # By id, when each problem began. For one that no timestamp dates, that is when the scan saw it.
    began: dict[str, datetime] = msgspec.field(default_factory=dict)


@dataclass
class Dump:
    objects: list[Resource] = field(default_factory=list)
    logs: dict[LogName, str] = field(default_factory=dict)
    # When it was made, if it says, and when its newest file was written, in seconds since the epoch.
    recorded: datetime | None = None
    written: float = 0.0
    # Whether any of it comes from a file or an archive. What a pipe or a program hands over is taken as new.
    is_saved: bool = False
    # Lists that it has in full, although they are empty.
    empty: set[Read] = field(default_factory=set)
    # Why each file that was left out cannot be read.
    unreadable: list[str] = field(default_factory=list)
    # Whether pods or workloads may be among them, so that finding no problem says nothing.
    lacks_workloads: bool = False
    index: Index | None = None
    # Objects that a snapshot's scan did not judge, and only read to explain others.
    related: set[ObjectKey] = field(default_factory=set)

    def add(self, other: "Dump", file: str) -> None:
        """All but its objects."""
        if self.index and other.index:
            raise InputError("only one snapshot can be read at a time", file)
        self.logs |= other.logs
        self.recorded = max(filter(None, (self.recorded, other.recorded)), default=None)
        self.written = max(self.written, other.written)
        self.is_saved |= other.is_saved
        self.empty |= other.empty
        self.unreadable += other.unreadable
        self.lacks_workloads |= other.lacks_workloads
        self.index, self.related = self.index or other.index, self.related | other.related

    def time(self) -> datetime:
        """The moment to which its ages count."""
        if self.recorded:
            return self.recorded
        now, newest = utc_now(), parse_time(max(map(created, self.objects), default=""))
        # A file that seems older than its objects has lost its time, or comes from a machine whose clock was wrong.
        is_credible = (newest.timestamp() if newest else 0) < self.written < now.timestamp()
        return datetime.fromtimestamp(self.written, UTC) if is_credible else now

    def earliest_time(self) -> datetime:
        """The earliest that it can have been made. A file's time is only the latest, since copying moves it."""
        latest = self.time()
        # A timestamp from the future shows only that some clock is wrong.
        return max((_EPOCH, *(moment for moment in timestamps_in(self.objects) if moment <= latest)))


def timestamps_in(objects: Iterable[Resource]) -> Iterator[datetime]:
    """Only of things that have happened, unlike a deletionTimestamp or the end of a certificate."""
    times: set[str] = set()
    for each in objects:
        times.add(created(each))
        times.update(text_at(each, *path) for path in _LAST_SEEN.get(each["kind"], ()))
        times.update(text_at(write, "time") for write in maps_at(each, "metadata", "managedFields"))
        times.update(text_at(condition, key) for condition in conditions_of(each) for key in _CONDITION_TIMES)
        for status in container_statuses(each) if each["kind"] == "Pod" else ():
            times.update(text_at(status, *path) for path in _CONTAINER_TIMES)
    return filter(None, map(parse_time, times))


def log_read(name: LogName) -> Read:
    return Read("", "pods/log", name.namespace, name.pod, "", name.container)


def events_read(ref: ObjectRef) -> Read:
    return Read("", "Event", ref.namespace, "", "", f"{ref.kind}/{ref.name}")

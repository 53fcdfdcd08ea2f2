"""What a wait, a sync or a delete tells its caller, along the way and at the end."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from healthkit.model.identity import ObjectRef
from healthkit.model.report import ResourceReport
from healthkit.model.times import format_duration
from healthkit.model.verdict import Status

# Four times the Lease's duration, since this compares the holder's clock with ours.
_PROBABLY_DEAD_SECONDS = 60.0


class Phase(StrEnum):
    """Where an operation stands. Running, in a result, means that it was interrupted and can be resumed."""

    RUNNING = "Running"
    SUCCEEDED = "Succeeded"
    FAILED = "Failed"
    TERMINATED = "Terminated"


class ApplyResult(StrEnum):
    """What became of one object: the `result` of its report."""

    APPLIED = "Applied"
    REJECTED = "Rejected"
    NOT_REACHED = "NotReached"
    SKIPPED = "Skipped"
    PRUNED = "Pruned"
    DELETED = "Deleted"
    DELETING = "Deleting"
    KEPT = "Kept"
    WOULD_CREATE = "WouldCreate"
    WOULD_CHANGE = "WouldChange"
    WOULD_RUN = "WouldRun"
    WOULD_PRUNE = "WouldPrune"
    WOULD_DELETE = "WouldDelete"
    UNCHANGED = "Unchanged"
    DEFERRED = "Deferred"


# A dry run found a change, or could not rule one out. Hooks do not count: they run on every sync.
DRIFT = (
    ApplyResult.WOULD_CREATE,
    ApplyResult.WOULD_CHANGE,
    ApplyResult.WOULD_PRUNE,
    ApplyResult.WOULD_DELETE,
    ApplyResult.DEFERRED,
)


@dataclass(frozen=True, kw_only=True)
class Progress:
    """The state of the current step. `done` of `total` objects are through; `note` is news to show once.

    Warnings that have one `topic` differ only in the object that they are `about`.
    """

    step: str
    done: int
    total: int
    resources: tuple[ResourceReport, ...] = ()
    note: str = ""
    is_warning: bool = False
    about: ObjectRef | None = None
    topic: str = ""


@dataclass(frozen=True)
class Span:
    """Where the time went. `start` counts from the start of the command; `slowest` names what passed last."""

    step: str
    start: float
    seconds: float
    succeeded: bool
    slowest: str = ""


@dataclass(frozen=True, kw_only=True)
class Result:
    """How it ended. On a failure, `reason` and `message` name the culprit and `step` says where.

    `resources` follows the order of the input, with pruned objects after it. `status` is the worst of them,
    leaving out hooks. `deferred` names the objects that only their own apply could validate. A dry run has
    `diffs`: a unified diff for each object that would be created or changed, with Secret values masked.
    `rollback` is the result of the rollback that followed a failed sync.
    """

    phase: Phase
    status: Status = Status.UNKNOWN
    reason: str = ""
    message: str = ""
    step: str = ""
    timed_out: bool = False
    seconds: float = 0.0
    resources: tuple[ResourceReport, ...] = ()
    warnings: tuple[str, ...] = ()
    deferred: tuple[ObjectRef, ...] = ()
    timeline: tuple[Span, ...] = ()
    diffs: Mapping[ObjectRef, str] = field(default_factory=dict, hash=False)
    rollback: "Result | None" = None

    @property
    def would_change(self) -> bool:
        """Whether a dry run found a change, or could not rule one out. Hooks do not count."""
        return any(report.result in DRIFT for report in self.resources)


@dataclass(frozen=True, kw_only=True)
class RunStatus:
    """A hook or a Job. `phase`, such as PreSync, is empty for one that an earlier sync left."""

    object: ObjectRef
    phase: str
    state: str
    reason: str
    message: str


@dataclass(frozen=True, kw_only=True)
class AppStatus:
    """An app's last `command`, from its record. `passed` lists the steps that it has been through.

    `holder` is the runner that has the app's Lease, or None if that cannot be read. `silent_for` is the number of
    seconds since it renewed the Lease.
    """

    app: str
    namespace: str
    command: str
    phase: Phase
    reason: str
    message: str
    step: str
    passed: tuple[str, ...]
    attempt: int
    started: str
    finished: str
    runs: tuple[RunStatus, ...]
    resources: tuple[ObjectRef, ...]
    holder: str | None = None
    silent_for: float = 0.0
    timeline: tuple[Span, ...] = ()


def is_abandoned(status: AppStatus) -> bool:
    """It is unfinished, and its runner has gone or is probably dead."""
    return status.phase is Phase.RUNNING and (status.holder == "" or status.silent_for > _PROBABLY_DEAD_SECONDS)


def runner_in_words(status: AppStatus) -> str:
    resume = "; run the same command to resume" if status.phase is Phase.RUNNING else ""
    if status.holder is None:
        return "unknown: the Lease cannot be read"
    if status.silent_for > _PROBABLY_DEAD_SECONDS:
        return f"{status.holder}, silent for {format_duration(status.silent_for)} and probably dead{resume}"
    return status.holder or (resume and f"none{resume}")


@dataclass(frozen=True, kw_only=True)
class App:
    """`status` is the worst live verdict on its objects, and `message` says why.

    `last_sync` is None if its record cannot be read. `sync_message` says what is amiss with that, if anything is.
    """

    name: str
    namespace: str
    last_sync: AppStatus | None = None
    status: Status = Status.UNKNOWN
    message: str = ""
    unhealthy: tuple[ResourceReport, ...] = ()
    sync_message: str = ""


@dataclass(frozen=True, kw_only=True)
class Revision:
    """One sync in an app's history. `revision` is its label, and `rollback_of` the number that it went back to."""

    number: int
    revision: str
    phase: Phase
    started: str
    finished: str
    rollback_of: int | None

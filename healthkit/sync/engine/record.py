"""What the cluster remembers of an app: enough to resume, and to prune. Never a manifest."""

from dataclasses import dataclass, field
from enum import StrEnum

import msgspec

from healthkit.model.identity import ObjectKey, ObjectRef
from healthkit.model.results import Phase, Result, Span


class RunState(StrEnum):
    INTENDED = "Intended"
    RUNNING = "Running"
    SUCCEEDED = "Succeeded"
    FAILED = "Failed"


@dataclass
class Run:
    """One execution of a hook or a Job. The object is annotated with `token`, so we know it without its UID."""

    object: ObjectRef
    hook: bool
    token: str
    state: RunState = RunState.INTENDED
    uid: str = ""
    holds_ttl: bool = False
    reason: str = ""
    message: str = ""

    @property
    def finished(self) -> bool:
        return self.state in (RunState.SUCCEEDED, RunState.FAILED)

    @property
    def operation_id(self) -> str:
        return self.token.partition("/")[0]

    @property
    def phase(self) -> str:
        return self.token.partition("/")[2].partition("/")[0]


class InventoryEntry(msgspec.Struct):
    """An object that we wrote. While it is `pending`, a write may have landed whose UID we do not know.

    `added_in` is the revision that brought it into the inventory, or 0 if that was before the history began.
    """

    object: ObjectRef
    wave: int
    hook: bool = False
    uid: str = ""
    pending: bool = False
    added_in: int = 0


@dataclass(frozen=True)
class Failure:
    reason: str
    message: str
    timed_out: bool = False

    def as_result(self, step: str) -> Result:
        return Result(phase=Phase.FAILED, reason=self.reason, message=self.message, step=step, timed_out=self.timed_out)


@dataclass
class Operation:
    """One sync or delete, over all its retries and resumes. `done` lists the steps that have passed.

    `revision` is its number in the history, if there is one. A rollback is a sync with a `rollback_of`.
    """

    id: str
    command: str
    digest: str
    started: str
    phase: Phase = Phase.RUNNING
    finished: str = ""
    attempt: int = 1
    step: str = ""
    done: list[str] = field(default_factory=list)
    runs: dict[str, Run] = field(default_factory=dict)
    failure: Failure | None = None
    timeline: list[Span] = field(default_factory=list)
    revision: int = 0
    rollback_of: int = 0


class StoredManifests(msgspec.Struct, frozen=True):
    """The Secrets `name`.1 to `name`.`parts`. They were `created` at this time by the API server's clock."""

    name: str
    parts: int
    checksum: str
    created: str


@dataclass
class RevisionEntry:
    """`helm_event` says which of Helm's hooks its syncs ran: "install", "upgrade" or "both". It is empty if unknown."""

    number: int
    label: str
    started: str
    phase: Phase = Phase.RUNNING
    finished: str = ""
    rollback_of: int = 0
    manifests: StoredManifests | None = None
    helm_event: str = ""


class DueRollback(msgspec.Struct, frozen=True):
    """A sync has failed, and its rollback has not ended. The same command knows it by `sync_id` and `digest`."""

    target: int
    sync_id: str
    digest: str
    step: str
    failure: Failure


class History(msgspec.Struct):
    """`revisions` has the oldest first. A `limit` of 0 means that the history is being removed.

    `undone` is the failed sync that the recorded operation has rolled back by itself. `asked` is false for the
    history that an app gets by default.
    """

    limit: int
    revisions: list[RevisionEntry] = msgspec.field(default_factory=list)
    due: DueRollback | None = None
    undone: DueRollback | None = None
    asked: bool = True

    def find(self, number: int) -> RevisionEntry | None:
        return next((each for each in self.revisions if each.number == number), None)


class NotKept(StrEnum):
    """Why the last sync stored no revision."""

    DECLINED = "Declined"
    FORBIDDEN = "Forbidden"
    NO_ROOM = "NoRoom"
    REFUSED = "Refused"
    SECRETS_ELSEWHERE = "SecretsElsewhere"


class Install(msgspec.Struct):
    """What earlier syncs did of an install that has yet to succeed. `is_up` once one got as far as PostSync."""

    succeeded: list[Run] = msgspec.field(default_factory=list)
    is_up: bool = False


class Record(msgspec.Struct):
    """`leftovers` are runs of earlier operations that may still be going, or whose TTL is still held back."""

    operation: Operation | None = None
    inventory: dict[ObjectKey, InventoryEntry] = msgspec.field(default_factory=dict)
    leftovers: list[Run] = msgspec.field(default_factory=list)
    delete_hooks: list[str] = msgspec.field(default_factory=list)
    history: History | None = None
    not_kept: NotKept | None = None
    install: Install | None = None

    @property
    def revisions(self) -> list[RevisionEntry]:
        return self.history.revisions if self.history else []

    def unfinished_runs(self) -> list[Run]:
        """What the next operation inherits: hooks that may still be running, and Jobs whose TTL is held back."""
        runs = self.operation.runs.values() if self.operation else ()
        return self.leftovers + [run for run in runs if run.holds_ttl or (run.hook and not run.finished)]

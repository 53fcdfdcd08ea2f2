"""The actions that the engine asks a runner to perform, and the exceptions that can interrupt it.

The engine is a generator: `answer = yield from SomeAction(...)`. A runner performs the action and sends the answer
back, or throws one of the exceptions below in its place.
"""

from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Generic, TypeVar

import msgspec

from healthkit.gate.decision import DEADLINE_EXCEEDED
from healthkit.gate.observation import Observation, Target
from healthkit.model.identity import ObjectKey, ObjectRef
from healthkit.model.resource import Resource
from healthkit.model.results import Progress
from healthkit.sync.engine.record import Failure, Record, StoredManifests
from healthkit.sync.planning.task import Task

T = TypeVar("T")
# The reason that the API server gives when a precondition fails.
CONFLICT = "Conflict"


class Action(msgspec.Struct, Generic[T]):
    def __iter__(self) -> "Steps[T]":
        answer: T = yield self
        return answer


Steps = Generator[Action[Any], Any, T]


class CutShortError(Exception):
    """Thrown into the engine in place of an answer."""


class FailedError(CutShortError):
    """This attempt cannot go on."""

    def __init__(self, reason: str, message: str, *, timed_out: bool = False) -> None:
        super().__init__(message)
        self.failure = Failure(reason, message, timed_out)


class RecordLostError(CutShortError):
    """The lease is gone or the record cannot be written, so nothing more may be changed."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.message)
        self.failure = failure


class StopRequestedError(CutShortError):
    """Stop here, ready to be resumed."""


class TerminationRequestedError(CutShortError):
    """End the operation and kill its hooks."""


class Written(msgspec.Struct, frozen=True):
    resource: Resource
    changed: bool = True


@dataclass(frozen=True)
class Refused:
    reason: str
    message: str
    is_outage: bool = False

    def as_error(self, message: str) -> FailedError:
        return FailedError(self.reason, message, timed_out=self.reason == DEADLINE_EXCEEDED)


class Activity(Enum):
    """What a hook is doing. IDLE is finished, or has nothing to run; STALLED has work to do, and is not doing it."""

    RUNNING = auto()
    STALLED = auto()
    IDLE = auto()


class Inspection(msgspec.Struct, frozen=True):
    """`has_result` says that its check calls it Healthy, or failed for good. `succeeded` is the first of these."""

    resource: Resource
    activity: Activity
    has_result: bool
    succeeded: bool = False


class Now(Action[float]):
    """Seconds since the epoch, on a clock that never jumps."""


class Sleep(Action[None]):
    seconds: float


class Allow(Action[None]):
    """Sets the deadline for all later actions."""

    until: float


class Notify(Action[None]):
    progress: Progress


class Save(Action[None]):
    """`upcoming` are applied next, so they may be read meanwhile."""

    record: Record
    upcoming: Sequence[ObjectRef] = ()


class Forget(Action[None]):
    """Deletes the record."""


class StoreManifests(Action[StoredManifests]):
    revision: int
    manifests: Sequence[Resource]


class SweepManifests(Action[None]):
    """Deletes the app's stored manifests, except those of these names."""

    keep: Collection[str]


class Validate(Action[Mapping[Task, Refused]]):
    """Has the server try these tasks without storing anything."""

    tasks: Sequence[Task]


class Apply(Action[Sequence[Written | Refused | None]]):
    """Applies bodies in parallel. The answer is None for one that was interrupted. `upcoming` are applied next."""

    bodies: Sequence[Resource]
    upcoming: Sequence[ObjectRef] = ()


class Create(Action[Written | Refused]):
    body: Resource


class Delete(Action[Sequence[Refused | None]]):
    """Starts deleting each object, if it still has that UID.

    `versions` has a resourceVersion for some UIDs. If that object has been written since, the answer is a `CONFLICT`.
    """

    objects: Sequence[tuple[ObjectRef, str]]
    versions: Mapping[str, str] = msgspec.field(default_factory=dict)


class RestoreTtl(Action[None]):
    object: ObjectRef
    uid: str


class Read(Action[Sequence[Resource | Refused | None]]):
    """Reads each object directly, its metadata at least. None means that it does not exist."""

    objects: Sequence[ObjectRef]


class ListContents(Action[Sequence[ObjectRef] | Refused]):
    """Lists what deleting this Namespace or CRD would take with it, other than the dependents of `going`."""

    parent: ObjectRef
    going: frozenset[ObjectKey] = frozenset()


class FindNotRolledBack(Action[list[tuple[ObjectRef, str]]]):
    """At the end of a rollback, finds what still has a later revision's values. Each comes with what to do about it."""


class Inspect(Action[Inspection | None]):
    object: ObjectRef


class Observe(Action[Sequence[Observation]]):
    """Answers when there is news of a target, or after `max_wait` seconds. `direct` reads and diagnoses afresh."""

    targets: Sequence[Target]
    max_wait: float = 0.0
    direct: bool = False


def drive(steps: Steps[T], answer_to: Callable[[Action[Any]], object]) -> T:
    """A CutShortError from `answer_to` is thrown into the steps. Any other exception abandons them."""
    try:
        action = next(steps)
        while True:
            try:
                answer = answer_to(action)
            except CutShortError as error:
                action = steps.throw(error)
            else:
                action = steps.send(answer)
    except StopIteration as end:
        result: T = end.value
        return result

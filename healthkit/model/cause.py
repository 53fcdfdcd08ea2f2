"""Why a resource is not Healthy."""

from collections.abc import Iterable, Iterator
from dataclasses import KW_ONLY, dataclass, replace
from datetime import datetime

from healthkit.model.identity import ObjectRef
from healthkit.model.verdict import SeverityName

POD_STOPPED = "PodStopped"
PULLING_IMAGE = "PullingImage"
CRASH_REASONS = frozenset({"CrashLoop", "OOMKilled"})

# Faults that rarely mend by themselves: the gate gives them the grace period, not the whole deadline.
STUCK_REASONS = frozenset(
    {"ImagePullFailed", "SecretNotFound", "ConfigMapNotFound", "ServiceAccountNotFound"}
    | {"KeyNotFound", "ContainerConfigError"}
    | CRASH_REASONS
)


@dataclass(frozen=True)
class Cause:
    """The object at fault, the evidence (`message`) and the next step (`hint`).

    How much it weighs:

    - `certain` is false for a guess, which fails no gate.
    - `terminal`: it cannot recover without a change, so the gate fails at once.
    - `fault`: it does not mend by itself. The gate gives it the grace period, and a scan reports it at once. By
      default that holds for the reasons of a pod that cannot run, such as CrashLoop.
    - `urgent`: a scan reports it at once, but the gate keeps its whole deadline, since a later step may mend it.
    - `routine`: it is a normal step of a start.
    - `blocking` is false if the object's own state, which it explains, holds nothing up.
    - `remark`: it only says how far the search got, so it is never a root cause.
    - `severity` is its weight in a scan. A certain finding that is critical also holds the gate.

    Causes with one `key` are one problem, and a cause with a key is the root whatever is beneath it. `missing` is an
    object that does not exist: causes that lack the same one are one problem too. `incomplete` is one that exists
    and lacks what is needed, such as a key. `context` names the cluster if it is in another one, `since` is when it
    began, and `link` is the URL of a runbook. `says_age` is true if the message tells how long it has lasted, so that
    a scan's line does not add that.

    `log` is what a container wrote: the end of its log, its termination message, or the output of a probe or a hook.
    `secrets_masked` is true if all the Secrets of its pod could be read, and their values are masked in it.
    """

    object: ObjectRef
    reason: str
    message: str
    _: KW_ONLY
    hint: str = ""
    terminal: bool = False
    certain: bool = True
    causes: tuple["Cause", ...] = ()
    log: str = ""
    secrets_masked: bool = False
    fault: bool | None = None
    urgent: bool = False
    routine: bool = False
    blocking: bool = True
    remark: bool = False
    severity: SeverityName | None = None
    key: str = ""
    missing: ObjectRef | None = None
    incomplete: ObjectRef | None = None
    context: str = ""
    since: datetime | None = None
    link: str = ""
    says_age: bool = False

    def __post_init__(self) -> None:
        if self.fault is None:
            object.__setattr__(self, "fault", self.reason in STUCK_REASONS)


def with_log(message: str, log: str) -> str:
    """A message as it is printed, and as JSON has it."""
    return message + "".join(f"\nlog: {line}" for line in log.splitlines())


def walk_causes(causes: Iterable[Cause]) -> Iterator[Cause]:
    """Each cause, then the causes behind it."""
    for cause in causes:
        yield cause
        yield from walk_causes(cause.causes)


def is_stuck(causes: Iterable[Cause]) -> bool:
    """Whether one of them, at any depth, is certainly a fault."""
    return any(cause.certain and cause.fault for cause in walk_causes(causes))


def not_terminal(causes: Iterable[Cause]) -> tuple[Cause, ...]:
    return tuple(replace(cause, terminal=False, causes=not_terminal(cause.causes)) for cause in causes)


def as_faults(causes: Iterable[Cause]) -> tuple[Cause, ...]:
    """What would fail the gate at once gets its grace period instead."""
    return tuple(
        replace(it, terminal=False, fault=it.fault or it.terminal, causes=as_faults(it.causes)) for it in causes
    )


def as_guesses(causes: Iterable[Cause]) -> tuple[Cause, ...]:
    """For faults that are real but may belong to an older spec, so that no gate acts on them."""
    return tuple(replace(cause, terminal=False, certain=False, causes=as_guesses(cause.causes)) for cause in causes)

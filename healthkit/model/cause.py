"""Why a resource is not Healthy."""

from collections.abc import Iterable, Iterator
from dataclasses import KW_ONLY, dataclass

from healthkit.model.identity import ObjectRef

WAIT_FOR_FIRST_CONSUMER = "WaitForFirstConsumer"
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

    `terminal` says that it cannot recover without a change. `certain` is false for a guess.
    """

    object: ObjectRef
    reason: str
    message: str
    _: KW_ONLY
    hint: str = ""
    terminal: bool = False
    certain: bool = True
    causes: tuple["Cause", ...] = ()


def walk_causes(causes: Iterable[Cause]) -> Iterator[Cause]:
    """Each cause, then the causes behind it."""
    for cause in causes:
        yield cause
        yield from walk_causes(cause.causes)

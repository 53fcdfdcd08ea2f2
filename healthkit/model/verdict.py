"""What a check says about one resource."""

from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass, field
from enum import StrEnum
from typing import Literal

from healthkit.model.resource import Resource

# The generic check's reason when it has nothing to go on. The gate marks such a pass as assumed.
NO_STATUS = "NoStatus"
# The status has content that no check understands. This pass is assumed too.
UNREAD_STATUS = "UnreadStatus"
# The kind's CRD allows no status, so there is nothing to wait for and nothing is assumed.
PASSIVE = "Passive"
# A check knows that no controller reports on this object. The gate treats it as it does Passive.
STATIC = "Static"
# Healthy by its own status, but yet to take up what its source offers. A wait for the revision that it is at passes.
BEHIND_SOURCE = "BehindSource"
# A script returned nothing for this object.
NO_VERDICT = "NoVerdict"
# The object, or something that its check needs, could not be read. The gate keeps waiting.
READ_FAILED = "ReadFailed"


class Status(StrEnum):
    """A resource's health, from best to worst."""

    HEALTHY = "Healthy"
    SUSPENDED = "Suspended"
    PROGRESSING = "Progressing"
    MISSING = "Missing"
    DEGRADED = "Degraded"
    UNKNOWN = "Unknown"

    @classmethod
    def worst(cls, statuses: Iterable["Status"]) -> "Status":
        """The worst of `statuses`; Healthy when there are none."""
        return cls(max(statuses, key=_RANK.__getitem__, default=cls.HEALTHY))


class Severity(StrEnum):
    """Critical when something that should serve does not."""

    CRITICAL = "critical"
    WARNING = "warning"


SeverityName = Severity | Literal["critical", "warning"]
_RANK = {status: rank for rank, status in enumerate(Status)}


def advice_fault(link: str, severity: object) -> str:
    """What is wrong with the link or the severity that a check gave. Empty if both are valid or left out."""
    # A page makes the link clickable, so no other scheme will do.
    if link and not link.lower().startswith(("https://", "http://")):
        return "link must be a URL that starts with https:// or http://"
    return "" if severity in (None, *Severity) else 'severity must be "critical" or "warning"'


@dataclass(frozen=True)
class Verdict:
    """A status, with the words and flags that people and sync engines act on.

    `reason` is a CamelCase code for programs. `terminal` marks a Degraded resource that cannot recover without a
    change. `blocking` is false for a state that must not hold a wave. `hint` is the next step, `link` the URL of a
    runbook, and `severity` its weight in a scan.

    The evaluator fills in `source`, and sets `_allow_stale` on a failure that its check wants to stand although the
    status is stale. If its kind can be paused outside its spec, a Suspended verdict gets `_is_paused`, which tells
    whether a manifest asks for that.
    """

    status: Status
    message: str = ""
    _: KW_ONLY
    reason: str = ""
    terminal: bool = False
    blocking: bool = True
    hint: str = ""
    link: str = ""
    severity: SeverityName | None = None
    source: str = ""
    _allow_stale: bool = field(default=False, repr=False, compare=False)
    _is_paused: Callable[[Resource], bool] | None = field(default=None, repr=False, compare=False)

"""What the gate is told about one resource."""

from dataclasses import KW_ONLY, dataclass

from healthkit.model.cause import Cause
from healthkit.model.resource import Resource
from healthkit.model.verdict import Verdict

# The reason of an Unknown verdict that stands in for a read that failed.
READ_FAILED = "ReadFailed"


@dataclass(frozen=True)
class Observation:
    """A resource as last read, with its verdict, its causes and what our own apply returned.

    `manifest` is what was asked for, where that is known. `changed` is false when the apply left the spec as it was.
    `status_subresource` is false for a CRD without one, whose status always lags its generation.
    """

    resource: Resource
    verdict: Verdict
    causes: tuple[Cause, ...] = ()
    applied: Resource | None = None
    _: KW_ONLY
    manifest: Resource | None = None
    changed: bool = True
    status_subresource: bool = True

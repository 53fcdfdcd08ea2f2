"""One resource's line in a command's result."""

from dataclasses import KW_ONLY, dataclass

from healthkit.model.cause import Cause
from healthkit.model.identity import ObjectRef
from healthkit.model.verdict import Verdict


@dataclass(frozen=True)
class ResourceReport:
    """A verdict with its causes.

    `result` is what a sync did with the object. `assumed` marks a pass without a status to go on.
    """

    object: ObjectRef
    verdict: Verdict
    causes: tuple[Cause, ...] = ()
    _: KW_ONLY
    result: str = ""
    assumed: bool = False

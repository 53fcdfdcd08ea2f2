"""What a plugin hands to the evaluator."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from datetime import datetime

from healthkit.model.resource import Resource
from healthkit.model.verdict import Verdict


@dataclass(frozen=True, slots=True)
class Context:
    """What a check may know besides the resource."""

    now: datetime


@dataclass(frozen=True)
class Check:
    """Judges one kind (`group/Kind`, or `Kind` in the core group; wildcards allowed).

    `judge` returns None to let the next check answer. With `allow_stale` its verdict stands even when the status
    describes an older generation.
    """

    kind: str
    judge: Callable[[Resource, Context], Verdict | None]
    _: KW_ONLY
    allow_stale: bool = False

"""One thing that a status says, and how far it speaks for the whole object."""

from enum import IntEnum
from typing import NamedTuple

from healthkit.model.verdict import Verdict


class Weight(IntEnum):
    HINT = 0  # an unrecognised phase, a milestone, Degraded=False
    DETAIL = 1  # DatabaseReady, an error field
    SUMMARY = 2  # Ready, the phase, Degraded=True
    DECISIVE = 3  # Stalled=True


class Evidence(NamedTuple):
    weight: Weight
    verdict: Verdict

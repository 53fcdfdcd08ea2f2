"""Decides how much processor time a script gets, given its recent runaways."""

from healthkit.model.identity import ObjectRef

FULL_SECONDS = 1.0
LEAST_SECONDS = 0.002
FORGIVEN_AFTER_SECONDS = 60.0
_CUT = 4
_REMEMBERED = 5  # by then the allowance is at its least


class Allowance:
    """Each object that a script ran away on cuts the time for the others, and gets the least itself, for a minute."""

    def __init__(self) -> None:
        # Replaced, never changed, so that threads need no lock.
        self.runaways: dict[ObjectRef, float] = {}

    def seconds(self, ref: ObjectRef, now: float) -> float:
        recent = {known: when for known, when in self.runaways.items() if now - when < FORGIVEN_AFTER_SECONDS}
        self.runaways = recent
        return LEAST_SECONDS if ref in recent else max(LEAST_SECONDS, FULL_SECONDS / float(_CUT ** len(recent)))

    def ran_away(self, ref: ObjectRef, now: float) -> None:
        if len(self.runaways) < _REMEMBERED:
            self.runaways = {ref: now, **self.runaways}

"""Time of day that never steps, so that a corrected system clock cannot move a deadline."""

import time


class Clock:
    def __init__(self) -> None:
        self._offset = time.time() - time.monotonic()

    def now(self) -> float:
        return time.monotonic() + self._offset

    def monotonic_at(self, moment: float) -> float:
        return moment - self._offset

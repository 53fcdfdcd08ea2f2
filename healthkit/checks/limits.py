"""The limits on a Lua or CEL check. Every object gets them in full, whatever happened on other objects."""

import time
from collections.abc import Hashable
from typing import Generic, TypeVar

SECONDS = 1.0  # of processor time
_REMEMBERED_SECONDS = 60.0

T = TypeVar("T")


class Runaways(Generic[T]):
    """The inputs on which one check hit a limit in the last minute, so that it need not spend that time again.

    A key must stand for all that the check can see. Then the remembered result is the one that a new run would give.
    """

    def __init__(self) -> None:
        # Replaced, never changed, so that threads need no lock.
        self._recent: dict[Hashable, tuple[float, T]] = {}

    def __bool__(self) -> bool:
        return bool(self._recent)

    def result_for(self, key: Hashable) -> T | None:
        now = time.monotonic()
        recent = self._recent = {known: item for known, item in self._recent.items() if item[0] > now}
        return recent[key][1] if key in recent else None

    def remember(self, key: Hashable, result: T) -> None:
        self._recent = {**self._recent, key: (time.monotonic() + _REMEMBERED_SECONDS, result)}

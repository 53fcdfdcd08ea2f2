"""How long a call may go on."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from healthkit.cluster.errors import ClusterError

T = TypeVar("T")

DEFAULT_SECONDS = 30.0
# Blocking calls wake this often to see whether they were cancelled.
POLL_SECONDS = 0.2


@dataclass(frozen=True, slots=True)
class Limit:
    deadline: float | None = None
    cancellations: tuple[threading.Event, ...] = ()
    attempts: int | None = None
    # Called just before each write is sent. If it raises, the write is not sent.
    before_write: Callable[[], None] | None = None

    def narrowed(
        self, deadline: float | None = None, cancelled: threading.Event | None = None, attempts: int | None = None
    ) -> "Limit":
        return Limit(
            min((each for each in (self.deadline, deadline) if each is not None), default=None),
            self.cancellations if cancelled is None else (*self.cancellations, cancelled),
            min((each for each in (self.attempts, attempts) if each is not None), default=None),
            self.before_write,
        )

    def for_call(self) -> "Limit":
        return self if self.deadline is not None else replace(self, deadline=time.monotonic() + DEFAULT_SECONDS)

    @property
    def remaining(self) -> float:
        if any(event.is_set() for event in self.cancellations):
            return 0.0
        return float("inf") if self.deadline is None else max(0.0, self.deadline - time.monotonic())

    def next_wait(self, what: str) -> float:
        """How long to block for `what` before asking again. Raises once the time is up."""
        if remaining := self.remaining:
            return min(remaining, POLL_SECONDS)
        cancelled = any(event.is_set() for event in self.cancellations)
        raise ClusterError(f"{'cancelled while' if cancelled else 'timed out'} waiting for {what}", transient=True)

    def sleep(self, seconds: float) -> bool:
        """Returns false, and early, if the time is up."""
        end = time.monotonic() + seconds
        while remaining := self.remaining:
            left = end - time.monotonic()
            if left <= 0:
                return True
            time.sleep(min(left, remaining, POLL_SECONDS))
        return False

    @contextmanager
    def holding(self, lock: threading.Lock, what: str) -> Iterator[None]:
        acquired = lock.acquire(blocking=False)
        while not acquired:
            acquired = lock.acquire(timeout=self.next_wait(what))
        try:
            yield
        finally:
            lock.release()


class Background(Generic[T]):
    """Runs a call that may block for ever in its own thread, so that waiting for it can end with a limit."""

    def __init__(self, name: str, call: Callable[[], T]) -> None:
        self._error: Exception | None = None
        self.thread = threading.Thread(target=self._run, args=(call,), name=f"healthkit-{name}", daemon=True)
        self.thread.start()

    def result(self, limit: Limit, what: str) -> T:
        while self.thread.is_alive():
            self.thread.join(limit.next_wait(what))
        if self._error:
            raise self._error
        return self._value

    def _run(self, call: Callable[[], T]) -> None:
        try:
            self._value = call()
        except Exception as error:
            self._error = error

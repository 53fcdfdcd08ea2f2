"""The threads of one connection to a cluster. They end when it is closed."""

import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

AT_ONCE = 8
# The pool starts a thread only when none is idle, and keeps it. Calls nest, so it needs more than any one of them.
# When all are busy, a caller does its work alone.
_MOST_THREADS = 256


class Threads:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._started: weakref.WeakSet[threading.Thread] = weakref.WeakSet()
        self._is_closed = False
        # Starting and ending a thread takes as long as a request to a server that is near, so they are kept.
        self._pool = ThreadPoolExecutor(_MOST_THREADS, "healthkit", _add_this_thread, (self._started, self._lock))

    def in_background(self, name: str, work: Callable[[], None]) -> None:
        thread = threading.Thread(target=work, name=f"healthkit-{name}", daemon=True)
        thread.start()
        with self._lock:
            self._started.add(thread)

    def in_parallel(self, work: Callable[[T], R], items: Sequence[T], at_once: int = AT_ONCE) -> list[R]:
        """This thread is one of the workers. After an error, no further item is begun."""
        results: dict[int, R] = {}
        waiting = deque(range(len(items)))

        def work_through() -> None:
            try:
                while (place := _next_of(waiting)) is not None:
                    results[place] = work(items[place])
            finally:
                waiting.clear()

        try:
            with self._lock:
                helpers = 0 if self._is_closed else min(at_once, len(items)) - 1
                others = [self._pool.submit(work_through) for _ in range(helpers)]
            work_through()
        finally:
            # Ctrl-C, or a limit on threads, may come when only some of them have started.
            waiting.clear()
        for other in others:
            if not other.cancel():
                other.result()
        return [results[place] for place in range(len(items))]

    def answers_to(self, work: Callable[[T], R], items: Collection[T], at_once: int = AT_ONCE) -> dict[T, R]:
        return dict(zip(items, self.in_parallel(work, list(items), at_once), strict=True))

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._pool.shutdown(wait=False)

    def join(self, deadline: float) -> None:
        """Waits for work that has been told to stop."""
        with self._lock:
            threads = list(self._started)
        for thread in threads:
            thread.join(max(0.0, deadline - time.monotonic()))


def _add_this_thread(started: weakref.WeakSet[threading.Thread], lock: threading.Lock) -> None:
    with lock:
        started.add(threading.current_thread())


def _next_of(waiting: deque[int]) -> int | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None

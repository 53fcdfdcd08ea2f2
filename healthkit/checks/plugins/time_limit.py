"""Calls foreign code in a worker thread, so that the caller can stop waiting for it.

A trace function would be cheaper, but it cannot end a sleep or a blocked read, and it displaces debuggers.
"""

import contextlib
import os
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from traceback import walk_stack
from types import FrameType

FIRST_LIMIT_SECONDS = 2.0
_SHORTEST_LIMIT_SECONDS = 0.02
_MOST_STUCK_CALLS = 8


@dataclass(slots=True)
class CallResult:
    """What the call returned or raised; or how it overran, and where it was then (innermost frame first)."""

    value: object = None
    error: BaseException | None = None
    overran: str = ""
    stack: list[tuple[FrameType, int]] = field(default_factory=list)


class _Abandoned(BaseException):
    """Raised inside a call that nobody waits for any more."""


class _Worker(threading.Thread):
    def __init__(self) -> None:
        super().__init__(name="healthkit-check", daemon=True)
        self.calls: SimpleQueue[Callable[[], object] | None] = SimpleQueue()
        self.results: SimpleQueue[CallResult] = SimpleQueue()
        self.start()

    def run(self) -> None:
        with contextlib.suppress(_Abandoned):
            while call := self.calls.get():
                try:
                    self.results.put(CallResult(call()))
                except BaseException as error:
                    self.results.put(CallResult(error=error))

    def abandon(self) -> list[tuple[FrameType, int]]:
        """Ends a Python loop at once, and a blocked call when it returns. Says where the thread was."""
        import ctypes

        frame = sys._current_frames().get(self.ident or 0)
        stack = list(walk_stack(frame)) if frame else []
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(self.ident or 0), ctypes.py_object(_Abandoned))
        self.calls.put(None)
        return stack


_idle: list[_Worker] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)  # threads do not survive a fork


class TimeLimit:
    """One check's allowance. It shrinks while calls keep overrunning, so that a thousand objects don't each wait."""

    def __init__(self, seconds: float | None = None) -> None:
        self._seconds = seconds or FIRST_LIMIT_SECONDS
        self._stuck: list[_Worker] = []
        self._last_stack: list[tuple[FrameType, int]] = []

    def call(self, function: Callable[[], object]) -> CallResult:
        if self._stuck:
            self._stuck = [worker for worker in self._stuck if worker.is_alive()]
            if len(self._stuck) >= _MOST_STUCK_CALLS:
                overran = f"was not run: {len(self._stuck)} earlier calls have yet to return"
                return CallResult(overran=overran, stack=self._last_stack)
        try:
            worker = _idle.pop()
        except IndexError:
            try:
                worker = _Worker()
            except RuntimeError as error:  # the process has no thread to spare
                return CallResult(error=error)
        seconds = self._seconds
        worker.calls.put(function)
        try:
            result = worker.results.get(timeout=seconds)
        except Empty:
            self._last_stack = worker.abandon()
            self._stuck.append(worker)
            self._seconds = max(seconds / 4, _SHORTEST_LIMIT_SECONDS)
            return CallResult(overran="ran out of time", stack=self._last_stack)
        except BaseException:
            worker.abandon()
            raise
        self._seconds = FIRST_LIMIT_SECONDS
        _idle.append(worker)
        return result

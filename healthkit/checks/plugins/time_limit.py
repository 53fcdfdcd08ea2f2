"""Calls a plugin's code in a worker thread, so that the caller can stop waiting for it.

A trace function would be cheaper, but it cannot end a sleep or a blocked read, and it displaces debuggers.
"""

import contextlib
import ctypes
import os
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from traceback import walk_stack
from types import FrameType

SECONDS = 2.0


@dataclass(slots=True)
class CallResult:
    """What the call returned or raised; or how it overran, where it was then (innermost first), and in which thread."""

    value: object = None
    error: BaseException | None = None
    overran: str = ""
    stack: list[tuple[FrameType, int]] = field(default_factory=list)
    thread: threading.Thread | None = None

    def is_running(self) -> bool:
        return self.thread is not None and self.thread.is_alive()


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
        frame = sys._current_frames().get(self.ident or 0)
        stack = list(walk_stack(frame)) if frame else []
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(self.ident or 0), ctypes.py_object(_Abandoned))
        self.calls.put(None)
        return stack


_idle: list[_Worker] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)  # threads do not survive a fork


class TimeLimit:
    """The time limit of one plugin's function. Every call gets all of it, whatever happened to other calls."""

    def __init__(self, seconds: float | None = None) -> None:
        self._seconds = seconds or SECONDS

    def call(self, function: Callable[[], object]) -> CallResult:
        try:
            worker = _idle.pop()
        except IndexError:
            try:
                worker = _Worker()
            except RuntimeError as error:  # the process has no thread to spare
                return CallResult(error=error)
        worker.calls.put(function)
        try:
            result = worker.results.get(timeout=self._seconds)
        except Empty:
            return CallResult(overran="ran out of time", stack=worker.abandon(), thread=worker)
        except BaseException:
            worker.abandon()
            raise
        _idle.append(worker)
        return result

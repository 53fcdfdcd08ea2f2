"""Calls a plugin's code in a worker thread, so that the caller can stop waiting for it.

A trace function would be cheaper, but it cannot end a sleep or a blocked read, and it displaces debuggers.
"""

import contextlib
import copy
import ctypes
import os
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from traceback import walk_stack
from types import FrameType

from healthkit.checks import limits
from healthkit.checks.entry import Answer, Context, Level
from healthkit.checks.plugins.python import Judge, PythonEntry, describe_error
from healthkit.model.resource import Resource
from healthkit.model.verdict import Status, Verdict

SECONDS = 2.0
_FIELD_TYPES = {"message": str, "reason": str, "terminal": bool, "blocking": bool}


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
        if not (seconds := limits.within_deadline(self._seconds)):
            return CallResult(overran=limits.PAST_THE_DEADLINE)
        try:
            worker = _idle.pop()
        except IndexError:
            try:
                worker = _Worker()
            except RuntimeError as error:  # the process has no thread to spare
                return CallResult(error=error)
        worker.calls.put(function)
        try:
            result = worker.results.get(timeout=seconds)
        except Empty:
            overran = "ran out of time" if seconds == self._seconds else limits.PAST_THE_DEADLINE
            return CallResult(overran=overran, stack=worker.abandon(), thread=worker)
        except BaseException:
            worker.abandon()
            raise
        _idle.append(worker)
        return result


class GuardedPythonEntry(PythonEntry):
    """A plugin's check. It gets a copy of the resource and a time limit, and its answer is validated."""

    def __init__(self, kind: str, judge: Judge, plugin: str, allow_stale: bool) -> None:
        super().__init__(kind, judge, Level.PLUGIN, plugin, plugin, allow_stale)
        self._limit = TimeLimit()
        # Calls that overran and have yet to return, by resource. Asking again would only block one more thread.
        self._blocked: dict[str, CallResult] = {}

    def run(self, resource: Resource, context: Context) -> Answer:
        try:
            own = copy.deepcopy(resource)
        except Exception as error:
            return self._failed("CheckFailed", f"could not be given the resource: {describe_error(error)}")
        self._blocked = blocked = {key: call for key, call in self._blocked.items() if call.is_running()}
        result = (blocked and blocked.get(repr(resource))) or self._limit.call(lambda: self._judge(own, context))
        if result.overran:
            self._blocked = {**self._blocked, repr(resource): result}
            return self._failed("CheckTimedOut", result.overran, result.stack)
        if result.error is not None:
            return self._raised(result.error)
        if result.value is None:
            return None, False
        return self._validated(result.value)

    def _validated(self, verdict: object) -> Answer:
        if not isinstance(verdict, Verdict):
            return self._failed("InvalidVerdict", f"returned {type(verdict).__name__}, not a Verdict or None")
        if not isinstance(verdict.status, str) or verdict.status not in list(Status):
            return self._failed("InvalidVerdict", f"returned a status that is none of {', '.join(Status)}")
        for name, wanted in _FIELD_TYPES.items():
            if not isinstance(value := getattr(verdict, name), wanted):
                return self._failed(
                    "InvalidVerdict",
                    f"returned a Verdict whose {name} is {type(value).__name__}, not {wanted.__name__}",
                )
        return self._answer(verdict)

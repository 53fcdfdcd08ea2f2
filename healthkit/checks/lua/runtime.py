"""The one Lua state of the process."""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from healthkit.checks.lua.transfer import UnfitError

# prelude/runner.lua describes it.
ScriptResult = tuple[Any, ...]

MEMORY_BYTES = 32 * 2**20
_SPRINT_BYTES = 2**16
_GARBAGE_BYTES = 4 * 2**20
_BATCH = 2048
_FEED_SECONDS = 1.0
_PRELUDE = "guard values tables iteration matcher patterns format clock globals input runner"

_lock = threading.RLock()
_shared: "Runtime | None" = None


class Runtime:
    """Compiles and runs scripts, one at a time.

    lupa aborts the process when the memory cap refuses an allocation of its own. So the cap is set only while a
    script runs, and the input goes in before that.
    """

    def __init__(self) -> None:
        # By name: lupa's default is the newest Lua, which prints 3 as 3.0.
        from lupa.lua52 import LuaRuntime

        lua = LuaRuntime(
            encoding="latin-1", register_eval=False, register_builtins=False, attribute_filter=_refuse, max_memory=0
        )
        # A built-in function runs no signal handler, so Ctrl-C is raised after the script, where it cannot be caught.
        modules = lua.table(thread_time=time.thread_time)
        folder = Path(__file__).with_name("prelude")
        for name in _PRELUDE.split():
            modules[name] = lua.execute((folder / f"{name}.lua").read_bytes(), modules, name="=sandbox")
        lua.execute('collectgarbage("setpause", 400)')  # the heap is small, and each cycle marks the whole prelude
        self._lua = lua
        self._memory_used: Callable[[], int] = lua.get_memory_used
        self._cap_memory: Callable[[int], None] = lua.set_max_memory
        self._feed, self._construct = modules["input"]["feed"], modules["input"]["construct"]
        self._compile = modules["runner"]["compile"]
        self._run: Callable[..., ScriptResult | None] = modules["runner"]["run"]
        self._explain_failure: Callable[[], ScriptResult] = modules["runner"]["explain_failure"]
        self._collect_above = self._memory_used() + _GARBAGE_BYTES

    def compile(self, code: bytes) -> tuple[object, str, int | None]:
        """The function; or None, the cause and the line."""
        with _lock:
            compiled: tuple[object, str, int | None] = self._compile(code)
            return compiled

    def run(
        self, function: object, build: object, scalars: tuple[Any, ...], now: float, seconds: float | None
    ) -> ScriptResult:
        """Runs a script on the small object that the Lua function `build` makes of `scalars`, else on the one fed in.

        Without `seconds` it is a sprint: so few steps in so little memory that nobody need watch the clock.
        """
        with _lock:
            if build is not None:
                self._construct(build, *scalars)
            used = self._memory_used()
            if used > self._collect_above:
                used = self._collect()
            deadline = seconds and time.thread_time() + seconds
            try:
                self._cap_memory(used + (MEMORY_BYTES if seconds else _SPRINT_BYTES))
                result = self._run(function, now, seconds, deadline)
            finally:
                self._cap_memory(0)
            return result or self._explain_failure()

    def run_on_items(self, function: object, items: list[Any], now: float, seconds: float | None) -> ScriptResult:
        """Runs a script on a flattened object of any size."""
        with _lock:
            self._feed(True, *items[:_BATCH])
            if len(items) > _BATCH:
                self._feed_the_rest(items)
            return self.run(function, None, (), now, seconds)

    def _feed_the_rest(self, items: list[Any]) -> None:
        """In batches, under a time limit: strings made to collide in Lua's hash take quadratic time."""
        deadline = time.thread_time() + _FEED_SECONDS
        for start in range(_BATCH, len(items), _BATCH):
            if time.thread_time() > deadline:
                self._feed(True)
                raise UnfitError(f"it takes more than {_FEED_SECONDS:g}s to copy")
            self._feed(False, *items[start : start + _BATCH])

    def _collect(self) -> int:
        self._lua.gccollect()
        used = self._memory_used()
        self._collect_above = used + _GARBAGE_BYTES
        return used


def shared_runtime() -> Runtime:
    global _shared
    with _lock:
        if _shared is None:
            _shared = Runtime()
        return _shared


def _refuse(owner: object, name: object, is_setting: bool) -> NoReturn:
    raise AttributeError("Python objects are closed to Lua")

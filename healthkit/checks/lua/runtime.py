"""The one Lua state of the process."""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

MEMORY_BYTES = 32 * 2**20
_GARBAGE_BYTES = 4 * 2**20
_PRELUDE = ("guard", "values", "tables", "iteration", "matcher", "patterns", "format", "clock", "globals", "runner")

_lock = threading.RLock()
_shared: "Runtime | None" = None


class Runtime:
    """Compiles and runs scripts, one at a time.

    lupa aborts the process when the memory cap refuses an allocation of its own. So every entry lifts the cap first,
    and sets it only for the call into Lua.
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
        for name in _PRELUDE:
            modules[name] = lua.execute((folder / f"{name}.lua").read_bytes(), modules, name="=sandbox")
        self._lua = lua
        self._compile = modules["runner"]["compile"]
        self._run = modules["runner"]["run"]
        self._explain_failure: Callable[[], tuple[Any, ...]] = modules["runner"]["explain_failure"]
        self._collect_above = lua.get_memory_used() + _GARBAGE_BYTES

    def compile(self, code: bytes) -> tuple[Any, str, int | None]:
        """The function; or None, the cause and the line."""
        with _lock:
            self._lua.set_max_memory(0)
            compiled: tuple[Any, str, int | None] = self._compile(code)
            return compiled

    def run(self, function: Any, obj: dict[Any, Any], now: float, seconds: float) -> tuple[Any, ...]:
        """The outcome, as prelude/runner.lua describes it."""
        lua = self._lua
        with _lock:
            lua.set_max_memory(0)
            if lua.get_memory_used() > self._collect_above:
                lua.gccollect()
                self._collect_above = lua.get_memory_used() + _GARBAGE_BYTES
            table = lua.table_from(obj, recursive=True)
            lua.set_max_memory(lua.get_memory_used() + MEMORY_BYTES)
            try:
                outcome: tuple[Any, ...] | None = self._run(function, table, now, seconds)
            finally:
                lua.set_max_memory(0)
            return outcome or self._explain_failure()


def shared_runtime() -> Runtime:
    global _shared
    with _lock:
        if _shared is None:
            _shared = Runtime()
        return _shared


def _refuse(owner: object, name: object, is_setting: bool) -> NoReturn:
    raise AttributeError("Python objects are closed to Lua")

"""Runs Argo CD's dialect of Lua in a sandbox."""

from healthkit.checks.lua.script import LuaScript
from healthkit.checks.lua.syntax import needs_open_libs

__all__ = ["LuaScript", "needs_open_libs"]

"""Runs Argo CD's dialect of Lua in a sandbox."""

from healthkit.checks.lua.open_libs import needs_open_libs
from healthkit.checks.lua.script import LuaScript

__all__ = ["LuaScript", "needs_open_libs"]

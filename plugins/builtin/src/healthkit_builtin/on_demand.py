"""Lets a table name the functions of many modules without importing them.

Every wait and sync reads the tables of causes and findings, and one that goes well calls almost none of their
functions. Importing them all would add about 20 ms to its start-up.
"""

import threading
from collections.abc import Callable
from functools import cache
from importlib import import_module
from types import ModuleType

_importing = threading.RLock()


@cache
def _imported(name: str) -> ModuleType:
    # Threads that enter a package through different modules wait for each other's import locks, and one then fails.
    with _importing:
        return import_module(name)


class OnDemand:
    """Stands for a module of this plugin, which is imported when one of its functions is first called."""

    def __init__(self, name: str) -> None:
        self._name = f"{__package__}.{name}"

    def __getattr__(self, function: str) -> Callable[..., object]:
        def call(*arguments: object) -> object:
            return getattr(_imported(self._name), function)(*arguments)

        call.__module__ = self._name
        return call

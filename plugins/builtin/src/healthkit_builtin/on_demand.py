"""Lets a table name the functions of many modules without importing them.

Every wait and sync reads the tables of causes and findings, and one that goes well calls almost none of their
functions. Importing them all would add a tenth to its start-up.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module

_imported = cache(import_module)


class OnDemand:
    """Stands for a module of this plugin, which is imported when one of its functions is first called."""

    def __init__(self, name: str) -> None:
        self._name = f"{__package__}.{name}"

    def __getattr__(self, function: str) -> Callable[..., object]:
        def call(*arguments: object) -> object:
            return getattr(_imported(self._name), function)(*arguments)

        call.__module__ = self._name
        return call

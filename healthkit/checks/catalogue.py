"""The bundled customizations. Only the folders that could hold a kind's check are ever opened."""

import os
from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module
from pathlib import Path

from healthkit.checks.entry import Entry, Level, file_entry
from healthkit.checks.patterns import matches
from healthkit.checks.tree import CHECK_FILES, pattern_of


@cache
def catalogue_folder() -> Path:
    return Path(import_module("healthkit.customizations").__path__[0])


def bundled_for(group_kind: str) -> list[Entry]:
    top = group_kind.partition("/")[0]
    return [entry for entry in _entries(lambda name: matches(pattern_of(name), top)) if matches(entry.kind, group_kind)]


def all_bundled() -> list[Entry]:
    return list(_entries(lambda name: True))


def _entries(wanted: Callable[[str], bool]) -> Iterator[Entry]:
    for name in _folders_in(catalogue_folder()):
        if wanted(name):
            yield from _entries_under(name)


@cache
def _entries_under(top: str) -> list[Entry]:
    """`top` is a group's folder, or a core kind's."""
    root = catalogue_folder()
    return [
        # The source leaves out where we are installed, so that it reads the same on every machine.
        file_entry(pattern_of(*place), Level.BUNDLED, path, source="/".join(("healthkit/customizations", *place, name)))
        for place in [(top,), *((top, kind) for kind in _folders_in(root / top))]
        for name in CHECK_FILES
        if (path := root.joinpath(*place, name)).is_file()
    ]


@cache
def _folders_in(folder: Path) -> list[str]:
    with os.scandir(folder) as scan:
        return sorted(item.name for item in scan if item.is_dir() and item.name != "__pycache__")

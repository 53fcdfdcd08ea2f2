"""A tree of checks that is read on demand: only the folders that could hold a kind's check are ever opened."""

import os
from functools import cache
from importlib import import_module
from pathlib import Path

from healthkit.checks.entry import Entry, Level, file_entry
from healthkit.checks.patterns import matches
from healthkit.checks.sources.tree import CHECK_FILES, pattern_of


class Catalogue:
    """`label` stands for the root in each check's source."""

    def __init__(self, root: Path, level: Level, label: str) -> None:
        self.root = root
        self._level = level
        self._label = label
        self._tops = _folders_in(root)
        self._opened: dict[str, list[Entry]] = {}

    def entries_for(self, group_kind: str) -> list[Entry]:
        group = group_kind.partition("/")[0]
        tops = [top for top in self._tops if top == group or ("_" in top and matches(pattern_of(top), group))]
        return [entry for top in tops for entry in self._under(top) if matches(entry.kind, group_kind)]

    def entries(self) -> list[Entry]:
        return [entry for top in self._tops for entry in self._under(top)]

    def _under(self, top: str) -> list[Entry]:
        """`top` is a group's folder, or a core kind's."""
        if top not in self._opened:
            self._opened[top] = [
                file_entry(pattern_of(*place), self._level, path, source=Path(self._label, *place, name).as_posix())
                for place in [(top,), *((top, kind) for kind in _folders_in(self.root / top))]
                for name in CHECK_FILES
                if (path := self.root.joinpath(*place, name)).is_file()
            ]
        return self._opened[top]


@cache
def bundled() -> Catalogue:
    # The label leaves out where we are installed, so that a source reads the same on every machine.
    root = Path(import_module("healthkit.customizations").__path__[0])
    return Catalogue(root, Level.BUNDLED, "healthkit/customizations")


def _folders_in(folder: Path) -> list[str]:
    with os.scandir(folder) as scan:
        return sorted(item.name for item in scan if item.is_dir() and not item.name.startswith((".", "__")))

"""Finds the checks in a `<group>/<Kind>/health.lua` tree: an operator's, a plugin's or the bundled one."""

import os
import re
from collections.abc import Collection, Iterator
from functools import cache
from importlib import import_module
from pathlib import Path

from healthkit.checks.entry import LIBRARY_FOLDER, Entry, Level, LuaEntry, RelationsFile, RulesFile
from healthkit.checks.patterns import is_wildcard, lower_case_warning, matches
from healthkit.model.errors import InputError
from healthkit.model.identity import CORE_KINDS, is_built_in

RELATIONS_FILE = "relations.yaml"
CHECK_FILES = ("health.lua", "health.yaml")
TREE_FILES = (*CHECK_FILES, RELATIONS_FILE)
LAYOUT = "<group>/<Kind>/health.lua or health.yaml (<Kind>/health.lua for the core group)"

# Argo CD keeps fixtures and the scripts of resource actions beside a check.
NO_CHECKS_INSIDE = ("testdata", "actions", "__pycache__")
_DOMAIN = r"([a-z0-9_][a-z0-9_-]*\.)+[a-z_][a-z0-9_-]+"
_KIND = r"[A-Za-z_][A-Za-z0-9_-]*"
_LOOKS_LIKE_A_CHECK = r"(?i).*\.lua(\.txt)?|health(\.ya?ml(\.txt)?)?"
_LOOKS_LIKE_RELATIONS = r"(?i)relations?(\.ya?ml(\.txt)?)?"


def find_checks(path: Path, warnings: list[str], cel_files: Collection[Path] = ()) -> list[tuple[str, Path]]:
    """Each check or relations.yaml, with its kind. `path` is a tree, a group's or kind's folder, or one such file.

    `cel_files` are the checks that were found there already.
    """
    if not path.exists():
        raise InputError("no such file or folder", str(path))
    if path.is_file():
        if path.name not in TREE_FILES:
            raise InputError(f"its place must say which kind it judges: save it as {LAYOUT}", str(path))
        return [(_kind_of(path, 0, False, warnings), path)]
    files = [
        file
        for folder, names in walk(path, (*NO_CHECKS_INSIDE, LIBRARY_FOLDER))
        for file in _check_in(folder, [name for name in names if folder / name not in cel_files], warnings)
    ]
    if not files and not cel_files:
        expected = f"{LAYOUT}, Flux's healthCheckExprs, or the path of an argocd-cm file"
        raise InputError(f"no checks here: expected {expected}", str(path))
    depths = [len(file.relative_to(path).parts) - 1 for file in files]
    whole_tree = max(depths, default=0) > 1
    return [(_kind_of(file, depth, whole_tree, warnings), file) for file, depth in zip(files, depths, strict=True)]


def walk(root: Path, skip: Collection[str], above: frozenset[Path] = frozenset()) -> Iterator[tuple[Path, list[str]]]:
    """Each folder with its files' names, in order. Follows links, which a mounted ConfigMap is made of."""
    if (real := root.resolve()) in above:
        return
    try:
        with os.scandir(root) as scan:
            is_folder = {item.name: item.is_dir() for item in scan if not item.name.startswith(".")}
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", str(root)) from error
    yield root, sorted(name for name in is_folder if not is_folder[name])
    for name in sorted(is_folder):
        if is_folder[name] and name not in skip:
            yield from walk(root / name, skip, above | {real})


def pattern_of(*folders: str) -> str:
    """In a folder's name, `_` stands for the wildcard `*`."""
    return "/".join(folders).replace("_", "*")


def _check_in(folder: Path, names: list[str], warnings: list[str]) -> list[Path]:
    checks = [folder / name for name in names if name in CHECK_FILES]
    if len(checks) > 1:
        raise InputError("holds both health.lua and health.yaml; keep one", str(folder))
    for name in names:
        if name.startswith("argocd-cm.y"):
            warnings.append(f"{folder / name} is not read as part of a folder; name the file itself to use it")
        elif name not in CHECK_FILES and re.fullmatch(_LOOKS_LIKE_A_CHECK, name):
            if not checks:
                raise InputError(f"would never run: save it as {LAYOUT}", str(folder / name))
            warnings.append(f"{folder / name} is not used: the check in its folder is {checks[0].name}")
        elif name != RELATIONS_FILE and re.fullmatch(_LOOKS_LIKE_RELATIONS, name):
            raise InputError(f"would never be read: save it as {RELATIONS_FILE}", str(folder / name))
    return checks + [folder / RELATIONS_FILE] * (RELATIONS_FILE in names)


def tree_entry(kind: str, level: Level, path: Path, *, source: str = "", plugin: str = "") -> Entry:
    form = RelationsFile if path.name == RELATIONS_FILE else LuaEntry if path.suffix == ".lua" else RulesFile
    return form(kind, level, source or str(path), path, plugin)


def _kind_of(file: Path, depth: int, whole_tree: bool, warnings: list[str]) -> str:
    # Links are not resolved: the kind comes from the path that the operator gave.
    folder = Path(os.path.abspath(file)).parent  # noqa: PTH100
    group, kind = folder.parent.name, folder.name
    if depth > 2:
        raise InputError(f"lies too deep for {LAYOUT}; did you mean the folder {file.parents[2]}?", str(file))
    # Above the path that was given, a folder counts as a group only if it is named like one.
    grouped = depth == 2 or (not whole_tree and is_group(group))
    if not re.fullmatch(_KIND, kind) or (kind[0].islower() and not grouped) or (depth == 0 and whole_tree):
        raise InputError(f"its folder {kind!r} is not named for a kind, such as Certificate: use {LAYOUT}", str(file))
    if grouped and not is_group(group):
        raise InputError(f"{group!r} is not an API group, such as apps or cert-manager.io: use {LAYOUT}", str(file))
    if grouped:
        if warning := lower_case_warning(kind):
            warnings.append(f"{file} {warning}")
        return pattern_of(group, kind)
    if kind not in CORE_KINDS and not is_wildcard(pattern_of(kind)):
        raise InputError(f"{kind} is not in the core group: move this to <group>/{kind}/{file.name}", str(file))
    return pattern_of(kind)


def is_group(name: str) -> bool:
    return bool(name) and (name == "_" or is_built_in(name) or re.fullmatch(_DOMAIN, name) is not None)


class CheckTree:
    """A tree whose folders are opened only when a kind needs them. `label` names the root in each check's source."""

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

    def relations(self) -> list[Entry]:
        """Those of every group, without opening the groups that have none."""
        tops = sorted({path.parents[1].name for path in self.root.glob(f"*/*/{RELATIONS_FILE}")})
        return [entry for top in tops for entry in self._under(top) if isinstance(entry, RelationsFile)]

    def _under(self, top: str) -> list[Entry]:
        """`top` is a group's folder, or a core kind's."""
        if top not in self._opened:
            self._opened[top] = [
                tree_entry(pattern_of(*place), self._level, path, source=Path(self._label, *place, name).as_posix())
                for place in [(top,), *((top, kind) for kind in _folders_in(self.root / top))]
                for name in TREE_FILES
                if (path := self.root.joinpath(*place, name)).is_file()
            ]
        return self._opened[top]


@cache
def bundled() -> CheckTree:
    # The label leaves out where we are installed, so that a source reads the same on every machine.
    root = Path(import_module("healthkit.customizations").__path__[0])
    return CheckTree(root, Level.BUNDLED, "healthkit/customizations")


def _folders_in(folder: Path) -> list[str]:
    with os.scandir(folder) as scan:
        names = {item.name for item in scan if item.is_dir() and not item.name.startswith((".", "__"))}
    return sorted(names - {LIBRARY_FOLDER})

"""Loads the checks again when their files change, and keeps the last good set after a bad edit."""

import os
import stat
import threading
from collections.abc import Callable, Iterable
from pathlib import Path

from healthkit.checks.entry import LIBRARY_FOLDER, Level
from healthkit.checks.evaluator import Evaluator, registry_of
from healthkit.checks.sources.tree import NO_CHECKS_INSIDE, walk
from healthkit.model.errors import InputError

_POLL_SECONDS = 1.0
# An editor may save in several steps, so the files must stay as they are for a moment.
_SETTLE_SECONDS = 0.2


class CheckFiles:
    """Make it before the first load, so that no edit is missed. `error` says why the last edit was not taken."""

    def __init__(self, customizations: Iterable[object], load: Callable[[], Evaluator]) -> None:
        self.error = ""
        self._paths = [Path(each).expanduser() for each in customizations if isinstance(each, str | os.PathLike)]
        self._load = load
        self._loaded = self._versions()

    def follow(
        self, current: Evaluator, use: Callable[[Evaluator], None], note: Callable[[str], None], stop: threading.Event
    ) -> None:
        # Polling, unlike inotify, also works on network mounts and sees through a mounted ConfigMap's links.
        while self._paths and not stop.wait(_POLL_SECONDS):
            versions = self._versions()
            if versions == self._loaded or stop.wait(_SETTLE_SECONDS) or versions != self._versions():
                continue
            try:
                current = self._load_unless_worse(current)
            except Exception as error:
                if str(error) != self.error:
                    note(f"kept the last good checks: {error}")
                self.error = str(error)
                # Any other failure, such as an argocd-cm that is out of reach, may pass without an edit.
                if not isinstance(error, InputError):
                    continue
            else:
                use(current)
                self.error = ""
                note("reloaded the checks")
            self._loaded = versions

    def _load_unless_worse(self, current: Evaluator) -> Evaluator:
        """An argocd-cm loads although one of its scripts is broken. An edit that breaks one is still a bad edit."""
        loaded, before = self._load(), _broken_checks(current)
        for kind, error in _broken_checks(loaded).items():
            if kind not in before:
                raise error
        return loaded

    def _versions(self) -> list[object]:
        versions: list[object] = []
        for path in self._paths:
            try:
                folders = walk(path, NO_CHECKS_INSIDE) if path.is_dir() else [(path.parent, [path.name])]
                versions += (_version(folder / name) for folder, names in folders for name in names)
                # The path may be only a part of its tree.
                for above in Path(os.path.abspath(path)).parents[:3]:  # noqa: PTH100
                    versions += map(_version, sorted((above / LIBRARY_FOLDER).glob("*.lua")))
            except (OSError, InputError) as error:
                versions.append(str(error))
        return versions


def _version(file: Path) -> object:
    try:
        found = file.stat()
    except OSError as error:
        return file, error.errno
    # A pipe can be read only once.
    return stat.S_ISREG(found.st_mode) and (file, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns)


def _broken_checks(evaluator: Evaluator) -> dict[str, InputError]:
    broken = {}
    for entry in registry_of(evaluator).entries():
        try:
            if entry.level is Level.OPERATOR:
                entry.validate()
        except InputError as error:
            broken[entry.kind] = error
    return broken

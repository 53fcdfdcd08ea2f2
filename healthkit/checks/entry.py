"""One check as the registry holds it, whichever way it was written."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from healthkit.model.errors import InputError
from healthkit.model.resource import Resource
from healthkit.model.verdict import Status, Verdict

if TYPE_CHECKING:
    from healthkit.checks.lua import LuaScript
    from healthkit.checks.rules import Rules

# The verdict, or None to let the next check answer; and whether it stands on a stale status.
Answer = tuple[Verdict | None, bool]


@dataclass(frozen=True, slots=True)
class Context:
    """What a check may know besides the resource."""

    now: datetime


class Level(IntEnum):
    """Where a check comes from. The lowest is asked first."""

    OPERATOR = 1
    PLUGIN = 2
    BUNDLED = 3
    GENERIC = 4


class Entry(ABC):
    form: ClassVar[str]

    def __init__(self, kind: str, level: Level, source: str, plugin: str = "") -> None:
        self.kind = kind
        self.level = level
        self.source = source
        self.plugin = plugin
        self.taken_at_its_word = level is Level.OPERATOR

    @abstractmethod
    def run(self, resource: Resource, context: Context) -> Answer:
        """Never raises: a check that fails answers Unknown."""

    def validate(self) -> None:  # noqa: B027
        """Raises InputError if the check cannot run at all."""

    def failure(self, message: str, reason: str = "CheckFailed") -> Answer:
        return Verdict(Status.UNKNOWN, message, reason=reason, source=self.source), True


class LuaEntry(Entry):
    """A script. `lacks_open_libs` marks one from an argocd-cm that Argo CD would run without `string` and `math`."""

    form = "lua"
    lacks_open_libs = False
    first_line = 1
    code: str

    @cached_property
    def _script(self) -> "LuaScript":
        from healthkit.checks.lua import LuaScript

        return LuaScript(self.code, self.source, first_line=self.first_line)

    def validate(self) -> None:
        self._script.validate()

    def run(self, resource: Resource, context: Context) -> Answer:
        try:
            return self._script.run(resource, context)
        except InputError as error:
            return self.failure(str(error))


class LuaText(LuaEntry):
    def __init__(self, kind: str, source: str, code: str, *, first_line: int, open_libs: bool) -> None:
        super().__init__(kind, Level.OPERATOR, source)
        self.code = code
        self.first_line = first_line
        self.lacks_open_libs = not open_libs


class _FileEntry(Entry):
    """Reads its file on first use."""

    def __init__(self, kind: str, level: Level, source: str, path: Path, plugin: str = "") -> None:
        super().__init__(kind, level, source, plugin)
        self.path = path

    def _read(self) -> str:
        from healthkit.manifests.text import read_text

        return read_text(self.path)


class LuaFile(_FileEntry, LuaEntry):
    @cached_property
    def code(self) -> str:  # type: ignore[override]
        return self._read()


class RulesFile(_FileEntry):
    form = "rules"

    @cached_property
    def _rules(self) -> "Rules | InputError":
        from healthkit.checks.rules import read_rules

        try:
            return read_rules(self._read(), self.source)
        except InputError as error:
            return error

    def validate(self) -> None:
        if isinstance(self._rules, InputError):
            raise self._rules

    def run(self, resource: Resource, context: Context) -> Answer:
        rules = self._rules
        if isinstance(rules, InputError):
            return self.failure(str(rules))
        try:
            return rules.judge(resource), rules.allow_stale
        except InputError as error:
            return self.failure(str(error))


def file_entry(kind: str, level: Level, path: Path, *, source: str = "", plugin: str = "") -> Entry:
    return (LuaFile if path.suffix == ".lua" else RulesFile)(kind, level, source or str(path), path, plugin)

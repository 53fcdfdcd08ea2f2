"""One check as the registry holds it, whichever way it was written.

The reader of each format is imported when a file first needs it: many commands need none.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import datetime
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from healthkit.checks import locks
from healthkit.manifests.text import read_text
from healthkit.model.errors import InputError
from healthkit.model.identity import ObjectRef
from healthkit.model.resource import Resource
from healthkit.model.verdict import Status, Verdict
from healthkit.model.view import NO_VIEW, View

if TYPE_CHECKING:
    from healthkit.checks.evaluator import Evaluator
    from healthkit.checks.lua.calls import Budget
    from healthkit.checks.lua.script import LuaScript
    from healthkit.checks.plugins.api import Kind
    from healthkit.checks.rules import Rules
    from healthkit.checks.trace import Trace

# Where a tree keeps the modules that its scripts share.
LIBRARY_FOLDER = "_lib"

# The verdict, or None to let the next check answer; and whether it counts even if the status is stale.
Answer = tuple[Verdict | None, bool]


class Context:
    """What a check may know besides the resource: the time, and a `view` of the objects around it."""

    # For hk.health and hk.next: the evaluator at work, and the checks that it is asking in turn.
    _evaluator: "Evaluator | None" = None
    _chain: Sequence["Entry"] = ()
    # The objects whose scripts wait for this verdict, outermost first, and the limits that they share with it.
    _askers: tuple[ObjectRef, ...] = ()
    _budget: "Budget | None" = None
    # What the generic check called Healthy when a script asked. That counts only if their CRDs could be read.
    _passed_by_generic: tuple[ObjectRef, ...] = ()
    _trace: "Trace | None" = None

    def __init__(self, now: datetime, view: View = NO_VIEW) -> None:
        self._now = now
        self.view = view
        # A verdict that rests on the time is worked out again as time passes.
        self.uses_time = False

    @property
    def now(self) -> datetime:
        self.uses_time = True
        return self._now

    @property
    def earliest_now(self) -> datetime:
        """It is `now`, but in an undated dump it is the newest timestamp. What holds only by this is a guess."""
        return self._evaluator._earliest(self.now) if self._evaluator else self.now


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
        self.skips_stale_rule = level is Level.OPERATOR

    @abstractmethod
    def run(self, resource: Resource, context: Context) -> Answer:
        """Never raises: a check that fails answers Unknown."""

    def validate(self) -> None:  # noqa: B027
        """Raises InputError if the check cannot run at all."""

    def failure(self, message: str, reason: str = "CheckFailed") -> Answer:
        return Verdict(Status.UNKNOWN, message, reason=reason, source=self.source), True


class LuaEntry(Entry):
    """A script, or its file, which is read on first use."""

    form = "lua"
    # In an argocd-cm: whether Argo CD would run it with `string` and `math`.
    has_open_libs: bool | None = None

    def __init__(self, kind: str, level: Level, source: str, script: "LuaScript | Path", plugin: str = "") -> None:
        super().__init__(kind, level, source, plugin)
        self._script = script

    def script(self) -> "LuaScript":
        """Raises InputError if its file cannot be read."""
        if isinstance(self._script, Path):
            with locks.loading:
                from healthkit.checks.lua.bundle import Library
                from healthkit.checks.lua.script import LuaScript
            library = Library(self._library_of(self._script), self._library_of(self.source).as_posix())
            self._script = LuaScript(read_text(self._script), self.source, library=library)
        return self._script

    def _library_of(self, script: str | Path) -> Path:
        """It lies at the root of the tree, even if the user named only a part of that."""
        steps_up = [".."] * (self.kind.count("/") + 2)
        return Path(os.path.normpath(Path(script, *steps_up, LIBRARY_FOLDER)))

    @property
    def code(self) -> str:
        return self.script().code

    def validate(self) -> None:
        self.script().validate()

    def run(self, resource: Resource, context: Context) -> Answer:
        try:
            return self.script().run(resource, context, self)
        except InputError as error:
            return self.failure(str(error))


class RulesFile(Entry):
    """Reads its file on first use."""

    form = "rules"

    def __init__(self, kind: str, level: Level, source: str, path: Path, plugin: str = "") -> None:
        super().__init__(kind, level, source, plugin)
        self.path = path
        self._rules: Rules | InputError | None = None

    def _read(self) -> "Rules | InputError":
        if self._rules is None:
            with locks.loading:
                from healthkit.checks.rules import read_rules
            try:
                self._rules = read_rules(read_text(self.path), self.source)
            except InputError as error:
                self._rules = error
        return self._rules

    def validate(self) -> None:
        if isinstance(rules := self._read(), InputError):
            raise rules

    def run(self, resource: Resource, context: Context) -> Answer:
        if isinstance(rules := self._read(), InputError):
            return self.failure(str(rules))
        try:
            return rules.judge(resource, context), rules.allow_stale
        except InputError as error:
            return self.failure(str(error))


class RelationsFile(Entry):
    """It is found, listed and reloaded as a check is, but gives no verdict."""

    form = "relations"

    def __init__(self, kind: str, level: Level, source: str, path: Path, plugin: str = "") -> None:
        super().__init__(kind, level, source, plugin)
        self._path = path

    @cached_property
    def declared(self) -> "Kind":
        """Raises InputError."""
        with locks.loading:
            from healthkit.checks.relations import read_relations
        return read_relations(read_text(self._path), self.source, self.kind)

    def validate(self) -> None:
        _ = self.declared

    def run(self, resource: Resource, context: Context) -> Answer:
        return None, False

"""Runs cases against the checks that lie around them."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from healthkit.checks.deletion import being_deleted
from healthkit.checks.entry import Entry, Level
from healthkit.checks.evaluator import ask
from healthkit.checks.patterns import matches
from healthkit.checks.plugins.check import Check, Context
from healthkit.checks.plugins.python import PythonEntry
from healthkit.checks.registry import Registry, in_precedence
from healthkit.checks.sources.catalogue import Catalogue, bundled
from healthkit.checks.sources.tree import CHECK_FILES, is_group, pattern_of
from healthkit.kit.cases import Case
from healthkit.kit.pitfalls import pitfalls
from healthkit.model.errors import InputError
from healthkit.model.identity import CORE_KINDS, group_kind
from healthkit.model.resource import Resource, is_terminating
from healthkit.model.times import utc_now
from healthkit.model.verdict import Verdict

_ARGO_CD_ON_AN_INVALID_STATUS = "Lua returned an invalid health status"
_DELETION = PythonEntry(Check("*", lambda resource, context: being_deleted(resource)), Level.GENERIC, "generic")


@dataclass(frozen=True)
class Result:
    """`differences` maps a field of the verdict to what was expected. `error` says why the case could not run."""

    case: Case
    verdict: Verdict | None = None
    differences: dict[str, object] = field(default_factory=dict)
    error: str = ""

    @property
    def passed(self) -> bool:
        return not self.differences and not self.error


class Bench:
    def __init__(self, registry: Registry) -> None:
        self.warnings: dict[str, None] = {}  # an ordered set
        self._registry = registry
        self._trees: dict[Path, Catalogue] = {}

    def run(self, case: Case) -> Result:
        try:
            resource = case.resource()
            own = self._checks_around(case.file, group_kind(resource))
            for entry in own:
                entry.validate()
        except InputError as error:
            return Result(case, error=str(error))
        chain, context = self._chain(own, resource), Context(case.now or utc_now())
        verdict = ask(chain, resource, context)
        self.warnings.update(dict.fromkeys(pitfalls(chain, resource, verdict, context)))
        if beside := _check_that_was_not_asked(case.file, own):
            return Result(case, verdict, error=f"{beside} is not in the folder for {group_kind(resource)}")
        return Result(case, verdict, _differences(case.expected, verdict))

    def _chain(self, own: list[Entry], resource: Resource) -> list[Entry]:
        installed = self._registry.chain(group_kind(resource))
        if not is_terminating(resource):
            return own + installed
        # Argo CD's tests call the script directly, so its cases expect the script's own answer.
        return [*own, *(entry for entry in installed if entry.level is Level.OPERATOR), _DELETION]

    def _checks_around(self, test_file: Path, kind: str) -> list[Entry]:
        """A case's check goes by its object's kind, so it may lie in another folder of the same tree."""
        folder = Path(os.path.abspath(test_file)).parent  # noqa: PTH100
        steps_up = 2 if _is_group_folder(folder.parent) else 1
        if steps_up == 1 and not any(matches(pattern_of(folder.name), core) for core in CORE_KINDS):
            return []  # these cases lie in no tree
        root = folder.parents[steps_up - 1]
        try:
            if root not in self._trees:
                label = os.path.normpath(test_file.parent.joinpath(*[".."] * steps_up))
                self._trees[root] = Catalogue(root, self._level_of(root), label)
            return in_precedence(self._trees[root].entries_for(kind))
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}", str(error.filename)) from error

    def _level_of(self, root: Path) -> Level:
        """Checks that ship with us or with a plugin are tested as they run: under the rule for stale statuses."""
        if root.samefile(bundled().root):
            return Level.BUNDLED
        return Level.PLUGIN if any(map(root.samefile, self._registry.plugin_folders())) else Level.OPERATOR


def _is_group_folder(folder: Path) -> bool:
    """A tree's root may have a dot in its name too, but then it holds groups."""
    return is_group(folder.name) and not any(folder.glob("[a-z_]*/[A-Z_]*/health.*"))


def _check_that_was_not_asked(test_file: Path, own: list[Entry]) -> Path | None:
    """In a misspelled folder a check never runs, and the generic one could pass its cases."""
    if own:
        return None
    return next((path for name in CHECK_FILES if (path := test_file.with_name(name)).exists()), None)


def _differences(expected: dict[str, object], verdict: Verdict) -> dict[str, object]:
    if not expected["status"]:
        return {} if verdict.reason == "NoVerdict" else {"status": ""}
    if expected["message"] == _ARGO_CD_ON_AN_INVALID_STATUS and verdict.reason == "InvalidVerdict":
        expected = {**expected, "message": verdict.message}
    return {name: value for name, value in expected.items() if getattr(verdict, name) != value}

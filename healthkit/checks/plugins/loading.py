"""Finds the plugins, and asks one for what it brings."""

import os
from collections.abc import Callable
from difflib import get_close_matches
from functools import cache, partial
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any, NamedTuple

import pluggy

from healthkit.checks.entry import Entry, Level, RelationsFile
from healthkit.checks.patterns import kind_fault, lacks_its_group
from healthkit.checks.plugins import api
from healthkit.checks.plugins.kinds import guarded, validate_kind
from healthkit.checks.plugins.python import GuardedPythonEntry, PythonEntry
from healthkit.checks.plugins.results import BadResultError, require_each
from healthkit.checks.sources.tree import find_checks, tree_entry
from healthkit.model.errors import HealthkitError

# The plugins that come with healthkit, by name. They need no entry point, so they cannot silently go missing.
BUNDLED = {
    "argocd": "healthkit_argocd",
    "cert-manager": "healthkit_cert_manager",
    "flux": "healthkit_flux",
    "gateway-api": "healthkit_gateway_api",
    "kubernetes": "healthkit_builtin",
    "operators": "healthkit_operators",
    "rollouts": "healthkit_rollouts",
}
_GROUP = "healthkit"
_HOOKS = [name for name in vars(api) if name.startswith("healthkit_")]


class Plugin(NamedTuple):
    """A bundled plugin is asked for the last three when they are first needed."""

    name: str
    entries: list[Entry]
    folders: list[Path]
    diagnoses: Callable[[], list[api.Diagnosis]]
    findings: Callable[[], list[api.Diagnosis]]
    kinds: Callable[[], list[api.Kind]]


def installed() -> list[EntryPoint]:
    """The entry points, by name."""
    return sorted(entry_points(group=_GROUP), key=lambda point: (point.name, point.value))


@cache
def bundled_plugin(name: str) -> Plugin:
    return load_plugin(name, import_module(BUNDLED[name]), Level.BUNDLED, [])


def load_plugin(name: str, module: object, level: Level, warnings: list[str]) -> Plugin:
    """Calls its hooks. Raises if any hook fails, because a partly loaded plugin would give wrong verdicts."""
    # One manager for each plugin, so that we know which plugin returned a check or raised an error.
    manager = pluggy.PluginManager(_GROUP)
    manager.add_hookspecs(api)
    manager.register(module, name)

    def warn(text: str) -> None:
        warnings.append(f"{name}: {text}")

    # The tests load a copy of each bundled plugin as an installed one, so no command spends time on validating them.
    is_trusted = level is Level.BUNDLED
    if not is_trusted:
        _validate_hooks(manager, module, warn)
    hooks, returned = manager.hook, _flattened if is_trusted else partial(_validated, warn=warn)
    entries: list[Entry] = [
        PythonEntry(check.kind, check.judge, level, name, name, check.allow_stale)
        if is_trusted
        else GuardedPythonEntry(check.kind, check.judge, name, check.allow_stale)
        for check in returned(hooks.healthkit_checks, api.Check)
    ]
    folders = [Path(path) for path in returned(hooks.healthkit_customizations, str | os.PathLike)]
    for folder in folders:
        # As on the command line, a later folder beats an earlier one.
        entries[:0] = [tree_entry(kind, level, path, plugin=name) for kind, path in find_checks(folder, warnings)]
    # A broken check makes its kind Unknown. Broken relations would go unnoticed.
    for entry in entries:
        if isinstance(entry, RelationsFile):
            entry.validate()
    diagnoses = cache(lambda: returned(hooks.healthkit_diagnoses, api.Diagnosis))
    findings = cache(lambda: returned(hooks.healthkit_findings, api.Diagnosis))
    kinds = cache(lambda: [it if is_trusted else guarded(it, name) for it in returned(hooks.healthkit_kinds, api.Kind)])
    for each in () if is_trusted else (*diagnoses(), *findings(), *kinds()):
        if lacks_its_group(each.kind):
            warn(f"{each.kind} is not in the core group, so its {type(each).__name__} is never used")
    return Plugin(name, entries, folders, diagnoses, findings, kinds)


def _validate_hooks(manager: pluggy.PluginManager, module: object, warn: Callable[[str], None]) -> None:
    """A hook that is never called would silently leave its kinds to the generic check."""
    marked = {hook.name: hook for hook in manager.get_hookcallers(module) or ()}
    for name, hook in marked.items():
        if name not in _HOOKS and not all(each.optionalhook for each in hook.get_hookimpls()):
            raise HealthkitError(f"unknown hook {name!r}; the hooks are {', '.join(_HOOKS)}")
    if not marked:
        raise HealthkitError("it implements no hook; mark each with @healthkit.hookimpl")
    for name in dir(module):
        if name in marked or not name.startswith("healthkit_"):
            continue
        if name in _HOOKS:
            raise HealthkitError(f"{name} would never be called; mark it with @healthkit.hookimpl")
        is_unmarked = callable(getattr(module, name)) and manager.parse_hookimpl_opts(module, name) is None
        if is_unmarked and (near := get_close_matches(name, _HOOKS, 1, cutoff=0.9)):
            warn(f"{name} is not a hook; to make it one, name it {near[0]} and mark it with @healthkit.hookimpl")


def _flattened(hook: pluggy.HookCaller, wanted: object) -> list[Any]:
    return [item for result in hook() for item in result]


def _validated(hook: pluggy.HookCaller, wanted: object, warn: Callable[[str], None]) -> list[Any]:
    # pluggy leaves out a result that is None.
    if not (results := hook()) and hook.get_hookimpls():
        warn(f"{hook.name} returned None, so it adds nothing; return a list")
    try:
        items = [item for result in results for item in require_each(result, wanted)]
    except BadResultError as error:
        raise HealthkitError(f"{hook.name} {error}") from None
    for item in items:
        if isinstance(item, api.Check | api.Diagnosis | api.Kind) and (fault := kind_fault(item.kind)):
            raise HealthkitError(fault)
        if isinstance(item, api.Kind):
            validate_kind(item)
    return items

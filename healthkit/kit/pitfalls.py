"""Tries a check on the objects that its author is likeliest to have forgotten."""

from collections.abc import Iterator

from healthkit.checks.entry import Entry, Level, LuaEntry
from healthkit.checks.evaluator import ask
from healthkit.checks.lua import needs_open_libs
from healthkit.checks.plugins.check import Context
from healthkit.model.freshness import observed_generation, staleness
from healthkit.model.resource import Resource, map_at
from healthkit.model.verdict import Status, Verdict

_CRASHES = ("CheckFailed", "CheckTimedOut", "InvalidVerdict")


def pitfalls(chain: list[Entry], resource: Resource, verdict: Verdict, context: Context) -> Iterator[str]:
    """Warnings about the check that gave `verdict` on a case's `resource`."""
    entry = next(entry for entry in chain if entry.source == verdict.source)
    if entry.level >= Level.BUNDLED and entry.form == "python":
        return
    name = f"{verdict.source} ({resource['kind']})"
    if resource.get("status"):
        newborn = ask(chain, {key: value for key, value in resource.items() if key != "status"}, context)
        if newborn.reason in _CRASHES:
            yield f"{name} crashes on an object with no status, as every new one is: {newborn.message}"
        elif newborn.status is Status.HEALTHY:
            yield f"{name} says Healthy on an object with no status, so a wave could pass before its controller acts"
    observed = observed_generation(resource)
    if verdict.status is Status.HEALTHY and observed is not None:
        edited = {**resource, "metadata": {**map_at(resource, "metadata"), "generation": observed + 1}}
        stale = ask(chain, edited, context)
        if stale.reason in _CRASHES:
            yield f"{name} crashes on an object whose status is stale: {stale.message}"
        elif stale.status is Status.HEALTHY and staleness(edited) and not entry.run(edited, context)[1]:
            yield f"{name} says Healthy while observedGeneration is behind metadata.generation"


def missing_open_libs(entries: list[Entry]) -> Iterator[str]:
    for entry in entries:
        if isinstance(entry, LuaEntry) and entry.lacks_open_libs and needs_open_libs(entry.code):
            yield f"{entry.source}: the script for {entry.kind} uses a library that Argo CD hides without useOpenLibs"

"""A compiled script, which picks the cheapest safe way to run on each object."""

from typing import TYPE_CHECKING

from healthkit.checks.lua.runtime import Runtime, ScriptResult
from healthkit.checks.lua.transfer import flatten
from healthkit.checks.lua.used_fields import UsedFields, prune
from healthkit.model.resource import Resource

if TYPE_CHECKING:
    from healthkit.checks.lua.layout import Reader

_MOST_LAYOUTS = 8
# A layout costs about as much to make as it saves in twenty runs.
_FIRST_PATIENCE, _MOST_PATIENCE = 4, 256
_RUNS_AFTER_AN_OVERRUN = 200
_SMALL_BYTES = 2**15  # on more, even the few steps of a sprint could be slow


class Program:
    """Its counters only steer the speed, so threads may race on them."""

    def __init__(self, runtime: Runtime, function: object, selection: UsedFields) -> None:
        self._runtime = runtime
        self._function = function
        self._selection = selection
        self._layouts: list[tuple[Reader, object]] = []
        self._misses = 0
        self._patience = _FIRST_PATIENCE
        self._runs_before_sprinting = 0

    def run(self, resource: Resource, now: float, seconds: float) -> ScriptResult:
        if self._runs_before_sprinting > 0:
            self._runs_before_sprinting -= 1
        else:
            result = self._attempt(resource, now, seconds, sprint=True)
            if result[0] != "overrun":
                return result
            # A script leaves no trace, so it can simply start again.
            self._runs_before_sprinting = _RUNS_AFTER_AN_OVERRUN
        return self._attempt(resource, now, seconds, sprint=False)

    def _attempt(self, resource: Resource, now: float, seconds: float, *, sprint: bool) -> ScriptResult:
        for read, build in self._layouts:
            if (scalars := read(resource)) is not None:
                return self._runtime.run(self._function, build, scalars, now, None if sprint else seconds)
        self._misses += 1
        if self._misses >= self._patience:
            self._learn(resource)
        items, size = flatten(prune(resource, self._selection))
        sprint = sprint and size <= _SMALL_BYTES
        return self._runtime.run_on_items(self._function, items, now, None if sprint else seconds)

    def _learn(self, resource: Resource) -> None:
        from healthkit.checks.lua.layout import layout_of

        self._misses, self._patience = 0, min(self._patience * 2, _MOST_PATIENCE)
        if layout := layout_of(resource, self._selection):
            read, code = layout
            if build := self._runtime.compile(code)[0]:
                self._layouts = [*self._layouts[1 - _MOST_LAYOUTS :], (read, build)]

"""What the plugins say of each kind: validated, guarded if the plugin is an installed one, and merged."""

import copy
import warnings
from collections.abc import Callable, Iterable
from dataclasses import fields, replace
from functools import cache, lru_cache, partial
from typing import Any, get_args, get_origin

from healthkit.checks.patterns import is_wildcard, matches
from healthkit.checks.plugins.api import GateContext, Kind
from healthkit.checks.plugins.results import require, require_each, value_of
from healthkit.checks.plugins.time_limit import call_plugin, shielded
from healthkit.model.errors import CheckWarning, HealthkitError, PluginError
from healthkit.model.identity import group_kind
from healthkit.model.resource import Resource
from healthkit.model.verdict import Status, Verdict

GateVerdict = Callable[[Resource, Verdict, GateContext], Verdict | None]

_MOST_CACHED = 10_000
_DEFAULTS = {name: value for name, value in vars(Kind("")).items() if name != "kind"}


class Kinds:
    def __init__(self, load: Callable[[], list[Kind]] = list) -> None:
        self._load = cache(load)
        self._matching = lru_cache(_MOST_CACHED)(lambda name: [it for it in self.all if matches(it.kind, name)])
        self._merged = lru_cache(_MOST_CACHED)(lambda name: _merged(name, self._matching(name)))
        self._warned_of: set[object] = set()

    @property
    def all(self) -> list[Kind]:
        """As they were declared, in the order of precedence."""
        return self._load()

    def of(self, group_kind: str) -> Kind:
        """All that is said of a kind, as one."""
        return self._merged(group_kind)

    def gate_verdicts(self, resource: Resource) -> list[GateVerdict]:
        """Those that are to be asked about this resource."""
        return [
            kind.gate_verdict
            for kind in self._matching(group_kind(resource))
            if kind.gate_verdict and self._is_picked(kind, resource)
        ]

    def _is_picked(self, kind: Kind, resource: Resource) -> bool:
        try:
            return kind.gate_when is None or kind.gate_when(resource)
        except PluginError as error:
            if kind.gate_when not in self._warned_of:
                self._warned_of.add(kind.gate_when)
                warnings.warn(str(error), CheckWarning, stacklevel=1)
            # When in doubt ask, so that the failure lets nothing pass unchecked.
            return True


def _merged(name: str, kinds: list[Kind]) -> Kind:
    said: dict[str, Any] = {}
    for kind in reversed(kinds):
        said |= {field: value for field, default in _DEFAULTS.items() if (value := getattr(kind, field)) != default}
    said["reported_by"] = tuple(owner for kind in kinds for owner in kind.reported_by)
    said["finalizer_hints"] = {key: hint for kind in reversed(kinds) for key, hint in kind.finalizer_hints.items()}
    return Kind(name, **said)


def validate_kind(kind: Kind) -> None:
    if kind.gate_when and not kind.gate_verdict:
        raise HealthkitError(f"the Kind for {kind.kind} has gate_when, but no gate_verdict")
    for field in ("makes", "scales"):
        if getattr(kind, field) and is_wildcard(kind.kind):
            raise HealthkitError(
                f"the Kind for {kind.kind} has {field}, so it must be listed: name it without wildcards"
            )


def guarded(kind: Kind, plugin: str) -> Kind:
    """Each function gets a copy of the resource and a time limit, and raises PluginError unless its result is sound."""
    functions: dict[str, Any] = {}
    for field in fields(Kind):
        if callable(function := getattr(kind, field.name)):
            signature, _ = get_args(field.type)  # the other is None
            subject = f"the {field.name} function for {kind.kind} in the plugin {plugin}"
            functions[field.name] = partial(_call, function, get_args(signature)[-1], subject)
    return replace(kind, **functions)


def _call(function: Callable[..., object], returns: Any, subject: str, resource: Resource, *others: object) -> object:
    def run() -> object:
        given = [each if isinstance(each, Verdict | float | int) else shielded(each) for each in others]
        result = function(own, *given)
        if get_origin(returns) is Iterable:
            return list(require_each(result, *get_args(returns)))
        require(result, returns)
        return replace(result, status=Status(result.status)) if isinstance(result, Verdict) else result

    own = copy.deepcopy(resource)
    return value_of(call_plugin(function, resource, run), subject)

"""Runs a plugin's diagnosis: on a copy, against the clock, and with its answer vetted."""

import copy
import time
from collections.abc import Iterable
from itertools import islice

from healthkit.checks.plugins.api import Diagnosis
from healthkit.checks.plugins.python import describe_error
from healthkit.checks.plugins.time_limit import TimeLimit
from healthkit.diagnosis.investigation import Investigation
from healthkit.diagnosis.wording import quote
from healthkit.model.cause import Cause
from healthkit.model.errors import UnreadableError
from healthkit.model.identity import ObjectRef
from healthkit.model.resource import Resource
from healthkit.model.verdict import Verdict

TIME_LIMIT_SECONDS = 5.0
_REST_SECONDS = 60
_MOST_CAUSES = 1000
_DEEPEST = 32
_FIELD_TYPES = {"object": ObjectRef, "reason": str, "message": str, "hint": str, "terminal": bool, "certain": bool}

# One that overran is left out for a while, so that a thousand objects don't each wait for it.
_resting_until: dict[int, tuple[Diagnosis, float]] = {}


class _NonsenseError(Exception):
    """Says what a diagnosis returned instead of causes."""


def plugin_causes(
    diagnosis: Diagnosis, resource: Resource, verdict: Verdict, investigation: Investigation
) -> list[Cause]:
    """Keeps the causes that it gave before it failed."""
    found: list[Cause] = []

    def run() -> None:
        for cause in _vetted(diagnosis.explain(copy.deepcopy(resource), verdict, investigation), depth=0):
            found.append(cause)

    if time.monotonic() < _resting_until.get(id(diagnosis), (diagnosis, 0.0))[1]:
        return [_failure(diagnosis, resource, "ran out of time")]
    outcome = TimeLimit(TIME_LIMIT_SECONDS).call(run)
    if outcome.overran:
        _resting_until[id(diagnosis)] = (diagnosis, time.monotonic() + _REST_SECONDS)
        return [*found, _failure(diagnosis, resource, outcome.overran)]
    match outcome.error:
        case None:
            return found
        case UnreadableError():
            investigation.note_gap(str(outcome.error))
            return found
        case _NonsenseError():
            return [*found, _failure(diagnosis, resource, f"returned {outcome.error}")]
        case error:
            return [*found, _failure(diagnosis, resource, f"raised {describe_error(error)}")]


def _vetted(causes: object, depth: int) -> Iterable[Cause]:
    if causes is None:
        return
    if isinstance(causes, str | dict) or not isinstance(causes, Iterable):
        raise _NonsenseError(f"{type(causes).__name__}, not a list of Cause objects")
    if depth > _DEEPEST:
        raise _NonsenseError(f"causes nested more than {_DEEPEST} deep")
    remaining = iter(causes)
    for cause in islice(remaining, _MOST_CAUSES):
        if not isinstance(cause, Cause):
            raise _NonsenseError(f"{type(cause).__name__} in a list of Cause objects")
        for name, wanted in _FIELD_TYPES.items():
            if not isinstance(value := getattr(cause, name), wanted):
                raise _NonsenseError(f"a Cause whose {name} is {type(value).__name__}, not {wanted.__name__}")
        ref = cause.object
        if not all(isinstance(part, str) for part in (ref.api_version, ref.kind, ref.namespace, ref.name)):
            raise _NonsenseError("a Cause whose object is not named in text")
        behind = tuple(_vetted(cause.causes, depth + 1))
        yield Cause(
            ref,
            cause.reason,
            cause.message,
            hint=cause.hint,
            terminal=cause.terminal,
            certain=cause.certain,
            causes=behind,
        )
    if next(remaining, None) is not None:
        raise _NonsenseError(f"more than {_MOST_CAUSES} causes")


def _failure(diagnosis: Diagnosis, resource: Resource, how: str) -> Cause:
    module = getattr(diagnosis.explain, "__module__", None) or "a plugin"
    message = quote(f"the diagnosis for {diagnosis.kind} in {module} {how}")
    hint = "The verdict stands. Report this to the plugin's author."
    return Cause(ObjectRef.of(resource), "DiagnosisFailed", message, hint=hint)

"""Tells of a silence that can match nothing, because its kind is mistyped."""

from collections.abc import Collection, Iterable, Iterator

from healthkit.checks.evaluator import Evaluator, registry_of
from healthkit.checks.patterns import alternatives, is_wildcard
from healthkit.checks.spelling import is_nearly
from healthkit.live.type_names import is_of_type
from healthkit.model.identity import ObjectRef
from healthkit.model.silence import Silence


def notes_on_unknown_kinds(
    silences: Iterable[Silence], present: Collection[ObjectRef], evaluator: Evaluator, *, are_all: bool
) -> Iterator[str]:
    """`present` has a reference for each kind that is there. Unless they `are_all`, only a near miss is a mistake.

    A kind that has a check is none either, since one file may serve clusters with different operators.
    """
    kinds = registry_of(evaluator).kinds
    for silence in silences:
        written = silence.kind
        if written == "*" or any(is_of_type(ref, written, kinds) for ref in present):
            continue
        near = [name for ref in present for name in _names_of(ref) if is_nearly(written.lower(), name.lower())]
        if not (near or are_all) or any(is_of_type(ref, written, kinds) for ref in _checked_kinds(evaluator)):
            continue
        advice = f"did you mean {near[0]}?" if near else "write it as a manifest does"
        yield f'the silence for {silence.object} has no effect: found no kind "{written}"; {advice}'


def _names_of(ref: ObjectRef) -> list[str]:
    names = [ref.kind, f"{ref.kind}s"]
    return names + [f"{name}.{ref.group}" for name in names if ref.group]


def _checked_kinds(evaluator: Evaluator) -> Iterator[ObjectRef]:
    registry = registry_of(evaluator)
    for pattern in [each.kind for each in registry.entries()] + [each.kind for each in registry.kinds.all]:
        for group, _, kind in (name.rpartition("/") for name in alternatives(pattern)):
            if not is_wildcard(kind):
                yield ObjectRef(f"{group}/", kind, "", "")

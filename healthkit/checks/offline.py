"""Judges an input that may hold the CRDs of its own objects, before them or after."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NoReturn

from healthkit.checks.definitions import lookup_among
from healthkit.checks.evaluator import Evaluator, registry_of, with_definitions
from healthkit.model.identity import CRD_KIND, defined_kind, group_kind, is_definition
from healthkit.model.resource import Resource, text_at
from healthkit.model.verdict import Status, Verdict

_BATCH = 100
_NOT_JUDGED = Verdict(Status.UNKNOWN)


class _Postponed(BaseException):
    """The verdict needs a CRD, which may come later in the input. An Exception would count as a check that failed."""


def with_definitions_in(evaluator: Evaluator, resources: Iterable[Resource]) -> Evaluator:
    """A copy that also knows the CRDs among `resources`."""
    return with_definitions(evaluator, lookup_among(resources))


def judge_stream(evaluator: Evaluator, resources: Iterable[Resource]) -> list[Verdict]:
    """One verdict for each resource, in order. Reads them once, and keeps little of them."""
    verdicts: list[Verdict] = []
    crds, held = _Compressed(), _Compressed()
    wanted: set[tuple[str, str]] = set()

    def postpone(group: str, kind: str) -> NoReturn:
        wanted.add((group, kind))
        raise _Postponed

    evaluate = with_definitions(evaluator, postpone).evaluate
    for position, resource in enumerate(resources):
        try:
            verdicts.append(evaluate(resource))
        except _Postponed:
            verdicts.append(_NOT_JUDGED)
            held.add(position, resource)
        if resource.get("kind") == CRD_KIND and is_definition(resource):
            crds.add(position, resource, flush=True)
    if wanted:
        informed = with_definitions_in(evaluator, (crd for _, crd in crds if defined_kind(crd) in wanted))
        for position, resource in held:
            verdicts[position] = informed.evaluate(resource)
    return verdicts


def known_kinds(evaluator: Evaluator, resources: Sequence[Resource]) -> Callable[[str], bool]:
    """Tells whether a `group/Kind` among `resources` has a check, or a CRD that says what to expect of it."""
    # The input goes before a cluster, whose CRDs it is about to replace.
    registry = registry_of(with_definitions_in(evaluator, resources))
    samples: dict[str, dict[str, Resource]] = {}
    for resource in resources:
        samples.setdefault(group_kind(resource), {})[text_at(resource, "apiVersion")] = resource

    def is_known(kind: str) -> bool:
        schemas = map(registry.definitions.schema_of, samples[kind].values())
        return registry.has_check(kind) or all(schema and schema.is_conclusive for schema in schemas)

    return is_known


class _Compressed:
    """Resources with their positions, compressed: a large dump has too many to keep as dicts."""

    def __init__(self) -> None:
        self._batches: list[bytes] = []
        self._open: list[tuple[int, Resource]] = []

    def add(self, position: int, resource: Resource, *, flush: bool = False) -> None:
        self._open.append((position, resource))
        if flush or len(self._open) == _BATCH:
            import pickle

            self._batches.append(zlib.compress(pickle.dumps(self._open), 1))
            self._open = []

    def __iter__(self) -> Iterator[tuple[int, Resource]]:
        import pickle

        for batch in self._batches:
            yield from pickle.loads(zlib.decompress(batch))
        yield from self._open

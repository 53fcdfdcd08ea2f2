"""Says whose each problem is, and whether it is silenced."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from healthkit.checks.plugins.kinds import Kinds
from healthkit.checks.yaml_node import suggest
from healthkit.live.clock import Clock
from healthkit.live.scan.inventory import Inventory
from healthkit.live.scan.scope import Scope
from healthkit.live.type_names import is_of_type
from healthkit.model.errors import HealthkitError
from healthkit.model.identity import ObjectRef
from healthkit.model.problems import Problem, Problems, Skipped, worst_first
from healthkit.model.resource import Resource, text_at
from healthkit.model.silence import Silence


class Triage:
    """For one cluster or snapshot. One thread calls `take_namespaces`, and any may call the rest."""

    def __init__(self, cluster: str, inventory: Inventory, scope: Scope, clock: Clock, kinds: Kinds) -> None:
        self.cluster, self._inventory, self._scope, self._clock = cluster, inventory, scope, clock
        self._kinds = kinds
        self.silences = [each for each in scope.silences if each.cluster in (None, cluster)]
        self._by_namespace: dict[str, str] = {}
        # Why the other namespaces are not known.
        self._unread: Skipped | None = None

    @property
    def state(self) -> object:
        """Changes when a problem may be sorted otherwise, although no scanned object has changed."""
        return self._by_namespace, sum(map(self._is_in_force, self.silences))

    def take_namespaces(self, namespaces: Iterable[Resource], unread: Skipped | None) -> None:
        label = self._scope.owner_label
        owners = {text_at(it, "metadata", "name"): text_at(it, "metadata", "labels", label) for it in namespaces}
        self._by_namespace, self._unread = self._by_namespace | owners if unread else owners, unread

    def owner_of(self, ref: ObjectRef) -> str | None:
        """That of its top-level object, or else of the namespace. Empty for nobody, and None if it cannot be told."""
        if (item := self._inventory.items.get(ref.key)) and (owner := self._inventory.top(item).owner_label):
            return owner
        return self._by_namespace.get(ref.namespace, None if self._unread and ref.namespace else "")

    def known_owners(self) -> set[str | None]:
        return {self.owner_of(item.ref) for item in [*self._inventory.items.values()] if item.in_scope}

    def is_asked_for(self, ref: ObjectRef) -> bool:
        """An object whose owner cannot be told may be anyone's."""
        return not self._scope.owners or self.owner_of(ref) in (None, *self._scope.owners)

    def count(self, to: Problems, too_new: Iterable[ObjectRef]) -> None:
        """Adds the objects that were scanned and asked for."""
        refs, others = list[ObjectRef](), list(too_new)
        for item in [*self._inventory.items.values()]:
            (refs if item.in_scope and self.is_asked_for(item.ref) else others).append(item.ref)
        to.unjudged |= {(self.cluster, ref.key) for ref in others}
        namespaces = {"*"} if self._scope.all_namespaces else {ref.namespace for ref in refs}
        to.scanned += len(refs)
        to.places |= {(self.cluster, namespace) for namespace in namespaces}

    def skipped(self, problems: Iterable[Problem]) -> list[Skipped]:
        """The namespaces, if the owners of a problem are not known without them."""
        owners = (self.owner_of(ref) for problem in problems for ref in problem.affected)
        return [unread] if (unread := self._unread) and None in owners else []

    def silence_for(self, reason: str, reached: Iterable[Sequence[ObjectRef]]) -> Silence | None:
        """`reached` has the names of each object that a problem reaches, and every object needs a silence.

        Of those silences, the one that ends first decides when the problem comes back.
        """
        silences = [each for each in self.silences if (each.reason or reason).casefold() == reason.casefold()]
        if not silences:
            return None
        needed = []
        for names in reached:
            if not (matching := [each for each in silences if any(_names(each, ref, self._kinds) for ref in names)]):
                return None
            needed.append(max(matching, key=lambda each: each.end))
        return min(needed, key=lambda each: each.end)

    def add(self, problems: Iterable[Problem], to: Problems) -> None:
        """Those that are asked for, each with its owners, to the problems or to the silenced ones."""
        silenced = list(to.silenced)
        for problem in problems:
            if not any(map(self.is_asked_for, problem.affected)):
                continue
            if self._scope.owner_label:
                problem = replace(problem, owners=tuple(sorted({*filter(None, map(self.owner_of, problem.affected))})))
            if problem.silence and not self._is_in_force(problem.silence):
                problem = replace(problem, silence=None)
            (silenced if problem.silence else to).append(problem)
        to.sort(key=worst_first)
        to.silenced = tuple(sorted(silenced, key=worst_first))

    def _is_in_force(self, silence: Silence) -> bool:
        return self._clock.now() <= silence.end


def refuse_unknown_owners(triages: Iterable[Triage], scope: Scope) -> None:
    """A mistyped owner has no problems, and that must not pass for good news."""
    if not scope.owners:
        return
    known = {owner for triage in triages for owner in triage.known_owners()}
    if unknown := [owner for owner in scope.owners if owner not in known]:
        names = sorted(filter(None, known))
        advice = suggest(unknown[0], names) if names else f"none has the label {scope.owner_label}"
        unread = " (the labels of namespaces could not be read)" if None in known else ""
        raise HealthkitError(f'no scanned object has the owner "{unknown[0]}"{unread}; {advice}')


def _names(silence: Silence, ref: ObjectRef, kinds: Kinds) -> bool:
    if silence.object is None:
        return True
    *namespace, kind, name = silence.object.split("/")
    is_there = fnmatchcase(ref.namespace, "".join(namespace)) and fnmatchcase(ref.name, name)
    return is_there and (kind == "*" or is_of_type(ref, kind, kinds))

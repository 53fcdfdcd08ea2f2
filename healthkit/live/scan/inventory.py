"""The scanned objects of one cluster or snapshot: their verdicts, who owns whom, and which of them count."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

import msgspec

from healthkit.checks.plugins.kinds import Kinds
from healthkit.live.judge import NOT_FOUND
from healthkit.live.scan.rules import PodState, created_at
from healthkit.live.scan.scope import Scope
from healthkit.model.annotations import IGNORE_HEALTHCHECK
from healthkit.model.cause import Cause
from healthkit.model.identity import ObjectKey, ObjectRef, group_kind
from healthkit.model.ownership import controller_of
from healthkit.model.pods import is_active
from healthkit.model.resource import Resource, annotation, int_at, text_at
from healthkit.model.selectors import matches_labels
from healthkit.model.verdict import Status, Verdict

_DEEPEST = 16


class Item(msgspec.Struct, eq=False):
    """The little that is kept of an object. `changed` is when it, or something that it depends on, last did."""

    ref: ObjectRef
    verdict: Verdict
    owner: ObjectRef | None = None
    generation: int | None = None
    created: float = 0.0
    changed: float = 0.0
    # When its trouble began. 0 if it has none, or nothing records that.
    onset: float = 0.0
    pod: PodState | None = None
    is_selected: bool = True
    is_ignored: bool = False
    # The value of the label that names who looks after it.
    owner_label: str = ""
    causes: tuple[Cause, ...] = ()
    # These two follow from its owners and what it owns, and are set when it is examined.
    in_scope: bool = False
    is_top_level: bool = True


class Inventory:
    """One thread changes it. Others may copy `items`."""

    def __init__(self, scope: Scope, kinds: Kinds) -> None:
        self.items: dict[ObjectKey, Item] = {}
        self._scope = scope
        self._kinds = kinds
        self._wanted = None if scope.objects is None else {ref.key for ref in scope.objects}
        # By the owner's key with the namespace of what it owns, since a reference does not tell the owner's own.
        self._owned: dict[tuple[str, str, str], dict[str, set[Item]]] = defaultdict(lambda: defaultdict(set))
        # When an owner last made an object of a kind. Any change empties it.
        self._last_made: dict[tuple[Item, str], float] = {}

    def put(self, ref: ObjectRef, resource: Resource, verdict: Verdict, now: datetime, earliest_now: datetime) -> Item:
        item = self.items.get(ref.key) or Item(ref, verdict)
        if (owner := controller_of(resource)) != item.owner:
            self._unlink(item)
            item.owner = owner
            if owner:
                self._owned[owner.group, owner.kind, owner.name][ref.namespace].add(item)
        selector = self._scope.selector
        item.verdict, item.created = verdict, created_at(resource)
        is_pod = ref.group_kind == "Pod" and verdict is not NOT_FOUND
        item.pod = PodState.of(resource, now, earliest_now) if is_pod else None
        item.generation = int_at(resource, "metadata", "generation")
        item.is_selected = not selector or matches_labels(resource, selector)
        item.is_ignored = annotation(resource, IGNORE_HEALTHCHECK) == "true"
        if label := self._scope.owner_label:
            item.owner_label = text_at(resource, "metadata", "labels", label)
        self.items[ref.key] = item
        self._last_made.clear()
        return item

    def remove(self, item: Item) -> None:
        self._unlink(item)
        del self.items[item.ref.key]
        self._last_made.clear()

    def owners(self, item: Item) -> list[Item]:
        """From its own owner up to the top-level one, as far as they were scanned."""
        chain: list[Item] = []
        start = item
        while len(chain) < _DEEPEST:
            if not (found := self._owner(item)):
                break
            if found is start or found in chain:
                return []  # Objects that own each other each stand for themselves.
            chain.append(item := found)
        return chain

    def top(self, item: Item) -> Item:
        return (self.owners(item) or [item])[-1]

    def depth(self, item: Item, known: dict[Item, int]) -> int:
        """How many owners are above it, however many. `known` takes the answers, for this item and those."""
        unknown: dict[Item, None] = {}
        above: Item | None = item
        while above and above not in known and above not in unknown:
            unknown[above] = None
            above = self._owner(above)
        first = known.get(above, -1) + 1 if above else 0
        known.update((each, depth) for depth, each in enumerate(reversed(unknown), start=first))
        return known[item]

    def children(self, item: Item) -> list[Item]:
        ref = item.ref
        by_namespace = self._owned.get((ref.group, ref.kind, ref.name))
        if not by_namespace:
            return []
        if ref.namespace:
            return list(by_namespace.get(ref.namespace, ()))
        return [child for children in by_namespace.values() for child in children]

    def descendants(self, item: Item) -> Iterator[Item]:
        """As far down as `owners` goes up, so that a long chain is not walked once for each of its links."""
        seen, level = {item}, [item]
        for _ in range(_DEEPEST):
            if not (level := [child for each in level for child in self.children(each) if child not in seen]):
                return
            seen.update(level)
            yield from level

    def pods(self, item: Item) -> list[PodState]:
        return [each.pod for each in (item, *self.descendants(item)) if each.pod]

    def is_in_scope(self, item: Item, owners: list[Item]) -> bool:
        """A selector that matches only pods also takes in their owners, which report for them."""
        chain, keeps = (item, *owners), self._scope.keeps
        if keeps and not keeps(item.ref.namespace):
            return False
        if self._wanted is not None and not any(each.ref.key in self._wanted for each in chain):
            return False
        return any(each.is_selected for each in chain) or any(each.is_selected for each in self.descendants(item))

    def is_checked(self, item: Item) -> bool:
        """Whether a `check` that names no type lists it. Unlike a scan, that shows an ignored object too."""
        return item.is_ignored or self.reports_for_itself(item, self.owners(item))

    def reports_for_itself(self, item: Item, owners: list[Item]) -> bool:
        if item.is_ignored or any(owner.is_ignored for owner in owners):
            return False
        if not owners or (self._wanted is not None and item.ref.key in self._wanted):
            return True
        kind, owner = item.ref.kind, owners[0]
        if owner.ref.kind in self._kinds.of(item.ref.group_kind).reported_by:
            return False
        if kind == "Pod":
            return item.pod is not None
        if owner.verdict.status is Status.SUSPENDED and item.verdict.terminal:
            return False
        # A run that failed is history once its owner has started another.
        is_run = item.verdict.terminal and item.verdict.status is Status.DEGRADED
        if is_run and owner.ref.kind == "CronJob":
            return False
        if is_run and (owner, kind) not in self._last_made:
            self._last_made[owner, kind] = max(it.created for it in self.children(owner) if it.ref.kind == kind)
        return not (is_run and self._last_made[owner, kind] > item.created)

    def _owner(self, item: Item) -> Item | None:
        if not item.owner:
            return None
        group, kind, _, name = key = item.owner.key
        return self.items.get(key) or self.items.get((group, kind, "", name))

    def _unlink(self, item: Item) -> None:
        if owner := item.owner:
            by_namespace = self._owned[key := (owner.group, owner.kind, owner.name)]
            by_namespace[item.ref.namespace].discard(item)
            if not by_namespace[item.ref.namespace]:
                del by_namespace[item.ref.namespace]
            if not by_namespace:
                del self._owned[key]


def is_reported_by_owner(resource: Resource, kinds: Kinds) -> bool:
    owner = controller_of(resource)
    return owner is not None and owner.kind in kinds.of(group_kind(resource)).reported_by


def is_ended_pod_of_a_workload(resource: Resource, kinds: Kinds) -> bool:
    return group_kind(resource) == "Pod" and not is_active(resource) and is_reported_by_owner(resource, kinds)

"""The faults of each scanned object, and which of them are shown."""

import heapq
from collections.abc import Callable, Iterable
from dataclasses import replace

from healthkit.checks.plugins.kinds import Kinds
from healthkit.gate.observation import Observation
from healthkit.live.clock import Clock
from healthkit.live.scan.inventory import Inventory, Item
from healthkit.live.scan.rules import Evidence, Fault, faults_in, state_since
from healthkit.live.tracker.tracked import Explanation
from healthkit.model.cause import PULLING_IMAGE, walk_causes
from healthkit.model.verdict import Status

# Each type has its own watch, and controllers take a moment, so an object and its owner may disagree for this long.
CATCH_UP_SECONDS = 5.0


class ObjectFaults:
    """What `take` and `clear` change is shown after the next `decide`. One thread changes it."""

    def __init__(self, inventory: Inventory, grace: float, clock: Clock) -> None:
        self._inventory, self._grace, self._clock = inventory, grace, clock
        # An object's own faults, and those of them that are shown.
        self._own: dict[Item, list[Fault]] = {}
        self._shown: dict[Item, list[Fault]] = {}
        self._undecided: set[Item] = set()
        self._by_root: dict[str, dict[Item, Fault]] = {}
        self._changed_roots: set[str] = set()

    def shown(self, item: Item) -> list[Fault]:
        return self._shown.get(item, [])

    def of_root(self, key: str) -> dict[Item, Fault]:
        """The shown faults that have this root cause. Another thread must copy them."""
        return self._by_root.get(key, {})

    def take_changed_roots(self) -> set[str]:
        changed, self._changed_roots = self._changed_roots, set()
        return changed

    def take(
        self, item: Item, seen: Observation, found: Explanation, kinds: Kinds, *, is_watched: bool
    ) -> float | None:
        """Returns the later moment at which time alone may change its faults."""
        faults, due, now = list[Fault](), None, self._clock.now()
        if seen.verdict.status is not Status.HEALTHY or found.causes or found.findings:
            pods = self._inventory.pods(item)
            named_after = item.owner if item.owner and item.ref.kind in ("Pod", "Job") else item.ref
            evidence = Evidence(seen.resource, seen.verdict, found.causes, found.findings, pods, named_after)
            since = min(state_since(seen.resource, pods) or item.changed or now, now)
            faults, due = faults_in(evidence, since, now, self._grace, kinds)
            if seen.verdict.status is Status.HEALTHY and is_watched:
                # A finding that comes while it is watched began with the last change to what was read for it.
                faults = [replace(fault, since=max(fault.since, item.changed)) for fault in faults]
        faults, due = self._steadied(item, found, faults, due)
        if faults:
            self._own[item] = faults
            self._undecided.add(item)
        return due

    def clear(self, item: Item) -> None:
        self._own.pop(item, None)
        if item in self._shown:
            self._undecided.add(item)

    def forget(self, item: Item) -> None:
        self._own.pop(item, None)
        self._undecided.discard(item)
        self._show(item, [])

    def decide(self, is_busy: Callable[[Item], bool]) -> None:
        """An owner's bare verdict is no problem of its own if something that it owns has a fault. So it comes last."""
        inventory, depths = self._inventory, dict[Item, int]()
        undecided, self._undecided = self._undecided, set()
        queue = [(-inventory.depth(item, depths), id(item), item) for item in undecided]
        heapq.heapify(queue)
        while queue:
            depth, _, item = heapq.heappop(queue)
            faults, had_faults = self._own.get(item, []), item in self._shown
            if _has_bare(faults):
                below = [each for each in inventory.descendants(item) if item in inventory.owners(each)]
                if any(each in self._shown for each in below):
                    faults = [fault for fault in faults if not fault.is_bare]
                elif not had_faults and any(map(is_busy, (item, *below))):
                    self._undecided.add(item)
                    continue
            self._show(item, faults)
            for owner in inventory.owners(item) if had_faults != bool(faults) else ():
                if owner in self._own and owner not in undecided and -inventory.depth(owner, depths) > depth:
                    undecided.add(owner)
                    heapq.heappush(queue, (-depths[owner], id(owner), owner))

    def _steadied(
        self, item: Item, found: Explanation, faults: list[Fault], due: float | None
    ) -> tuple[list[Fault], float | None]:
        """Keeps the faults that are shown where the new ones would only make a problem flicker."""
        known = self.shown(item)
        if known and not found.complete:
            # What could not be seen is not resolved.
            return known, due
        caught_up = item.changed + CATCH_UP_SECONDS
        if known and due and not faults and known[0].generation == item.generation:
            if _lacked_what_has_come(known, found):
                return (known, min(due, caught_up)) if self._clock.now() < caught_up else ([], due)
            # Its controller tries again with the same spec. That is no recovery until it is Healthy.
            return known, due
        is_passing = faults and all(it.root.routine and not it.root.certain for it in faults)
        if known and is_passing and known[0].generation == item.generation:
            # What it may wait for is being replaced, or has just come back. That is no new problem.
            return known, due
        if known and _has_bare(faults) and not _has_bare(known) and self._clock.now() < caught_up:
            return known, caught_up
        before = {fault.key: fault for fault in known}
        # While the kubelet tries to pull again, the last failure is still the best account.
        faults = [before.get(it.key, it) if it.root.reason == PULLING_IMAGE else it for it in faults]
        # A pod that is ready between crashes gets a new timestamp each time.
        return [
            replace(fault, since=min(fault.since, before.get(fault.key, fault).since), generation=item.generation)
            for fault in faults
        ], due

    def _show(self, item: Item, faults: list[Fault]) -> None:
        before = {fault.key for fault in self._shown.pop(item, [])}
        for key in before:
            del self._by_root[key][item]
        for fault in faults:
            self._by_root.setdefault(fault.key, {}).setdefault(item, fault)
        for key in before:
            if not self._by_root[key]:
                del self._by_root[key]
        self._changed_roots.update(before, (fault.key for fault in faults))
        if faults:
            self._shown[item] = faults


def _lacked_what_has_come(known: Iterable[Fault], found: Explanation) -> bool:
    still_missing = {cause.missing for cause in walk_causes(found.causes)}
    return all(fault.root.missing and fault.root.missing not in still_missing for fault in known)


def _has_bare(faults: Iterable[Fault]) -> bool:
    return any(fault.is_bare for fault in faults)

"""Makes one problem of all the faults that have the same root cause."""

import hashlib
from collections.abc import Collection
from dataclasses import replace
from datetime import UTC, datetime

from healthkit.live.clock import Clock
from healthkit.live.scan.faults import ObjectFaults
from healthkit.live.scan.inventory import Inventory, Item
from healthkit.live.scan.onset import onset_of_root, path_to_root
from healthkit.live.scan.rules import Fault
from healthkit.live.scan.triage import Triage
from healthkit.model.cause import PULLING_IMAGE, walk_causes
from healthkit.model.identity import ObjectKey, ObjectRef
from healthkit.model.problems import Problem
from healthkit.model.verdict import Severity
from healthkit.model.workloads import workload_of


class Grouping:
    """Keeps nothing of its own. A `key` is that of a root cause."""

    def __init__(self, cluster: str, inventory: Inventory, faults: ObjectFaults, triage: Triage, clock: Clock) -> None:
        self._cluster, self._inventory, self._faults = cluster, inventory, faults
        self._triage, self._clock = triage, clock

    def example(self, key: str, with_log: Collection[Item]) -> Item:
        """The object whose tree is shown: one that is surely reached, is down, and is close to the root."""
        faults = self._faults.of_root(key)

        def rank(item: Item) -> tuple[bool, bool, bool, bool, int, ObjectKey]:
            fault = faults[item]
            path, is_pulling = [*walk_causes([fault.tree])], fault.root.reason == PULLING_IMAGE
            is_guess = not all(each.certain for each in path)
            return (is_guess, item not in with_log, is_pulling, not fault.critical, len(path), item.ref.key)

        return min(faults, key=rank)

    def problem(self, key: str, shown: Item, known: Problem | None) -> Problem:
        faults = self._faults.of_root(key)
        example = faults[shown]
        tops, onset = set(map(self._top, faults)), onset_of_root(faults.values(), self._inventory)
        since = min(onset or min(fault.since for fault in faults.values()), self._clock.now())
        if onset and known and known.is_since_exact:
            # Pods are replaced, and one that is ready between crashes gets a new timestamp each time.
            since = min(since, known.since.timestamp())
        guessed = self.guessed_items(key) if example.root.certain else []
        surely = {self._top(item) for item, fault in faults.items() if fault.root.certain} if guessed else tops
        affected = tuple(sorted(tops, key=lambda ref: (ref.namespace, ref.kind, ref.name, ref.group)))
        return Problem(
            id=hashlib.sha256(f"{self._cluster}\n{key}".encode(errors="replace")).hexdigest()[:16],
            cluster=self._cluster,
            severity=Severity.CRITICAL if any(fault.critical for fault in faults.values()) else Severity.WARNING,
            root=example.root,
            since=datetime.fromtimestamp(int(since), UTC),
            affected=affected,
            guessed=tuple(ref for ref in affected if ref not in surely),
            causes=(example.tree, *(faults[item].tree for item in guessed[:1] if surely != tops)),
            is_since_exact=bool(onset),
            workload=self._workload(example),
            silence=self._triage.silence_for(example.root.reason, (self._names(*each) for each in faults.items())),
        )

    def guessed_items(self, key: str) -> list[Item]:
        guessed = (item for item, fault in self._faults.of_root(key).items() if not fault.root.certain)
        return sorted(guessed, key=lambda item: item.ref.key)

    def seen_from(self, problem: Problem, key: str, first: Collection[ObjectRef]) -> Problem:
        """With these of its affected objects first, and with the tree of one of them in place of another team's."""
        first = set(first)
        problem = replace(problem, affected=tuple(sorted(problem.affected, key=lambda ref: ref not in first)))
        faults = [fault for item, fault in self._faults.of_root(key).copy().items() if self._top(item) in first]
        if not faults or any(fault.tree.object == problem.causes[0].object for fault in faults):
            return problem
        fault = min(faults, key=lambda it: (not it.root.certain, len(path_to_root(it)), it.tree.object.key))
        namespaces, workload = {"", fault.tree.object.namespace, fault.root.object.namespace}, self._workload(fault)
        others = set(problem.affected) - first - {workload, fault.root.object}
        return replace(
            problem,
            root=problem.root if fault.root.object == problem.root.object else fault.root,
            causes=(fault.tree,),
            workload=workload,
            changes=tuple(
                it for it in problem.changes if it.object.namespace in namespaces and it.object not in others
            ),
        )

    def _names(self, item: Item, fault: Fault) -> list[ObjectRef]:
        """By which a silence can mean this object: its own, its owners', and those of a root cause within it."""
        inventory = self._inventory
        names = [each.ref for each in (item, *inventory.owners(item))]
        if (root := inventory.items.get(fault.root.object.key)) and self._top(root) in names:
            names += [each.ref for each in (root, *inventory.owners(root))]
        return names

    def _top(self, item: Item) -> ObjectRef:
        return self._inventory.top(item).ref

    def _workload(self, fault: Fault) -> ObjectRef | None:
        """The one nearest to the root, by the name that its user knows. A Node's trouble is no one workload's."""
        if not fault.root.object.namespace and not fault.root.missing:
            return None
        for cause in reversed(path_to_root(fault)):
            item = self._inventory.items.get(cause.object.key)
            if item and workload_of(cause.object) and not cause.context:
                return [each.ref for each in (item, *self._inventory.owners(item)) if workload_of(each.ref)][-1]
        return None

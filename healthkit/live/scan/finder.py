"""Takes the Tracker's news of one cluster or snapshot, tells it what to explain, and keeps the problems current."""

import math
from collections.abc import Collection, Iterable

from healthkit.checks.evaluator import Evaluator, earliest_now, kinds_of, registry_of
from healthkit.cluster import ClusterError
from healthkit.diagnosis.dispatch import DIAGNOSIS_FAILED
from healthkit.gate.observation import Observation, Target
from healthkit.live.clock import Clock
from healthkit.live.judge import NOT_FOUND
from healthkit.live.scan.change_search import ChangeSearch
from healthkit.live.scan.failed_pods import FailedPods
from healthkit.live.scan.faults import CATCH_UP_SECONDS, ObjectFaults
from healthkit.live.scan.grouping import Grouping
from healthkit.live.scan.inventory import Inventory, Item
from healthkit.live.scan.log_choice import items_with_logs
from healthkit.live.scan.onset import onset_of
from healthkit.live.scan.scope import Scope
from healthkit.live.scan.triage import Triage
from healthkit.live.tracker.live_tracker import Timers
from healthkit.live.tracker.tracked import NOTHING, Tracked, Wanted
from healthkit.live.tracker.tracker import News, Tracker
from healthkit.model.identity import ObjectKey, ObjectRef
from healthkit.model.problems import PLUGIN_NOT_LOADED, Problem, Problems, Skipped, worst_first
from healthkit.model.verdict import Status

SOUGHT = Wanted(causes=True, findings=True)

# Its own pod's, and those of the pods that it waits for.
_LOGS_PER_OBJECT = 4
_RECOVERY_CHECK_SECONDS = 10.0
_REFUSED_SECONDS = 300.0
# How long a new problem waits for its changes. In a watch, those that take longer come as an event of their own.
_FIRST_SEARCH_SECONDS, _LATER_SEARCH_SECONDS = 15.0, 0.25


class ProblemFinder:
    """The Tracker's thread calls it. Others may call `skipped`, `too_new` and `seen_from`, and read `problems`."""

    def __init__(self, cluster: str, tracker: Tracker, scope: Scope, clock: Clock) -> None:
        kinds = kinds_of(tracker.source.evaluator)
        self.inventory = Inventory(scope, kinds)
        self.triage = Triage(cluster, self.inventory, scope, clock, kinds)
        self._failed_pods = FailedPods()
        self._faults = ObjectFaults(self.inventory, scope.grace, clock)
        self._grouping = Grouping(cluster, self.inventory, self._faults, self.triage, clock)
        # Only ever replaced. They have no owners yet, and their silences may have ended.
        self.problems: dict[str, Problem] = {}
        # By object: the reads that failed, with the name of each one's type.
        self.failed_reads: dict[Item, dict[str, ClusterError]] = {}
        self._cluster, self._tracker, self._scope, self._clock = cluster, tracker, scope, clock
        self._named: set[ObjectKey] = set()
        self.required: set[ObjectKey] = set()
        # Those for which to decide again what the Tracker is to explain.
        self._pending: set[Item] = set()
        # Those that time alone would make a problem.
        self._too_new: set[Item] = set()
        self._with_log: set[Item] = set()
        self._changes = ChangeSearch(tracker.source, clock, self._urgency)
        self._failed_searches: dict[Item, str] = {}
        # When time alone may make an object a problem, or end one.
        self._alarms: Timers[Tracked] = Timers()
        self._is_first_round = True

    def skipped(self, evaluator: Evaluator) -> list[Skipped]:
        """The kinds whose findings were not all sought, and the plugins that did not load."""
        failed = {f"{it.ref.kind}.{it.ref.group}".rstrip("."): why for it, why in self._failed_searches.copy().items()}
        broken = registry_of(evaluator).broken_plugins
        return [
            *(Skipped(self._cluster, kind, DIAGNOSIS_FAILED, why) for kind, why in sorted(failed.items())),
            *(Skipped(self._cluster, f"plugin {name}", PLUGIN_NOT_LOADED, why) for name, why in broken.items()),
            *self.triage.skipped(self.problems.values()),
        ]

    def too_new(self) -> list[ObjectRef]:
        """The top-level objects that may yet become a problem, and are not part of one."""
        affected = {ref for problem in self.problems.values() for ref in problem.affected}
        tops = {self.inventory.top(item).ref for item in self._too_new.copy()}
        return list(filter(self.triage.is_asked_for, tops - affected))

    def seen_from(self, problem: Problem, first: Collection[ObjectRef]) -> Problem:
        key = next((key for key, each in self.problems.items() if each.id == problem.id), "")
        return self._grouping.seen_from(problem, key, first)

    def expect(self, named: Collection[ObjectRef], required: Iterable[ObjectRef]) -> None:
        """Has `named` tracked, whatever their kinds. It is a problem if one of the `required` ones does not exist."""
        tracker, was_named, was_required = self._tracker, self._named, self.required
        self._named, self.required = {ref.key for ref in named}, {ref.key for ref in required}
        for ref in named:
            if ref.key not in tracker.items:
                tracker.track(Target(ref), key=ref.key)
        for key in (was_named ^ self._named) | (was_required ^ self.required):
            if item := tracker.items.get(key):
                item.named = key in self._named
                tracker.judge_again(item)

    def finish_first_round(self) -> None:
        """Does all the work that is due, logs included."""
        self.take(self._tracker.drain())
        self._ask_for_causes()
        self.take(self._tracker.drain())
        self.update()
        self.take(self._tracker.drain())
        self.update()
        self._is_first_round = False

    def judge_what_is_due(self) -> None:
        for tracked in self._alarms.take_due(self._clock.now()):
            self._tracker.judge_again(tracked)

    def take(self, news: Iterable[News]) -> None:
        for each in news:
            if not each.is_explained:
                self._take_verdict(each.item, each.seen)
            elif item := self.inventory.items.get(each.item.ref.key):
                self._take_explanation(item, each.item, each.seen)

    def update(self) -> bool:
        """Brings `problems` up to date with the news so far. False if they stay as they were."""
        self._ask_for_causes()
        self._faults.decide(lambda item: self._tracker.is_busy(self._tracker.items[item.ref.key]))
        changed = self._faults.take_changed_roots()
        if not (changed or self._changes.has_news):
            return False
        seconds = _FIRST_SEARCH_SECONDS if self._is_first_round else _LATER_SEARCH_SECONDS
        self.problems = self._changes.added_to(self._regrouped(changed), seconds)
        self._ask_for_logs()
        return True

    def _take_verdict(self, tracked: Tracked, seen: Observation) -> None:
        ref, inventory = tracked.ref, self.inventory
        # An app's other objects, such as its Secrets, are only tracked to see that they exist.
        is_scanned = not tracked.failure and not (tracked.found and tracked.found.reads)
        self._tracker.shed(tracked)
        if tracked.failure:
            self._alarms.set(tracked, self._clock.now() + _REFUSED_SECONDS)
        if not (ref.key in self.required if seen.verdict is NOT_FOUND else is_scanned):
            self._remove(tracked)
            return
        old = inventory.items.get(ref.key)
        before, state = old and (old.owner, old.is_selected, old.is_ignored), old and (old.pod, old.verdict.status)
        owners = inventory.owners(old) if old else []
        now = self._clock.utc()
        item = inventory.put(ref, seen.resource, seen.verdict, now, earliest_now(self._tracker.source.evaluator, now))
        self._pending.add(item)
        item.onset = onset_of(item, seen.resource)
        if ref.group_kind == "Pod" and not item.pod and not inventory.owners(item):
            self._pending |= self._failed_pods.note(item, seen.resource)
        else:
            self._failed_pods.forget(item)
        if self._is_first_round:
            item.changed = item.created
            return
        item.changed = max(item.changed, tracked.changed) if old else self._clock.now()
        has_moved = before != (item.owner, item.is_selected, item.is_ignored)
        if has_moved or state != (item.pod, seen.verdict.status):
            self._pending.update(owners, owners := inventory.owners(item))
            # News of an object can come a moment before news of the queries that select it.
            for owner in filter(self._faults.shown, owners):
                owner.changed = self._clock.now()
            if not item.pod:
                self._pending.update(inventory.children(item))
        if has_moved:
            self._pending.update(inventory.descendants(item))
            if owners:
                # It may be the newer run that makes a failed one history.
                self._pending.update(filter(self._faults.shown, inventory.children(owners[0])))

    def _remove(self, tracked: Tracked) -> None:
        inventory = self.inventory
        self._tracker.explain(tracked, NOTHING)
        if self._tracker.is_busy(tracked):
            # It may have been created again while it was being judged.
            self._tracker.judge_again(tracked)
        elif not tracked.named:
            self._tracker.drop(tracked.ref.key)
            self._alarms.cancel(tracked)
        if item := inventory.items.get(tracked.ref.key):
            owners = inventory.owners(item)
            self._pending.update(owners, inventory.descendants(item))
            for related in (*filter(self._faults.shown, owners), *inventory.children(item)):
                related.changed = self._clock.now()
            self._clear(item)
            self._faults.forget(item)
            self._pending.discard(item)
            self._failed_pods.forget(item)
            inventory.remove(item)

    def _ask_for_causes(self) -> None:
        pending, self._pending = self._pending, set()
        inventory, now = self.inventory, self._clock.now()
        earliest = earliest_now(self._tracker.source.evaluator, self._clock.utc()).timestamp()
        for item in pending:
            tracked, owners, wanted = self._tracker.items[item.ref.key], inventory.owners(item), NOTHING
            item.in_scope, item.is_top_level = inventory.is_in_scope(item, owners), not owners
            # A pod that was asked for by name, as an app's own is, counts however old it is.
            history_from = math.inf if item.ref.key in self._named else self._failed_pods.history_from(item)
            if item.changed > now - CATCH_UP_SECONDS and self._may_be_ahead(item, owners):
                self._alarms.set(tracked, item.changed + CATCH_UP_SECONDS)
            elif item.in_scope and inventory.reports_for_itself(item, owners) and history_from > earliest:
                if history_from < math.inf:
                    self._alarms.set(tracked, history_from)
                is_unwell = item.verdict.status is not Status.HEALTHY or any(it.crashing for it in inventory.pods(item))
                logs = _LOGS_PER_OBJECT if item in self._with_log else 0
                wanted = Wanted(is_unwell, tracked.possible.findings, logs=logs) or NOTHING
            elif item.in_scope and item.pod and item.verdict.status is Status.HEALTHY and tracked.possible.findings:
                # Its owner reports its causes, but knows nothing of its findings.
                wanted = NOTHING if any(it.is_ignored for it in (item, *owners)) else Wanted(False, True)
            self._tracker.explain(tracked, wanted)
            if not wanted:
                self._clear(item)
            if item.pod and item.pod.ready and item.pod.crashing:
                # Nothing happens to it when it has run long enough to count as recovered.
                self._alarms.set(tracked, now + _RECOVERY_CHECK_SECONDS)

    def _may_be_ahead(self, item: Item, owners: list[Item]) -> bool:
        """Whether news that is yet to come from another watch would make it no problem."""
        if self._is_first_round:
            return False
        if item.verdict is NOT_FOUND:
            # Its app's record may be about to say that it is being pruned or deleted.
            return all(fault.root.reason != NOT_FOUND.reason for fault in self._faults.shown(item))
        # An orphan is about to be collected, or its owner is about to show.
        return item.owner is not None and not owners and not self._faults.shown(item)

    def _clear(self, item: Item) -> None:
        item.causes = ()
        self._too_new.discard(item)
        self.failed_reads.pop(item, None)
        self._failed_searches.pop(item, None)
        self._faults.clear(item)

    def _take_explanation(self, item: Item, tracked: Tracked, seen: Observation) -> None:
        # It may have gone since it was judged. News of that is on its way.
        if seen.verdict is NOT_FOUND and item.verdict is not NOT_FOUND:
            return
        found = tracked.explanation
        causes = found.causes if found.complete else item.causes or found.causes
        self._clear(item)
        item.causes, item.changed = causes, max(item.changed, 0 if self._is_first_round else tracked.changed)
        if found.failures:
            self.failed_reads[item] = dict(found.failures)
        if failure := next((each for each in found.findings if each.reason == DIAGNOSIS_FAILED), None):
            self._failed_searches[item] = failure.message
        # The relations may have been loaded again since the scan began.
        kinds = kinds_of(self._tracker.source.evaluator)
        if due := self._faults.take(item, seen, found, kinds, is_watched=not self._is_first_round):
            self._alarms.set(tracked, due)
            self._too_new.add(item)

    def _regrouped(self, changed: set[str]) -> dict[str, Problem]:
        problems = dict(self.problems)
        for key in changed:
            if self._faults.of_root(key):
                example = self._grouping.example(key, self._with_log)
                problems[key] = self._grouping.problem(key, example, problems.get(key))
                self._changes.ask(key, self._tracker.items[example.ref.key], example.generation)
            else:
                problems.pop(key, None)
                self._changes.forget(key)
        return problems

    def _ask_for_logs(self) -> None:
        if self._scope.logs:
            chosen = items_with_logs(self.problems, self._urgency, self._with_log, self._faults, self._grouping)
            self._pending |= chosen - self._with_log
            self._with_log = chosen
            self._ask_for_causes()

    def _urgency(self, problem: Problem) -> tuple[object, ...]:
        """What is silenced or another owner's must not use up the logs of what will be shown."""
        is_shown = not problem.silence and any(map(self.triage.is_asked_for, problem.affected))
        return (not problem.id.startswith(self._scope.problem), not is_shown, *worst_first(problem))


def problems_of(finders: Collection[ProblemFinder]) -> Problems:
    found = Problems()
    for finder in finders:
        finder.triage.add(finder.problems.values(), found)
        finder.triage.count(found, too_new := finder.too_new())
        found.too_new += len(too_new)
    return found

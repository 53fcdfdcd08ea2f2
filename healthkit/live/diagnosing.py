"""Looks for causes in the background, so that a slow look-up never delays a verdict."""

import threading
import time
from collections.abc import Callable, Mapping

from healthkit.checks.evaluator import Evaluator
from healthkit.cluster import Cluster
from healthkit.cluster.view import ClusterView
from healthkit.diagnosis import diagnose
from healthkit.gate.observation import READ_FAILED, Observation, Target
from healthkit.live.reader import in_parallel
from healthkit.model.cause import Cause
from healthkit.model.identity import ObjectRef, is_built_in
from healthkit.model.resource import int_at, is_terminating, uid_of
from healthkit.model.times import utc_now
from healthkit.model.verdict import NO_STATUS, Status

# Most rollouts and deletions are over before anyone would ask why they are not.
_FIRST_LOOK_SECONDS, _FIRST_LOOK_AT_DELETION_SECONDS = 0.3, 5.0
_SHORTEST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 1.0, 5.0
_ROUND_SECONDS = 10.0
_TARGETS_PER_ROUND = 50


def needs_causes(seen: Observation) -> bool:
    verdict = seen.verdict
    if verdict.status is Status.HEALTHY:
        # The gate may hold a custom resource that no controller has touched.
        return verdict.reason == NO_STATUS and not is_built_in(ObjectRef.of(seen.resource).group)
    return verdict.status is not Status.MISSING and verdict.reason != READ_FAILED


class Diagnoser:
    def __init__(self, cluster: Cluster, evaluator: Evaluator, on_change: Callable[[], None]) -> None:
        self._cluster = cluster
        self._evaluator = evaluator
        self._on_change = on_change
        self._closed = threading.Event()
        self._lock = threading.Lock()
        self._wanted: Mapping[Target, Observation] = {}
        self._due: dict[Target, float] = {}
        self._since: dict[Target, float] = {}
        self._found: dict[Target, tuple[object, float, tuple[Cause, ...]]] = {}
        cluster.in_background("diagnosis", self._keep_looking)

    def close(self) -> None:
        self._closed.set()

    def follow(self, wanted: Mapping[Target, Observation]) -> None:
        now = time.monotonic()
        with self._lock:
            self._wanted = wanted
            self._since = {target: self._since.get(target, now) for target in wanted}
            self._due = {target: self._due.get(target) or now + _first_look(seen) for target, seen in wanted.items()}
            self._found = {target: found for target, found in self._found.items() if target in wanted}

    def causes(self, target: Target, seen: Observation) -> tuple[Cause, ...]:
        spec, _, causes = self._found.get(target, (None, 0.0, ()))
        # What was wrong with an earlier spec says nothing of this one.
        return causes if spec == _spec_of(seen) else ()

    def look_now(self, cluster: Cluster, first: list[Target]) -> None:
        """Diagnoses as many as a round allows, in this order."""
        began, wanted = time.monotonic(), self._wanted
        view, now = ClusterView(cluster), utc_now()
        targets = [target for target in first if target in wanted][:_TARGETS_PER_ROUND]

        def look(target: Target) -> tuple[Cause, ...]:
            seen = wanted[target]
            return diagnose(seen.resource, seen.verdict, view=view, evaluator=self._evaluator, now=now)

        results = in_parallel(look, targets)
        ended, cut_short = time.monotonic(), not cluster.limit.remaining
        changed = False
        with self._lock:
            for target, causes in zip(targets, results, strict=True):
                if target not in self._wanted:
                    continue
                # The longer a wait has lasted, and the more a look costs, the less often it is worth repeating.
                pause = min(max(_SHORTEST_PAUSE_SECONDS, (ended - self._since[target]) / 15), _LONGEST_PAUSE_SECONDS)
                self._due[target] = ended + max(pause, 3 * (ended - began))
                spec, as_of, earlier = self._found.get(target, (None, 0.0, ()))
                if began >= as_of and not (cut_short and earlier):
                    self._found[target] = (_spec_of(wanted[target]), began, causes)
                    changed = changed or (spec, earlier) != (_spec_of(wanted[target]), causes)
        if changed:
            self._on_change()

    def _keep_looking(self) -> None:
        while not self._closed.wait(0.1):
            now = time.monotonic()
            with self._lock:
                due = sorted((target for target in self._due if self._due[target] <= now), key=self._due.__getitem__)
            if due:
                try:
                    self.look_now(self._cluster.within(now + _ROUND_SECONDS, self._closed), due)
                except RuntimeError:
                    # The interpreter is exiting, and starts no more threads.
                    if not self._closed.is_set():
                        raise


def _first_look(seen: Observation) -> float:
    return _FIRST_LOOK_AT_DELETION_SECONDS if is_terminating(seen.resource) else _FIRST_LOOK_SECONDS


def _spec_of(seen: Observation) -> object:
    return (uid_of(seen.resource), int_at(seen.resource, "metadata", "generation"))

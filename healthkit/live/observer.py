"""Keeps the targets of one wave in sight: watches, verdicts and causes."""

import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from healthkit.cluster import Cluster, ClusterError, ResourceType
from healthkit.cluster.limit import Limit
from healthkit.cluster.sightings import Sighting
from healthkit.cluster.watch import Watcher
from healthkit.gate.observation import Observation, Target
from healthkit.live.diagnosing import Diagnoser, needs_causes
from healthkit.live.judge import Judge
from healthkit.live.reader import read_all, served_type
from healthkit.model.freshness import is_older, staleness
from healthkit.model.identity import is_built_in
from healthkit.model.verdict import NO_STATUS, Status

# A check may depend on the time, so no verdict is kept for longer, and no wait goes without a look for longer.
_REFRESH_SECONDS = 1.0
_FIRST_READ_SECONDS = 5.0
_LAST_LOOK_SECONDS, _DIRECT_LOOK_SECONDS = 1.5, 20.0
_WAKE_SECONDS = 0.1


class Observer:
    def __init__(self, cluster: Cluster, judge: Judge) -> None:
        self._judge = judge
        self._news = threading.Event()
        self._watcher = Watcher(cluster, self._news.set)
        self._diagnoser = Diagnoser(cluster, judge.evaluator, self._news.set)
        self._round: set[Target] = set()
        self._types: dict[Target, ResourceType] = {}
        self._watched: set[Target] = set()
        self._read: dict[Target, Sighting] = {}
        self._judged: dict[Target, tuple[Sighting, float, Observation]] = {}

    def close(self) -> None:
        self._watcher.close()
        self._diagnoser.close()

    def observe(self, cluster: Cluster, targets: Sequence[Target], patience: float, direct: bool) -> list[Observation]:
        """`cluster` bounds this call, and cuts it short when it is cancelled."""
        is_new = not self._round.issuperset(targets)
        if is_new:
            self._begin_round(targets)
        if direct:
            return self._look_directly(cluster, targets)
        if is_new:
            # The answer to our own write is a read too, and often the only one that is needed.
            unknown = [target for target in targets if target.applied is None]
            self._read_directly(cluster.within(time.monotonic() + _FIRST_READ_SECONDS), unknown)
        else:
            self._watch(cluster, targets)
            self._await_news(cluster.limit.narrowed(time.monotonic() + min(patience, _REFRESH_SECONDS)))
        return self._with_causes(targets, [self._observation(cluster, target) for target in targets])

    def _begin_round(self, targets: Sequence[Target]) -> None:
        self._watcher.clear()
        self._round, self._watched, self._types, self._judged = set(targets), set(), {}, {}
        self._read = {target: Sighting(target.applied) for target in targets if target.applied}

    def _await_news(self, limit: Limit) -> None:
        while limit.remaining and not self._news.wait(min(limit.remaining, _WAKE_SECONDS)):
            pass
        self._news.clear()

    def _look_directly(self, cluster: Cluster, targets: Sequence[Target]) -> list[Observation]:
        seconds = min(max(cluster.limit.remaining, _LAST_LOOK_SECONDS), _DIRECT_LOOK_SECONDS)
        bounded = cluster.limited(Limit(time.monotonic() + seconds, cluster.limit.cancellations, attempts=3))
        # The time is short, and it is needed for what stands in the way.
        fine = {target for target in targets if self._is_inert(target) or self._is_watched_and_well(target)}
        self._read_directly(bounded, [target for target in targets if target not in fine])
        observations = [self._observation(bounded, target, watched=target in fine) for target in targets]
        self._with_causes(targets, observations)
        worst_first = sorted(zip(targets, observations, strict=True), key=lambda each: not each[1].verdict.terminal)
        self._diagnoser.look_now(bounded, [target for target, _ in worst_first])
        return self._with_causes(targets, observations)

    def _read_directly(self, cluster: Cluster, targets: Sequence[Target]) -> None:
        found = read_all(cluster, [target.ref for target in targets])
        for target in targets:
            answer, last = found[target.ref], self._sighting(target).resource
            if isinstance(answer, ClusterError):
                self._read[target] = Sighting(last, error=str(answer))
            else:
                self._read[target] = Sighting(answer or last, gone=answer is None)

    def _watch(self, cluster: Cluster, targets: Sequence[Target]) -> None:
        names: dict[tuple[ResourceType, str], list[str]] = defaultdict(list)
        typeless = []
        for target in targets:
            if target in self._watched or self._is_inert(target):
                continue
            if type := self._type_of(cluster, target):
                names[type, target.ref.namespace].append(target.ref.name)
                self._watched.add(target)
            else:
                typeless.append(target)
        for (type, namespace), group in names.items():
            self._watcher.track(type, namespace, group)
        if typeless:
            self._rediscover(cluster, typeless)

    def _rediscover(self, cluster: Cluster, targets: list[Target]) -> None:
        """Their CRD may be installed while we wait."""
        brief = cluster.within(time.monotonic() + _REFRESH_SECONDS)
        for api_version, kind in {(target.ref.api_version, target.ref.kind) for target in targets}:
            try:
                brief.type_of(api_version, kind, refresh=True)
            except ClusterError:
                continue
            self._news.set()

    def _type_of(self, cluster: Cluster, target: Target) -> ResourceType | None:
        if target not in self._types:
            try:
                if type := served_type(cluster.within(time.monotonic() + _REFRESH_SECONDS), target.ref):
                    self._types[target] = type
            except ClusterError:
                return None
        return self._types.get(target)

    def _is_inert(self, target: Target) -> bool:
        """A built-in object with no state, such as a ConfigMap, has nothing more to say once it is written."""
        judged = self._judged.get(target)
        verdict = judged and judged[2].verdict
        stateless = verdict is not None and verdict.status is Status.HEALTHY and verdict.reason == NO_STATUS
        return stateless and is_built_in(target.ref.group)

    def _is_watched_and_well(self, target: Target) -> bool:
        if (judged := self._judged.get(target)) is None:
            return False
        # The gate may still hold a Healthy custom resource, for a status write that the watch has missed.
        healthy = judged[2].verdict.status is Status.HEALTHY and not staleness(judged[2].resource)
        return healthy and target in self._watched and is_built_in(target.ref.group)

    def _sighting(self, target: Target, *, watched: bool = True) -> Sighting:
        read = self._read.get(target) or Sighting(None, error="there has been no answer yet")
        if not watched or target not in self._watched:
            return read
        latest = self._watcher.latest(self._types[target], target.ref.namespace, target.ref.name)
        if latest is None:
            return read
        if read.resource and (latest.resource is None or is_older(latest.resource, read.resource)):
            return Sighting(read.resource, (latest.gone or read.gone) and not latest.error, latest.error)
        return latest

    def _observation(self, cluster: Cluster, target: Target, *, watched: bool = True) -> Observation:
        sighting, now = self._sighting(target, watched=watched), time.monotonic()
        if judged := self._judged.get(target):
            before, at, observation = judged
            same = before.resource is sighting.resource and (before.gone, before.error) == (
                sighting.gone,
                sighting.error,
            )
            if same and (now - at < _REFRESH_SECONDS or self._is_inert(target)):
                return observation
        type = self._type_of(cluster, target) if sighting.resource else None
        status_subresource = type is None or type.has_status or is_built_in(type.group)
        observation = self._judge.observe(target, sighting, status_subresource=status_subresource)
        self._judged[target] = (sighting, now, observation)
        return observation

    def _with_causes(self, targets: Sequence[Target], observations: list[Observation]) -> list[Observation]:
        pairs = list(zip(targets, observations, strict=True))
        wanted = {target: seen for target, seen in pairs if needs_causes(seen)}
        self._diagnoser.follow(wanted)
        return [
            replace(seen, causes=self._diagnoser.causes(target, seen)) if target in wanted else seen
            for target, seen in pairs
        ]

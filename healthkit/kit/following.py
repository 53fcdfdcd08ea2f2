"""Follows a live object, and all that its check, its gate and its diagnosis read."""

from collections import deque
from collections.abc import Generator
from contextlib import suppress
from dataclasses import replace

from healthkit.checks.entry import Context
from healthkit.diagnosis import diagnose, findings_of
from healthkit.gate.observation import Observation, Target, is_there
from healthkit.kit.scene import Scene
from healthkit.live.judge import NOT_FOUND
from healthkit.live.reader import Query
from healthkit.live.related import with_pods, with_related
from healthkit.live.session import Session
from healthkit.live.tracker.cluster_source import ClusterSource
from healthkit.live.tracker.live_tracker import LiveTracker, Pace
from healthkit.live.tracker.tracked import NOTHING, Found, RecordingView, Tracked
from healthkit.live.view import CacheView
from healthkit.model.errors import UnreadableError
from healthkit.model.identity import ObjectKey, ObjectRef, is_built_in
from healthkit.model.resource import Resource, without_metadata
from healthkit.model.workloads import has_pods

# A scene is taken at every change, and this often in any case, so that the gate's timers run.
_PACE = Pace(soonest=1.0, latest=1.0)
_POLL_SECONDS = 0.1
# Even `--timeout 0` looks once, and may take this long for it.
_FIRST_LOOK_SECONDS = 5.0


def follow(session: Session, ref: ObjectRef) -> Generator[Scene | None, None, None]:
    """Its scenes until the session's deadline or stop. None says that the object does not exist."""
    source, deadline = _SceneSource(session), session.started + session.policy.timeout
    has_looked = False
    try:
        with LiveTracker(source, session.clock, NOTHING, _PACE) as tracker:
            tracker.track(Target(ref))
            while not session.stop.is_set() and (session.clock.now() < deadline or not has_looked):
                if not source.reading.limit.remaining:
                    return
                tracker.await_news(_POLL_SECONDS)
                while source.scenes:
                    has_looked = True
                    yield source.scenes.popleft()
    finally:
        source.close()


class _SceneSource(ClusterSource):
    def __init__(self, session: Session) -> None:
        super().__init__(session.until_deadline(_FIRST_LOOK_SECONDS), session.judge, session.clock)
        self.surroundings.container_output = False
        self.scenes: deque[Scene | None] = deque()
        self._warn = session.reporter.warn
        # What was read once is followed from then on, so that an object leaves the scene only when it is deleted.
        self._queries: dict[Query, None] = {}
        self._latest: dict[ObjectKey, Resource] = {}

    def view(self, item: Tracked, *, peers: int) -> CacheView:
        return CacheView(self.surroundings, self.reading, most_logs=0)

    def can_change_unseen(self, seen: Observation) -> bool:
        return True

    def observe(self, item: Tracked, found: Found, view: RecordingView, context: Context) -> Observation:
        assert isinstance(view, CacheView)
        seen = super().observe(item, found, view, context)
        if seen.verdict == NOT_FOUND:
            self.scenes.append(None)
        if not (found.type and found.object.resource and not found.object.gone):
            return seen
        self._read_around(seen, view)
        related = [each for query in self._queries for each in _answer(query, view)]
        related += filter(None, [None if is_built_in(item.ref.group) else self.judge.crd_of(found.type)])
        for name, error in view.failures.items():
            missed = "steps may be missing" if name in view.outages() else "to the case they do not exist"
            self._warn(f"cannot read {name}, so {missed}: {error}")
        if not view.outages():
            others = {key: self._plain(each) for each in related if (key := ObjectRef.of(each).key) != item.ref.key}
            self.scenes.append(Scene(self._clock.utc().replace(microsecond=0), self._plain(seen.resource), others))
        return seen

    def _plain(self, resource: Resource) -> Resource:
        """Without managedFields: in a case, the steps say who wrote what. While it stays the same, scenes share it."""
        key, plain = ObjectRef.of(resource).key, without_metadata(resource, "managedFields")
        if self._latest.get(key) != plain:
            self._latest[key] = plain
        return self._latest[key]

    def _read_around(self, seen: Observation, view: CacheView) -> None:
        """Only the reads matter here. The case gets its answers from the scene."""
        now = self._clock.utc()
        if is_there(seen):
            if has_pods(seen.resource):
                with_pods(seen, view, now)
            verdict = with_related(replace(seen, observed_at=now), view, self.judge, now).verdict
            diagnose(seen.resource, verdict, view=view, evaluator=self.evaluator, now=now)
            findings_of(seen.resource, verdict, view=view, evaluator=self.evaluator, now=now)
        self._queries.update(dict.fromkeys(view.queries))


def _answer(query: Query, view: CacheView) -> list[Resource]:
    """Through the view, which never gives a Secret's values."""
    with suppress(UnreadableError):
        if (ref := query.ref).name:
            return list(filter(None, [view.get(ref)]))
        return view.list(ref.api_version, ref.kind, ref.namespace, labels=query.labels, fields=query.fields)
    return []

"""A file's objects, as the Tracker's source."""

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from healthkit.checks.entry import Context
from healthkit.checks.evaluator import Evaluator, judge_in, lags_by_design, with_definitions_in
from healthkit.diagnosis.context import Reads
from healthkit.gate.observation import Observation, placeholder
from healthkit.gate.runs import runs_pods
from healthkit.live.clock import StoppedClock
from healthkit.live.dump_view import view_of
from healthkit.live.judge import NOT_FOUND, Judge, unreadable
from healthkit.live.related import with_parts, with_pods
from healthkit.live.store import CachedObject
from healthkit.live.tracker.tracked import Found, RecordingView, Source, Tracked
from healthkit.manifests.dumps.dump import Dump
from healthkit.model.cause import Cause
from healthkit.model.identity import ObjectRef
from healthkit.model.ownership import namespace_of
from healthkit.model.workloads import has_pods

NOT_GIVEN = "NotGiven"


class SnapshotSource(Source):
    def __init__(self, dump: Dump, evaluator: Evaluator) -> None:
        resources = dump.objects
        self.evaluator = with_definitions_in(evaluator, resources)
        self._view = view_of(dump)
        self._by_key = {ObjectRef.of(resource).key: resource for resource in resources}

    def look_up(self, items: Sequence[Tracked]) -> list[Found]:
        resources = (self._by_key.get(item.ref.key) for item in items)
        return [Found(CachedObject(resource, gone=resource is None)) for resource in resources]

    def view(self, item: Tracked, *, peers: int) -> RecordingView:
        return self._view if item.wanted.logs else self._view.without_logs

    def observe(self, item: Tracked, found: Found, view: RecordingView, context: Context) -> Observation:
        if (resource := found.object.resource) is None:
            error = found.object.error
            return Observation(placeholder(item.ref), unreadable(error) if error else NOT_FOUND)
        has_subresource = not lags_by_design(self.evaluator, resource)
        return Observation(resource, judge_in(self.evaluator, resource, context), status_subresource=has_subresource)

    def with_pods_or_parts(self, seen: Observation, view: RecordingView, now: datetime) -> Observation:
        if has_pods(seen.resource):
            seen = with_pods(seen, view, now)
        else:
            seen = with_parts(seen, view, Judge(self.evaluator, None, StoppedClock(now)), now)
        # With no pod at all in its namespace, the snapshot cannot show that it owns nothing.
        may_own_more = seen.parts == () and Reads(view).list("v1", "Pod", namespace_of(seen.resource)) is None
        return replace(seen, findings=(not_given(seen, ["Pod"]),)) if may_own_more or lacks_its_pods(seen) else seen

    def in_background(self, name: str, work: Callable[[], None]) -> None:
        threading.Thread(target=work, name=f"healthkit-{name}", daemon=True).start()


def lacks_its_pods(seen: Observation) -> bool:
    is_unseen = seen.pods is ... and has_pods(seen.resource) and runs_pods(seen.resource)
    return is_unseen or any(map(lacks_its_pods, seen.parts or ()))


def not_given(seen: Observation, kinds: Iterable[str]) -> Cause:
    """A finding that the gate turns into a warning."""
    message = f"it is assumed that nothing is wrong with its {', '.join(kinds)} objects: none were given"
    return Cause(ObjectRef.of(seen.resource), NOT_GIVEN, message, certain=False, remark=True)

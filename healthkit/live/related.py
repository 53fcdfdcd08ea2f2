"""Adds to an observation what the gate needs from other objects: its pods, its parts, and what plugins work out."""

from dataclasses import replace
from datetime import datetime
from functools import partial

import msgspec

from healthkit.checks.entry import Context
from healthkit.checks.evaluator import kinds_of
from healthkit.checks.plugins.kinds import Kinds
from healthkit.diagnosis import current_pods
from healthkit.diagnosis.context import Reads
from healthkit.diagnosis.dispatch import context_for
from healthkit.diagnosis.parts import Part, can_have_parts
from healthkit.diagnosis.workload_pods import replica_sets_of, selected_pods
from healthkit.gate.observation import Observation, Target, placeholder
from healthkit.gate.runs import ready_in_status
from healthkit.live.judge import Judge, own_verdict, unreadable
from healthkit.live.parts import PartsWalk, TooManyPartsError
from healthkit.live.store import CachedObject
from healthkit.live.view import CacheView
from healthkit.model.errors import PluginError, UnreadableError
from healthkit.model.identity import ObjectRef, group_kind
from healthkit.model.ownership import owned_by
from healthkit.model.resource import (
    Resource,
    is_terminating,
)
from healthkit.model.verdict import Status, Verdict
from healthkit.model.view import View
from healthkit.model.workloads import has_pods
from healthkit.redaction import BY_FORM


def with_pods(seen: Observation, view: View, now: datetime) -> Observation:
    if seen.resource["kind"] == "Deployment" and isinstance(view, CacheView):
        # Side by side, they take one round trip. The view then has both.
        view.threads.in_parallel(lambda read: read(seen.resource, Reads(view)), [replica_sets_of, selected_pods])
    pods = None if _runs_elsewhere(seen, view) else current_pods(seen.resource, view)
    # A snapshot without them will never have them, so there the verdict alone decides.
    unseen = ... if Reads(view).is_snapshot else None
    return replace(seen, pods=unseen if pods is None else tuple(pods), observed_at=now)


def _runs_elsewhere(seen: Observation, view: View) -> bool:
    """A control plane such as Karmada's copies a workload's status from other clusters, and has none of its pods."""
    workload = seen.resource
    if seen.verdict.status is not Status.HEALTHY or workload["kind"] == "Pod" or not ready_in_status(workload):
        return False
    owned = (replica_sets_of if workload["kind"] == "Deployment" else selected_pods)(workload, Reads(view))
    return owned is not None and not owned_by(workload, owned)


class _GateContext(msgspec.Struct, frozen=True):
    view: View
    now: datetime
    final: bool
    _judge: Judge

    def get(self, ref: ObjectRef) -> Resource | None:
        try:
            return self.view.get(ref) if ref.name else None
        except UnreadableError:
            return None

    def judge(self, resource: Resource) -> Verdict:
        return self._judge.verdict(resource, None, Context(self.now, self.view))

    def is_skipped(self, resource: Resource) -> bool:
        return self._judge.flags.settings_of(resource).skip


def with_related(seen: Observation, view: View, judge: Judge, now: datetime) -> Observation:
    """Adds its revision and its parts, and lets plugins change its verdict by the objects around it.

    If a plugin's function fails, or cannot do without a read, the verdict is Unknown.
    """
    kinds = kinds_of(judge.evaluator)
    try:
        if revision_of := kinds.of(group_kind(seen.resource)).revision:
            seen = replace(seen, revision=revision_of(seen.resource, Context(now, view)))
        seen = replace(seen, verdict=_gate_verdict(seen, kinds, _GateContext(view, now, seen.final, judge)))
    except (UnreadableError, PluginError) as error:
        return replace(seen, verdict=_after_failure(error))
    return with_parts(seen, view, judge, now)


def with_parts(seen: Observation, view: View, judge: Judge, now: datetime) -> Observation:
    if not can_have_parts(ObjectRef.of(seen.resource), kinds_of(judge.evaluator)):
        return seen
    context = context_for(view, judge.evaluator, now)
    try:
        seen = PartsWalk(partial(_observe_part, judge, now, seen.final), judge.flags).with_parts(seen, context)
    except (UnreadableError, PluginError) as error:
        return with_unknown_parts(seen, _after_failure(error))
    except TooManyPartsError as error:
        message = f"{error}, which is past the gate's limit; skip its gate, and wait for its parts in smaller groups"
        return with_unknown_parts(seen, own_verdict(Status.UNKNOWN, message, "TooManyParts", terminal=True))
    return replace(seen, unread_parts=BY_FORM.text(context.unread))


def with_unknown_parts(seen: Observation, why: Verdict) -> Observation:
    """Its own verdict stands, but it must not pass as if it had no parts."""
    return replace(seen, parts=(Observation(placeholder(ObjectRef.of(seen.resource)), why),))


def _after_failure(error: UnreadableError | PluginError) -> Verdict:
    if isinstance(error, UnreadableError):
        return unreadable(f"a related object: {error}")
    return BY_FORM.verdict(own_verdict(Status.UNKNOWN, str(error), "CheckFailed"))


def _observe_part(judge: Judge, now: datetime, final: bool, part: Part) -> Observation:
    view, target = part.context.view, Target(part.ref, final=final)
    seen = replace(judge.observe(target, CachedObject(part.resource), None, Context(now, view)), observed_at=now)
    seen = replace(seen, verdict=_gate_verdict(seen, part.context.kinds, _GateContext(view, now, final, judge)))
    return with_pods(seen, view, now) if has_pods(seen.resource) and not is_terminating(seen.resource) else seen


def _gate_verdict(seen: Observation, kinds: Kinds, context: _GateContext) -> Verdict:
    verdict = seen.verdict
    if verdict.status is not Status.SUSPENDED:
        for gate_verdict in kinds.gate_verdicts(seen.resource):
            if given := gate_verdict(seen.resource, verdict, context):
                verdict = BY_FORM.verdict(replace(given, source=given.source or "cluster"))
    return verdict

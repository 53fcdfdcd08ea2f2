"""Why a pod has no node."""

import re
from collections.abc import Iterator

from healthkit import Cause, DiagnosisContext, ObjectRef
from healthkit.toolkit import (
    Resource,
    created,
    find_condition,
    is_false,
    lasting,
    maps_at,
    quote,
    some_of,
    text_at,
    with_words,
)

from ..placement import Misfit, misfit_of
from ..placement.room import lack_of_room
from ..pod_spec import is_server
from .events import latest_event, tally
from .held_volumes import held_volume
from .nodes import stranded_by
from .pod_setup import absent_references, claim_causes, is_overdue

_DEFAULT_SCHEDULER = "default-scheduler"
# The Events of the Cluster Autoscaler and of Karpenter. Each takes about ten seconds to answer a pod.
_NODE_COMES = ("TriggeredScaleUp", "Nominated")
_AUTOSCALER_SECONDS = 25
# A pod that is in the way has 30 seconds to stop, by default.
_STOPPING_SECONDS = 50
_CLAIM_HINT = "It cannot be placed until its claims can be bound."
_ANY_HINT = "Compare the pod's node selector, affinity and tolerations with the nodes, or add a node."


def scheduling_causes(pod: Resource, context: DiagnosisContext) -> Iterator[Cause]:
    ref, scheduled = ObjectRef.of(pod), find_condition(pod, "PodScheduled")
    if gates := [text_at(gate, "name") for gate in maps_at(pod, "spec", "schedulingGates")]:
        hint = "The controller that added the gate must remove it."
        yield Cause(
            ref, "SchedulingGated", f"is held back from scheduling by {some_of(gates)}", hint=hint, routine=True
        )
    elif is_false(scheduled):
        yield _unschedulable(pod, text_at(scheduled, "message"), context)
    elif behind := tuple(claim_causes(pod, context)):
        # The scheduler sets no condition while it waits for a volume to be provisioned.
        hint = "It is placed once its claims are bound."
        yield Cause(ref, "WaitingForVolume", "is not scheduled yet", hint=hint, causes=behind, routine=True)
    elif is_overdue(pod, context):
        yield _not_looked_at(pod, context)
    yield from absent_references(pod, context, mounting=False)


def _unschedulable(pod: Resource, words: str, context: DiagnosisContext) -> Cause:
    # The rest says that evicting other pods would not help, at three times the length.
    refusal = re.split(" no new claims to deallocate| preemption:", words)[0]
    ref, evidence = ObjectRef.of(pod), tally(latest_event(context.events(pod, quiet=True), "FailedScheduling"))
    message = with_words("cannot be scheduled", refusal)
    if (behind := tuple(claim_causes(pod, context))) or "persistentvolumeclaim" in refusal.lower():
        held = held_volume(pod, context, is_reported=True) if "ReadWriteOncePod" in refusal else None
        return held or Cause(ref, "Unschedulable", message + evidence, hint=_CLAIM_HINT, causes=behind)
    if misfit := misfit_of(pod, refusal, context):
        message = f"cannot be scheduled: {quote(misfit.message)}"
    elif misfit := lack_of_room(pod, refusal):
        message = f"{message.rstrip('.')}; {misfit.message}"
    else:
        return Cause(ref, "Unschedulable", message + evidence, hint=_ANY_HINT)
    behind = stranded_by(misfit.out_of_service, context)
    key = "" if behind else misfit.key
    # A node that is out of service is a problem itself, unless it is only joining.
    urgent = not misfit.out_of_service and _waits_in_vain(pod, misfit, context)
    return Cause(ref, "Unschedulable", message + evidence, hint=misfit.hint, urgent=urgent, key=key, causes=behind)


def _waits_in_vain(pod: Resource, misfit: Misfit, context: DiagnosisContext) -> bool:
    """Whether no node is on its way, and no pod is about to make room. A Job's pods often queue for room."""
    is_queued = misfit.may_clear and not is_server(pod)
    if is_queued or context.is_new(pod, _STOPPING_SECONDS if misfit.may_clear else _AUTOSCALER_SECONDS):
        return False
    events = context.events(pod, quiet=True)
    return not text_at(pod, "status", "nominatedNodeName") and not latest_event(events, *_NODE_COMES)


def _not_looked_at(pod: Resource, context: DiagnosisContext) -> Cause:
    scheduler = text_at(pod, "spec", "schedulerName") or _DEFAULT_SCHEDULER
    message = f'scheduler "{scheduler}" has not looked at it{lasting(created(pod), context.now)}'
    hint = "Check that this scheduler is running."
    # The default one may only be busy. Another name is most often a mistake.
    if is_other := scheduler != _DEFAULT_SCHEDULER:
        message = f"its schedulerName is not the default, and {message}"
        hint = f'Start that scheduler, or remove schedulerName so that "{_DEFAULT_SCHEDULER}" places it.'
    key = f"NotScheduled {scheduler}"
    # A scheduler for batch work may keep a Job's pods in its queue without a word.
    ref, urgent = ObjectRef.of(pod), is_other and is_server(pod) and not context.is_new(pod, _STOPPING_SECONDS)
    return Cause(
        ref, "NotScheduled", message, hint=hint, certain=is_other, routine=True, urgent=urgent, key=key, says_age=True
    )

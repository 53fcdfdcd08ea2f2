"""The search that every kind gets: what it needs, is made of or owns, then its last warning."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from itertools import chain, islice

from healthkit.checks.evaluator import earliest_now
from healthkit.diagnosis.context import MOST_READ, DiagnosisContext, related_by
from healthkit.diagnosis.events import latest_warning
from healthkit.diagnosis.parts import Part, can_have_parts, declared_parts, owned_parts
from healthkit.diagnosis.wording import does_not_exist, lasting, suggestion
from healthkit.diagnosis.workload_pods import current_pods, wanted_replicas
from healthkit.model.cause import Cause, as_guesses, is_stuck, not_terminal
from healthkit.model.conditions import conditions_of
from healthkit.model.freshness import observed_generation, staleness, was_written_by_controller
from healthkit.model.identity import ObjectKey, ObjectRef, group_kind, is_built_in
from healthkit.model.ownership import created, name_of, namespace_of, newest, owned_by
from healthkit.model.pods import is_in_a_crash_loop
from healthkit.model.resource import Resource, dig, text_at
from healthkit.model.selectors import selector_of
from healthkit.model.verdict import NO_STATUS, Status, Verdict
from healthkit.model.workloads import POD, workload_of

_MOST_PARENTS = 50


def related_causes(resource: Resource, verdict: Verdict, context: DiagnosisContext) -> Iterator[Cause]:
    """What it needs comes first, then its parts, then the search that suits any kind."""
    causes: list[Cause] = []
    if verdict.status not in (Status.HEALTHY, Status.SUSPENDED):
        in_parts = _causes_in_parts(declared_parts(resource, context, MOST_READ), context)
        causes = [*_causes_in_needs(resource, context)] or certain_if_current(resource, in_parts)
    yield from causes or default_causes(resource, verdict, context)


def _causes_in_needs(resource: Resource, context: DiagnosisContext) -> Iterator[Cause]:
    for needed in related_by(context.kinds.of(group_kind(resource)).needs, resource, context)[:MOST_READ]:
        ref, found = needed.object, context.find(needed.object)
        if needed.shortfall:
            hint = needed.hint or f"Create them, or correct {ObjectRef.of(resource)}."
            yield Cause(ref, needed.reason or f"{ref.kind}NotFound", needed.shortfall, hint=hint, urgent=True)
        elif found.missing:
            field = needed.field or str(ObjectRef.of(resource))
            cause = not_found(ref, needed.reason or f"{ref.kind}NotFound", field, context)
            yield replace(cause, hint=needed.hint or cause.hint)
        elif found.resource and not context.path_from(ref):
            yield from filter(None, [context.follow(found.resource)])


def not_found(ref: ObjectRef, reason: str, field: str, context: DiagnosisContext, *, role: str = "") -> Cause:
    """A reference to an object that does not exist, with the name that was probably meant.

    `field` is where the reference is written. `role`, such as "backend", starts the message.
    """
    others = context.list(ref.api_version, ref.kind, ref.namespace, quiet=True) or []
    message = f"{role} {does_not_exist(ref.kind, ref.name)}".lstrip()
    hint = f"Create it, or correct {field}.{suggestion(ref.name, map(name_of, others))}"
    return Cause(ref, reason, message, hint=hint, urgent=True, missing=ref)


def _causes_in_parts(parts: Iterable[Part | Cause], context: DiagnosisContext) -> Iterator[Cause]:
    for part in parts:
        if isinstance(part, Cause):
            yield part
            continue
        there = part.context
        is_followed = not there.path_from(part.ref) and there.judge(part.resource).status is not Status.SUSPENDED
        if is_followed and (cause := there.follow(part.resource)):
            yield _placed(cause, part, context)


def failing_parts(parent: Resource, verdict: Verdict, context: DiagnosisContext) -> Iterator[Cause]:
    """The findings of an object whose own status does not show that a part of it fails, at any depth."""
    return _failing_parts(parent, context, {(context.cluster, ObjectRef.of(parent).key)})


def _failing_parts(parent: Resource, context: DiagnosisContext, visited: set[tuple[str, ObjectKey]]) -> Iterator[Cause]:
    for part in chain(declared_parts(parent, context, MOST_READ), owned_parts(parent, context)):
        if isinstance(part, Cause):
            if not context.is_new(parent):
                yield part
            continue
        there, ref, resource = part.context, part.ref, part.resource
        if (there.cluster, ref.key) in visited or not part.holds or there.is_new(resource):
            continue
        status = (verdict := there.judge(resource)).status
        behind: tuple[Cause, ...] = ()
        if status is Status.HEALTHY and can_have_parts(ref, there.kinds) and len(visited) < _MOST_PARENTS:
            visited.add((there.cluster, ref.key))
            behind, message = tuple(_failing_parts(resource, there, visited)), "is Healthy over a child that fails"
        elif status is Status.HEALTHY and _is_between_crashes(resource, there):
            behind, message = there.causes_of(resource, verdict), "is Healthy only between crashes"
        elif status in (Status.DEGRADED, Status.PROGRESSING) and (cause := there.follow(resource)):
            visited.add((there.cluster, ref.key))
            is_failing = status is Status.DEGRADED or is_stuck(cause.causes)
            behind, message = (cause,) if is_failing else (), f"is {status}, which {ObjectRef.of(parent)} does not show"
        if behind:
            yield _placed(Cause(ref, "ChildDegraded", message, causes=behind), part, context)


def _is_between_crashes(workload: Resource, context: DiagnosisContext) -> bool:
    pods = current_pods(workload, context.view) or ()
    # Time can only end this, so the clock counts as read only once a loop is found and explained.
    now = earliest_now(context._evaluator, context._now)
    return any(is_in_a_crash_loop(pod, now) for pod in pods)


def _placed(cause: Cause, part: Part, context: DiagnosisContext) -> Cause:
    """Says where the part is. A pod's name is made up, so it stands beneath the object that made it."""
    if part.between and workload_of(part.resource) is POD:
        return Cause(ObjectRef.of(part.between[-1]), "ChildDegraded", "has a pod that is not Healthy", causes=(cause,))
    return in_cluster(cause, part.context, context)


def in_cluster(cause: Cause, there: DiagnosisContext, here: DiagnosisContext) -> Cause:
    """Says which cluster a cause's object is in, where the walk has crossed into another one."""
    if there.cluster == here.cluster:
        return cause
    return replace(cause, message=f'{cause.message} (in context "{there.cluster}")', context=there.cluster)


def default_causes(resource: Resource, verdict: Verdict, context: DiagnosisContext) -> Iterator[Cause]:
    if verdict.status is Status.HEALTHY and verdict.reason == NO_STATUS:
        yield from no_controller(resource, context.now)
    if verdict.status in (Status.HEALTHY, Status.SUSPENDED):
        return
    owned = () if is_built_in(ObjectRef.of(resource).group) else _causes_in_owned(resource, context)
    yield from certain_if_current(resource, owned) or last_warning(resource, verdict, context)


def certain_if_current(owner: Resource, causes: Iterable[Cause]) -> list[Cause]:
    """Causes in what it owns are guesses unless its status is of this generation: a change may be on its way."""
    is_current = observed_generation(owner) is not None and not staleness(owner)
    return list(not_terminal(causes) if is_current else as_guesses(causes))


def last_warning(resource: Resource, verdict: Verdict, context: DiagnosisContext) -> Iterator[Cause]:
    """Its last warning since its conditions changed or, if it has no Events at all, that it has no controller."""
    ref = ObjectRef.of(resource)
    events = context.events(resource, quiet=True)
    changed = max((text_at(found, "lastTransitionTime") for found in conditions_of(resource)), default="")
    if warning := latest_warning(event for event in events if event.since(changed)):
        yield Cause(ref, "WarningEvent", str(warning), hint=verdict.hint, certain=False, remark=True)
    elif not events:
        yield from no_controller(resource, context.now)


def no_controller(resource: Resource, now: datetime) -> Iterator[Cause]:
    """That no controller has written its status. Always a guess: some kinds are only configuration."""
    ref = ObjectRef.of(resource)
    if is_built_in(ref.group) or was_written_by_controller(resource):
        return
    message = f"no controller has written a status to it{lasting(created(resource), now)}"
    hint = f"If {ref.kind} should have one, check that the controller for {ref.group} runs and watches this namespace."
    yield Cause(ref, "NoController", message, hint=hint, certain=False, key=f"NoController {ref.group}", says_age=True)


def _causes_in_owned(owner: Resource, context: DiagnosisContext) -> Iterator[Cause]:
    if dig(owner, "spec", "workloadRef") or (dig(owner, "spec", "template") and selector_of(owner)):
        found = context.list("apps/v1", "ReplicaSet", namespace_of(owner), labels=selector_of(owner), quiet=True)
        if replica_sets := owned_by(owner, found):
            # Only its controller knows which of them is the current one.
            if likely := newest(filter(wanted_replicas, replica_sets)):
                yield from as_guesses(context.causes_of(likely, Verdict(Status.PROGRESSING)))
            return
    parts = list(owned_parts(owner, context, with_jobs=True))
    causes = list(islice(_causes_in_parts((part for part in parts if part.holds), context), MOST_READ))
    # The rest may be left from an earlier attempt, so only the newest counts, and only if nothing else does.
    last = newest(part.resource for part in parts if not part.holds)
    yield from causes or as_guesses(_causes_in_parts((part for part in parts if part.resource is last), context))

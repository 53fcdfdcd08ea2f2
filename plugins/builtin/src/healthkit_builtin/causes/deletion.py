"""What holds up a deletion."""

from collections.abc import Iterator

from healthkit import Cause, DiagnosisContext, ObjectRef, Verdict
from healthkit.toolkit import (
    Resource,
    conditions_of,
    dig,
    group_kind,
    is_terminating,
    is_true,
    lasting,
    name_of,
    namespace_of,
    newest,
    owned_by,
    phase_of,
    quote,
    replica_sets_of,
    seconds_since,
    selected_pods,
    selector_of,
    some_of,
    text_at,
    texts_at,
)

from ..finalizers import CLAIM_FINALIZER, DEFINITION_FINALIZER
from .claims import consumers_of
from .events import quoted_event
from .namespaces import FINALIZER_HINT, finalizer_key, what_holds
from .nodes import traced_to_node
from .pod_setup import look_at_node, node_key, node_of
from .pods import causes_among


def explain_deletion(resource: Resource, verdict: Verdict, context: DiagnosisContext) -> Iterator[Cause]:
    ref, since = ObjectRef.of(resource), dig(resource, "metadata", "deletionTimestamp")
    finalizers = texts_at(resource, "metadata", "finalizers")
    if group_kind(resource) == "Namespace":
        finalizers += texts_at(resource, "spec", "finalizers")
    # A pod's deletionTimestamp is the end of its grace period, and so may lie ahead.
    overdue = (seconds_since(since, context.now) or 0) >= 0
    duration = lasting(since, context.now) if overdue else ""
    hints = context.kinds.of(group_kind(resource)).finalizer_hints
    for finalizer in finalizers:
        message = f'finalizer "{finalizer}" has held up its deletion{duration}'
        words = _remaining(resource, finalizer, context)
        yield Cause(
            ref,
            "FinalizerPending",
            f"{message}: {words}" if words else message,
            hint=hints.get(finalizer, FINALIZER_HINT),
            causes=tuple(_waits_for(resource, finalizer, context)),
            key="" if finalizer in hints else finalizer_key(finalizer),
            says_age=overdue,
        )
    if not finalizers and group_kind(resource) == "Pod":
        node = node_of(resource)
        if overdue:
            message = f'has been past its grace period{duration}, and node "{node.name}" has not confirmed its end'
            hint = look_at_node(resource, context)
            cause = Cause(ref, "Terminating", message, hint=hint, routine=True, key=node_key(resource), says_age=True)
            yield traced_to_node(cause, resource, context)
        else:
            hint = "It is killed when its grace period ends."
            yield Cause(ref, "Terminating", "is shutting down", hint=hint, routine=True)


def _remaining(resource: Resource, finalizer: str, context: DiagnosisContext) -> str:
    if finalizer == CLAIM_FINALIZER:
        users = [f"Pod/{name_of(pod)}" for pod in _users_of(resource, context)]
        return f"it is used by {some_of(users)}" if users else ""
    if finalizer == "kubernetes":
        return quote("; ".join(text_at(found, "message") for found in conditions_of(resource) if is_true(found)))
    if finalizer in context.kinds.of(group_kind(resource)).finalizer_hints:
        return ""
    since = dig(resource, "metadata", "deletionTimestamp")
    warnings = [event for event in context.events(resource, quiet=True) if event.warning and event.since(since)]
    if warnings and group_kind(resource) == "Pod":
        return quoted_event(resource, warnings[-1], context)
    return str(warnings[-1]) if warnings else ""


def _users_of(claim: Resource, context: DiagnosisContext) -> list[Resource]:
    pods = consumers_of(claim, context.list("v1", "Pod", namespace_of(claim)))
    return [pod for pod in pods if phase_of(pod) != "Pending" or dig(pod, "spec", "nodeName")]


def _waits_for(resource: Resource, finalizer: str, context: DiagnosisContext) -> Iterator[Cause]:
    """The causes in the other objects that must go first."""
    if finalizer == "foregroundDeletion":
        yield from _dependents(resource, context)
    elif finalizer == "kubernetes":
        yield from what_holds(resource, context)
    elif finalizer == CLAIM_FINALIZER and all(map(is_terminating, users := _users_of(resource, context))):
        yield from causes_among(users, context)
    elif finalizer == DEFINITION_FINALIZER:
        group, kind = text_at(resource, "spec", "group"), text_at(resource, "spec", "names", "kind")
        if left := newest(filter(is_terminating, context.list(f"{group}/v1", kind, quiet=True) or ())):
            yield from context.causes_of(left, context.judge(left))


def _dependents(owner: Resource, context: DiagnosisContext) -> Iterator[Cause]:
    if not selector_of(owner) or not dig(owner, "spec", "template"):
        return
    owners = (replica_sets_of(owner, context) or []) if group_kind(owner) == "apps/Deployment" else [owner]
    pods = selected_pods(owner, context)
    yield from causes_among((pod for each in owners for pod in owned_by(each, pods) if is_terminating(pod)), context)

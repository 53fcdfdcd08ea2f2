"""Why a pod is not running or not ready. Pods with the same symptoms are diagnosed once."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from datetime import datetime

from healthkit import Cause, DiagnosisContext, ObjectRef, Status, Verdict
from healthkit.toolkit import (
    LONGEST_LOOP_SECONDS,
    POD_STOPPED,
    ContainerState,
    Resource,
    as_guesses,
    clearly_longer_than,
    containers_of,
    counted,
    created,
    find_condition,
    is_active,
    is_ready,
    is_terminating,
    is_true,
    latest_warning,
    maps_at,
    name_of,
    newest,
    parse_time,
    phase_of,
    seconds_since,
    text_at,
    with_words,
)

from .containers import container_causes
from .nodes import stops_pod
from .pod_setup import is_overdue, look_at_node, node_key, node_of, setup_causes
from .scheduling import scheduling_causes

_MOST_FAULTS = 5
_FAULTY = (ContainerState.CANNOT_PULL, ContainerState.CANNOT_CREATE, ContainerState.CRASHING)
# The reasons that a kubelet gives when it evicts a pod or refuses to admit one.
_STOP_EVENT = re.compile(r"Evicted|OutOf.+|PodOS.+|.+(Forbidden|NotSupported|AdmissionError)|Node(Affinity|Ports)")
_STOP_EVENT_SECONDS = 60
_STOP_HINTS = (
    (("sysctl",), "Remove the sysctl, or allow it on the node with the kubelet's --allowed-unsafe-sysctls."),
    (
        ("ephemeral local storage usage", "local ephemeral storage limit"),
        "Raise its ephemeral-storage limit, or write less.",
    ),
    (("emptydir",), "Raise the volume's sizeLimit, or write less to it."),
    (("deadlineexceeded",), "Raise the pod's activeDeadlineSeconds if it needs longer."),
    (("outof",), "Its node has no room for it: lower its requests, or let the scheduler choose the node."),
    (("low on resource", "pressure"), "Its node ran short: set requests that match what it uses, or free up the node."),
)


def explain_pod(pod: Resource, verdict: Verdict, context: DiagnosisContext) -> Iterator[Cause]:
    if phase_of(pod) == "Succeeded":
        return
    if _was_stopped(pod):
        yield _stopped(pod, context)
        # The kubelet killed the containers. Only after a deadline does their log help, by showing how far they got.
        if text_at(pod, "status", "reason") != "DeadlineExceeded":
            return
    elif lost := _node_not_ready(pod, context):
        # Its containers' states are only the last that the node reported.
        yield lost
        return
    containers = containers_of(pod)
    for container in containers:
        yield from container_causes(container, context)
    if phase_of(pod) == "Failed":
        return
    states = {container.state_at(context.now) for container in containers}
    if not containers and not text_at(pod, "spec", "nodeName"):
        yield from scheduling_causes(pod, context)
    elif phase_of(pod) != "Running" and states <= {ContainerState.NOT_STARTED, ContainerState.FINE}:
        yield from setup_causes(pod, context, any_started=ContainerState.FINE in states)
    elif states <= {ContainerState.FINE} and not is_ready(pod):
        yield from _unready_as_a_whole(pod, context)


def _was_stopped(pod: Resource) -> bool:
    """Evicted or refused by its node, as opposed to ended by its own containers."""
    return phase_of(pod) == "Failed" and bool(text_at(pod, "status", "reason"))


def stopped_lately(pods: list[Resource], context: DiagnosisContext) -> list[Cause]:
    """One cause for the pods of one template that were stopped young, until a replacement has outlasted the last."""
    stopped = list(filter(_was_stopped, pods))
    if not (last := newest(stopped)):
        return []
    replacement = newest(pod for pod in pods if is_active(pod) and created(pod) >= created(last))
    if _is_history(last, replacement, context.earliest_now):
        return []
    # No count: a node can refuse several pods a second, and each new message would be printed.
    cause = _stopped(last, context)
    causes = [replace(cause, message=f"{cause.message}; so were pods before it") if len(stopped) > 1 else cause]
    return list(as_guesses(causes)) if _is_history(last, replacement, context.now) else causes


def _is_history(stopped: Resource, replacement: Resource | None, now: datetime) -> bool:
    ended = (parse_time(created(replacement)) if replacement else None) or now
    lifetime = seconds_since(created(stopped), ended) or 0
    return lifetime > LONGEST_LOOP_SECONDS or (now - ended).total_seconds() >= clearly_longer_than(lifetime)


def stopped_and_deleted(ref: ObjectRef, context: DiagnosisContext) -> list[Cause]:
    """StatefulSets and DaemonSets delete a stopped pod at once, so only the Events under its name tell of it."""
    named = {"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": ref.namespace, "name": ref.name}}
    events = [event for event in context.events(named, quiet=True) if _STOP_EVENT.fullmatch(event.reason)]
    stop = latest_warning(events)
    if not stop or (context.earliest_now - stop.last).total_seconds() > _STOP_EVENT_SECONDS:
        return []
    causes = [_stop_cause(ref, stop.reason, stop.message, "Look at the node that it was on.")]
    return list(as_guesses(causes)) if (context.now - stop.last).total_seconds() > _STOP_EVENT_SECONDS else causes


def is_crashing(pod: Resource, now: datetime) -> bool:
    return any(container.state_at(now) is ContainerState.CRASHING for container in containers_of(pod))


def causes_among(pods: Iterable[Resource], context: DiagnosisContext) -> Iterator[Cause]:
    """Diagnoses one pod for each set of symptoms, so that a thousand replicas cost no more reads than one."""
    alike: dict[Hashable, list[Resource]] = defaultdict(list)
    for pod in sorted(pods, key=name_of):
        if not is_ready(pod) or is_terminating(pod) or _has_fault(pod, context.earliest_now):
            alike[_symptoms(pod, context.earliest_now)].append(pod)
    faults_first = sorted(alike.values(), key=lambda group: not _has_fault(group[0], context.earliest_now))
    for first, *rest in faults_first[:_MOST_FAULTS]:
        others = f"; {counted(len(rest), 'more pod')} like it" if rest else ""
        for cause in pod_causes(first, context):
            yield replace(cause, message=cause.message + others)


def pod_causes(pod: Resource, context: DiagnosisContext) -> tuple[Cause, ...]:
    """Also for a pod that a check calls Healthy, as one is between two crashes."""
    verdict = context.judge(pod)
    return context.causes_of(pod, Verdict(Status.PROGRESSING) if verdict.status is Status.HEALTHY else verdict)


def _has_fault(pod: Resource, now: datetime) -> bool:
    return any(container.state_at(now) in _FAULTY for container in containers_of(pod))


def _symptoms(pod: Resource, now: datetime) -> Hashable:
    containers = tuple(
        (
            container.name,
            state,
            state is ContainerState.CANNOT_CREATE and container.waiting_message,
            state is ContainerState.CRASHING and container.crash_reason,
        )
        for container in containers_of(pod)
        for state in [container.state_at(now)]
    )
    scheduled = bool(text_at(pod, "spec", "nodeName"))
    return (is_terminating(pod), scheduled, text_at(find_condition(pod, "PodScheduled"), "reason"), containers)


def _stopped(pod: Resource, context: DiagnosisContext) -> Cause:
    reason, words = text_at(pod, "status", "reason"), text_at(pod, "status", "message")
    return _stop_cause(ObjectRef.of(pod), reason, words, look_at_node(pod, context))


def _stop_cause(ref: ObjectRef, reason: str, words: str, any_hint: str) -> Cause:
    clues = f"{reason} {words}".lower()
    hint = next((hint for signs, hint in _STOP_HINTS if any(sign in clues for sign in signs)), any_hint)
    return Cause(ref, POD_STOPPED, with_words(f"was stopped ({reason})", words.strip(". ")), hint=hint, routine=True)


def _node_not_ready(pod: Resource, context: DiagnosisContext) -> Cause | None:
    if is_ready(pod) or not is_active(pod):
        return None
    # The node is not read for a pod that is merely starting.
    if not is_true(find_condition(pod, "ContainersReady")) and not is_overdue(pod, context):
        return None
    node = node_of(pod)
    found = context.find(node, quiet=True).resource
    if not found or not stops_pod(found, pod):
        return None
    ready = find_condition(found, "Ready")
    message = with_words(f'its node "{node.name}" is not ready', text_at(ready, "message"))
    return Cause(
        ObjectRef.of(pod), "NodeNotReady", message, hint=look_at_node(pod, context), urgent=True, key=node_key(pod)
    )


def _unready_as_a_whole(pod: Resource, context: DiagnosisContext) -> Iterator[Cause]:
    ref = ObjectRef.of(pod)
    gates = [text_at(gate, "conditionType") for gate in maps_at(pod, "spec", "readinessGates")]
    closed = [gate for gate in gates if not is_true(find_condition(pod, gate))]
    for gate in closed:
        message = with_words(f'waits for readiness gate "{gate}"', text_at(find_condition(pod, gate), "message"))
        yield Cause(ref, "ReadinessGate", message, hint="Check the controller that sets this condition.")
    node = text_at(pod, "spec", "nodeName")
    if not closed and node and is_true(find_condition(pod, "ContainersReady")):
        message = f'its containers are ready but the pod is not, as when node "{node}" stops reporting'
        yield Cause(ref, "NodeNotReady", message, hint=look_at_node(pod, context), certain=False, key=node_key(pod))

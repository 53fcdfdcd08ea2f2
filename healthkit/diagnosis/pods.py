"""Why a pod is not running or not ready. Pods with the same symptoms are diagnosed once."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from datetime import datetime

from healthkit.diagnosis.containers import container_causes
from healthkit.diagnosis.investigation import Investigation
from healthkit.diagnosis.ownership import name_of
from healthkit.diagnosis.pod_setup import scheduling_causes, setup_causes
from healthkit.diagnosis.wording import counted, kubectl, with_words
from healthkit.model.cause import Cause
from healthkit.model.conditions import find_condition, is_true
from healthkit.model.identity import ObjectRef
from healthkit.model.pods import State, containers_of
from healthkit.model.resource import Resource, is_terminating, maps_at, text_at
from healthkit.model.verdict import Status, Verdict

_MOST_FAULTS = 5
_FAULTY = (State.CANNOT_PULL, State.CANNOT_CREATE, State.CRASHING)


def explain_pod(pod: Resource, verdict: Verdict, investigation: Investigation) -> Iterator[Cause]:
    ref, containers = ObjectRef.of(pod), containers_of(pod, investigation.now)
    if phase_of(pod) == "Succeeded":
        return
    if phase_of(pod) == "Failed" and (reason := text_at(pod, "status", "reason")):
        message = with_words(f"was stopped ({reason})", text_at(pod, "status", "message"))
        yield Cause(ref, "PodStopped", message, hint="Check its node's free resources, and the pod's own deadline.")
    for container in containers:
        yield from container_causes(pod, container, investigation)
    if phase_of(pod) == "Failed":
        return
    states = {container.state for container in containers}
    if not containers and not text_at(pod, "spec", "nodeName"):
        yield from scheduling_causes(pod, investigation)
    elif phase_of(pod) != "Running" and states <= {State.NOT_STARTED, State.FINE}:
        yield from setup_causes(pod, investigation, any_started=State.FINE in states)
    elif states <= {State.FINE} and not is_ready(pod):
        yield from _unready_as_a_whole(pod)


def causes_among(pods: Iterable[Resource], investigation: Investigation) -> Iterator[Cause]:
    """Diagnoses one pod for each set of symptoms, so that a thousand replicas cost no more reads than one."""
    alike: dict[Hashable, list[Resource]] = defaultdict(list)
    for pod in sorted(pods, key=name_of):
        if not is_ready(pod) or is_terminating(pod) or _has_fault(pod, investigation.now):
            alike[_symptoms(pod, investigation.now)].append(pod)
    faults_first = sorted(alike.values(), key=lambda group: not _has_fault(group[0], investigation.now))
    for first, *rest in faults_first[:_MOST_FAULTS]:
        others = f"; {counted(len(rest), 'more pod')} like it" if rest else ""
        for cause in pod_causes(first, investigation):
            first_line, line_break, log_tail = cause.message.partition("\n")
            yield replace(cause, message=first_line + others + line_break + log_tail)


def pod_causes(pod: Resource, investigation: Investigation) -> tuple[Cause, ...]:
    """Also for a pod that a check calls Healthy, as one is between two crashes."""
    verdict = investigation.judge(pod)
    return investigation.causes_of(pod, Verdict(Status.PROGRESSING) if verdict.status is Status.HEALTHY else verdict)


def phase_of(pod: Resource) -> str:
    return text_at(pod, "status", "phase")


def is_ready(pod: Resource) -> bool:
    return is_true(find_condition(pod, "Ready"))


def is_active(pod: Resource) -> bool:
    return phase_of(pod) not in ("Succeeded", "Failed") and not is_terminating(pod)


def _has_fault(pod: Resource, now: datetime) -> bool:
    return any(container.state in _FAULTY for container in containers_of(pod, now))


def _symptoms(pod: Resource, now: datetime) -> Hashable:
    containers = tuple(
        (
            container.name,
            container.state,
            container.state is State.CANNOT_CREATE and container.waiting_message,
            container.state is State.CRASHING and container.last_exit.get("reason") == "OOMKilled",
        )
        for container in containers_of(pod, now)
    )
    scheduled = bool(text_at(pod, "spec", "nodeName"))
    return (is_terminating(pod), scheduled, text_at(find_condition(pod, "PodScheduled"), "reason"), containers)


def _unready_as_a_whole(pod: Resource) -> Iterator[Cause]:
    ref = ObjectRef.of(pod)
    gates = [text_at(gate, "conditionType") for gate in maps_at(pod, "spec", "readinessGates")]
    closed = [gate for gate in gates if not is_true(find_condition(pod, gate))]
    for gate in closed:
        message = with_words(f'waits for readiness gate "{gate}"', text_at(find_condition(pod, gate), "message"))
        yield Cause(ref, "ReadinessGate", message, hint="Check the controller that sets this condition.")
    node = text_at(pod, "spec", "nodeName")
    if not closed and node and is_true(find_condition(pod, "ContainersReady")):
        message = f'its containers are ready but the pod is not, as when node "{node}" stops reporting'
        hint = f"Look at the node: {kubectl('describe', ObjectRef('v1', 'Node', '', node))}."
        yield Cause(ref, "NodeNotReady", message, hint=hint, certain=False)

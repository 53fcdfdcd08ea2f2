"""Why a Deployment, StatefulSet, DaemonSet or ReplicaSet lacks ready pods.

Pods of an older template are left out: their faults must not fail the rollout that mends them.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from healthkit import Cause, DiagnosisContext, ObjectRef, Verdict
from healthkit.toolkit import (
    Event,
    Resource,
    as_guesses,
    beside,
    command,
    containers_of,
    created,
    current_pods,
    dig,
    does_not_exist,
    find_condition,
    has_template_of,
    has_update_revision,
    index_of,
    int_at,
    is_active,
    is_ready,
    is_terminating,
    is_true,
    is_within_replicas,
    label,
    map_at,
    maps_at,
    name_of,
    namespace_of,
    newest,
    not_terminal,
    owned_by,
    parse_time,
    phase_of,
    replica_sets_of,
    seconds_since,
    selected_pods,
    some_of,
    staleness,
    text_at,
    updated_daemon_pods,
    wanted_replicas,
    with_words,
)

from .api_servers import webhook_cause
from .events import latest_event, tally
from .nodes import traced_to_lost_pods, traced_to_node
from .pods import causes_among, is_crashing, pod_causes, stopped_and_deleted, stopped_lately

_SLOW_START_SECONDS, _SLOWER = 30, 3
_NO_ACCOUNT = re.compile(r'serviceaccount "([^"]+)" not found')
_PREAMBLE = re.compile(r'^.*?(?:Error creating: |failed error: )?(?:pods "[^"]*" is forbidden: )')
_REFUSALS = (
    (("exceeded quota",), "QuotaExceeded", "Raise the ResourceQuota, or ask for less."),
    (("failed quota",), "QuotaExceeded", "The ResourceQuota demands these requests or limits: set them."),
    (("violates PodSecurity",), "AdmissionDenied", "Set the securityContext that the namespace's level demands."),
    (("denied", "forbidden"), "AdmissionDenied", "Change the pod template so that the policy admits it."),
)


def explain_deployment(deployment: Resource, verdict: Verdict, context: DiagnosisContext) -> Iterator[Cause]:
    replica_sets = replica_sets_of(deployment, context)
    if replica_sets is None:
        yield from as_guesses(causes_among(_likely_pods(deployment, context), context))
        return
    # By template, as the controller does: until it acts on a change, the highest revision is still the old one.
    current = newest(candidate for candidate in replica_sets if has_template_of(candidate, deployment))
    causes = list(replica_causes(current, context)) if current else []
    yield from (_timed_against_old_pods(it, deployment, current, context) for it in causes if current)
    if not causes and replica_sets:
        pods = selected_pods(deployment, context)
        ours = [pod for replica_set in replica_sets for pod in owned_by(replica_set, pods)]
        yield from _leaving(ours, context)


def _timed_against_old_pods(cause: Cause, deployment: Resource, current: Resource, context: DiagnosisContext) -> Cause:
    """A rollout is stuck if its first pods fail their probe for far longer than the old ones took to start."""
    if cause.reason != "ProbeFailing" or int_at(current, "status", "readyReplicas"):
        return cause
    pod = context.find(cause.object, quiet=True).resource or {}
    unready = [each for each in containers_of(pod) if each.is_running and each.status.get("ready") is not True]
    took = [
        seconds_since(created(old), ready)
        for old in filter(is_ready, selected_pods(deployment, context) or ())
        if (ready := parse_time(text_at(find_condition(old, "Ready"), "lastTransitionTime")))
    ]
    # A startup probe says for itself how long a start may take.
    if not took or any(each.status.get("started") is False for each in unready):
        return cause
    allowed = max(_SLOW_START_SECONDS, _SLOWER * min(each or 0 for each in took))
    is_overdue = any((seconds_since(each.started_at, context.now) or 0) > allowed for each in unready)
    return replace(cause, urgent=cause.urgent or is_overdue)


def explain_replica_set(replica_set: Resource, verdict: Verdict, context: DiagnosisContext) -> Iterator[Cause]:
    # Unlike a Deployment it keeps its pods when the template changes, so they all count.
    return replica_causes(replica_set, context)


def explain_daemon_set(daemon_set: Resource, verdict: Verdict, context: DiagnosisContext) -> Iterator[Cause]:
    if staleness(daemon_set):
        return
    pods = owned_by(daemon_set, selected_pods(daemon_set, context))
    updated, _ = updated_daemon_pods(daemon_set, pods, context)
    causes = _stopped(updated, context) or _failed_daemon_pod(daemon_set, context)
    causes += causes_among(filter(is_active, updated), context)
    wanted = int_at(daemon_set, "status", "desiredNumberScheduled") or 0
    if (int_at(daemon_set, "status", "updatedNumberScheduled") or 0) < wanted and not causes:
        causes += creation_causes(daemon_set, pods, context)
    yield from causes or _leaving(pods, context)


def explain_healthy(workload: Resource, verdict: Verdict, context: DiagnosisContext) -> Iterator[Cause]:
    """A pod without a readiness probe is Ready between two crashes, and its workload is Healthy meanwhile."""
    pods = current_pods(workload, context.view) or []
    return causes_among((pod for pod in pods if is_crashing(pod, context.earliest_now)), context)


def replica_causes(owner: Resource, context: DiagnosisContext) -> Iterator[Cause]:
    selected = selected_pods(owner, context)
    pods = owned_by(owner, selected)
    active = list(filter(is_active, pods))
    causes = [*_stopped(pods, context), *traced_to_lost_pods(causes_among(active, context), pods, context)]
    present = (int_at(owner, "status", "replicas") or 0) if selected is None else len(active)
    if present < wanted_replicas(owner):
        causes += creation_causes(owner, pods, context)
    last = newest(pods)
    if not causes and last and phase_of(last) == "Failed":
        # It is being replaced, and the new pod may not have this fault.
        causes += as_guesses(pod_causes(last, context))
    yield from causes


def _stopped(pods: list[Resource], context: DiagnosisContext) -> list[Cause]:
    causes = stopped_lately(pods, context)
    return [traced_to_node(it, pod, context) for it in causes for pod in pods if name_of(pod) == it.object.name]


def _failed_daemon_pod(daemon_set: Resource, context: DiagnosisContext) -> list[Cause]:
    event = latest_event(context.events(daemon_set, quiet=True), "FailedDaemonPod")
    named = event and re.search(r"failed daemon pod \S+/(\S+) on node", event.message)
    return stopped_and_deleted(beside(daemon_set, "Pod", named[1]), context) if named else []


def _leaving(pods: list[Resource], context: DiagnosisContext) -> Iterator[Cause]:
    """Old pods that shut down hold nothing up while a new one is still starting."""
    if all(is_ready(pod) for pod in pods if is_active(pod)):
        yield from causes_among(filter(is_terminating, pods), context)


def _likely_pods(deployment: Resource, context: DiagnosisContext) -> list[Resource]:
    """Without ReplicaSets to go by: the pods of the same template as the newest one."""
    pods = [
        pod
        for pod in selected_pods(deployment, context) or ()
        for owner in maps_at(pod, "metadata", "ownerReferences")
        if is_active(pod) and text_at(owner, "name").rpartition("-")[0] == name_of(deployment)
    ]
    template_hash = label(newest(pods) or {}, "pod-template-hash")
    return [pod for pod in pods if label(pod, "pod-template-hash") == template_hash]


def explain_stateful_set(owner: Resource, verdict: Verdict, context: DiagnosisContext) -> Iterator[Cause]:
    # Until the controller has seen the spec, `updateRevision` names the template before it.
    if staleness(owner):
        return
    pods = owned_by(owner, selected_pods(owner, context))
    active = [pod for pod in pods if is_active(pod) and is_within_replicas(owner, pod)]
    current = [pod for pod in active if has_update_revision(owner, pod)]
    old = [pod for pod in active if not has_update_revision(owner, pod)]

    stopped = _stopped([pod for pod in pods if has_update_revision(owner, pod)], context)
    if not stopped and (starting := newest(pod for pod in current if not is_ready(pod))):
        stopped = stopped_and_deleted(ObjectRef.of(starting), context)
    causes = [*stopped, *causes_among(current, context)]
    leaving = list(filter(is_terminating, pods))
    rolling = bool(leaving) or not all(map(is_ready, current))
    causes += _blocking_pod(owner, old, context, rolling=rolling)
    if not causes and max(len(pods), int_at(owner, "status", "replicas") or 0) < wanted_replicas(owner):
        causes += creation_causes(owner, pods, context)
    yield from causes or causes_among(leaving, context)


def _blocking_pod(owner: Resource, old: list[Resource], context: DiagnosisContext, *, rolling: bool) -> Iterator[Cause]:
    # A pod with no probe is Ready between two crashes, and the controller may use that moment to move on.
    broken = sorted((pod for pod in old if not is_ready(pod)), key=lambda pod: index_of(owner, pod))
    if not broken:
        return
    pod, ref = broken[0], ObjectRef.of(broken[0])
    partition = int_at(owner, "spec", "updateStrategy", "rollingUpdate", "partition") or 0
    held_back = index_of(owner, pod) < partition
    on_delete = dig(owner, "spec", "updateStrategy", "type") == "OnDelete"
    # With Parallel the controller replaces an unready pod when its turn comes.
    never_replaced = dig(owner, "spec", "podManagementPolicy") != "Parallel" or on_delete or held_back
    if rolling and not never_replaced:
        return
    behind = pod_causes(pod, context)
    has_fault = any(cause.certain and cause.fault for cause in behind)
    message = "runs the old template and is not ready, so the StatefulSet waits for it and does not replace it"
    if len(broken) > 1:
        message += f"; the same goes for {some_of(map(name_of, broken[1:]))}"
    hint = f"{'Delete it' if has_fault else 'If it stays so, delete it'}: {context.kubectl('delete', ref)}."
    if held_back:
        hint = f"Lower the partition ({partition}) first, or it comes back with the old template. {hint}"
    behind = not_terminal(behind) if never_replaced else as_guesses(behind)
    # The key makes it the root: the fault beneath is of a replaced template, and what is left is to delete the pod.
    key = " ".join(("OldPodBlocksRollout", *ObjectRef.of(owner).key))
    yield Cause(
        ref, "OldPodBlocksRollout", message, hint=hint, certain=never_replaced, urgent=has_fault, key=key, causes=behind
    )


def creation_causes(controller: Resource, pods: list[Resource], context: DiagnosisContext) -> Iterator[Cause]:
    """For a controller that has fewer `pods` than it wants."""
    ref, spec = ObjectRef.of(controller), map_at(controller, "spec", "template", "spec")
    condition = find_condition(controller, "ReplicaFailure")
    words = text_at(condition, "message") if is_true(condition) else ""
    event = latest_event(context.events(controller, quiet=bool(words)), "FailedCreate")
    if event and not event.since(max(map(created, pods), default="")):
        event = None
    words = words or (event.message if event else "")

    home = ObjectRef("v1", "Namespace", "", ref.namespace)
    if words and is_terminating(context.find(home, quiet=True).resource or {}):
        # What its pods need is deleted in no particular order.
        message, key = "cannot create pods: its namespace is being deleted", f"NamespaceTerminating {home.name}"
        hint = f"If that does not end, see what holds it: {command('healthkit', 'explain', f'namespace/{home.name}')}."
        yield Cause(ref, "NamespaceTerminating", message, hint=hint, severity="warning", key=key)
        return
    account = text_at(spec, "serviceAccountName") or text_at(spec, "serviceAccount") or "default"
    named = _NO_ACCOUNT.search(words)
    reported = named is not None and named[1] == account
    # Kubernetes itself creates the default account, a moment after the namespace.
    if reported or account != "default":
        needed = beside(controller, "ServiceAccount", account)
        found = context.find(needed, quiet=True)
        if found.missing or (reported and found.resource is None):
            message = f"cannot create pods: {does_not_exist('ServiceAccount', account)}"
            hint = f"Create ServiceAccount/{account} in namespace {namespace_of(controller)}, or correct the name."
            yield Cause(
                ref, "ServiceAccountNotFound", message + (tally(event) if reported else ""), hint=hint, missing=needed
            )
            return
    if words and not named:
        # A StatefulSet or a DaemonSet has no condition that says when this began.
        since = event.first if event and event.first.timestamp() > 0 and not is_true(condition) else None
        cause = refusal(ref, "pods", words, event, context)
        yield replace(cause, since=cause.since or since)


def refusal(ref: ObjectRef, what: str, words: str, event: Event | None, context: DiagnosisContext) -> Cause:
    """The API server does not let a controller create `what`, and says why in `words`."""
    message = with_words(f"cannot create {what}", _PREAMBLE.sub("", words)) + tally(event)
    if "failed calling webhook" in words:
        return webhook_cause(ref, message, words, context)
    reason, hint = next(
        ((reason, hint) for signs, reason, hint in _REFUSALS if any(sign in words for sign in signs)),
        ("PodCreationFailed", "Correct what the API server objects to in the pod template."),
    )
    return Cause(ref, reason, message, hint=hint, urgent=True, key=_refusal_key(reason, words, ref.namespace))


def quota_key(namespace: str, name: str) -> str:
    return f"QuotaExceeded {namespace} {name}"


def _refusal_key(reason: str, words: str, namespace: str) -> str:
    """One quota is one problem, however many workloads it refuses."""
    if reason == "QuotaExceeded" and (quota := re.search(r"quota: ([\w.-]+)", words)):
        return quota_key(namespace, quota[1])
    return ""

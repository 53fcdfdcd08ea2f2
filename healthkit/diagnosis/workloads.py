"""Why a Deployment, StatefulSet, DaemonSet or ReplicaSet lacks ready pods.

Pods of an older template are left out: their faults must not fail the rollout that mends them.
"""

import re
from collections.abc import Iterator

from healthkit.diagnosis.events import latest, tally
from healthkit.diagnosis.investigation import Investigation, as_guesses, not_terminal
from healthkit.diagnosis.ownership import beside, created, label, name_of, namespace_of, newest, owned_by
from healthkit.diagnosis.pods import causes_among, is_crashing, pod_causes, stopped_and_deleted, stopped_lately
from healthkit.diagnosis.wording import does_not_exist, kubectl, some_of, with_words
from healthkit.diagnosis.workload_pods import (
    current_pods,
    has_template_of,
    has_update_revision,
    index_of,
    is_within_replicas,
    replica_sets_of,
    selected_pods,
    updated_daemon_pods,
    wanted_replicas,
)
from healthkit.model.cause import STUCK_REASONS, Cause
from healthkit.model.conditions import find_condition, is_true
from healthkit.model.freshness import staleness
from healthkit.model.identity import ObjectRef
from healthkit.model.pods import is_active, is_ready, phase_of
from healthkit.model.resource import Resource, dig, int_at, is_terminating, map_at, maps_at, text_at
from healthkit.model.verdict import Verdict

_NO_ACCOUNT = re.compile(r'serviceaccount "([^"]+)" not found')
_PREAMBLE = re.compile(r'^.*?(?:Error creating: |failed error: )?(?:pods "[^"]*" is forbidden: )')
_REFUSALS = (
    (("exceeded quota",), "QuotaExceeded", "Raise the ResourceQuota, or ask for less."),
    (("failed quota",), "QuotaExceeded", "The ResourceQuota demands these requests or limits: set them."),
    (("failed calling webhook",), "WebhookUnreachable", "Bring the webhook's Service and pods back, or remove it."),
    (("violates PodSecurity",), "AdmissionDenied", "Set the securityContext that the namespace's level demands."),
    (("denied", "forbidden"), "AdmissionDenied", "Change the pod template so that the policy admits it."),
)


def explain_deployment(deployment: Resource, verdict: Verdict, investigation: Investigation) -> Iterator[Cause]:
    replica_sets = replica_sets_of(deployment, investigation)
    if replica_sets is None:
        yield from as_guesses(causes_among(_likely_pods(deployment, investigation), investigation))
        return
    # By template, as the controller does: until it acts on a change, the highest revision is still the old one.
    current = newest(candidate for candidate in replica_sets if has_template_of(candidate, deployment))
    causes = list(replica_causes(current, investigation)) if current else []
    yield from causes
    if not causes and replica_sets:
        pods = selected_pods(deployment, investigation)
        ours = [pod for replica_set in replica_sets for pod in owned_by(replica_set, pods)]
        yield from _leaving(ours, investigation)


def explain_replica_set(replica_set: Resource, verdict: Verdict, investigation: Investigation) -> Iterator[Cause]:
    # Unlike a Deployment it keeps its pods when the template changes, so they all count.
    return replica_causes(replica_set, investigation)


def explain_daemon_set(daemon_set: Resource, verdict: Verdict, investigation: Investigation) -> Iterator[Cause]:
    if staleness(daemon_set):
        return
    pods = owned_by(daemon_set, selected_pods(daemon_set, investigation))
    updated, _ = updated_daemon_pods(daemon_set, pods, investigation)
    causes = stopped_lately(updated, investigation.now) or _failed_daemon_pod(daemon_set, investigation)
    causes += causes_among(filter(is_active, updated), investigation)
    wanted = int_at(daemon_set, "status", "desiredNumberScheduled") or 0
    if (int_at(daemon_set, "status", "updatedNumberScheduled") or 0) < wanted and not causes:
        causes += creation_causes(daemon_set, pods, investigation)
    yield from causes or _leaving(pods, investigation)


def explain_healthy(workload: Resource, verdict: Verdict, investigation: Investigation) -> Iterator[Cause]:
    """A pod without a readiness probe is Ready between two crashes, and its workload is Healthy meanwhile."""
    pods = current_pods(workload, investigation.view) or []
    return causes_among((pod for pod in pods if is_crashing(pod, investigation.now)), investigation)


def replica_causes(owner: Resource, investigation: Investigation) -> Iterator[Cause]:
    selected = selected_pods(owner, investigation)
    pods = owned_by(owner, selected)
    active = list(filter(is_active, pods))
    causes = [*stopped_lately(pods, investigation.now), *causes_among(active, investigation)]
    present = (int_at(owner, "status", "replicas") or 0) if selected is None else len(active)
    if present < wanted_replicas(owner):
        causes += creation_causes(owner, pods, investigation)
    last = newest(pods)
    if not causes and last and phase_of(last) == "Failed":
        # It is being replaced, and the new pod may not have this fault.
        causes += as_guesses(pod_causes(last, investigation))
    yield from causes


def _failed_daemon_pod(daemon_set: Resource, investigation: Investigation) -> list[Cause]:
    event = latest(investigation.events(daemon_set, quiet=True), "FailedDaemonPod")
    named = event and re.search(r"failed daemon pod \S+/(\S+) on node", event.message)
    return stopped_and_deleted(beside(daemon_set, "Pod", named[1]), investigation) if named else []


def _leaving(pods: list[Resource], investigation: Investigation) -> Iterator[Cause]:
    """Old pods that shut down hold nothing up while a new one is still starting."""
    if all(is_ready(pod) for pod in pods if is_active(pod)):
        yield from causes_among(filter(is_terminating, pods), investigation)


def _likely_pods(deployment: Resource, investigation: Investigation) -> list[Resource]:
    """Without ReplicaSets to go by: the pods of the same template as the newest one."""
    pods = [
        pod
        for pod in selected_pods(deployment, investigation) or ()
        for owner in maps_at(pod, "metadata", "ownerReferences")
        if is_active(pod) and text_at(owner, "name").rpartition("-")[0] == name_of(deployment)
    ]
    template_hash = label(newest(pods) or {}, "pod-template-hash")
    return [pod for pod in pods if label(pod, "pod-template-hash") == template_hash]


def explain_stateful_set(owner: Resource, verdict: Verdict, investigation: Investigation) -> Iterator[Cause]:
    # Until the controller has seen the spec, `updateRevision` names the template before it.
    if staleness(owner):
        return
    pods = owned_by(owner, selected_pods(owner, investigation))
    active = [pod for pod in pods if is_active(pod) and is_within_replicas(owner, pod)]
    current = [pod for pod in active if has_update_revision(owner, pod)]
    old = [pod for pod in active if not has_update_revision(owner, pod)]

    stopped = stopped_lately([pod for pod in pods if has_update_revision(owner, pod)], investigation.now)
    if not stopped and (starting := newest(pod for pod in current if not is_ready(pod))):
        stopped = stopped_and_deleted(ObjectRef.of(starting), investigation)
    causes = [*stopped, *causes_among(current, investigation)]
    leaving = list(filter(is_terminating, pods))
    rolling = bool(leaving) or not all(map(is_ready, current))
    causes += _blocking_pod(owner, old, investigation, rolling=rolling)
    if not causes and max(len(pods), int_at(owner, "status", "replicas") or 0) < wanted_replicas(owner):
        causes += creation_causes(owner, pods, investigation)
    yield from causes or causes_among(leaving, investigation)


def _blocking_pod(
    owner: Resource, old: list[Resource], investigation: Investigation, *, rolling: bool
) -> Iterator[Cause]:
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
    behind = pod_causes(pod, investigation)
    has_fault = any(cause.certain and cause.reason in STUCK_REASONS for cause in behind)
    message = "runs the old template and is not ready, so the StatefulSet waits for it and does not replace it"
    if len(broken) > 1:
        message += f"; the same goes for {some_of(map(name_of, broken[1:]))}"
    hint = f"{'Delete it' if has_fault else 'If it stays so, delete it'}: {kubectl('delete', ref)}."
    if held_back:
        hint = f"Lower the partition ({partition}) first, or it comes back with the old template. {hint}"
    behind = not_terminal(behind) if never_replaced else as_guesses(behind)
    yield Cause(ref, "OldPodBlocksRollout", message, hint=hint, certain=never_replaced, causes=behind)


def creation_causes(controller: Resource, pods: list[Resource], investigation: Investigation) -> Iterator[Cause]:
    """For a controller that has fewer `pods` than it wants."""
    ref, spec = ObjectRef.of(controller), map_at(controller, "spec", "template", "spec")
    condition = find_condition(controller, "ReplicaFailure")
    words = text_at(condition, "message") if is_true(condition) else ""
    event = latest(investigation.events(controller, quiet=bool(words)), "FailedCreate")
    if event and not event.since(max(map(created, pods), default="")):
        event = None
    words = words or (event.message if event else "")

    account = text_at(spec, "serviceAccountName") or text_at(spec, "serviceAccount") or "default"
    named = _NO_ACCOUNT.search(words)
    reported = named is not None and named[1] == account
    # Kubernetes itself creates the default account, a moment after the namespace.
    if reported or account != "default":
        found = investigation.find(beside(controller, "ServiceAccount", account), quiet=True)
        if found.missing or (reported and found.resource is None):
            message = f"cannot create pods: {does_not_exist('ServiceAccount', account)}"
            hint = f"Create ServiceAccount/{account} in namespace {namespace_of(controller)}, or correct the name."
            yield Cause(ref, "ServiceAccountNotFound", message + (tally(event) if reported else ""), hint=hint)
            return
    if words and not named:
        reason, hint = next(
            ((reason, hint) for signs, reason, hint in _REFUSALS if any(sign in words for sign in signs)),
            ("PodCreationFailed", "Correct what the API server objects to in the pod template."),
        )
        yield Cause(ref, reason, with_words("cannot create pods", _PREAMBLE.sub("", words)) + tally(event), hint=hint)

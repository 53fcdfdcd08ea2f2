"""From a Deployment, ReplicaSet or DaemonSet to its current pods.

Pods of an older template are left out: their faults must not fail the rollout that mends them.
"""

from collections.abc import Iterator

from healthkit.diagnosis.investigation import Investigation, as_guesses
from healthkit.diagnosis.ownership import label, name_of, newest, owned_by
from healthkit.diagnosis.pod_creation import creation_causes
from healthkit.diagnosis.pods import causes_among, is_active, is_ready, phase_of, pod_causes
from healthkit.diagnosis.workload_pods import (
    has_template_of,
    replica_sets_of,
    selected_pods,
    updated_daemon_pods,
    wanted_replicas,
)
from healthkit.model.cause import Cause
from healthkit.model.freshness import staleness
from healthkit.model.resource import Resource, int_at, is_terminating, maps_at, text_at
from healthkit.model.verdict import Verdict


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
    causes = list(causes_among(filter(is_active, updated_daemon_pods(daemon_set, pods, investigation)), investigation))
    wanted = int_at(daemon_set, "status", "desiredNumberScheduled") or 0
    if (int_at(daemon_set, "status", "updatedNumberScheduled") or 0) < wanted and not causes:
        causes += creation_causes(daemon_set, pods, investigation)
    yield from causes or _leaving(pods, investigation)


def replica_causes(owner: Resource, investigation: Investigation) -> Iterator[Cause]:
    selected = selected_pods(owner, investigation)
    pods = owned_by(owner, selected)
    active = list(filter(is_active, pods))
    causes = list(causes_among(active, investigation))
    present = (int_at(owner, "status", "replicas") or 0) if selected is None else len(active)
    if present < wanted_replicas(owner):
        causes += creation_causes(owner, pods, investigation)
    last = newest(pods)
    if not causes and last and phase_of(last) == "Failed":
        # It is being replaced, and its successor may fare better.
        causes += as_guesses(pod_causes(last, investigation))
    yield from causes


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

"""From a Deployment, ReplicaSet or DaemonSet to its current pods.

Pods of an older template are left out: their faults must not fail the rollout that mends them.
"""

from collections.abc import Iterator

from healthkit.diagnosis.investigation import Investigation, as_guesses
from healthkit.diagnosis.ownership import label, name_of, namespace_of, newest, owned_by
from healthkit.diagnosis.pod_creation import creation_causes
from healthkit.diagnosis.pods import causes_among, is_active, is_ready, phase_of, pod_causes
from healthkit.diagnosis.selectors import selector_of
from healthkit.model.cause import Cause
from healthkit.model.freshness import staleness
from healthkit.model.resource import Resource, annotation, int_at, is_terminating, map_at, maps_at, text_at
from healthkit.model.verdict import Verdict

REVISION_HASH = "controller-revision-hash"


def explain_deployment(deployment: Resource, verdict: Verdict, investigation: Investigation) -> Iterator[Cause]:
    replica_sets = replica_sets_of(deployment, investigation)
    if replica_sets is None:
        yield from as_guesses(causes_among(_likely_pods(deployment, investigation), investigation))
        return
    # By template, as the controller does: until it acts on a change, the highest revision is still the old one.
    current = newest(candidate for candidate in replica_sets if _has_template_of(candidate, deployment))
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
    causes = list(causes_among(filter(is_active, _updated(daemon_set, pods, investigation)), investigation))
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


def wanted_replicas(owner: Resource) -> int:
    replicas = int_at(owner, "spec", "replicas")
    return 1 if replicas is None else replicas


def selected_pods(owner: Resource, investigation: Investigation) -> list[Resource] | None:
    return investigation.list("v1", "Pod", namespace_of(owner), labels=selector_of(owner))


def replica_sets_of(owner: Resource, investigation: Investigation) -> list[Resource] | None:
    found = investigation.list("apps/v1", "ReplicaSet", namespace_of(owner), labels=selector_of(owner))
    return None if found is None else owned_by(owner, found)


def _leaving(pods: list[Resource], investigation: Investigation) -> Iterator[Cause]:
    """Old pods that shut down hold nothing up while a new one is still starting."""
    if all(is_ready(pod) for pod in pods if is_active(pod)):
        yield from causes_among(filter(is_terminating, pods), investigation)


def _has_template_of(replica_set: Resource, deployment: Resource) -> bool:
    if not map_at(replica_set, "spec", "template") or not map_at(deployment, "spec", "template"):
        # A trimmed dump.
        revision = "deployment.kubernetes.io/revision"
        return not staleness(deployment) and annotation(deployment, revision) in ("", annotation(replica_set, revision))
    return _template(replica_set) == _template(deployment)


def _template(owner: Resource) -> object:
    template = map_at(owner, "spec", "template")
    labels = {**map_at(template, "metadata", "labels"), "pod-template-hash": ""}
    return (labels, map_at(template, "metadata", "annotations"), template.get("spec"))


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


def _updated(daemon_set: Resource, pods: list[Resource], investigation: Investigation) -> list[Resource]:
    """A pod is current by its template's generation or, after a rollback, by the newest revision's hash."""
    generation = annotation(daemon_set, "deprecated.daemonset.template.generation")
    if all(label(pod, "pod-template-generation") == generation for pod in pods):
        return pods
    found = investigation.list(
        "apps/v1", "ControllerRevision", namespace_of(daemon_set), labels=selector_of(daemon_set), quiet=True
    )
    revision = max(owned_by(daemon_set, found), key=lambda revision: int_at(revision, "revision") or 0, default={})
    current_hash = label(revision, REVISION_HASH) or None
    return [
        pod
        for pod in pods
        if label(pod, "pod-template-generation") == generation or label(pod, REVISION_HASH) == current_hash
    ]

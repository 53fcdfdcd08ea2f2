"""Findings about Services: one that selects no pod, and a fail-closed webhook with nothing behind its Service."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from healthkit.diagnosis.investigation import SETTLE_SECONDS, Investigation, is_stuck
from healthkit.diagnosis.ownership import created, name_of, namespace_of
from healthkit.diagnosis.pods import causes_among
from healthkit.diagnosis.selectors import selector_of
from healthkit.diagnosis.snapshot import SnapshotView
from healthkit.diagnosis.wording import does_not_exist, kubectl, similarity, some_of
from healthkit.diagnosis.workload_pods import wanted_replicas
from healthkit.model.cause import Cause
from healthkit.model.identity import ObjectRef
from healthkit.model.pods import is_active, is_ready
from healthkit.model.resource import Resource, dig, map_at, maps_at, text_at
from healthkit.model.verdict import Verdict

# Time to pull an image and start, before a webhook's pods count as down.
_START_SECONDS = 120
_LIKELY_TYPO = 0.75
_WORKLOADS = (
    *(("apps/v1", kind) for kind in ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet")),
    *(("batch/v1", "CronJob"), ("batch/v1", "Job"), ("v1", "ReplicationController")),
)
_JOB_LABELS = ("job-name", "batch.kubernetes.io/job-name")
_POD_NAME = "statefulset.kubernetes.io/pod-name"
# Controllers add these to a pod, so its template does not have them.
_ADDED_LABELS = frozenset(
    {_POD_NAME, "apps.kubernetes.io/pod-index", "controller-revision-hash", "batch.kubernetes.io/job-completion-index"}
)


@dataclass(frozen=True)
class _NearMiss:
    """A pod or a workload that has all of a selector's labels but `key`. `instead` is what it has in its place."""

    holder: Resource
    key: str
    instead: str
    likeness: float


def service_findings(service: Resource, verdict: Verdict, investigation: Investigation) -> Iterator[Cause]:
    selector, namespace = map_at(service, "spec", "selector"), namespace_of(service)
    if not selector or dig(service, "spec", "type") == "ExternalName" or _may_be_empty(service):
        return
    if investigation.list("v1", "Pod", namespace, labels=selector_of(service)) != []:
        return
    if (workloads := _workloads(namespace, investigation)) is None:
        return
    ref, message = ObjectRef.of(service), f"selects no pod: none has {selector_of(service)}"
    if selected := [workload for workload in workloads if _would_select(selector, workload)]:
        # They are scaled to zero, between two runs or about to create pods, unless they say otherwise.
        followed = (investigation.follow(each) for each in selected if _should_run(each))
        if behind := tuple(cause for cause in followed if cause and any(each.certain for each in cause.causes)):
            yield Cause(ref, "SelectsNoPod", message, causes=behind)
        return
    pods = investigation.list("v1", "Pod", namespace) or []
    if _selects_a_role(selector, workloads, pods):
        return
    misses = filter(None, (_near_miss(selector, holder) for holder in (*workloads, *pods)))
    miss = max(misses, key=lambda each: each.likeness, default=None)
    is_typo = miss is not None and miss.likeness >= _LIKELY_TYPO
    if not workloads and not is_typo and isinstance(investigation.view, SnapshotView):
        return
    # An install creates a Service before its workload.
    if investigation.is_new(service) and not (miss and is_typo and _has_no_service(miss.holder, investigation)):
        return
    if miss:
        wanted = f"{miss.key}={selector[miss.key]}"
        has = f"{miss.instead}, not {wanted}" if miss.instead else f"all but {wanted}"
        hint = f"Correct {wanted} in its selector, or the pods' labels."
        yield Cause(ref, "SelectsNoPod", f"{message}; {ObjectRef.of(miss.holder)} has {has}", hint=hint)
    else:
        hint = f"Deploy its workload, correct its selector, or delete it: {kubectl('delete', ref)}."
        yield Cause(ref, "SelectsNoPod", f"{message}, and no workload makes such pods", hint=hint)


def _may_be_empty(service: Resource) -> bool:
    """An operator keeps Services for roles that no pod has now, and a Job may be removed when it has finished.

    Monitoring charts put headless Services in kube-system for control plane pods that a managed cluster hides.
    """
    return (
        bool(maps_at(service, "metadata", "ownerReferences"))
        or any(key in map_at(service, "spec", "selector") for key in (*_JOB_LABELS, "rollouts-pod-template-hash"))
        or (namespace_of(service) == "kube-system" and dig(service, "spec", "clusterIP") == "None")
    )


def _workloads(namespace: str, investigation: Investigation) -> list[Resource] | None:
    """None if one that cannot be read might be scaled to zero."""
    workloads = []
    for api_version, kind in _WORKLOADS:
        found = investigation.list(api_version, kind, namespace)
        # `kubectl get all` leaves no trace of a kind that has no objects.
        if found is None and not isinstance(investigation.view, SnapshotView):
            return None
        workloads += found or []
    # A Deployment's old ReplicaSets keep labels that it no longer gives.
    return [
        workload
        for workload in workloads
        if not any(owner.get("kind") == "Deployment" for owner in maps_at(workload, "metadata", "ownerReferences"))
    ]


def _pod_labels(holder: Resource) -> dict[str, object]:
    path = {"Pod": (), "CronJob": ("spec", "jobTemplate", "spec", "template")}.get(holder["kind"], ("spec", "template"))
    return map_at(holder, *path, "metadata", "labels")


def _would_select(selector: dict[str, object], workload: Resource) -> bool:
    if _POD_NAME in selector and text_at(selector, _POD_NAME).rpartition("-")[0] != name_of(workload):
        return False
    labels = _pod_labels(workload)
    return all(labels.get(key) == value for key, value in selector.items() if key not in _ADDED_LABELS)


def _should_run(workload: Resource) -> bool:
    return workload["kind"] not in ("Job", "CronJob") and wanted_replicas(workload) > 0


def _selects_a_role(selector: dict[str, object], workloads: list[Resource], pods: list[Resource]) -> bool:
    """True if it lacks only a label that pods get while they run, such as a database's `role=replica`."""
    for workload in workloads:
        template = _pod_labels(workload)
        added = selector.keys() - template.keys()
        rest = {key: value for key, value in selector.items() if key not in added}
        if added and rest and _would_select(rest, workload):
            ours = (_pod_labels(pod) for pod in pods if _would_select(rest, pod))
            if not _should_run(workload) or any(added <= labels.keys() for labels in ours):
                return True
    return False


def _near_miss(selector: dict[str, object], holder: Resource) -> _NearMiss | None:
    labels = _pod_labels(holder)
    differing = [key for key, value in selector.items() if labels.get(key) != value]
    if len(differing) != 1:
        return None
    key, value = differing[0], selector[differing[0]]
    if key in labels:
        likeness, instead = similarity(str(value), str(labels[key])), f"{key}={labels[key]}"
    else:
        # The value is right, so `app=web` for `app.kubernetes.io/name=web` is as telling as a mistyped key.
        others = [other for other in labels if labels[other] == value and other not in selector]
        other = max(others, key=lambda each: similarity(key, each), default="")
        likeness, instead = (max(similarity(key, other), _LIKELY_TYPO), f"{other}={value}") if other else (0.0, "")
    return _NearMiss(holder, key, instead, likeness) if len(selector) > 1 or likeness >= 0.6 else None


def _has_no_service(holder: Resource, investigation: Investigation) -> bool:
    services = investigation.list("v1", "Service", namespace_of(holder))
    selectors = filter(None, (map_at(service, "spec", "selector") for service in services or ()))
    return services is not None and not any(_would_select(selector, holder) for selector in selectors)


def webhook_findings(configuration: Resource, verdict: Verdict, investigation: Investigation) -> Iterator[Cause]:
    by_service: dict[ObjectRef, list[str]] = defaultdict(list)
    for webhook in maps_at(configuration, "webhooks"):
        named = map_at(webhook, "clientConfig", "service")
        # The policy defaults to Fail, and a webhook without rules is never called.
        if named and webhook.get("failurePolicy") != "Ignore" and maps_at(webhook, "rules"):
            ref = ObjectRef("v1", "Service", text_at(named, "namespace"), text_at(named, "name"))
            by_service[ref].append(text_at(webhook, "name"))
    for ref, names in by_service.items():
        found, refused = investigation.find(ref), f"so webhook {some_of(names)} refuses every request that it covers"
        hint = f"Bring it back, or remove the webhook: {kubectl('delete', ObjectRef.of(configuration))}."
        if found.missing and not investigation.is_new(configuration):
            yield Cause(ref, "WebhookUnavailable", f"{does_not_exist('Service', ref.name)}, {refused}", hint=hint)
        elif found.resource and (behind := _why_no_endpoints(found.resource, verdict, investigation)) is not None:
            yield Cause(ref, "WebhookUnavailable", f"has no ready endpoints, {refused}", hint=hint, causes=behind)


def _why_no_endpoints(service: Resource, verdict: Verdict, investigation: Investigation) -> tuple[Cause, ...] | None:
    """None if it has endpoints, is about to, or may have."""
    namespace, selector = namespace_of(service), selector_of(service)
    if dig(service, "spec", "type") == "ExternalName":
        return None
    labels = f"kubernetes.io/service-name={name_of(service)}"
    slices = investigation.list("discovery.k8s.io/v1", "EndpointSlice", namespace, labels=labels)
    endpoints = [endpoint for each in slices or () for endpoint in maps_at(each, "endpoints")]
    if any(dig(endpoint, "conditions", "ready") is not False for endpoint in endpoints):
        return None
    pods = investigation.list("v1", "Pod", namespace, labels=selector) if selector else None
    if pods is None and slices is None:
        return None
    active = list(filter(is_active, pods or ()))
    if not active:
        return None if investigation.is_new(service) else tuple(service_findings(service, verdict, investigation))
    if any(map(is_ready, active)) or dig(service, "spec", "publishNotReadyAddresses"):
        return None
    workloads = [each for each in _workloads(namespace, investigation) or () if _should_run(each)]
    selected = [each for each in workloads if _would_select(map_at(service, "spec", "selector"), each)]
    behind = tuple(filter(None, map(investigation.follow, selected))) or tuple(causes_among(active, investigation))
    seconds = SETTLE_SECONDS if is_stuck(behind) else _START_SECONDS
    return None if investigation.is_new(min(active, key=created), seconds) else behind

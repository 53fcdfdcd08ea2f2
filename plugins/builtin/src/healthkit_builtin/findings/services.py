"""A Service that selects no pod, and the pods that it may have meant."""

import re
from collections.abc import Iterator

import msgspec

from healthkit import Cause, DiagnosisContext, ObjectRef, Verdict
from healthkit.toolkit import (
    Resource,
    annotation,
    dig,
    map_at,
    maps_at,
    name_of,
    namespace_of,
    selector_of,
    similarity,
    text_at,
)

from .missing_services import removed_at
from .pod_labels import Holder, LabelIndex, Labels, as_labels, pods_in, selectors_in, workloads_in
from .ports import unserved_ports
from .service_index import services_in

_LIKELY_TYPO = 0.75
_JOB_LABELS = ("job-name", "batch.kubernetes.io/job-name")
_SERVED_BY_OTHER_CLUSTERS = ("service.cilium.io/global", "io.cilium/global-service")
_POD_NAME = "statefulset.kubernetes.io/pod-name"
# Controllers add these to a pod, so its template does not have them.
_ADDED_LABELS = frozenset(
    {_POD_NAME, "apps.kubernetes.io/pod-index", "controller-revision-hash", "batch.kubernetes.io/job-completion-index"}
)
# Words in the labels that a database, or its operator, gives to a pod when it takes a role.
_ROLE_KEY = re.compile(r"role|leader|primary|master|active|standby|state|status", re.IGNORECASE)
_ROLE_VALUE = re.compile(
    r"true|false|primary|master|leader|active|writer|replica|secondary|slave|follower|standby|reader", re.IGNORECASE
)
# Any other prefix is a vendor's, whose controller may make the pods or label them.
_USUAL_PREFIXES = ("", "app.kubernetes.io", "helm.sh")


class _NearMiss(msgspec.Struct, frozen=True):
    """A pod or a workload that has all of a selector's labels but `key`. `instead` is what it has in its place."""

    holder: Holder
    key: str
    instead: str
    likeness: float
    is_misspelt: bool


def service_findings(service: Resource, verdict: Verdict, context: DiagnosisContext) -> Iterator[Cause]:
    selector = map_at(service, "spec", "selector").items()
    if not selector or dig(service, "spec", "type") == "ExternalName":
        return
    pods = context.list("v1", "Pod", namespace_of(service), labels=selector_of(service))
    if pods != []:
        yield from unserved_ports(service, pods or [], context)
        return
    # Its pods may be those of a hook that is over, or of an operator that makes them when they are needed.
    in_input = (labels for each in context.manifests or () for labels in _label_sets(each.get("spec")))
    for cause in selects_no_pod(service, context):
        if not any(selector <= labels.items() for labels in in_input):
            yield cause


def _label_sets(value: object) -> Iterator[dict[str, object]]:
    if isinstance(value, dict):
        yield from (map_at(value, name) for name in ("labels", "podLabels") if name in value)
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _label_sets(child)


def selects_no_pod(service: Resource, context: DiagnosisContext) -> Iterator[Cause]:
    selector, namespace = as_labels(map_at(service, "spec", "selector")), namespace_of(service)
    if not selector or dig(service, "spec", "type") == "ExternalName" or _may_be_empty(service):
        return
    if context.list("v1", "Pod", namespace, labels=selector_of(service)) != []:
        return
    if (workloads := context.remembered(workloads_in, namespace)) is None:
        return
    ref, message = ObjectRef.of(service), f"selects no pod: none has {selector_of(service)}"
    if selected := workloads_selected(selector, workloads):
        # They are scaled to zero, between two runs or about to create pods, unless they say otherwise.
        unwell = followed(selected, context)
        if behind := tuple(cause for cause in unwell if any(each.certain for each in cause.causes)):
            yield Cause(ref, "SelectsNoPod", message, severity="critical", causes=behind)
        return
    pods = context.remembered(pods_in, namespace)
    if _selects_a_role(selector, workloads, pods):
        return
    alike = filter(None, (_near_miss(selector, each) for each in (*workloads.near(selector), *pods.near(selector))))
    misses = (each for each in alike if not _is_a_neighbour(each, service, context))
    miss = max(misses, key=lambda each: each.likeness, default=None)
    is_typo = miss is not None and miss.likeness >= _LIKELY_TYPO
    if not workloads.holders and not is_typo and context.is_snapshot:
        return
    # An install creates a Service before its workload.
    if context.is_new(service) and not (miss and is_typo and _has_no_service(miss.holder, context)):
        return
    certain = not _may_be_labelled_later(selector, miss)
    # At a gate, what has just been applied may be about to make them again.
    if context.manifests is None and not is_typo and (since := removed_at(ref, context)):
        message += "; its pods were stopped, and their workload is gone"
        hint = f"Deploy that again, or delete what is left: {context.kubectl('delete', ref)}."
        yield Cause(ref, "SelectsNoPod", message, hint=hint, certain=certain, severity="critical", since=since)
        return
    if miss:
        wanted = f"{miss.key}={selector[miss.key]}"
        has = f"{miss.instead}, not {wanted}" if miss.instead else f"all but {wanted}"
        message, hint = (
            f"{message}; {miss.holder.ref} has {has}",
            f"Correct {wanted} in its selector, or the pods' labels.",
        )
    else:
        message += ", and no workload makes such pods"
        hint = f"Deploy its workload, correct its selector, or delete it: {context.kubectl('delete', ref)}."
    if not certain:
        hint = f"Nothing is wrong if a controller has yet to make or label those pods. {hint}"
    yield Cause(ref, "SelectsNoPod", message, hint=hint, certain=certain, severity="critical")


def _may_be_empty(service: Resource) -> bool:
    """An operator keeps Services for roles that no pod has now, and a Job may be removed when it has finished.

    Monitoring charts put headless Services in kube-system for control plane pods that a managed cluster hides.
    """
    return (
        bool(maps_at(service, "metadata", "ownerReferences"))
        or any(key in map_at(service, "spec", "selector") for key in (*_JOB_LABELS, "rollouts-pod-template-hash"))
        or any(annotation(service, name).lower() == "true" for name in _SERVED_BY_OTHER_CLUSTERS)
        or (namespace_of(service) == "kube-system" and dig(service, "spec", "clusterIP") == "None")
    )


def workloads_selected(selector: Labels, workloads: LabelIndex) -> list[Holder]:
    found = workloads.matching({key: value for key, value in selector.items() if key not in _ADDED_LABELS})
    name = selector.get(_POD_NAME, "").rpartition("-")[0]
    return [each for each in found if _POD_NAME not in selector or each.ref.name == name]


def followed(workloads: list[Holder], context: DiagnosisContext) -> tuple[Cause, ...]:
    """What is wrong with those that should have pods."""
    found = (context.find(each.ref, quiet=True).resource for each in workloads if each.should_run)
    return tuple(filter(None, map(context.follow, filter(None, found))))


def _selects_a_role(selector: Labels, workloads: LabelIndex, pods: LabelIndex) -> bool:
    """True if it lacks only a label that pods get while they run, such as a database's `role=replica`."""
    return any(
        not all(each.should_run for each in holders) or pods.has_match(part, selector.keys() - part.keys())
        for part, holders in workloads.lacking_keys(selector)
    )


def _may_be_labelled_later(selector: Labels, miss: _NearMiss | None) -> bool:
    """No object tells which labels a controller will give, so this goes by the words of those that no pod has."""
    if miss and miss.key in miss.holder.labels:
        is_role = _ROLE_KEY.search(miss.key) and _ROLE_VALUE.fullmatch(selector[miss.key])
        return bool(is_role) or (miss.holder.has_operator and not miss.is_misspelt)
    if miss and (miss.is_misspelt or miss.holder.has_operator):
        return not miss.is_misspelt
    return any(
        _ROLE_KEY.search(key) or _ROLE_VALUE.fullmatch(selector[key]) or key.rpartition("/")[0] not in _USUAL_PREFIXES
        for key in ([miss.key] if miss else selector)
    )


def _near_miss(selector: Labels, holder: Holder) -> _NearMiss | None:
    labels = holder.labels
    differing = [key for key, value in selector.items() if labels.get(key) != value]
    if len(differing) != 1:
        return None
    key, value = differing[0], selector[differing[0]]
    if key in labels:
        spelling = likeness = similarity(value, labels[key])
        instead = f"{key}={labels[key]}"
    else:
        # The value is right, so `app=web` for `app.kubernetes.io/name=web` is as telling as a mistyped key.
        others = [other for other in labels if labels[other] == value and other not in selector]
        other = max(others, key=lambda each: similarity(key, each), default="")
        spelling = similarity(key, other)
        likeness, instead = (max(spelling, _LIKELY_TYPO), f"{other}={value}") if other else (0.0, "")
    is_near = len(selector) > 1 or likeness >= 0.6
    return _NearMiss(holder, key, instead, likeness, spelling >= _LIKELY_TYPO) if is_near else None


def _is_a_neighbour(miss: _NearMiss, service: Resource, context: DiagnosisContext) -> bool:
    """`app=mail` is no slip for `app=main` if each of the two has a Service named after it."""
    wanted, other = text_at(service, "spec", "selector", miss.key), miss.holder.labels.get(miss.key)
    theirs = context.remembered(services_in, namespace_of(service)).selecting(miss.holder.labels)
    return name_of(service).endswith(wanted) and any(other and name_of(each).endswith(other) for each in theirs)


def _has_no_service(holder: Holder, context: DiagnosisContext) -> bool:
    selectors = context.remembered(selectors_in, holder.ref.namespace)
    return selectors is not None and not any(
        all(holder.labels.get(key) == value for key, value in selector.items() if key not in _ADDED_LABELS)
        for label in holder.labels.items()
        for selector in selectors.get(label, ())
    )

"""Decides what is a problem and what is only normal life, how bad it is, and since when. It reads nothing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import msgspec

from healthkit.checks.evaluator import STALE_STATUS
from healthkit.checks.plugins.api import Kind
from healthkit.checks.plugins.kinds import Kinds
from healthkit.diagnosis.root_cause import RootCause, as_cause, root_causes
from healthkit.diagnosis.workload_pods import wanted_replicas
from healthkit.live.judge import NOT_FOUND
from healthkit.model.cause import Cause
from healthkit.model.conditions import conditions_of, find_condition
from healthkit.model.errors import HealthkitError
from healthkit.model.fields import managed_fields
from healthkit.model.identity import ObjectRef
from healthkit.model.pods import is_active, is_in_a_crash_loop, is_ready
from healthkit.model.resource import Resource, dig, int_at, is_terminating, text_at
from healthkit.model.times import parse_time
from healthkit.model.verdict import Severity, Status, Verdict
from healthkit.model.workloads import DAEMON_SET, POD, pod_counts, workload_of

# How long a workload may have no ready pod, with no fault to show for it, before that is an outage.
_RESTART_SECONDS = 60.0
_BAD = (Status.DEGRADED, Status.MISSING, Status.UNKNOWN)
_NEVER = math.inf
_CREATE_IT_AGAIN = "To create it, sync its app again, or upgrade its Helm release."


class PodState(msgspec.Struct, frozen=True):
    """What its owner needs to know of a pod that has not ended. `crashing` holds between two crashes too.

    In an undated dump the crashes may be long over. Then it `serves` all the same.
    """

    ready: bool
    crashing: bool
    serves: bool
    since: float

    @classmethod
    def of(cls, pod: Resource, now: datetime, earliest_now: datetime) -> "PodState | None":
        if not is_active(pod):
            return None
        changed = moment(text_at(find_condition(pod, "Ready"), "lastTransitionTime"))
        ready, crashing = is_ready(pod), is_in_a_crash_loop(pod, earliest_now)
        serves = ready and not (crashing and is_in_a_crash_loop(pod, now))
        return cls(ready, crashing, serves, max(created_at(pod), changed))


@dataclass(frozen=True, slots=True)
class Fault:
    """One object's part in a problem. `tree` leads from that object down to the root cause."""

    key: str
    root: Cause
    tree: Cause
    critical: bool
    since: float
    # Nothing but the object's own verdict was found.
    is_bare: bool = False
    generation: int | None = None


class Evidence(msgspec.Struct, frozen=True):
    """`named_after` is the object itself or, if a controller made up its name, its owner."""

    resource: Resource
    verdict: Verdict
    causes: tuple[Cause, ...]
    findings: tuple[Cause, ...]
    pods: Sequence[PodState]
    named_after: ObjectRef


def faults_in(
    evidence: Evidence, since: float, now: float, grace: float, kinds: Kinds
) -> tuple[list[Fault], float | None]:
    """The faults, and the moment at which time alone would make one."""
    verdict, ref = evidence.verdict, ObjectRef.of(evidence.resource)
    kind = kinds.of(ref.group_kind)
    roots = root_causes(evidence.named_after, evidence.causes, kinds=kinds)
    is_down = _is_down(evidence, kind)
    began = min((_began(root, since, now) for root in roots), default=since)
    if not all(root.cause.certain for root in roots):
        # A guess must not put off what is plain to see.
        began = min(began, since)
    patience = _patience_of_kind(evidence, kind, began, now, grace)
    due = began + (_patience(evidence, kind, roots, is_down, grace) if patience is None else patience)

    def fault(root: RootCause, *, is_bare: bool = False) -> Fault:
        cause = replace(root.cause, hint=root.cause.hint or verdict.hint, link=root.cause.link or verdict.link)
        tree = _tree(ref, verdict, (*root.path[:-1], cause))
        return Fault(root.key, cause, tree, _is_critical(root, verdict, is_down), _began(root, since, now), is_bare)

    faults: list[Fault] = []
    if due <= now and roots:
        is_early = verdict.status not in _BAD and now < began + grace
        faults += map(fault, (list(filter(_is_certain_fault, roots)) if is_early else []) or roots)
    elif due <= now:
        verdict = replace(verdict, hint=_CREATE_IT_AGAIN) if verdict == NOT_FOUND else verdict
        faults += (fault(root, is_bare=True) for root in root_causes(ref, evidence.causes, verdict, kinds))
    for finding in evidence.findings:
        found = map(fault, root_causes(ref, [finding], kinds=kinds))
        # A guess is a warning at most, even about an object that is down.
        faults += found if finding.certain else (replace(each, critical=False) for each in found)
    return faults, due if now < due < _NEVER else None


def _began(root: RootCause, since: float, now: float) -> float:
    stated = next((cause.since for cause in reversed(root.path) if cause.since), None)
    return min(max(stated.timestamp(), 0.0), now) if stated else since


def _is_critical(root: RootCause, verdict: Verdict, is_down: bool) -> bool:
    """The cause nearest to the root that has a severity decides, then the verdict, then whether it still serves."""
    # A guess at what lies behind a certain cause does not make that any less severe.
    stated = [cause.severity for cause in reversed(root.path) if cause.certain or len(root.path) == 1]
    stated.append(None if verdict.status is Status.HEALTHY else verdict.severity)
    return next((severity == Severity.CRITICAL for severity in stated if severity), is_down)


def _patience_of_kind(evidence: Evidence, kind: Kind, since: float, now: float, grace: float) -> float | None:
    if not kind.patience or evidence.verdict.status in (Status.HEALTHY, Status.SUSPENDED):
        return None
    age = max(since - min(created_at(evidence.resource), now), 0.0)
    try:
        seconds = kind.patience(evidence.resource, evidence.verdict, age, grace)
    except HealthkitError:
        # A plugin that fails must not hide a problem.
        return None
    return None if seconds is None or math.isnan(seconds) else seconds


def _patience(evidence: Evidence, kind: Kind, roots: Sequence[RootCause], is_down: bool, grace: float) -> float:
    """How long this state may last before it is a problem."""
    verdict = evidence.verdict
    # A guess at what lies behind a cause does not make that cause any less certain.
    causes = [certain[-1] for root in roots if (certain := [each for each in root.path if each.certain])]
    if verdict.status in _BAD:
        return 0
    # A pause holds a rollout, and is not meant to stop the app. No deadline runs meanwhile, so nothing else would tell.
    if verdict.status is Status.SUSPENDED and not is_down:
        return _NEVER
    if verdict.status is Status.HEALTHY:
        is_crashing = roots and any(pod.crashing for pod in evidence.pods)
        return 0 if is_crashing else _NEVER
    if any(map(_is_certain_fault, roots)):
        return 0
    if not verdict.blocking or (causes and not any(cause.blocking for cause in causes)):
        return _NEVER
    # A Job may take as long as it needs, while its pods run.
    runs_well = all(cause.reason in ("NotReady", "AttemptFailed") for cause in causes)
    if verdict.reason == "Running" and runs_well and all(pod.ready for pod in evidence.pods):
        return _NEVER
    if not is_down or kind.serves:
        return grace
    has_cause, has_served = not all(cause.routine for cause in causes), _has_served(evidence)
    if has_cause and has_served:
        return 0
    return min(grace, _RESTART_SECONDS) if has_cause or has_served else grace


def _is_certain_fault(root: RootCause) -> bool:
    # A missing object with causes beneath it has a maker, and is on its way unless that has failed.
    counting = [*(cause for cause in root.path[:-1] if not cause.missing), root.cause]
    return any(cause.certain and (cause.terminal or cause.fault or cause.urgent) for cause in counting)


def _is_down(evidence: Evidence, kind: Kind) -> bool:
    """Whether it should serve, and does not."""
    resource, verdict = evidence.resource, evidence.verdict
    workload = workload_of(resource)
    if is_terminating(resource):
        return False
    if verdict == NOT_FOUND:
        return True
    if workload is POD:
        is_server = dig(resource, "spec", "restartPolicy") in (None, "Always")
        return is_server and not any(pod.serves for pod in evidence.pods)
    if workload and workload.serves:
        is_daemon = workload is DAEMON_SET
        wanted = int_at(resource, "status", "desiredNumberScheduled") if is_daemon else wanted_replicas(resource)
        between_crashes = sum(pod.ready and not pod.serves for pod in evidence.pods)
        return bool(wanted) and pod_counts(resource)[0] <= between_crashes
    return kind.serves and verdict.reason != STALE_STATUS and verdict.status not in (Status.HEALTHY, Status.SUSPENDED)


def _has_served(evidence: Evidence) -> bool:
    """True if the workload had come up before this began, as opposed to starting or rolling out now."""
    resource = evidence.resource
    if resource["kind"] == "Deployment":
        return text_at(find_condition(resource, "Progressing"), "reason") == "NewReplicaSetAvailable"
    revision = text_at(resource, "status", "updateRevision")
    if revision != text_at(resource, "status", "currentRevision"):
        return False
    return any(pod.since - created_at(resource) > _RESTART_SECONDS for pod in evidence.pods)


def _tree(ref: ObjectRef, verdict: Verdict, path: tuple[Cause, ...]) -> Cause:
    """The one branch that leads to a root, under the object itself."""
    tree = path[-1]
    for above in reversed(path[:-1]):
        tree = replace(above, causes=(tree,))
    return tree if tree.object.key == ref.key else as_cause(ref, verdict, (tree,))


def state_since(resource: Resource, pods: Sequence[PodState]) -> float:
    """When its present state began, by its own timestamps and its pods'. 0 if it has none."""
    if is_terminating(resource):
        return moment(text_at(resource, "metadata", "deletionTimestamp"))
    edits = [each for each in managed_fields(resource) if each.fields.at("spec")]
    moments = [created_at(resource), *(moment(each.time) for each in edits)]
    if workload_of(resource):
        # A Deployment's controller renews this whenever the rollout advances, and once more when it gives up.
        progressing = find_condition(resource, "Progressing")
        if text_at(progressing, "status") == "True":
            moments.append(moment(text_at(progressing, "lastUpdateTime")))
    moments.append(moment(text_at(resource, "status", "lastScheduleTime")))
    # Other pods may come and go while one stays stuck.
    if unwell := [pod.since for pod in pods if pod.crashing or not pod.ready]:
        return max(*moments, min(unwell))
    moments += [pod.since for pod in pods]
    return max(*moments, *(moment(each.get("lastTransitionTime")) for each in conditions_of(resource)))


def created_at(resource: Resource) -> float:
    return moment(text_at(resource, "metadata", "creationTimestamp"))


def moment(timestamp: object) -> float:
    parsed = parse_time(timestamp)
    return max(parsed.timestamp(), 0.0) if parsed else 0.0

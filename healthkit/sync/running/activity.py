"""Tells a hook that is at work from one that only might be, some day."""

from healthkit.checks.evaluator import Evaluator
from healthkit.cluster import ApiError, Cluster
from healthkit.model.conditions import find_condition, is_true
from healthkit.model.identity import ObjectRef, is_built_in
from healthkit.model.resource import Resource, dig, int_at, map_at, maps_at, text_at, uid_of
from healthkit.sync.engine.actions import Activity, Inspection
from healthkit.sync.planning.kinds import JOB, POD, kind_of
from healthkit.sync.running.judging import has_result
from healthkit.sync.running.reading import read_one


def inspect(cluster: Cluster, evaluator: Evaluator, ref: ObjectRef) -> Inspection | None:
    resource = read_one(cluster, ref)
    if resource is None:
        return None
    done = has_result(evaluator.evaluate(resource))
    if text_at(resource, "metadata", "deletionTimestamp"):
        activity = Activity.IDLE
    elif kind_of(ref) == JOB:
        activity = _job_activity(cluster, resource)
    elif kind_of(ref) == POD:
        activity = _pod_activity(resource, done)
    else:
        activity = Activity.IDLE if done or is_built_in(ref.group) else _custom_activity(resource)
    return Inspection(resource, activity, done)


def is_working(pod: Resource) -> bool:
    """A sidecar alone does not count: it runs while the container that it serves cannot start."""
    sidecars = {each.get("name") for each in maps_at(pod, "spec", "initContainers") if each.get("restartPolicy")}
    statuses = maps_at(pod, "status", "initContainerStatuses") + maps_at(pod, "status", "containerStatuses")
    return any(dig(each, "state", "running") is not None and each.get("name") not in sidecars for each in statuses)


def _pod_activity(pod: Resource, done: bool) -> Activity:
    phase = text_at(pod, "status", "phase")
    # A pod that is meant to run for ever has done its part once it is ready.
    if phase in ("Succeeded", "Failed") or (done and text_at(pod, "spec", "restartPolicy") == "Always"):
        return Activity.IDLE
    return Activity.RUNNING if is_working(pod) else Activity.STALLED


def _job_activity(cluster: Cluster, job: Resource) -> Activity:
    if any(
        is_true(find_condition(job, each)) for each in ("Complete", "Failed", "SuccessCriteriaMet", "FailureTarget")
    ):
        return Activity.IDLE
    selector = ",".join(f"{key}={value}" for key, value in map_at(job, "spec", "selector", "matchLabels").items())
    try:
        pods = cluster.list(cluster.type_of("v1", "Pod"), text_at(job, "metadata", "namespace"), labels=selector)
    except ApiError as error:
        if error.status != 403:
            raise
        # Unable to see, we would rather leave a stalled Job than kill a working one.
        return Activity.RUNNING if int_at(job, "status", "active") else Activity.STALLED
    pods = [
        pod for pod in pods if any(ref.get("uid") == uid_of(job) for ref in maps_at(pod, "metadata", "ownerReferences"))
    ]
    if any(is_working(pod) for pod in pods):
        return Activity.RUNNING
    # Between two pods of several, or between the last pod and the Job's own condition, it is still making its way.
    succeeded = any(text_at(pod, "status", "phase") == "Succeeded" for pod in pods)
    return Activity.RUNNING if succeeded and not any(map(_cannot_start, pods)) else Activity.STALLED


def _cannot_start(pod: Resource) -> bool:
    statuses = maps_at(pod, "status", "initContainerStatuses") + maps_at(pod, "status", "containerStatuses")
    reasons = {text_at(each, "state", "waiting", "reason") for each in statuses}
    return bool(reasons - {"", "ContainerCreating", "PodInitializing"})


def _custom_activity(resource: Resource) -> Activity:
    """Workflows and the like say when they began and ended. Other kinds describe a state, and run nothing."""
    status = map_at(resource, "status")
    if not status:
        return Activity.STALLED
    began = status.get("startedAt") or status.get("startTime") or text_at(status, "phase").lower() == "running"
    return (
        Activity.RUNNING if began and not (status.get("finishedAt") or status.get("completionTime")) else Activity.IDLE
    )

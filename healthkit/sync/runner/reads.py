"""Answers the engine's reads: what a removal would take with it, and whether a hook is running, stalled or idle."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from healthkit.checks.evaluator import Evaluator, context_of, judge_in, kinds_of
from healthkit.checks.plugins.api import Related
from healthkit.cluster import ApiError, Cluster, ClusterError, ResourceType
from healthkit.cluster.discovery import CONFIG_MAPS
from healthkit.cluster.errors import unless_forbidden
from healthkit.live.cache import Cache
from healthkit.live.clock import Clock
from healthkit.live.judge import has_result
from healthkit.live.reader import is_refusal, read_all, read_one, served_type
from healthkit.live.view import CacheView, Surroundings
from healthkit.model.annotations import APP_LABEL
from healthkit.model.conditions import find_condition, is_true
from healthkit.model.errors import HealthkitError
from healthkit.model.identity import ObjectKey, ObjectRef, defined_kind, is_built_in
from healthkit.model.pods import container_statuses
from healthkit.model.resource import (
    Resource,
    containers_in,
    dig,
    int_at,
    is_terminating,
    map_at,
    maps_at,
    text_at,
    texts_at,
    uid_of,
)
from healthkit.model.verdict import Status
from healthkit.sync.apply.refusals import refusal_for
from healthkit.sync.engine.actions import Action, Activity, Inspect, Inspection, ListContents, Read, Refused
from healthkit.sync.engine.dependents import DeclaredNeeds, FindNeeds, Lineage, ListWithOwners, owner_uids
from healthkit.sync.marks import owner_of
from healthkit.sync.planning.kinds import HOLDS_DATA, JOB, NAMESPACE, POD, kind_of
from healthkit.sync.store.records import RECORD_LABEL

_JOB_ENDINGS = ("Complete", "Failed", "SuccessCriteriaMet", "FailureTarget")
_STARTING = {"", "ContainerCreating", "PodInitializing"}
_QUEUED_WORDS = {"new", "pending", "queued", "suspended"}
_RUNNING_WORDS = {"running", "inprogress", "started"}


def look_up(cluster: Cluster, action: Action[Any]) -> object:
    assert isinstance(action, Read | ListContents | ListWithOwners), f"{action} is no read"
    if isinstance(action, Read):
        found = read_all(cluster, action.objects, metadata_only=True)
        return [
            _refused(cluster, each) if isinstance(each := found[ref], ClusterError) else each for ref in action.objects
        ]
    try:
        if isinstance(action, ListWithOwners):
            return lineage_of(cluster, action.kinds, action.namespace)
        return contents_of(cluster, action.parent, action.going)
    except ClusterError as error:
        return _refused(cluster, error)


def look_up_with_checks(cluster: Cluster, evaluator: Evaluator, action: Action[Any]) -> object:
    """Also answers the reads that run a check or a plugin."""
    if isinstance(action, Inspect):
        return inspect(cluster, evaluator, action.object)
    if not isinstance(action, FindNeeds):
        return look_up(cluster, action)
    try:
        return _needs_of(cluster, evaluator, action.objects)
    except ClusterError as error:
        return _refused(cluster, error)


def _refused(cluster: Cluster, error: ClusterError) -> Refused:
    return refusal_for(error, out_of_time=not cluster.limit.remaining)


def _needs_of(
    cluster: Cluster, evaluator: Evaluator, objects: Sequence[tuple[ObjectRef, Resource | None]]
) -> DeclaredNeeds:
    """Stops at the first object whose needs are unknown, since those may be anything. An outage raises."""
    lives = read_all(cluster, [ref for ref, body in objects if body is None])
    view, found = CacheView(Surroundings(Cache(cluster, Clock())), cluster, peers=len(objects)), DeclaredNeeds()
    for user, body in objects:
        cluster.limit.next_wait(f"the needs of {user}")
        resource, needs = body or lives[user], kinds_of(evaluator).of(user.group_kind).needs
        try:
            if isinstance(resource, ClusterError):
                raise resource
            for each in needs(resource, context_of(evaluator, view)) if needs and resource else ():
                if (needed := each.object if isinstance(each, Related) else each).name:
                    found.users.setdefault(needed, user)
        except HealthkitError as error:
            if isinstance(error, ClusterError) and not is_refusal(error):
                raise
            found.unknown = (user, str(error))
            break
    if outage := next(iter(view.outages().values()), None):
        raise outage
    return found


def lineage_of(cluster: Cluster, kinds: Sequence[tuple[str, str]], namespace: str) -> Lineage:
    lineage = Lineage()

    def listed(kind: tuple[str, str]) -> list[Resource]:
        type = cluster.type_of(*kind)
        with unless_forbidden():
            return cluster.list(type, namespace, metadata_only=(type.group, type.kind) in HOLDS_DATA)
        lineage.forbidden.append(kind[1])
        return []

    lineage.objects = level = [each for part in cluster.threads.in_parallel(listed, kinds) for each in part]
    seen = set(map(uid_of, level))
    while level:
        wanted: dict[str, tuple[ObjectRef, Resource]] = {}
        for dependent in level:
            for owner in maps_at(dependent, "metadata", "ownerReferences"):
                if (uid := text_at(owner, "uid")) not in seen:
                    seen.add(uid)
                    wanted[uid] = (_owner_ref(owner, dependent), owner)
        found, level = read_all(cluster, [ref for ref, _ in wanted.values()], metadata_only=True), []
        for uid, (ref, owner) in wanted.items():
            if isinstance(live := found[ref], ClusterError):
                if live.transient:
                    raise live
                lineage.unreadable.append(owner)
            elif live and uid_of(live) == uid:
                level.append(live)
        lineage.owners += level
    return lineage


def _owner_ref(owner: Resource, dependent: Resource) -> ObjectRef:
    """A read ignores the namespace if the owner is cluster-scoped."""
    namespace = ObjectRef.of(dependent).namespace
    return ObjectRef(text_at(owner, "apiVersion"), text_at(owner, "kind"), namespace, text_at(owner, "name"))


def contents_of(cluster: Cluster, holder: ObjectRef, going: Collection[ObjectKey] = ()) -> list[ObjectRef]:
    """A CRD's objects, or what any healthkit app has in a Namespace.

    It leaves out those that Kubernetes will delete anyway, because each of their owners is gone or among `going`.
    """
    found = _in_namespace(cluster, holder.name) if kind_of(holder) == NAMESPACE else _instances(cluster, holder)
    read: dict[ObjectKey, Resource | None] = {ObjectRef.of(each).key: each for each in found}

    def is_collected(resource: Resource, below: frozenset[str]) -> bool:
        owners, uid = maps_at(resource, "metadata", "ownerReferences"), uid_of(resource)
        # Objects that own each other are never collected.
        return bool(owners) and uid not in below and all(goes(each, resource, below | {uid}) for each in owners)

    def goes(owner: Resource, dependent: Resource, below: frozenset[str]) -> bool:
        ref = _owner_ref(owner, dependent)
        type = served_type(cluster, ref)
        # Nor is an object whose owner cannot be looked up.
        if type is None or (type.namespaced and not ref.namespace):
            return False
        ref = ref if type.namespaced else replace(ref, namespace="")
        if ref.key == holder.key or ref.key in going:
            return True
        if ref.key not in read:
            read[ref.key] = read_one(cluster, ref, metadata_only=True)
        if (live := read[ref.key]) is None or uid_of(live) != owner.get("uid"):
            return True
        if is_terminating(live):
            return "orphan" not in texts_at(live, "metadata", "finalizers")
        return is_collected(live, below)

    return [ObjectRef.of(each) for each in found if not (is_terminating(each) or is_collected(each, frozenset()))]


def _instances(cluster: Cluster, ref: ObjectRef) -> list[Resource]:
    crd = read_one(cluster, ref)
    if crd is None or not is_true(find_condition(crd, "Established")):
        return []
    # A CRD that serves no version may still have objects. This raises then, since nobody can list them.
    return cluster.list(cluster.preferred_type(*defined_kind(crd)), metadata_only=True)


def _in_namespace(cluster: Cluster, namespace: str) -> list[Resource]:
    def applied(type: ResourceType) -> list[Resource]:
        try:
            return [
                each for each in cluster.list(type, namespace, labels=APP_LABEL, metadata_only=True) if owner_of(each)
            ]
        except ApiError as error:
            # Few accounts may list every kind, and the user has consented to what we cannot see.
            if error.status not in (403, 404, 405):
                raise
            return []

    # Every version of a type shows the same objects, so the first, which is the preferred one, will do.
    types: dict[str, ResourceType] = {}
    for type in cluster.types():
        if type.namespaced and "list" in type.verbs:
            types.setdefault(type.full_name, type)
    records = cluster.list(CONFIG_MAPS, namespace, labels=RECORD_LABEL, metadata_only=True)
    return records + [each for part in cluster.threads.in_parallel(applied, list(types.values())) for each in part]


def inspect(cluster: Cluster, evaluator: Evaluator, ref: ObjectRef) -> Inspection | None:
    resource = read_one(cluster, ref)
    if resource is None:
        return None
    view = CacheView(Surroundings(Cache(cluster, Clock())), cluster)
    verdict = judge_in(evaluator, resource, context_of(evaluator, view))
    done = has_result(verdict)
    if is_terminating(resource):
        activity = Activity.IDLE
    elif kind_of(ref) == JOB:
        ended = any(is_true(find_condition(resource, each)) for each in _JOB_ENDINGS)
        activity = Activity.IDLE if ended else job_activity(resource, _pods_of(cluster, resource))
    elif kind_of(ref) == POD:
        activity = pod_activity(resource)
    else:
        activity = Activity.IDLE if is_built_in(ref.group) else custom_activity(resource, done)
    return Inspection(resource, activity, done, verdict.status is Status.HEALTHY)


def pod_activity(pod: Resource) -> Activity:
    # A pod that is meant to run for ever has done its part once it is ready.
    serving = text_at(pod, "spec", "restartPolicy") == "Always" and is_true(find_condition(pod, "Ready"))
    if serving or text_at(pod, "status", "phase") in ("Succeeded", "Failed"):
        return Activity.IDLE
    return Activity.RUNNING if _are_running([pod]) else Activity.STALLED


def job_activity(job: Resource, pods: list[Resource] | None) -> Activity:
    """Of a Job that has not ended. `pods` is None when we may not read them."""
    if dig(job, "spec", "suspend") is True and not int_at(job, "status", "active"):
        return Activity.STALLED
    # If we cannot read the pods, an active Job counts as running, so that it is not killed.
    own = {each.get("name") for each in containers_in(map_at(job, "spec", "template", "spec"))}
    working = int_at(job, "status", "active") if pods is None else _are_running(pods, own)
    return Activity.RUNNING if working else Activity.STALLED


def custom_activity(resource: Resource, done: bool) -> Activity:
    """Workflows and the like say when they began and ended. Other kinds describe a state, and run nothing."""
    status = map_at(resource, "status")
    if not status:
        return Activity.STALLED
    if done or status.get("finishedAt") or status.get("completionTime"):
        return Activity.IDLE
    words = {text_at(status, field).lower() for field in ("phase", "state", "stage")}
    if words & _QUEUED_WORDS:
        return Activity.STALLED
    began = status.get("startedAt") or status.get("startTime") or is_true(find_condition(resource, "Running"))
    return Activity.RUNNING if began or words & _RUNNING_WORDS else Activity.IDLE


def _pods_of(cluster: Cluster, job: Resource) -> list[Resource] | None:
    selector = ",".join(f"{key}={value}" for key, value in map_at(job, "spec", "selector", "matchLabels").items())
    with unless_forbidden():
        pods = cluster.list(cluster.type_of("v1", "Pod"), text_at(job, "metadata", "namespace"), labels=selector)
        return [pod for pod in pods if uid_of(job) in owner_uids(pod)]
    return None


def _are_running(pods: list[Resource], own: Collection[object] = ()) -> bool:
    states = [
        state for pod in pods if text_at(pod, "status", "phase") != "Failed" for state in _container_states(pod, own)
    ]
    if any("running" in state for state in states):
        return True
    # Nothing runs between two containers or two pods, or just after the last, yet the work goes on.
    exit_codes = {int_at(state, "terminated", "exitCode") for state in states if "terminated" in state}
    return exit_codes == {0} and all(text_at(state, "waiting", "reason") in _STARTING for state in states)


def _container_states(pod: Resource, own: Collection[object]) -> list[Resource]:
    """A running sidecar is left out: it runs while the container that it serves cannot start.

    A container that is not among the template's `own` was injected, as a service mesh's proxy is.
    """
    sidecars = {each.get("name") for each in maps_at(pod, "spec", "initContainers") if each.get("restartPolicy")}
    sidecars |= {each.get("name") for each in maps_at(pod, "spec", "containers") if own and each.get("name") not in own}
    statuses = container_statuses(pod)
    return [
        map_at(each, "state") for each in statuses if each.get("name") not in sidecars or dig(each, "state", "waiting")
    ]

"""In a rollback, replaces the pods that putting the old manifests back would leave as they are, or names them."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial

import msgspec

from healthkit.cluster import ApiError, Cluster, ResourceType
from healthkit.cluster.discovery import PODS
from healthkit.cluster.errors import unless_forbidden
from healthkit.gate.settings import GateFlags
from healthkit.live.reader import read_one
from healthkit.model.commands import kubectl, shell_word
from healthkit.model.conditions import find_condition
from healthkit.model.fields import managed_fields
from healthkit.model.identity import ObjectKey, ObjectRef
from healthkit.model.pods import containers_of, is_active, is_ready
from healthkit.model.resource import Resource, annotation, dig, int_at, map_at, text_at, uid_of
from healthkit.model.selectors import selector_of
from healthkit.model.times import parse_time, seconds_since
from healthkit.model.workloads import DAEMON_SET, DEPLOYMENT, ROLLING_WORKLOADS, STATEFUL_SET, workload_of
from healthkit.sync.apply.normalising import normalised
from healthkit.sync.apply.refusals import RefusedError
from healthkit.sync.engine.dependents import owner_uids
from healthkit.sync.planning.kinds import POD, kind_of
from healthkit.sync.planning.references import referred_to
from healthkit.sync.runner import deletion

RESTARTED_BY = "healthkit/restarted-by"
# Under healthkit's own name, the next sync would remove the annotation, and so restart the pods again.
_MANAGER = "healthkit-rollback"
_REPLICA_SETS = ResourceType("apps/v1", "ReplicaSet", "replicasets", namespaced=True)
_TEMPLATE_HASH, _REVISION_HASH = "pod-template-hash", "controller-revision-hash"
_LOOK_AGAIN_SECONDS = 0.1
# Timestamps count whole seconds, so two that are this close may be of one moment.
_SAME_MOMENT_SECONDS = 1


class LaterChanges(msgspec.Struct, frozen=True):
    """When the first revision after the target began, and when each ConfigMap or Secret first got other values.

    `not_put_back` has the later manifests of those that the rollback has no values for. It `was_tried` before, or
    is being resumed, if the values may be back already.
    """

    since: str
    values_since: Mapping[ObjectKey, str]
    not_put_back: Sequence[Resource] = ()
    was_tried: bool = False


class _Stale(msgspec.Struct, frozen=True):
    """The pods of a workload that have `read` a later revision's values. None without the right to list them."""

    read: ObjectKey
    pods: list[Resource] | None

    @property
    def source(self) -> str:
        return f"a later revision's {self.read[1]}/{self.read[3]}"

    @property
    def why(self) -> str:
        return f"a pod {'has' if self.pods else 'may have'} started under {self.source}"


class PodRenewal:
    def __init__(self, changes: LaterChanges, operation_id: str, warn: Callable[[str], None]) -> None:
        self._changes, self._operation_id, self._warn = changes, operation_id, warn
        self._stale: dict[ObjectKey, _Stale | None] = {}

    def before_apply(self, cluster: Cluster, manifest: Resource) -> None:
        """The values are back by now, so a pod that starts after this is sound."""
        self._stale[ObjectRef.of(manifest).key] = self._find_stale(cluster, manifest)

    def _find_stale(self, cluster: Cluster, manifest: Resource) -> _Stale | None:
        values_since = self._changes.values_since
        reads = sorted(referred_to(manifest) & values_since.keys())
        if not reads or not (kind_of(ObjectRef.of(manifest)) == POD or selector_of(manifest)):
            return None
        if (pods := _list(cluster, PODS, manifest)) is None:
            return _Stale(reads[0], None)
        stale: dict[str, Resource] = {}
        for read in reads:
            if started := [pod for pod in pods if is_active(pod) and _has_started_since(pod, values_since[read])]:
                # A pod that was created after an earlier try had put the values back is sound.
                back = _last_written(cluster, read) if self._changes.was_tried else ""
                for pod in started:
                    if not back or text_at(pod, "metadata", "creationTimestamp") <= back:
                        stale[uid_of(pod)], culprit = pod, read
        return _Stale(culprit, list(stale.values())) if stale else None

    def not_rolled_back(
        self, cluster: Cluster, manifests: Sequence[Resource], flags: GateFlags
    ) -> list[tuple[ObjectRef, str]]:
        left = {
            ObjectRef.of(later): "a later sync has replaced its values, and the target's sync may not have applied its"
            " own; set them by hand"
            for later in self._changes.not_put_back
            if _has_values_of(cluster, later)
        }
        for manifest in manifests:
            is_gated = not flags.settings_of(manifest).skip
            if is_gated and (not _rolls(manifest) or _partition(manifest)):
                left |= self._pods_left_behind(cluster, manifest)
        return list(left.items())

    def _pods_left_behind(self, cluster: Cluster, manifest: Resource) -> dict[ObjectRef, str]:
        ref, left = ObjectRef.of(manifest), {}
        # A resumed rollback does not apply the waves that had passed.
        stale = self._stale[ref.key] if ref.key in self._stale else self._find_stale(cluster, manifest)
        if stale and stale.pods is None:
            remedy = f"delete any such pod, and pass --skip-gate {shell_word(str(ref))}"
            return {ref: f"{stale.why}, and this account may not list pods; {remedy}"}
        if not (stale or workload_of(ref) in (STATEFUL_SET, DAEMON_SET)):
            return {}
        pods = list(filter(is_active, _list(cluster, PODS, manifest) or ()))
        later = [pod for pod in pods if text_at(pod, "metadata", "creationTimestamp") >= self._changes.since]
        for pod in _of_another_template(cluster, ref, later):
            left[ObjectRef.of(pod)] = "it has a later revision's template"
        for pod in pods:
            if stale and uid_of(pod) in map(uid_of, stale.pods or ()):
                left[ObjectRef.of(pod)] = f"it has started under {stale.source}"
        return {
            pod: f"{why}, and no controller will replace it; run {kubectl('delete', pod)}" for pod, why in left.items()
        }

    def after_apply(self, cluster: Cluster, workload: Resource) -> Resource:
        """Returns the workload as it is afterwards."""
        ref = ObjectRef.of(workload)
        if (stale := self._stale.get(ref.key)) and _rolls(workload):
            workload = self._restart_if_stale(cluster, workload, stale)
        if workload_of(ref) is STATEFUL_SET and _rolls(workload):
            self._delete_broken_pods(cluster, workload)
        return workload

    def _restart_if_stale(self, cluster: Cluster, workload: Resource, stale: _Stale) -> Resource:
        ref = ObjectRef.of(workload)
        if dig(workload, "spec", "template", "metadata", "annotations", RESTARTED_BY) == self._operation_id:
            return workload
        if stale.pods is not None and not _staying(cluster, workload, stale.pods):
            return workload
        self._warn(f"{ref} is restarted, since {stale.why}")
        template = {"metadata": {"annotations": {RESTARTED_BY: self._operation_id}}}
        patch = {"metadata": {"uid": uid_of(workload)}, "spec": {"template": template}}
        type = cluster.type_of(ref.api_version, ref.kind)
        return cluster.retry(lambda once: once.patch(type, ref.namespace, ref.name, patch, manager=_MANAGER))

    def _delete_broken_pods(self, cluster: Cluster, stateful_set: Resource) -> None:
        """The controller waits for each pod to be ready before it replaces any, so it never replaces these."""
        if not _list(cluster, PODS, stateful_set):
            return
        wanted = _update_revision(cluster, stateful_set)
        partition = _partition(stateful_set)
        first = int_at(stateful_set, "spec", "ordinals", "start") or 0
        deleted = []
        for pod in _list(cluster, PODS, stateful_set) or []:
            ref = ObjectRef.of(pod)
            is_later = text_at(pod, "metadata", "creationTimestamp") >= self._changes.since
            if not (wanted and _is_owned(pod, stateful_set) and is_later and is_active(pod) and _was_never_ready(pod)):
                continue
            if _label(pod, _REVISION_HASH) == wanted or int(ref.name.rpartition("-")[2]) - first < partition:
                continue
            try:
                cluster.retry(partial(deletion.delete, ref=ref, uid=uid_of(pod)))
            except ApiError as error:
                if error.status != 403:
                    raise
                self._warn(f"{ref} of the failed revision holds up the rollback, and this account may not delete it")
                continue
            self._warn(f"{ref} was deleted: it is of the failed revision, and was never ready")
            deleted.append((ref, uid_of(pod)))
        for ref, uid in deleted:
            # At the deadline the gate says what holds it.
            with suppress(RefusedError):
                deletion.wait_until_gone(cluster, PODS, ref, uid)


def _rolls(workload: Resource) -> bool:
    """Whether a change to its template replaces its pods."""
    on_delete = text_at(workload, "spec", "updateStrategy", "type") == "OnDelete"
    return workload_of(workload) in ROLLING_WORKLOADS and not on_delete


def _partition(stateful_set: Resource) -> int:
    return int_at(stateful_set, "spec", "updateStrategy", "rollingUpdate", "partition") or 0


def _last_written(cluster: Cluster, key: ObjectKey) -> str:
    live = read_one(cluster, ObjectRef("v1", *key[1:]), metadata_only=True)
    of_values = [entry for entry in managed_fields(live) if entry.fields.children().keys() - {"metadata"}]
    return max((entry.time for entry in of_values), default="")


def _has_values_of(cluster: Cluster, manifest: Resource) -> bool:
    live, stored = read_one(cluster, ObjectRef.of(manifest)), normalised(manifest)
    values = [(field, *item) for field in ("data", "binaryData") for item in map_at(stored, field).items()]
    return bool(values) and all(dig(live, field, key) == value for field, key, value in values)


def _of_another_template(cluster: Cluster, ref: ObjectRef, pods: list[Resource]) -> list[Resource]:
    """Of the pods of a StatefulSet or a DaemonSet that has passed the gate, and so has a status for its template."""
    live = read_one(cluster, ref) if pods and workload_of(ref) in (STATEFUL_SET, DAEMON_SET) else None
    owned = [pod for pod in pods if live and _is_owned(pod, live)]
    if workload_of(ref) is STATEFUL_SET:
        wanted = text_at(live, "status", "updateRevision")
        # Below a partition, a pod is created from the current revision, and that is as the manifest asks.
        sound = (wanted, text_at(live, "status", "currentRevision") if live and _rolls(live) else wanted)
        return [pod for pod in owned if _label(pod, _REVISION_HASH) not in sound]
    # A DaemonSet's status does not name its revision.
    updated = int_at(live, "status", "updatedNumberScheduled") or 0
    if updated >= (int_at(live, "status", "currentNumberScheduled") or 0):
        return []
    generation = annotation(live or {}, "deprecated.daemonset.template.generation")
    return [pod for pod in owned if _label(pod, "pod-template-generation") != generation]


def _list(cluster: Cluster, type: ResourceType, owner: Resource) -> list[Resource] | None:
    ref = ObjectRef.of(owner)
    with unless_forbidden():
        if kind_of(ref) == POD:
            return cluster.list(type, ref.namespace, fields=f"metadata.name={ref.name}")
        return cluster.list(type, ref.namespace, labels=selector_of(owner))
    return None


def _has_started_since(pod: Resource, since: str) -> bool:
    starts = [
        start for each in containers_of(pod) if (start := each.started_at or text_at(each.last_exit, "startedAt"))
    ]
    # The pod's own time is the API server's, which still counts where the node's clock is behind.
    return bool(starts) and max(*starts, text_at(pod, "metadata", "creationTimestamp")) >= since


def _staying(cluster: Cluster, workload: Resource, pods: list[Resource]) -> list[Resource]:
    """Those of the workload's pods that its controller will not replace anyway. In doubt, all of them."""
    kind = workload_of(workload)
    if kind is STATEFUL_SET and _rolls(workload):
        wanted = _update_revision(cluster, workload)
        return [pod for pod in pods if _is_owned(pod, workload) and wanted in ("", _label(pod, _REVISION_HASH))]
    if kind is DEPLOYMENT and (replica_sets := _list(cluster, _REPLICA_SETS, workload)) is not None:
        same = [each for each in replica_sets if _is_owned(each, workload) and _template(each) == _template(workload)]
        return [pod for pod in pods if any(_is_owned(pod, each) for each in same)]
    return pods


def _template(workload: Resource) -> Resource:
    template = map_at(workload, "spec", "template")
    labels = {key: value for key, value in map_at(template, "metadata", "labels").items() if key != _TEMPLATE_HASH}
    return {**template, "metadata": {**map_at(template, "metadata"), "labels": labels}}


def _update_revision(cluster: Cluster, stateful_set: Resource) -> str:
    """The hash of its template, once its controller has seen that. Empty if it has not by the deadline."""
    ref, generation = ObjectRef.of(stateful_set), int_at(stateful_set, "metadata", "generation") or 0
    live: Resource | None = stateful_set
    pause = _LOOK_AGAIN_SECONDS
    while live and (int_at(live, "status", "observedGeneration") or 0) < generation:
        if not cluster.limit.sleep(pause) or cluster.limit.remaining < pause:
            return ""
        live, pause = read_one(cluster, ref), min(2 * pause, 1)
    return text_at(live, "status", "updateRevision")


def _was_never_ready(pod: Resource) -> bool:
    if is_ready(pod):
        return False
    changed = parse_time(text_at(find_condition(pod, "Ready"), "lastTransitionTime"))
    if changed is None or (seconds_since(dig(pod, "status", "startTime"), changed) or 0) <= _SAME_MOMENT_SECONDS:
        return True
    # Without a probe, a container counts as ready for the moment between its start and its crash.
    return any(
        not (each.is_running or each.spec.get("readinessProbe") or each.spec.get("startupProbe"))
        and each.short_run is not None
        and each.short_run <= _SAME_MOMENT_SECONDS
        for each in containers_of(pod)
        if not each.is_init
    )


def _is_owned(resource: Resource, owner: Resource) -> bool:
    return uid_of(owner) in owner_uids(resource)


def _label(pod: Resource, name: str) -> str:
    return text_at(pod, "metadata", "labels", name)

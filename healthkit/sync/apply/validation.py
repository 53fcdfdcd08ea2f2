"""Dry-runs a whole plan before anything is changed, and tells a wrong manifest from one that needs an earlier one."""

import re
import time
from collections.abc import Iterable, Sequence

import msgspec

from healthkit.cluster import ApiError, Cluster, ClusterError
from healthkit.live.reader import Found, read_all
from healthkit.model.identity import ObjectRef, defined_kind
from healthkit.model.resource import Resource, is_terminating, map_at, text_at
from healthkit.sync.apply import refusals
from healthkit.sync.apply.refusals import RefusedError
from healthkit.sync.apply.writer import Writer
from healthkit.sync.engine.actions import Refused
from healthkit.sync.engine.state import OperationState
from healthkit.sync.marks import marked
from healthkit.sync.planning.directives import has_option
from healthkit.sync.planning.kinds import CRD, NAMESPACE, WEBHOOK_KINDS, kind_of
from healthkit.sync.planning.task import Task

_BOOKKEEPING = ("managedFields", "resourceVersion", "generation", "uid", "creationTimestamp")
# An admission error, and the kinds whose change may make it go away.
_ADMISSION = (
    (re.compile(r"quota", re.IGNORECASE), {"ResourceQuota", "LimitRange"}),
    (re.compile(r"(minimum|maximum) \S+ usage|limit to request ratio"), {"LimitRange"}),
    (re.compile(r"violates PodSecurity"), {"Namespace"}),
    (re.compile(r"attempting to grant RBAC"), {"Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"}),
    (re.compile(r"ValidatingAdmissionPolicy"), {"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"}),
    (re.compile(r"admission webhook"), set(WEBHOOK_KINDS)),
    (re.compile(r"storageclass that provisions"), {"StorageClass"}),
)
_MISSING = re.compile(r"not found|was found|not exist|does not match|missing|not declared in schema")
# A change to one of these may be what another object needs.
_PREREQUISITES = {"CustomResourceDefinition"}.union(*(kinds for _, kinds in _ADMISSION))


class Trial(msgspec.Struct):
    """One task's dry run. `result` is what the server would store; `deferred` says why validation must wait."""

    task: Task
    live: Resource | None = None
    result: Resource | None = None
    error: ClusterError | RefusedError | None = None
    deferred: str = ""
    refused: Refused | None = None
    read_at: float = 0.0

    @property
    def changes_something(self) -> bool:
        if self.live is None or self.result is None or is_terminating(self.live):
            return True
        return self.task.object.kind in _PREREQUISITES and content(self.live) != content(self.result)


def content(resource: Resource) -> Resource:
    metadata = {key: value for key, value in map_at(resource, "metadata").items() if key not in _BOOKKEEPING}
    return {**{key: value for key, value in resource.items() if key != "status"}, "metadata": metadata}


def validate(cluster: Cluster, state: OperationState, writer: Writer, tasks: Sequence[Task]) -> list[Trial]:
    lives = read_all(cluster, [task.object for task in tasks if task.object.name])
    read_at = time.monotonic()
    trials = cluster.threads.in_parallel(
        lambda task: _try(cluster, state, writer, Trial(task, read_at=read_at), lives.get(task.object)),
        tasks,
        cluster.concurrency,
    )

    changing = [trial.task for trial in trials if trial.changes_something]
    for trial in trials:
        if trial.error is None:
            continue
        if isinstance(trial.error, ClusterError):
            trial.deferred = trial.deferred or why_deferred(trial.task, trial.error, changing)
        if not trial.deferred:
            trial.refused = refusals.refusal_for(trial.error, out_of_time=not cluster.limit.remaining)
    return trials


def _try(cluster: Cluster, state: OperationState, writer: Writer, trial: Trial, live: Found) -> Trial:
    if isinstance(live, ClusterError):
        trial.error = live
        return trial
    task, trial.live = trial.task, live
    name = task.object.name or f"{text_at(task.manifest, 'metadata', 'generateName')[:50]}dry-run"
    body = marked(task.manifest, state.settings.owner, name=name)
    try:
        type = cluster.type_of(task.object.api_version, task.object.kind)
        if (live and is_terminating(live)) or (task.hook and not (live and state.is_applied_over(task, live))):
            writer.refuse_if_foreign(cluster, ObjectRef.of(body), live)
            if live:
                writer.refuse_if_hook_owns_data(cluster, live)
            try:
                trial.result = writer.try_create(cluster, type, body)
            except ApiError as error:
                if live and "exceeded quota" in error.message:
                    trial.deferred = "the one that it replaces still counts against a quota"
                raise
            return trial
        try:
            trial.result = writer.write(cluster, type, body, live, dry_run=True)
        except ApiError as error:
            if refusals.lost_a_race(error):
                trial.deferred = "it changed while it was being tried"
            # Fields that the takeover will drop may clash with the new ones, and a dry run cannot drop them.
            if error.status == 422 and not refusals.is_immutable(error) and writer.takes_over_from(live):
                writer.try_create(cluster, type, body)
                trial.deferred = "its fields have yet to be taken over"
            raise
    except (ClusterError, RefusedError) as error:
        trial.error = error
    return trial


def why_deferred(task: Task, error: Exception, changing: Iterable[Task]) -> str:
    """Why the error may pass later in the sync, or "". `changing` is what the plan creates or changes."""
    if refusals.is_webhook_down(error):
        return "a webhook cannot be reached yet"
    if isinstance(error, ApiError) and "does not support dry run" in error.message:
        return "a webhook allows no dry run"
    if isinstance(error, ApiError) and re.search(
        r'serviceaccount "default" not found|status unknown for quota', error.message
    ):
        return "its namespace is not ready yet"
    for other in changing:
        if other.index != task.index and _helps(other, task, error):
            return f"it needs {other.object}"
    # The plan cannot show what a hook or a controller will install, so the manifest has to say so.
    if has_option(task.manifest, "SkipDryRunOnMissingResource=true"):
        if refusals.is_unserved(error):
            return "its kind is not installed yet"
        if isinstance(error, ApiError) and _MISSING.search(error.message):
            return "something that it needs is not installed yet"
    return ""


def _helps(other: Task, task: Task, error: Exception) -> bool:
    kind = kind_of(other.object)
    if kind == CRD and defined_kind(other.manifest) == kind_of(task.object):
        return refusals.is_unserved(error) or (
            isinstance(error, ApiError) and (error.status in (400, 422, 500) or "is terminating" in error.message)
        )
    if other.object.kind == "APIService" and text_at(other.manifest, "spec", "group") == task.object.group:
        return not isinstance(error, ApiError) or error.status in (404, 503)
    if not isinstance(error, ApiError) or other.object.namespace not in ("", task.object.namespace):
        return False
    if kind == NAMESPACE:
        if other.object.name != task.object.namespace:
            return False
        if refusals.missing_namespace(error) or "is being terminated" in error.message:
            return True
    if any(other.object.kind in kinds and pattern.search(error.message) for pattern, kinds in _ADMISSION):
        return other.object.kind not in WEBHOOK_KINDS or _defines_webhook(other, error.message)
    return error.status in (400, 403, 404) and _says_missing(other, error.message)


def _defines_webhook(configuration: Task, message: str) -> bool:
    webhooks = configuration.manifest.get("webhooks")
    return isinstance(webhooks, list) and any(f'"{text_at(each, "name")}"' in message for each in webhooks)


def _says_missing(other: Task, message: str) -> bool:
    """As in `serviceaccount "web" not found`, or `no PriorityClass with name high was found`."""
    name = re.escape(other.object.name)
    named = other.object.name and re.search(
        rf"(?i){other.object.kind[:-1]}\S*( with name| named)? \"?(\S+/)?{name}\b(?![-.]\w)", message
    )
    return bool(named and _MISSING.search(message))

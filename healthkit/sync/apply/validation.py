"""Has the server try a whole plan before anything is changed."""

from collections.abc import Sequence
from dataclasses import dataclass

from healthkit.cluster import ApiError, Cluster, ClusterError
from healthkit.live.reader import Found, in_parallel, read_all
from healthkit.model.identity import ObjectRef
from healthkit.model.resource import Resource, is_terminating, map_at, text_at
from healthkit.sync.apply import refusals
from healthkit.sync.apply.deferral import PREREQUISITE_KINDS, why_deferred
from healthkit.sync.apply.refusals import RefusedError
from healthkit.sync.apply.writer import Writer
from healthkit.sync.engine.actions import Refused
from healthkit.sync.engine.state import State
from healthkit.sync.marks import marked
from healthkit.sync.planning.task import Task

_READ_IN_FULL = PREREQUISITE_KINDS | {"DaemonSet", "ReplicaSet", "ReplicationController", "StatefulSet"}
_BOOKKEEPING = ("managedFields", "resourceVersion", "generation", "uid", "creationTimestamp")


@dataclass
class Trial:
    """One task's dry run. `result` is what the server would store; `deferred` says why it could not tell."""

    task: Task
    live: Resource | None = None
    result: Resource | None = None
    error: ClusterError | RefusedError | None = None
    deferred: str = ""
    refused: Refused | None = None

    @property
    def changes_something(self) -> bool:
        if self.live is None or self.result is None or is_terminating(self.live):
            return True
        return self.task.object.kind in _READ_IN_FULL and content(self.live) != content(self.result)


def content(resource: Resource) -> Resource:
    metadata = {key: value for key, value in map_at(resource, "metadata").items() if key not in _BOOKKEEPING}
    return {**{key: value for key, value in resource.items() if key != "status"}, "metadata": metadata}


def validate(
    cluster: Cluster, state: State, writer: Writer, tasks: Sequence[Task], *, in_full: bool = False
) -> list[Trial]:
    named = [task.object for task in tasks if task.object.name]
    lives = read_all(cluster, [ref for ref in named if in_full or ref.kind in _READ_IN_FULL])
    lives |= read_all(cluster, [ref for ref in named if ref not in lives], metadata_only=True)
    trials = in_parallel(lambda task: _try(cluster, state, writer, task, lives.get(task.object)), tasks)

    changing = [trial.task for trial in trials if trial.changes_something]
    for trial in trials:
        if trial.error is None:
            continue
        if isinstance(trial.error, ClusterError):
            trial.deferred = trial.deferred or why_deferred(trial.task, trial.error, changing)
        if not trial.deferred:
            trial.refused = refusals.refusal_for(trial.error, out_of_time=not cluster.limit.remaining)
    return trials


def _try(cluster: Cluster, state: State, writer: Writer, task: Task, live: Found) -> Trial:
    if isinstance(live, ClusterError):
        return Trial(task, error=live)
    trial = Trial(task, live)
    name = task.object.name or f"{text_at(task.manifest, 'metadata', 'generateName')[:50]}dry-run"
    body = marked(task.manifest, state.settings.owner, name=name)
    try:
        type = cluster.type_of(task.object.api_version, task.object.kind)
        if (live and is_terminating(live)) or (task.hook and not (live and state.is_applied_in_place(task))):
            writer.refuse_if_foreign(cluster, ObjectRef.of(body), live)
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

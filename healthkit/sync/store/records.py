"""Keeps an app's record in a ConfigMap of its namespace."""

import uuid
from dataclasses import replace

from healthkit.cluster import ApiError, Cluster
from healthkit.cluster.discovery import CONFIG_MAPS
from healthkit.model.errors import HealthkitError
from healthkit.model.resource import Resource, annotation, map_at, uid_of
from healthkit.sync.engine.record import InventoryEntry, Operation, Record, Run, RunState
from healthkit.sync.planning.task import Plan, run_key, runs_once, step_key, tasks_in
from healthkit.sync.store.record_format import RecordError, decode, encode

RECORD_LABEL = "healthkit/record"
# The run that wrote the record last. A run that finds another's name here stops.
_WRITER = "healthkit/writer"
# The id of an operation that is asked to stop.
_TERMINATE = "healthkit/terminate"


def record_name(app: str) -> str:
    """Of the ConfigMap and of the Lease."""
    return f"healthkit.{app}"


def has_record(cluster: Cluster, namespace: str, app: str) -> bool:
    """True also when we may not look."""
    try:
        return cluster.get(CONFIG_MAPS, namespace, record_name(app), metadata_only=True) is not None
    except ApiError:
        return True


class Store:
    """Every write carries the version that it builds on, because a lease alone does not fence."""

    def __init__(self, namespace: str, app: str, writer: str = "") -> None:
        self._namespace, self._app, self._name = namespace, app, record_name(app)
        self._writer = writer
        self._stored: Resource | None = None

    def __str__(self) -> str:
        return f"the record ConfigMap/{self._name} in {self._namespace}"

    @property
    def last_writer(self) -> str:
        return annotation(self._stored or {}, _WRITER)

    def load(self, cluster: Cluster) -> Record | None:
        self._stored = cluster.get(CONFIG_MAPS, self._namespace, self._name)
        try:
            return None if self._stored is None else decode(self._stored)
        except RecordError as error:
            raise RecordError(f"{self} {error}") from None

    def load_existing(self, cluster: Cluster) -> Record:
        if (record := self.load(cluster)) is None:
            raise HealthkitError(f'there is no app "{self._app}" in the namespace "{self._namespace}"')
        return record

    def save(self, cluster: Cluster, record: Record) -> None:
        content = encode(record)
        # A resumed run writes even an unchanged record: the new writer's name stops the previous run.
        if self._stored and self.last_writer == self._writer and content.items() <= self._stored.items():
            return
        try:
            self._stored = self._write(cluster, content)
        except ApiError as error:
            # If it is still ours, the caller's next attempt builds on the version that this reads.
            if error.status in (404, 409):
                self.confirm_ours(cluster)
            raise

    def confirm_ours(self, cluster: Cluster) -> None:
        """Raises if another run has written it since we did. A request to terminate is no such write."""
        live = cluster.get(CONFIG_MAPS, self._namespace, self._name)
        if live is None and self._stored is None:
            return
        expected = {self._writer, self.last_writer} if self._stored else {self._writer}
        if live is None:
            raise RecordError(f"{self} was deleted meanwhile")
        if (writer := annotation(live, _WRITER)) not in expected:
            raise RecordError(f"{writer or 'someone else'} has taken over, and written {self}")
        self._stored = live

    def forget(self, cluster: Cluster) -> None:
        if self._stored:
            uid = uid_of(self._stored)
            cluster.delete(CONFIG_MAPS, self._namespace, self._name, uid=uid, propagation="Background")

    def request_termination(self, cluster: Cluster, operation_id: str) -> None:
        try:
            cluster.patch(
                CONFIG_MAPS, self._namespace, self._name, {"metadata": {"annotations": {_TERMINATE: operation_id}}}
            )
        except ApiError as error:
            # A delete that has just ended took the record with it.
            if not error.says_absent(self._name):
                raise

    def termination_requested(self, cluster: Cluster, operation_id: str) -> bool:
        live = cluster.get(CONFIG_MAPS, self._namespace, self._name, metadata_only=True)
        return live is not None and annotation(live, _TERMINATE) == operation_id

    def saw_termination_request(self, operation_id: str) -> bool:
        return self._stored is not None and annotation(self._stored, _TERMINATE) == operation_id

    def _write(self, cluster: Cluster, content: Resource) -> Resource:
        earlier = map_at(self._stored, "metadata")
        metadata = {
            **{key: value for key, value in earlier.items() if key != "managedFields"},
            "name": self._name,
            "namespace": self._namespace,
            "labels": {**map_at(earlier, "labels"), RECORD_LABEL: self._app},
            "annotations": {**map_at(earlier, "annotations"), _WRITER: self._writer},
        }
        body = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, **content}
        return cluster.create(CONFIG_MAPS, body) if self._stored is None else cluster.replace(CONFIG_MAPS, body)


# A record of this many objects always fits.
_SURE_TO_FIT = 500
# Room for a failure's message, and in case the real record compresses worse than this estimate.
_SPARE_BYTES = 32 * 2**10


def refuse_oversized(record: Record, plan: Plan) -> None:
    tasks = tasks_in((*plan.waves, *plan.on_failure))
    if len(tasks) + len(record.inventory) <= _SURE_TO_FIT:
        return
    inventory, operation = dict(record.inventory), Operation("", "sync", "", "", done=list(map(step_key, plan.waves)))
    for task in tasks:
        ref, uid = task.object, str(uuid.uuid4())
        ref = ref if ref.name else replace(ref, name=uid.ljust(63, "-"))
        inventory[ref.key] = InventoryEntry(ref, task.wave, task.hook, uid)
        if runs_once(task):
            token = f"00000000/{task.phase}/1"
            operation.runs[run_key(task)] = Run(ref, task.hook, token, RunState.SUCCEEDED, uid, reason="x" * 32)
    # An unfinished sync of the same objects must not count twice, or it could never be resumed.
    awaited = {run.object.key for run in operation.runs.values()}
    leftovers = [run for run in record.unfinished_runs() if run.object.key not in awaited]
    encode(Record(operation, inventory, leftovers, record.delete_hooks, record.history), spare=_SPARE_BYTES)

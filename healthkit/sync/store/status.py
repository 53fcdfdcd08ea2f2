"""What an app's record says to those who only read it: its status, its history, and the objects to judge."""

from contextlib import suppress
from dataclasses import replace

from healthkit.checks.plugins.kinds import Kinds
from healthkit.cluster import ApiError, Cluster
from healthkit.cluster.discovery import CONFIG_MAPS
from healthkit.cluster.lease import LEASES
from healthkit.gate.observation import Target
from healthkit.live.installation import Installation, not_found, operation_verdict
from healthkit.model.commands import command
from healthkit.model.identity import ObjectRef
from healthkit.model.resource import text_at
from healthkit.model.results import App, AppStatus, Phase, Revision, RunStatus
from healthkit.model.times import parse_time, utc_now
from healthkit.model.verdict import Status, Verdict
from healthkit.sync.engine.record import History, Operation, Record, RunState
from healthkit.sync.options import check_names
from healthkit.sync.planning.kinds import is_one_off_kind
from healthkit.sync.store.records import RECORD_LABEL, Store, record_name


def app_status(cluster: Cluster, app: str, namespace: str) -> AppStatus:
    check_names(app, namespace)
    record = Store(namespace, app).load_existing(cluster)
    status = status_of(app, namespace, record)
    # After a sync that rolled itself back, "Succeeded" alone would read as a good deploy.
    if status.phase is Phase.SUCCEEDED and (state := _state(status, record.history)).status is Status.DEGRADED:
        status = replace(status, reason=state.reason, message=state.message)
    return with_runner(cluster, status)


def with_runner(cluster: Cluster, status: AppStatus) -> AppStatus:
    with suppress(ApiError):
        lease = cluster.get(LEASES, status.namespace, record_name(status.app))
        renewed = parse_time(text_at(lease, "spec", "renewTime"))
        silent_for = (utc_now() - renewed).total_seconds() if renewed else 0.0
        return replace(status, holder=text_at(lease, "spec", "holderIdentity"), silent_for=silent_for)
    return replace(status, holder=None, silent_for=0.0)


def status_of(app: str, namespace: str, record: Record) -> AppStatus:
    operation = record.operation or Operation("", "", "", "", Phase.SUCCEEDED)
    runs = [(key.partition("/")[0], run) for key, run in operation.runs.items()]
    runs += [("", run) for run in record.leftovers]
    return AppStatus(
        app=app,
        namespace=namespace,
        command="rollback" if operation.rollback_of else operation.command,
        phase=operation.phase,
        reason=operation.failure.reason if operation.failure else "",
        message=operation.failure.message if operation.failure else "",
        step=operation.step,
        passed=tuple(operation.done),
        attempt=operation.attempt,
        started=operation.started,
        finished=operation.finished,
        runs=tuple(
            RunStatus(object=run.object, phase=phase, state=str(run.state), reason=run.reason, message=run.message)
            for phase, run in runs
        ),
        resources=tuple(entry.object for entry in record.inventory.values() if entry.uid),
        timeline=tuple(operation.timeline),
    )


def app_history(cluster: Cluster, app: str, namespace: str) -> list[Revision]:
    """Reads only the record, so it needs no right to Secrets."""
    check_names(app, namespace)
    return [
        Revision(
            number=each.number,
            revision=each.label,
            phase=each.phase,
            started=each.started,
            finished=each.finished,
            rollback_of=each.rollback_of or None,
        )
        for each in Store(namespace, app).load_existing(cluster).revisions
    ]


def find_app(app: str, namespace: str, cluster: Cluster, kinds: Kinds) -> Installation:
    """An empty `namespace` is the context's own."""
    namespace = namespace or cluster.namespace
    check_names(app, namespace)
    if (record := Store(namespace, app).load(cluster)) is None:
        raise not_found("app", app, namespace, _app_names(cluster, namespace))
    return installation_of(app, namespace, record, kinds)


def installation_of(app: str, namespace: str, record: Record, kinds: Kinds) -> Installation:
    status, operation = status_of(app, namespace, record), record.operation
    # A hook is no part of the app, but it is often why a sync is stuck.
    runs = operation.runs.values() if operation and status.phase is not Phase.SUCCEEDED else ()
    stuck = [run.object for run in runs if run.hook and run.state in (RunState.RUNNING, RunState.FAILED)]
    entries = [entry for entry in record.inventory.values() if not entry.hook]
    # An entry with no UID may never have been written, and a one-off may be removed once it has finished.
    optional = [entry.object for entry in entries if not entry.uid or is_one_off_kind(entry.object, kinds)]
    is_rollback = status.command == "rollback"
    return Installation(
        title=f"the app {app}",
        record=ObjectRef("v1", "ConfigMap", namespace, record_name(app)),
        state=_state(status, record.history),
        operation=operation.id if operation else "",
        is_rollback=is_rollback,
        targets=tuple(map(Target, dict.fromkeys([*stuck, *(entry.object for entry in entries)]))),
        optional=frozenset([*stuck, *optional]),
        warnings=(f"the last sync of the app {app} is a rollback",) if is_rollback else (),
        app=App(name=app, namespace=namespace, last_sync=status),
    )


def _state(status: AppStatus, history: History | None) -> Verdict:
    subject, where = f"the {status.command} of {status.app}", f" in {status.step}" if status.step else ""
    if status.command == "delete":
        return operation_verdict(Status.MISSING, "AppDeleted", f"{subject} has begun, and is {status.phase}{where}")
    # The old version is healthy, and a pipeline would take that for the one that it has just synced.
    if status.phase is Phase.SUCCEEDED and history and (undone := history.undone):
        message = f"the sync of {status.app} failed in {undone.step}, and was rolled back: {undone.failure.message}"
        return operation_verdict(Status.DEGRADED, "SyncFailed", message)
    if status.phase is Phase.SUCCEEDED:
        return operation_verdict(Status.HEALTHY, "Synced", "")
    if status.phase is Phase.RUNNING:
        message = (
            f"{subject} is unfinished{where}; {command('healthkit', 'status', status.app)} says whether it still runs"
        )
        return operation_verdict(Status.PROGRESSING, "SyncRunning", message)
    ending = "failed" if status.phase is Phase.FAILED else "was terminated"
    return operation_verdict(Status.DEGRADED, "SyncFailed", f"{subject} {ending}{where}: {status.message}")


def _app_names(cluster: Cluster, namespace: str) -> list[str]:
    with suppress(ApiError):
        records = cluster.list(CONFIG_MAPS, namespace, labels=RECORD_LABEL, metadata_only=True)
        return [text_at(each, "metadata", "labels", RECORD_LABEL) for each in records]
    return []

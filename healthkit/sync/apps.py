"""Lists the apps that have a record, each with its last sync and its live health."""

from dataclasses import replace

from healthkit.checks.evaluator import Evaluator
from healthkit.cluster import Cluster, ClusterError
from healthkit.live.check import Survey
from healthkit.live.clock import Clock
from healthkit.live.judge import Judge
from healthkit.live.reader import in_parallel, read_all
from healthkit.model.identity import ObjectRef
from healthkit.model.resource import Resource, text_at
from healthkit.model.results import App
from healthkit.model.verdict import Status
from healthkit.sync.planning.kinds import JOB, kind_of
from healthkit.sync.store.lock import status_of
from healthkit.sync.store.record_format import RecordError, decode
from healthkit.sync.store.records import CONFIG_MAPS, RECORD_LABEL, record_name


def list_apps(cluster: Cluster, namespace: str = "", evaluator: Evaluator | None = None) -> list[App]:
    """The apps of a namespace, or of all if it is empty. Without an `evaluator` it reads only their records."""
    records = [
        each
        for each in cluster.list(CONFIG_MAPS, namespace, labels=RECORD_LABEL)
        if text_at(each, "metadata", "name") == record_name(_app_name(each))
    ]
    apps = in_parallel(lambda each: _app(cluster, each, evaluator), records)
    return sorted(apps, key=lambda app: (app.namespace, app.name))


def _app_name(config_map: Resource) -> str:
    return text_at(config_map, "metadata", "labels", RECORD_LABEL)


def _app(cluster: Cluster, config_map: Resource, evaluator: Evaluator | None) -> App:
    app = App(name=_app_name(config_map), namespace=text_at(config_map, "metadata", "namespace"))
    try:
        record = decode(config_map)
    except RecordError as error:
        return replace(app, message=f"its record {error}")
    app = replace(app, last_sync=status_of(app.name, app.namespace, record))
    if evaluator is None:
        return app
    applied = [entry.object for entry in record.inventory.values() if entry.uid and not entry.hook]
    try:
        return _with_health(app, cluster, evaluator, applied)
    except ClusterError as error:
        return replace(app, message=f"its objects cannot be read: {error}")


def _with_health(app: App, cluster: Cluster, evaluator: Evaluator, applied: list[ObjectRef]) -> App:
    # A Job may be removed once it has finished, as by its TTL.
    jobs = read_all(cluster, [ref for ref in applied if kind_of(ref) == JOB], metadata_only=True)
    expected = [ref for ref in applied if ref not in jobs or jobs[ref] is not None]
    if not expected:
        return replace(app, message="it has no objects to judge")
    clock = Clock()
    survey = Survey(cluster, Judge(evaluator, lambda: cluster, clock, ()), clock, brief=True)
    reports = survey.of_manifests(
        {"apiVersion": ref.api_version, "kind": ref.kind, "metadata": {"namespace": ref.namespace, "name": ref.name}}
        for ref in expected
    )
    unhealthy = tuple(report for report in reports if report.verdict.status is not Status.HEALTHY)
    worst = next((report for report in unhealthy if report.verdict.status is reports.status), None)
    message = f"{worst.object}: {worst.verdict.message}" if worst else ""
    return replace(app, status=reports.status, message=message, unhealthy=unhealthy)

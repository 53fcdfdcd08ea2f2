"""Lists the apps that have a record, each with its last sync and its live health."""

from collections.abc import Hashable

from healthkit.checks.evaluator import Evaluator, kinds_of
from healthkit.checks.plugins.kinds import Kinds
from healthkit.cluster import Cluster
from healthkit.cluster.discovery import CONFIG_MAPS
from healthkit.gate.observation import Target
from healthkit.live.apps import AppRecords, with_health
from healthkit.live.check import LiveCheck
from healthkit.live.clock import Clock
from healthkit.live.installation import Installation, operation_verdict
from healthkit.live.judge import Judge
from healthkit.live.tracker.tracked import Tracked
from healthkit.model.identity import ObjectRef
from healthkit.model.resource import Resource, text_at
from healthkit.model.results import App
from healthkit.model.verdict import Status
from healthkit.sync.store.record_format import RecordError, decode
from healthkit.sync.store.records import RECORD_LABEL, record_name
from healthkit.sync.store.status import installation_of, with_runner


def list_apps(cluster: Cluster, namespace: str, evaluator: Evaluator) -> list[App]:
    """The apps of a namespace, or of all if it is empty."""
    installations, clock = _read_apps(cluster, namespace, kinds_of(evaluator)), Clock()
    refs = {target.ref.key: target.ref for each in installations for target in each.targets}
    with LiveCheck(cluster, Judge(evaluator, lambda: cluster, clock), clock, brief=True) as check:
        check.explain(items := check.add_named(list(map(Target, refs.values()))))
    tracked = dict[Hashable, Tracked](zip(refs, items, strict=True))
    return [with_health(each, tracked, evaluator) for each in installations]


def _read_apps(cluster: Cluster, namespace: str, kinds: Kinds) -> list[Installation]:
    records = [
        each
        for each in cluster.list(CONFIG_MAPS, namespace, labels=RECORD_LABEL)
        if text_at(each, "metadata", "name") == record_name(_app_name(each))
    ]
    records.sort(key=lambda each: (ObjectRef.of(each).namespace, _app_name(each)))
    return [_installation(each, kinds) for each in records]


def _app_name(config_map: Resource) -> str:
    return text_at(config_map, "metadata", "labels", RECORD_LABEL)


def _installation(config_map: Resource, kinds: Kinds) -> Installation:
    name, ref = _app_name(config_map), ObjectRef.of(config_map)
    try:
        return installation_of(name, ref.namespace, decode(config_map), kinds)
    except RecordError as error:
        state = operation_verdict(Status.UNKNOWN, "BadRecord", f"its record {error}")
        return Installation(title=name, record=ref, state=state, app=App(name=name, namespace=ref.namespace))


APP_RECORDS = AppRecords(CONFIG_MAPS, RECORD_LABEL, _read_apps, with_runner)

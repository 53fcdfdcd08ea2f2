"""Follows the apps' records, and judges each app by what the monitor already holds."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from healthkit.cluster import Cluster, ClusterError
from healthkit.cluster.limit import Limit
from healthkit.live.cache import ANY_AGE
from healthkit.live.clock import Clock
from healthkit.live.informer import Informer
from healthkit.live.judge import NOT_FOUND, is_job, unreadable
from healthkit.live.reader import Query
from healthkit.live.scan.monitor import Monitor
from healthkit.live.scan.scope import Scope, can_have_state
from healthkit.model.identity import ObjectKey, ObjectRef
from healthkit.model.problems import Skipped
from healthkit.model.report import ResourceReport
from healthkit.model.resource import text_at
from healthkit.model.results import App
from healthkit.model.verdict import Status
from healthkit.sync.apps import list_apps
from healthkit.sync.store.records import CONFIG_MAPS, RECORD_LABEL

_PAUSE_SECONDS, _RETRY_SECONDS = 0.3, 2.0


class Records:
    """The apps of one cluster. One thread runs `follow`, and any may read the rest.

    It watches the metadata of the ConfigMaps that have a record's label, and reads a namespace's when one changes.
    """

    def __init__(self, monitor: Monitor, cluster: str, scope: Scope) -> None:
        self.cluster = cluster
        self.apps: list[App] = []
        self.error = "not read yet"
        self.revision = 0
        self.namespace = ""
        self._monitor, self._scope = monitor, scope
        self._versions: set[tuple[str, str, str]] = set()

    def follow(self, stop: threading.Event) -> None:
        while (connected := self._monitor.clusters().get(self.cluster)) is None:
            if stop.wait(_PAUSE_SECONDS):
                return
        cluster, news = connected.limited(Limit(None, (stop,), attempts=3)), threading.Event()
        self.namespace = "" if self._scope.all_namespaces else self._scope.namespace or cluster.namespace
        query = Query(CONFIG_MAPS, self.namespace, labels=RECORD_LABEL)
        informer = Informer(query, Clock(), lambda changed: news.set() if changed else None)
        informer.add_query(query)
        informer.ensure_read(cluster, query, ANY_AGE)
        informer.start(cluster, self)
        while not stop.is_set():
            news.clear()
            before = (self.apps, self.error)
            try:
                self._read_changed(cluster, informer)
                self.error = ""
            except ClusterError as error:
                self.error = str(error)
            self.revision += before != (self.apps, self.error)
            stop.wait(_PAUSE_SECONDS)
            news.wait(_RETRY_SECONDS)

    def watch_seconds(self) -> int:
        return 20

    def poll_seconds(self, *, refused: bool) -> float:
        return 60.0 if refused else _RETRY_SECONDS

    def _read_changed(self, cluster: Cluster, informer: Informer) -> None:
        keeps = self._scope.keeps or (lambda namespace: True)
        versions = {
            (namespace, text_at(each, "metadata", "name"), text_at(each, "metadata", "resourceVersion"))
            for each in informer.select(informer.query)
            if keeps(namespace := text_at(each, "metadata", "namespace"))
        }
        changed = {namespace for namespace, _, _ in versions ^ self._versions}
        if changed:
            read = list_apps(cluster, min(changed) if len(changed) == 1 else self.namespace)
            kept = [app for app in self.apps if app.namespace not in changed]
            self.apps, self._versions = kept + [app for app in read if app.namespace in changed], versions

    def with_health(self, reports: Mapping[ObjectKey, ResourceReport], skipped: Sequence[Skipped]) -> Iterator[App]:
        """`reports` and `skipped` are the monitor's, for this cluster."""
        unread = {each.type.partition(".")[2]: each for each in skipped}
        for app in self.apps:
            judged, unseen = [], 0
            for ref in _lasting_objects(app):
                if report := reports.get(ref.key):
                    judged.append(report)
                # A Job may be removed once it has finished, as by its TTL.
                elif is_job(ref) or not can_have_state(ref.api_version, ref.kind, lambda: False):
                    continue
                elif not self._would_be_scanned(ref):
                    unseen += 1
                else:
                    gap = unread.get(ref.group)
                    judged.append(ResourceReport(ref, unreadable(gap.reason) if gap else NOT_FOUND))
            if judged or not self._scope.selector:
                yield _summed_up(app, judged, unseen) if app.last_sync else app

    def _would_be_scanned(self, ref: ObjectRef) -> bool:
        scope = self._scope
        is_here = self.namespace in ("", ref.namespace) and (not scope.keeps or scope.keeps(ref.namespace))
        return is_here and not scope.selector


def _lasting_objects(app: App) -> list[ObjectRef]:
    if app.last_sync is None:
        return []
    hooks = {run.object.key for run in app.last_sync.runs if run.phase != "Sync" or not is_job(run.object)}
    return [ref for ref in app.last_sync.resources if ref.key not in hooks]


def _summed_up(app: App, judged: list[ResourceReport], unseen: int) -> App:
    status = Status.worst(each.verdict.status for each in judged) if judged else Status.UNKNOWN
    if judged and status is not Status.HEALTHY:
        worst = next(each for each in judged if each.verdict.status is status)
        message = f"{worst.object}: {worst.verdict.message}"
    elif unseen:
        message = f"this server does not watch {unseen} of its objects"
    else:
        message = "" if judged else "it has no objects with a state"
    return replace(app, status=status, message=message)

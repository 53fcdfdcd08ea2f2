"""An app's health, as `apps` and the server both give it, and a scan's list of apps."""

import time
from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace

import msgspec

from healthkit.checks.evaluator import Evaluator
from healthkit.checks.plugins.kinds import Kinds
from healthkit.cluster import Cluster, ClusterError, ResourceType
from healthkit.live.cache import Cache
from healthkit.live.installation import Installation
from healthkit.live.judge import NOT_FOUND
from healthkit.live.reader import Query
from healthkit.live.scan.scope import Scope, can_have_state
from healthkit.live.tracker.tracked import Tracked
from healthkit.model.identity import ObjectRef
from healthkit.model.resource import text_at, version_of
from healthkit.model.results import App, AppStatus, Phase
from healthkit.model.verdict import Status

_PAUSE_SECONDS, _RETRY_SECONDS = 0.3, 2.0
# Between two looks at the runners. The second is for each unfinished sync, so that many make no flood.
_RUNNERS_SECONDS, _SECONDS_PER_RUNNER = 3.0, 1.0
_LEASE_READ_SECONDS = 5.0


class AppRecords(msgspec.Struct, frozen=True):
    """Each record is of this `type` and has this `label`. `read` gives the apps of one namespace, or of all for "".

    `with_runner` adds who runs an app's sync, which its record does not say.
    """

    type: ResourceType
    label: str
    read: Callable[[Cluster, str, Kinds], list[Installation]]
    with_runner: Callable[[Cluster, AppStatus], AppStatus]


def with_health(installation: Installation, tracked: Mapping[Hashable, Tracked], evaluator: Evaluator) -> App:
    """The worst of its objects and of its last operation. `tracked` has its objects, by their keys."""
    app, state = installation.app, installation.state
    assert app
    app = replace(app, sync_message=state.message)
    items, hidden = [], 0
    for target in installation.targets:
        item = tracked.get(target.ref.key) or Tracked(target)
        # The role `view` may read no Secret and no Role. That they exist is all that there is to know of them.
        is_forbidden = item.failure and item.failure.status == 403
        if is_forbidden and not can_have_state(item.ref.api_version, item.ref.kind, evaluator):
            hidden += 1
        elif not (item.verdict is NOT_FOUND and target.ref in installation.optional):
            items.append(item)
    unread = f"{hidden} of its objects may not be read" if hidden else ""
    if installation.is_settled and not items:
        return replace(app, status=Status.UNKNOWN, message=unread or "it has no objects to judge")
    counted = [item.report for item in items if item.is_counted]
    status = Status.worst([state.status, *(report.verdict.status for report in counted)])
    worst = (f"{it.object}: {it.verdict.message}" for it in counted if it.verdict.status is status)
    message = unread if status is Status.HEALTHY else next(worst, state.message)
    unhealthy = tuple(item.report for item in items if item.report.verdict.status is not Status.HEALTHY)
    return replace(app, status=status, message=message, unhealthy=unhealthy)


def required_by(installation: Installation) -> list[ObjectRef]:
    """The objects whose absence is a problem. An operation that is under way may yet create them, or delete them."""
    if installation.state.status in (Status.PROGRESSING, Status.MISSING):
        return []
    return [target.ref for target in installation.targets if target.ref not in installation.optional]


class AppFollower:
    """One thread calls `read` and then `follow`. `apps` is only ever replaced, so any thread may read it."""

    def __init__(self, records: AppRecords, cluster: Cluster, cache: Cache, scope: Scope, kinds: Kinds) -> None:
        self.apps: list[Installation] = []
        self.error: ClusterError | None = None
        namespace = "" if scope.all_namespaces else scope.namespace or cluster.namespace
        self.query = Query(records.type, namespace, labels=records.label)
        self._records, self._cluster, self._cache, self._kinds = records, cluster, cache, kinds
        self._is_following, self._runners_read_at = False, 0.0
        self._keeps = scope.keeps or (lambda namespace: True)

    def read(self, namespace: str) -> None:
        """Of one namespace, or of all for ""."""
        try:
            read = self._records.read(self._cluster, namespace, self._kinds)
        except ClusterError as error:
            self.error = error
            return
        others = [each for each in self.apps if namespace not in ("", each.record.namespace)]
        kept = [self._with_runner(each) for each in read if self._keeps(each.record.namespace)]
        self.apps, self.error = others + kept, None

    def follow(self) -> None:
        """Watches the records' metadata, and reads a namespace's records when one of them changes."""
        self._is_following = True
        informer, known = self._cache.watch(self._cluster, self.query), None
        while self._cluster.limit.sleep(_RETRY_SECONDS if self.error else _PAUSE_SECONDS):
            try:
                listed = informer.select(self.query)
            except ClusterError as error:
                self.error = error
                continue
            versions = {(text_at(each, "metadata", "namespace"), version_of(each)) for each in listed}
            changed = {namespace for namespace, _ in versions ^ (known or set()) if self._keeps(namespace)}
            if changed or known is None or self.error:
                is_one = len(changed) == 1 and known is not None and not self.error
                self.read(min(changed) if is_one else self.query.namespace)
            known = versions
            self._look_at_runners()

    def _look_at_runners(self) -> None:
        """A runner that is killed changes no record: it only stops renewing its Lease."""
        unfinished = sum(bool(_unfinished_sync(each)) for each in self.apps)
        if unfinished and time.monotonic() > self._runners_read_at + max(
            _RUNNERS_SECONDS, unfinished * _SECONDS_PER_RUNNER
        ):
            self.apps, self._runners_read_at = list(map(self._with_runner, self.apps)), time.monotonic()

    def _with_runner(self, installation: Installation) -> Installation:
        """A single scan has no use for it."""
        if not (self._is_following and installation.app and (sync := _unfinished_sync(installation))):
            return installation
        try:
            sync = self._records.with_runner(self._cluster.within(time.monotonic() + _LEASE_READ_SECONDS), sync)
        except ClusterError:
            sync = replace(sync, holder=None, silent_for=0.0)
        return replace(installation, app=replace(installation.app, last_sync=sync))


def _unfinished_sync(installation: Installation) -> AppStatus | None:
    sync = installation.app.last_sync if installation.app else None
    return sync if sync and sync.phase is Phase.RUNNING else None

"""The library's way into a cluster or a snapshot. Each command of the CLI is one call of it.

Each call imports its own module: loading them all would double the time of a check of one file.
"""

from __future__ import annotations

import os
import threading
import weakref
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Self, Unpack

from healthkit.checks.evaluator import Evaluator
from healthkit.checks.sources import Customization
from healthkit.client.connection import Connection
from healthkit.live.snapshot import prepared, verdicts_on
from healthkit.manifests import Sources
from healthkit.manifests.reader import Folders, with_kustomize
from healthkit.model.errors import HealthkitError
from healthkit.model.identity import ObjectRef
from healthkit.model.report import Reports, ResourceReport
from healthkit.redaction.boundary import redacted

if TYPE_CHECKING:
    from datetime import datetime

    from healthkit.live.scan.monitor import Monitor
    from healthkit.model.problems import ProblemEvent, Problems, Skipped
    from healthkit.model.results import App, AppStatus, Progress, Result, Revision
    from healthkit.model.silence import Silence
    from healthkit.sync.options import DeleteOptions, RollbackOptions, SyncOptions, WaitOptions

# How long `close` waits for the calls of other threads.
_STOP_SECONDS = 10.0


@redacted
class Client:
    """Checks, explains, waits and syncs. It connects at its first call, and is safe to share between threads.

    The cluster is the one that kubectl would use, or the one of `api_client`, the kubernetes package's ApiClient.
    Pass an `evaluator`, or the `customizations`, `disable_plugins` and `argocd_cm` to build one from. `on_note` is
    told what was left out of an input. `destinations` maps the name or server of an Argo CD destination to the
    kubeconfig context that reaches it. Bad input, or no cluster, raises `HealthkitError`. Credentials are masked in all
    that it returns, raises and tells a callback.
    """

    def __init__(
        self,
        *,
        kubeconfig: str | os.PathLike[str] | None = None,
        context: str | None = None,
        api_client: object | None = None,
        namespace: str | None = None,
        evaluator: Evaluator | None = None,
        customizations: Iterable[Customization] = (),
        disable_plugins: Iterable[str] = (),
        argocd_cm: str | None = None,
        destinations: Mapping[str, str] | None = None,
        on_note: Callable[[str], None] | None = None,
    ) -> None:
        if evaluator and (customizations or disable_plugins or argocd_cm):
            raise TypeError("pass an evaluator, or what to build one from, but not both")
        is_one = isinstance(customizations, str | os.PathLike | dict)
        self._namespace = namespace or ""
        self._connection = Connection(
            access={"kubeconfig": kubeconfig, "context": context, "api_client": api_client},
            namespace=self._namespace,
            evaluator=evaluator,
            customizations=[customizations] if is_one else list(customizations),
            disable_plugins=[disable_plugins] if isinstance(disable_plugins, str) else list(disable_plugins),
            argocd_cm=argocd_cm,
            destinations=dict(destinations or {}),
            note=on_note or (lambda text: None),
        )
        self._watches: weakref.WeakSet[Monitor] = weakref.WeakSet()

    @classmethod
    def snapshot(
        cls,
        *sources: Sources,
        kustomize: Folders = (),
        namespace: str | None = None,
        evaluator: Evaluator | None = None,
        now: datetime | None = None,
        on_note: Callable[[str], None] | None = None,
    ) -> Self:
        """A client that can `check`, `explain` and `scan` these paths or objects, and never touches a cluster.

        A path may be a dump, packed or not. Ages count to `now`, or else to the time of the dump.
        """
        client = cls(namespace=namespace, evaluator=evaluator, on_note=on_note)
        client._connection.snapshot = [list(source) if isinstance(source, Iterator) else source for source in sources]
        client._connection.snapshot_time = now
        if built := with_kustomize(None, kustomize):
            client._connection.snapshot.append(built)
        return client

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the calls of other threads as their `stop` would, closes its connections, and ends its threads."""
        self._connection.calls.stop_all(_STOP_SECONDS)
        for monitor in list(self._watches):
            monitor.close()
        self._connection.close()

    def check(
        self,
        *targets: str,
        files: Sources | None = None,
        kustomize: Folders = (),
        namespace: str | None = None,
        all_namespaces: bool = False,
        selector: str = "",
        app: str | None = None,
        helm_release: str | None = None,
        address_optional: bool = False,
        brief: bool = False,
    ) -> Reports:
        """A report for each object that `targets` name, such as "deploy" or "ingress/web", or that `files` describe.

        The reports can go straight into `gate`. `brief` gives that up, to save reads and memory: causes are then
        sought only behind live objects that are not Healthy. `app` or `helm_release` stands for all of its objects.
        """
        connection, namespace, files = self._connection, namespace or self._namespace, with_kustomize(files, kustomize)
        names_each = targets and all("/" in str(target) for target in targets)
        if connection.snapshot is not None and not names_each and connection.dump.lacks_workloads:
            raise HealthkitError("some of the dump's pods or workloads cannot be read; `scan -f` judges the rest")
        chooses = targets or selector or (files, app, helm_release) != (None, None, None)
        if connection.snapshot is not None and brief and not chooses and not connection.dump.index:
            dump = prepared(connection.dump, namespace, address_optional)
            return verdicts_on(dump.objects, connection.snapshot_checks())

        from healthkit.client.checking import check

        return check(
            connection, targets, files, namespace, all_namespaces, selector, app, helm_release, address_optional, brief
        )

    def explain(self, target: str, *, namespace: str | None = None, address_optional: bool = False) -> ResourceReport:
        """The verdict on one object, such as "deploy/web", the tree of causes behind it, and its findings."""
        if isinstance(target, str) and "/" not in target:
            raise HealthkitError(f'"{target}" names no object; write TYPE/NAME, as in deploy/web')
        return self.check(target, namespace=namespace, address_optional=address_optional)[0]

    def scan(
        self,
        *,
        namespace: str | None = None,
        all_namespaces: bool = False,
        selector: str = "",
        objects: Iterable[ObjectRef] | None = None,
        app: str | None = None,
        helm_release: str | None = None,
        contexts: Iterable[str] = (),
        grace: float = 300.0,
        logs: bool = True,
        problem: str | None = None,
        owner_label: str = "",
        owners: Iterable[str] = (),
        silences: Iterable[Silence] = (),
    ) -> Problems:
        """Everything that is wrong, by root cause. `objects` limits it to them and all that they own.

        `grace` is for how many seconds an object may be Progressing. Of several `contexts`, one that is down is listed
        in the result's `skipped`; if all are, it raises. With `problem`, it gives the one whose id starts so.

        `owner_label` is the label that names an object's owner, or else its namespace's; `owners` keeps only their
        problems. What `silences` match is in the result's `silenced`.
        """
        from healthkit.client.scanning import scan, scan_for, scope_of

        namespace = namespace or self._namespace
        scope = scope_of(namespace, all_namespaces, selector, objects, grace, logs, owner_label, owners, silences)
        if problem is not None:
            return scan_for(problem, self._connection, scope, app, helm_release, contexts)
        return scan(self._connection, scope, app, helm_release, contexts)

    def save_snapshot(
        self,
        file: str | os.PathLike[str],
        *,
        namespace: str | None = None,
        all_namespaces: bool = False,
        selector: str = "",
        app: str | None = None,
        helm_release: str | None = None,
    ) -> Problems:
        """Scans, and saves all that it read to a new .tar.gz, in which `Client.snapshot` finds the same problems."""
        from healthkit.client.saving import save_snapshot
        from healthkit.live.scan.scope import Scope

        scope = Scope(namespace=namespace or self._namespace, all_namespaces=all_namespaces, selector=selector)
        return save_snapshot(self._connection, os.fspath(file), scope, app, helm_release)

    def watch(
        self,
        *,
        namespace: str | None = None,
        all_namespaces: bool = False,
        selector: str = "",
        objects: Iterable[ObjectRef] | None = None,
        contexts: Iterable[str] = (),
        grace: float = 300.0,
        logs: bool = True,
        owner_label: str = "",
        owners: Iterable[str] = (),
        silences: Iterable[Silence] = (),
        on_skipped: Callable[[tuple[Skipped, ...]], None] | None = None,
        stop: threading.Event | None = None,
    ) -> Generator[ProblemEvent, None, None]:
        """Yields each problem that `scan` would find as opened, then each change, until it is closed or `stop` is set.

        `on_skipped` is told what cannot be read: when the first lists are in, and whenever that changes.
        """
        from healthkit.client.scanning import monitor_of, scope_of

        namespace = namespace or self._namespace
        scope = scope_of(namespace, all_namespaces, selector, objects, grace, logs, owner_label, owners, silences)
        self._watches.add(monitor := monitor_of(self._connection, scope, contexts))
        return monitor.events(stop or threading.Event(), on_skipped or (lambda skipped: None))

    def wait(
        self,
        *targets: str,
        files: Sources | None = None,
        kustomize: Folders = (),
        all_namespaces: bool = False,
        selector: str = "",
        app: str | None = None,
        helm_release: str | None = None,
        revision: str | None = None,
        **options: Unpack[WaitOptions],
    ) -> Result:
        """Waits until the objects pass the gate. It changes nothing. A wait that fails is a `Result`.

        With a `revision`, Argo CD and Flux objects pass only at that commit, digest or version.
        """
        from healthkit.client.waiting import wait

        files = with_kustomize(files, kustomize)
        return wait(self._connection, targets, files, all_namespaces, selector, app, helm_release, revision, options)

    def record(
        self,
        target: str,
        *,
        namespace: str | None = None,
        timeout: float = 900.0,
        follow: bool = False,
        on_progress: Callable[[Progress], None] | None = None,
        stop: threading.Event | None = None,
    ) -> dict[str, object]:
        """Follows one object until the gate passes or fails, or with `follow` until `timeout` or `stop`.

        It returns what happened as a case for a health_test.yaml.
        """
        from healthkit.client.recording import record

        options: WaitOptions = {"namespace": namespace, "on_progress": on_progress, "stop": stop}
        return record(self._connection, target, timeout, follow, options)

    def sync(
        self,
        app: str,
        manifests: Sources | None = None,
        *,
        kustomize: Folders = (),
        dry_run: bool = False,
        summary: bool = False,
        **options: Unpack[SyncOptions],
    ) -> Result:
        """Applies an app wave by wave. Setting `stop` ends it at a safe point, and the same call resumes."""
        from healthkit.client.syncing import sync

        return sync(self._connection, app, with_kustomize(manifests, kustomize), dry_run, summary, options)

    def rollback(
        self, app: str, number: int | None = None, *, dry_run: bool = False, **options: Unpack[RollbackOptions]
    ) -> Result:
        """Syncs a revision of the app's history again: by default the last good one before the newest."""
        from healthkit.client.syncing import rollback

        return rollback(self._connection, app, number, dry_run, options)

    def delete(
        self,
        app: str,
        manifests: Sources | None = None,
        *,
        kustomize: Folders = (),
        dry_run: bool = False,
        no_hooks: bool = False,
        **options: Unpack[DeleteOptions],
    ) -> Result:
        """Removes what the app's record lists. `manifests` only supplies its delete hooks."""
        from healthkit.client.syncing import delete

        return delete(self._connection, app, with_kustomize(manifests, kustomize), dry_run, no_hooks, options)

    def terminate(
        self,
        app: str,
        *,
        namespace: str | None = None,
        timeout: float = 120.0,
        on_progress: Callable[[Progress], None] | None = None,
        stop: threading.Event | None = None,
    ) -> Result:
        """Stops the app's sync, wherever that runs, and kills its running hooks."""
        from healthkit.client.syncing import terminate

        options: WaitOptions = {"namespace": namespace, "on_progress": on_progress, "stop": stop}
        return terminate(self._connection, app, timeout, options)

    def status(self, app: str, *, namespace: str | None = None) -> AppStatus:
        """Where the app's last sync stands, from its record."""
        from healthkit.sync.store.status import app_status

        cluster = self._connection.cluster()
        return app_status(cluster, app, namespace or self._namespace or cluster.namespace)

    def history(self, app: str, *, namespace: str | None = None) -> list[Revision]:
        """The revisions that the app keeps, oldest first."""
        from healthkit.sync.store.status import app_history

        cluster = self._connection.cluster()
        return app_history(cluster, app, namespace or self._namespace or cluster.namespace)

    def apps(self, *, namespace: str | None = None, all_namespaces: bool = False) -> list[App]:
        """Each app that has a record, with its last sync and its live health."""
        from healthkit.sync.apps import list_apps

        cluster = self._connection.cluster()
        namespace = "" if all_namespaces else namespace or self._namespace or cluster.namespace
        return list_apps(cluster, namespace, self._connection.checks(cluster))

    def serve(
        self,
        *,
        namespace: str | None = None,
        all_namespaces: bool = False,
        selector: str = "",
        contexts: Iterable[str] = (),
        grace: float = 300.0,
        logs: bool = False,
        owner_label: str = "",
        silences: Iterable[Silence] = (),
        listen: str = "127.0.0.1:9464",
        token_file: str | os.PathLike[str] | None = None,
        shard: str | None = None,
        on_listening: Callable[[str], None] | None = None,
        stop: threading.Event | None = None,
    ) -> None:
        """Keeps scanning, and serves a page, an API and metrics until `stop` is set. `on_listening` gets the URL."""
        from healthkit.client.scanning import scope_of
        from healthkit.client.serving import serve

        namespace = namespace or self._namespace
        scope = scope_of(namespace, all_namespaces, selector, None, grace, logs, owner_label, (), silences)
        serve(self._connection, scope, contexts, listen, token_file, shard, on_listening, stop)


def trace_checks(client: Client) -> None:
    """From now on, the verdicts that its checks give are TracedVerdicts."""
    client._connection.is_traced = True

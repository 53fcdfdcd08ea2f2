"""`scan` and `watch`."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from healthkit.client.connection import Connection
from healthkit.client.installations import finder_for, for_release
from healthkit.live.clock import StoppedClock
from healthkit.live.scan.installation_scan import scan_installation
from healthkit.live.scan.monitor import Monitor, context_name
from healthkit.live.scan.scope import Scope
from healthkit.live.scan.snapshot_scan import scan_snapshot
from healthkit.live.snapshot import prepared
from healthkit.model.errors import HealthkitError
from healthkit.model.identity import ObjectRef
from healthkit.model.problems import Problems
from healthkit.model.silence import Silence
from healthkit.sync.apps import APP_RECORDS


def scope_of(
    namespace: str,
    all_namespaces: bool,
    selector: str,
    objects: Iterable[ObjectRef] | None,
    grace: float,
    logs: bool,
    owner_label: str,
    owners: Iterable[str],
    silences: Iterable[Silence],
) -> Scope:
    return Scope(
        namespace=namespace,
        all_namespaces=all_namespaces,
        selector=selector,
        objects=None if objects is None else frozenset(objects),
        grace=grace,
        logs=logs,
        owner_label=owner_label,
        owners=tuple(owners.split(",") if isinstance(owners, str) else owners),
        silences=tuple(silences),
    )


def scan(
    connection: Connection, scope: Scope, app: str | None, helm_release: str | None, contexts: Iterable[str]
) -> Problems:
    others = (scope.objects, scope.all_namespaces, scope.selector, contexts)
    if find := finder_for(connection, app, helm_release, scope.namespace, *others):
        connection = for_release(connection, helm_release)
        return scan_installation(connection.cluster(), find, scope, partial(monitor_of, connection), connection.note)
    if connection.snapshot is None or contexts:
        return monitor_of(connection, scope, contexts).scan_once()
    dump = prepared(connection.dump, scope.namespace, False)
    return scan_snapshot(dump, connection.snapshot_checks(), scope, StoppedClock(dump.time()), connection.note)


def scan_for(
    id: str, connection: Connection, scope: Scope, app: str | None, helm_release: str | None, contexts: Iterable[str]
) -> Problems:
    """Only the problem whose id starts so."""
    start = id.strip().lower()
    problems = scan(connection, replace(scope, problem=start), app, helm_release, contexts)
    problems[:] = [each for each in problems if each.id.startswith(start)]
    problems.silenced = tuple(each for each in problems.silenced if each.id.startswith(start))
    if (count := len(problems) + len(problems.silenced)) > 1:
        raise HealthkitError(f'the ids of {count} problems start with "{id}"; give more of it')
    if not count:
        unread = ", or it is in what could not be read" if problems.skipped else ""
        raise HealthkitError(f'no problem has the id "{id}": it has ended, or this selection leaves it out{unread}')
    return problems


def monitor_of(connection: Connection, scope: Scope, contexts: Iterable[str] = ()) -> Monitor:
    """A monitor that is not yet started, of these kubeconfig contexts or of the connection's own cluster."""
    names = contexts.split(",") if isinstance(contexts, str) else list(contexts)
    if connection.snapshot is not None:
        raise HealthkitError("a snapshot has no contexts and cannot be watched; this call needs a cluster")
    if names and (connection.access["context"] or connection.access["api_client"] is not None):
        raise HealthkitError("contexts name the clusters, and cannot go with a context or an api_client")
    if "" in names:
        raise HealthkitError("the name of a context is empty")
    if not connection.argocd_cm:
        # Bad checks are bad input, not a cluster that is down.
        connection.checks(None)
    connections = [connection.with_access(context=name) for name in names] or [connection]
    clusters = {context_name(each.access): each.cluster_and_checks for each in connections}
    return Monitor(clusters, scope, APP_RECORDS, connection.note)

"""Turns `app=` or `helm_release=` into what finds its objects, and the cluster to look in."""

from healthkit.checks.evaluator import kinds_of
from healthkit.client.connection import Connection
from healthkit.live.helm import HelmFinder, helm_context, helm_overrides
from healthkit.live.installation import Finder
from healthkit.model.errors import HealthkitError


def finder_for(
    connection: Connection, app: str | None, helm_release: str | None, namespace: str, *others: object
) -> Finder | None:
    """What reads the app or the release, if one is named. `others` are the other ways to choose objects."""
    if app is None and helm_release is None:
        return None
    if any(others) or connection.snapshot is not None or None not in (app, helm_release):
        raise HealthkitError(
            f"{'--helm-release' if app is None else '--app'} says which live objects are meant; "
            "of the flags that choose objects or clusters, only -n and --context go with it"
        )
    if helm_release is not None:
        return HelmFinder(helm_release, namespace, connection.note)
    # It loads the sync engine, which a plain check or wait does without.
    from healthkit.sync.store.status import find_app

    return lambda cluster: find_app(app or "", namespace, cluster, kinds_of(connection.checks(cluster)))


def for_release(connection: Connection, helm_release: str | None) -> Connection:
    """The connection to the cluster that Helm would use. As with Helm's flags, our arguments beat its variables."""
    if helm_release is None or connection.access["api_client"] is not None:
        return connection
    context, overrides = connection.access["context"] or helm_context(), helm_overrides()
    if (context, overrides) == (connection.access["context"], None):
        return connection
    return connection.with_access(context=context, overrides=overrides)

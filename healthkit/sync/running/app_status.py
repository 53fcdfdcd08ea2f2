"""Reads where an app stands, changing nothing."""

from dataclasses import dataclass

from healthkit.cluster import Cluster
from healthkit.cluster.lease import current_holder
from healthkit.sync.engine.record import Record
from healthkit.sync.running.store import Store, check_names, record_name


@dataclass(frozen=True)
class AppStatus:
    """`holder` is who the lease names. After a crash it stands until the next command takes the lease."""

    app: str
    namespace: str
    record: Record
    holder: str | None


def app_status(cluster: Cluster, app: str, namespace: str) -> AppStatus:
    check_names(app, namespace)
    record = Store(namespace, app).load_existing(cluster)
    return AppStatus(app, namespace, record, current_holder(cluster, namespace, record_name(app)))

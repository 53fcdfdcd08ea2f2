"""Reads where an app stands, changing nothing."""

from contextlib import suppress
from dataclasses import dataclass

from healthkit.cluster import ApiError, Cluster
from healthkit.cluster.lease import LEASES
from healthkit.model.resource import text_at
from healthkit.model.times import parse_time, utc_now
from healthkit.sync.engine.record import Record
from healthkit.sync.store.records import Store, check_names, record_name, refuse_ambiguous_namespace

# Four leases, since this compares the holder's clock with ours.
_SILENT_SECONDS = 60.0


@dataclass(frozen=True)
class AppStatus:
    """`holder` is who the lease names, or None if we may not look. A dead one stands until the next command."""

    app: str
    namespace: str
    record: Record
    holder: str | None = None
    silent_for: float = 0.0

    @property
    def holder_seems_dead(self) -> bool:
        return self.silent_for > _SILENT_SECONDS


def app_status(cluster: Cluster, app: str, namespace: str, *, namespace_given: bool = True) -> AppStatus:
    check_names(app, namespace)
    if not namespace_given:
        refuse_ambiguous_namespace(cluster, app, namespace)
    record = Store(namespace, app).load_existing(cluster)
    with suppress(ApiError):
        lease = cluster.get(LEASES, namespace, record_name(app))
        renewed = parse_time(text_at(lease, "spec", "renewTime"))
        silent_for = (utc_now() - renewed).total_seconds() if renewed else 0.0
        return AppStatus(app, namespace, record, text_at(lease, "spec", "holderIdentity"), silent_for)
    return AppStatus(app, namespace, record)

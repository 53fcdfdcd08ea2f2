"""`check` and `explain`."""

from healthkit.client.connection import Connection
from healthkit.client.installations import finder_for, for_release
from healthkit.gate.settings import GateFlags
from healthkit.live.check import LiveCheck
from healthkit.live.clock import Clock, StoppedClock
from healthkit.live.cluster_check import check_installation, check_manifests, check_selection
from healthkit.live.judge import Judge
from healthkit.live.select import Selection, counterparts
from healthkit.live.snapshot import prepared
from healthkit.live.snapshot_check import check_snapshot
from healthkit.manifests import Sources
from healthkit.model.report import Reports


def check(
    connection: Connection,
    targets: tuple[str, ...],
    files: Sources | None,
    namespace: str,
    all_namespaces: bool,
    selector: str,
    app: str | None,
    helm_release: str | None,
    address_optional: bool,
    brief: bool,
) -> Reports:
    find = finder_for(connection, app, helm_release, namespace, targets, files, all_namespaces, selector)
    if connection.snapshot is not None and files is not None:
        raise TypeError("a snapshot has its objects already; files= is for a live check")
    selection = Selection(targets, namespace, all_namespaces, selector, beside_files=files is not None)
    if connection.snapshot is not None:
        dump = prepared(connection.dump, namespace, address_optional)
        return check_snapshot(dump, connection.snapshot_checks(), selection, StoppedClock(dump.time()), brief=brief)

    manifests = [] if files is None else list(connection.read(files))
    connection = for_release(connection, helm_release)
    cluster, clock = connection.cluster(), Clock()
    judge = Judge(connection.checks(cluster), lambda: cluster, clock, GateFlags(address_optional=address_optional))
    with LiveCheck(cluster, judge, clock, brief=brief) as live:
        if find:
            return check_installation(live, find(cluster), connection.note)
        if manifests:
            return check_manifests(live, counterparts(cluster, manifests, namespace, connection.note))
        reports = check_selection(live, selection)
    if not namespace and any(each.verdict.reason == "NotFound" and each.object.namespace for each in reports):
        connection.note(f'looked in the namespace "{cluster.namespace}"; -n names another')
    return reports

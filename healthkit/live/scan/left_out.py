"""Finds the types that `check` leaves out by default, and that have objects where it looks."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

from healthkit.cluster import Cluster, ClusterError, Limit, ResourceType
from healthkit.cluster.client import PAGE_SIZE
from healthkit.live.judge import Judge
from healthkit.live.reader import Query, in_parallel, is_refusal
from healthkit.live.scan.scope import types_with_state
from healthkit.model.errors import HealthkitError
from healthkit.model.report import Reports
from healthkit.model.resource import maps_at

# How long it may go on after the check itself is done.
_EXTRA_SECONDS = 2.0
_MOST_NAMED = 10
# Their pods and ReplicaSets show up as causes.
_CHECKED_OWNERS = ("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Job")


def with_left_out(check: Callable[[], Reports], cluster: Cluster, judge: Judge, checked: Sequence[Query]) -> Reports:
    """Runs the check and, beside it, reads one page of metadata of each other type."""
    namespace, labels, cancelled, done = checked[0].namespace, checked[0].labels, threading.Event(), threading.Event()
    bounded = cluster.limited(Limit(cancellations=(cancelled,), attempts=1))
    exists: dict[str, bool | None] = {}

    def look(type: ResourceType) -> None:
        try:
            items = next(bounded.pages(type, namespace, labels=labels, metadata_only=True)).items
        except ClusterError as error:
            exists[type.full_name] = False if is_refusal(error) else None
            return
        owners = (maps_at(item, "metadata", "ownerReferences") for item in items)
        has_own = any(not any(owner.get("kind") in _CHECKED_OWNERS for owner in each) for each in owners)
        exists[type.full_name] = has_own or (None if len(items) >= PAGE_SIZE else False)

    def look_at_all() -> None:
        with suppress(ClusterError):
            names = {query.type.full_name for query in checked}
            types = types_with_state(bounded.types(), judge.has_check)
            types = [type for type in types if type.full_name not in names and (type.namespaced or not namespace)]
            exists.update(dict.fromkeys(type.full_name for type in types))
            in_parallel(look, types)
        done.set()

    def note() -> str:
        done.wait(_EXTRA_SECONDS)
        return _in_words(
            dict(exists), (f" -n {namespace}" if namespace else " -A") + (f" -l '{labels}'" * bool(labels))
        )

    cluster.in_background("left-out", look_at_all)
    try:
        reports = check()
        reports.not_checked = note()
        return reports
    except HealthkitError as error:
        if not isinstance(error, ClusterError) and (words := note()):
            raise HealthkitError(f"{error}; {words}") from None
        raise
    finally:
        cancelled.set()


def _in_words(exists: dict[str, bool | None], flags: str) -> str:
    """None stands for a type that may have objects."""
    found = sorted((name for name in exists if exists[name]), key=lambda name: ("." in name, name))
    parts = [", ".join(found[:_MOST_NAMED])] if found else []
    if len(found) > _MOST_NAMED:
        parts.append(f"{len(found) - _MOST_NAMED} more")
    elif None in exists.values():
        parts.append("perhaps other kinds")
    return f"not checked: {' and '.join(parts)}. `healthkit scan{flags}` looks at every kind" if parts else ""

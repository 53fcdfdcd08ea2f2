"""One object in depth, from what a scan holds anyway. It makes no request, so anyone may ask at any rate."""

from __future__ import annotations

import builtins
from collections.abc import Iterator
from dataclasses import replace
from typing import NoReturn

import msgspec

from healthkit.cluster import ClusterError
from healthkit.diagnosis.dispatch import context_for
from healthkit.diagnosis.parts import Part, declared_parts
from healthkit.live.cache import Cache
from healthkit.live.judge import NOT_FOUND
from healthkit.live.parts import MOST_PARTS
from healthkit.live.reader import Query
from healthkit.live.scan.change_search import latest_changes
from healthkit.live.scan.cluster_scan import ClusterScan
from healthkit.model.change import Change
from healthkit.model.errors import UnreadableError
from healthkit.model.identity import ObjectRef
from healthkit.model.report import ResourceReport
from healthkit.model.resource import Resource
from healthkit.model.times import utc_now
from healthkit.model.verdict import Status, Verdict
from healthkit.model.view import secret_without_values

NOT_WATCHED = Verdict(
    Status.UNKNOWN, "it is not among the objects that are watched", reason="NotWatched", source="cluster"
)


class Details(msgspec.Struct, frozen=True):
    """`unlisted` are the reports on those of its `declared` parts, or on itself, that the scan has no verdict on.

    `unread` says which of its parts could not be looked at.
    """

    unlisted: tuple[ResourceReport, ...] = ()
    declared: tuple[ObjectRef, ...] = ()
    changes: tuple[Change, ...] = ()
    unread: str = ""


def details_of(scan: ClusterScan, ref: ObjectRef) -> Details:
    view, evaluator, now = _HeldView(scan.source.cache), scan.source.evaluator, utc_now()
    try:
        resource = view.get(ref)
    except UnreadableError:
        return Details()
    if resource is None:
        return Details() if scan.source.is_stale(ref) else Details((ResourceReport(ref, NOT_FOUND),))
    if not ((item := scan.finder.inventory.items.get(ref.key)) and item.in_scope):
        return Details()
    context = context_for(view, evaluator, now)
    parts = list(declared_parts(resource, context, MOST_PARTS))
    missing = tuple(
        ResourceReport(it.object, replace(NOT_FOUND, message=it.message, reason=it.reason, hint=it.hint))
        for it in parts
        if not isinstance(it, Part)
    )
    declared = tuple(it.ref if isinstance(it, Part) else it.object for it in parts)
    return Details(missing, declared, latest_changes(resource, evaluator, view, now), context.unread)


class _HeldView:
    """Answers from the types that the cache holds whole, and knows nothing of the others."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    def get(self, ref: ObjectRef) -> Resource | None:
        return next(self._select(ref), None) if ref.name else None

    def list(
        self, api_version: str, kind: str, namespace: str = "", *, labels: str = "", fields: str = ""
    ) -> builtins.list[Resource]:
        return [*self._select(ObjectRef(api_version, kind, namespace, ""), labels, fields)]

    def events(self, *arguments: object, **options: object) -> NoReturn:
        raise UnreadableError("Events and logs are not watched")

    log_tail = events

    def _select(self, ref: ObjectRef, labels: str = "", fields: str = "") -> Iterator[Resource]:
        if not (informer := self._cache.whole_type_of(ref)):
            raise UnreadableError(f"{ref.kind} objects are not watched")
        try:
            named = Query.named(informer.query.type, ref)
            found = informer.select(Query(named.type, named.namespace, named.name, labels, fields))
        except ClusterError as error:
            raise UnreadableError(str(error)) from None
        return map(secret_without_values, found) if ref.group_kind == "Secret" else iter(found)

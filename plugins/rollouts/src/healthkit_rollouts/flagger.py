"""Holds a Canary while an analysis is due. Follows Flagger 1.44, pkg/controller/scheduler.go and pkg/canary.

Flagger looks at its target once in each interval, and compares a hash that only Go can work out. So this compares the
target, and the configuration that Flagger tracks, with the `-primary` copies that the last promotion made.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime

import msgspec

from healthkit import GateContext, ObjectRef, Status, UnreadableError, Verdict
from healthkit.toolkit import (
    Resource,
    dig,
    managed_fields,
    map_at,
    maps_at,
    namespace_of,
    parse_duration,
    parse_time,
    text_at,
)

_SUFFIX = "-primary"
_TRACKED_KINDS = {"configmap": "ConfigMap", "secret": "Secret"}
# Keys that Flagger adds to one side, or leaves out of the copy.
_NOT_COPIED = ("flagger-id", "flagger.app/scale-to-zero", "toolkit.fluxcd.io")
_DEFAULT_INTERVAL_SECONDS, _SHORTEST_INTERVAL_SECONDS = 60.0, 10.0
_NEVER = datetime.min.replace(tzinfo=UTC)

Leaf = tuple[tuple[object, ...], object]


class _Comparison(msgspec.Struct, frozen=True):
    """`is_same` is None where the two cannot be compared. `has_more` means that the copy lacks part of the original."""

    ref: ObjectRef
    created: datetime
    written: datetime
    copied: datetime
    is_same: bool | None
    has_more: bool = False


def canary_verdict(canary: Resource, verdict: Verdict, context: GateContext) -> Verdict | None:
    phase = text_at(canary, "status", "phase")
    if phase not in ("Initialized", "Succeeded", "Failed") or verdict.status is Status.SUSPENDED:
        return None
    compared = [_compare(ref, context.get) for ref in _watched_by(canary)]
    if due := next((each for each in compared if _is_due(each, canary, context.now)), None):
        message = f"waiting for Flagger to look at the change to {due.ref}; its phase is still {phase}"
        return Verdict(Status.PROGRESSING, message, reason="AnalysisDue")
    # Going back to what is promoted starts no analysis, so the phase stays Failed.
    promoted = text_at(canary, "status", "lastPromotedSpec")
    is_back = promoted and promoted == text_at(canary, "status", "lastAppliedSpec")
    if phase == "Failed" and is_back and all(map(_is_promoted, compared)):
        message = f"its last analysis failed, and {compared[0].ref} is back at what was promoted before"
        return Verdict(Status.HEALTHY, message, reason="Reverted")
    return None


def is_target(workload: Resource) -> bool:
    """Flagger scales its target up for each analysis, and down after it."""
    return any(entry.get("manager") == "flagger" for entry in maps_at(workload, "metadata", "managedFields"))


def target_verdict(workload: Resource, verdict: Verdict, context: GateContext) -> Verdict | None:
    """Between analyses the target has no pods, so only its Canary says whether its template works."""
    # A later wave may be what mends its Canary.
    if not context.final or verdict.status is not Status.HEALTHY:
        return None
    try:
        canaries = context.view.list("flagger.app/v1beta1", "Canary", namespace_of(workload))
    except UnreadableError:
        return None
    for canary in canaries:
        if next(_watched_by(canary)).key == ObjectRef.of(workload).key and not context.is_skipped(canary):
            own = context.judge(canary)
            said = canary_verdict(canary, own, context) or own
            if said.status in (Status.PROGRESSING, Status.DEGRADED):
                return replace(said, message=f"{ObjectRef.of(canary)}: {said.message}")
    return None


def _watched_by(canary: Resource) -> Iterator[ObjectRef]:
    namespace, named = ObjectRef.of(canary).namespace, map_at(canary, "spec", "targetRef")
    yield ObjectRef(
        text_at(named, "apiVersion") or "apps/v1", text_at(named, "kind"), namespace, text_at(named, "name")
    )
    for tracked in map_at(canary, "status", "trackedConfigs"):
        kind, _, name = tracked.partition("/")
        if kind in _TRACKED_KINDS:
            yield ObjectRef("v1", _TRACKED_KINDS[kind], namespace, name)


def _compare(ref: ObjectRef, find: Callable[[ObjectRef], Resource | None]) -> _Comparison:
    is_config = ref.kind in _TRACKED_KINDS.values()
    path = ("data",) if is_config else ("spec",) if ref.group == "" else ("spec", "template")
    original = find(ref)
    copy = original and find(replace(ref, name=ref.name + _SUFFIX))
    written, copied = _last_write(original, path), _last_write(copy, path)
    created = parse_time(dig(original, "metadata", "creationTimestamp")) or _NEVER
    # We never read a Secret's values, and a Service's copy has addresses of its own.
    if not original or not copy or ref.kind in ("Secret", "Service"):
        return _Comparison(ref, created, written, copied, None)
    ours, theirs = (
        set(map_at(each, *path).items() if is_config else _leaves(dig(each, *path))) for each in (original, copy)
    )
    return _Comparison(ref, created, written, copied, ours == theirs, has_more=not ours <= theirs)


def _is_due(compared: _Comparison, canary: Resource, now: datetime) -> bool:
    looked = max(_last_write(canary, ("status",)), parse_time(dig(canary, "status", "lastTransitionTime")) or _NEVER)
    if text_at(canary, "status", "phase") == "Failed":
        # In this phase Flagger writes the status each time that it looks.
        return compared.written > looked
    # Times are in whole seconds, so a change in the second of Flagger's last write counts as later.
    is_unseen = compared.written > looked or compared.created < compared.written == looked
    if compared.is_same or (compared.is_same is None and not is_unseen):
        return False
    if compared.has_more and is_unseen:
        return True
    # Someone may have edited the copy, or the write changed nothing that counts. Flagger's next look settles it.
    return (now - max(compared.written, looked)).total_seconds() < 2 * _interval(canary)


def _is_promoted(compared: _Comparison) -> bool:
    return _NEVER < compared.written <= compared.copied if compared.is_same is None else compared.is_same


def _interval(canary: Resource) -> float:
    try:
        return max(parse_duration(text_at(canary, "spec", "analysis", "interval")), _SHORTEST_INTERVAL_SECONDS)
    except ValueError:
        return _DEFAULT_INTERVAL_SECONDS


def _last_write(resource: Resource | None, path: tuple[str, ...]) -> datetime:
    """When a manager of that field last changed anything in the object, by the server's clock."""
    # A Secret that is applied as stringData is recorded so.
    paths = [path, ("stringData",)] if path == ("data",) else [path]
    times = (parse_time(it.time) for it in managed_fields(resource) if any(it.fields.has(*each) for each in paths))
    return max(filter(None, times), default=_NEVER)


def _leaves(value: object, path: tuple[object, ...] = ()) -> Iterator[Leaf]:
    """The copy has the suffix on a label's value, and on the names of ConfigMaps and Secrets."""
    if isinstance(value, dict):
        for key, child in value.items():
            if not any(mark in key for mark in _NOT_COPIED):
                yield from _leaves(child, (*path, key))
    elif isinstance(value, list):
        for index, child in enumerate(value):
            yield from _leaves(child, (*path, index))
    elif isinstance(value, str) and "image" not in path:
        yield path, value.removesuffix(_SUFFIX).removesuffix(_SUFFIX)
    elif value is not None:
        yield path, value

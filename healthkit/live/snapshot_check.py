"""`check` on those of a file's objects that the user names as for kubectl, or that a snapshot was taken of."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import cache, partial

from healthkit.checks.evaluator import Evaluator, kinds_of
from healthkit.checks.plugins.kinds import Kinds
from healthkit.cluster import ApiError
from healthkit.diagnosis.wording import some_of
from healthkit.gate.observation import Target
from healthkit.live.check import reports_on
from healthkit.live.clock import Clock
from healthkit.live.overall import add_first
from healthkit.live.scan.inventory import is_ended_pod_of_a_workload
from healthkit.live.scan.scope import Scope, can_have_state
from healthkit.live.select import Selection
from healthkit.live.store import CachedObject
from healthkit.live.sweep import SweptObjects, makes_unknown
from healthkit.live.tracker.snapshot_source import SnapshotSource
from healthkit.live.tracker.tracked import Found, Tracked, Wanted
from healthkit.live.tracker.tracker import Tracker
from healthkit.live.type_names import is_of_type
from healthkit.manifests.dumps.dump import Dump, Index, Read, Unread
from healthkit.model.errors import HealthkitError
from healthkit.model.identity import ObjectRef, is_definition
from healthkit.model.problems import EVERY_TYPE
from healthkit.model.report import Reports, ResourceReport
from healthkit.model.resource import Resource, text_at
from healthkit.model.selectors import matches_labels
from healthkit.model.verdict import Status, Verdict
from healthkit.redaction import Redactor


def check_snapshot(dump: Dump, evaluator: Evaluator, selection: Selection, clock: Clock, *, brief: bool) -> Reports:
    source, wanted = SnapshotSource(dump, evaluator), Wanted(causes=True, findings=True, pods=not brief)
    with Tracker(source, clock, wanted) as tracker:
        if dump.index and not selection.targets:
            reports = _check_as_taken(tracker, dump, dump.index, selection, clock.utc())
        else:
            reports = _check_selected(tracker, dump, selection)
    return Redactor.of_dump(dump.objects).result(reports)


def _check_selected(tracker: Tracker, dump: Dump, selection: Selection) -> Reports:
    kinds, namespace = kinds_of(tracker.source.evaluator), _namespace_of(selection)
    items = [
        tracker.track(Target(ObjectRef.of(each)), given=Found(CachedObject(each)))
        for each in _selected(dump.objects, selection, kinds)
    ]
    types = [type_name for type_name, name in selection.types_and_names() if not name]
    for each in _unread_in(dump.index, namespace) if dump.index else ():
        if any(is_of_type(each.object, type_name, kinds) for type_name in types):
            items.append(_track_unread(tracker, each))
    if not items:
        asked = " ".join([*selection.targets, selection.selector])
        raise HealthkitError(f"no object in the snapshot matches {asked}".strip())
    return _reports(tracker, items)


def _check_as_taken(tracker: Tracker, dump: Dump, index: Index, selection: Selection, now: datetime) -> Reports:
    """Judges what a live check with the snapshot's own selection would have. The rest of the file is evidence."""
    for type_name, reason, message in index.skipped:
        if type_name == EVERY_TYPE:
            raise HealthkitError(
                f"the snapshot may lack pods or workloads ({message or reason}); `scan -f` judges the rest"
            )
    kinds, namespace = kinds_of(tracker.source.evaluator), _namespace_of(selection)
    selector = ",".join(filter(None, (index.selector, selection.selector)))
    by_key = {ObjectRef.of(each).key: each for each in dump.objects}

    def is_meant(ref: ObjectRef) -> bool:
        return namespace in ("", ref.namespace) and matches_labels(by_key.get(ref.key, {}), selector)

    if index.objects is None:
        items = _sweep(tracker, dump, is_meant, now)
    else:
        items = [tracker.track(Target(ref)) for ref in filter(is_meant, index.required)]
    unknown = [
        each
        for each in _unread_in(index, namespace)
        if each.object.name or makes_unknown(each.object, _error_of(each), kinds)
    ]
    items += [_track_unread(tracker, each) for each in unknown]
    if not (items or index.record_faults):
        raise Scope(namespace=namespace, selector=selector).nothing_in("the snapshot")
    reports = _reports(tracker, sorted(items, key=lambda item: item.ref.key))
    add_first(
        reports,
        [ResourceReport(ref, Verdict(Status.DEGRADED, said, reason=why)) for ref, why, said in index.record_faults],
    )
    if left_out := sorted({type_name for type_name, _, _ in index.skipped} - {each.type for each in unknown}):
        reports.not_checked = f"not checked, since the snapshot could not read them: {some_of(left_out)}"
    return reports


def _sweep(tracker: Tracker, dump: Dump, is_meant: Callable[[ObjectRef], bool], now: datetime) -> list[Tracked]:
    evaluator = tracker.source.evaluator
    kinds, has_state = kinds_of(evaluator), cache(partial(can_have_state, evaluator=evaluator))
    swept, items = SweptObjects(kinds, now), []
    for resource in dump.objects:
        ref = ObjectRef.of(resource)
        is_scanned = ref.key not in dump.related and has_state(ref.api_version, ref.kind)
        if is_scanned and is_meant(ref) and not is_ended_pod_of_a_workload(resource, kinds):
            items.append(tracker.track(Target(ref)))
    for news in tracker.drain():
        swept.note(news)
    return swept.checked(items)


def _reports(tracker: Tracker, items: list[Tracked]) -> Reports:
    """Of all that the tracker judges, only these are explained."""
    tracker.finish()
    for item in items:
        tracker.explain(item, item.possible)
    tracker.finish()
    return reports_on(items, tracker.source.evaluator, for_the_gate=True)


def _unread_in(index: Index, namespace: str) -> list[Unread]:
    """A scan that may not list a type in the whole cluster may still have listed it in this namespace."""
    if not namespace:
        return index.unread
    return [
        each
        for each in index.unread
        if each.is_namespaced
        and each.object.namespace in ("", namespace)
        and (each.object.name or Read(each.object.group, each.object.kind, namespace) not in index.answered)
    ]


def _track_unread(tracker: Tracker, unread: Unread) -> Tracked:
    return tracker.track(Target(unread.object), given=Found(CachedObject(None, failure=_error_of(unread))))


def _error_of(unread: Unread) -> ApiError:
    return ApiError(unread.status, "", unread.message)


def _namespace_of(selection: Selection) -> str:
    return "" if selection.all_namespaces else selection.namespace


def _selected(resources: Sequence[Resource], selection: Selection, kinds: Kinds) -> Iterator[Resource]:
    definitions = list(filter(is_definition, resources))
    namespace = _namespace_of(selection) if selection.targets else ""

    def is_meant(ref: ObjectRef, type_name: str) -> bool:
        is_here = not namespace or ref.namespace in ("", namespace)
        return is_here and (not type_name or is_of_type(ref, type_name, kinds, definitions))

    for type_name, name in selection.types_and_names() or [("", "")]:
        if name:
            namesakes = {ObjectRef.of(each): each for each in resources if text_at(each, "metadata", "name") == name}
            found = [ref for ref in namesakes if is_meant(ref, type_name)]
            yield namesakes[_only_one(found, f"{type_name}/{name}", namespace, list(namesakes))]
        else:
            of_type = (each for each in resources if is_meant(ObjectRef.of(each), type_name))
            yield from (each for each in of_type if matches_labels(each, selection.selector))


def _only_one(found: list[ObjectRef], asked: str, namespace: str, namesakes: list[ObjectRef]) -> ObjectRef:
    """Without a `namespace`, the name must be the only one of its type in the file."""
    # As on a cluster, `service` is the core kind and not Knative's.
    found = [ref for ref in found if not ref.group] or found
    if len(found) == 1:
        return found[0]
    if found:
        raise HealthkitError(f"{asked} could be {_spelled(found)}; choose with -n or TYPE.GROUP")
    place = f' in the namespace "{namespace}"' if namespace else ""
    others = f"; it has {_spelled(namesakes)}" if namesakes else ""
    raise HealthkitError(f"the snapshot has no {asked}{place}{others}")


def _spelled(refs: list[ObjectRef]) -> str:
    return ", ".join(
        f"{ref.kind.lower()}{'.' if ref.group else ''}{ref.group}/{ref.name}"
        + (f" in {ref.namespace}" if ref.namespace else "")
        for ref in refs[:5]
    )

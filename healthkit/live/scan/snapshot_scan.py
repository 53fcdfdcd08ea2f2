"""The scan of the objects in a file."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

from healthkit.checks.evaluator import Evaluator
from healthkit.diagnosis.wording import counted
from healthkit.gate.observation import Target
from healthkit.live.clock import Clock
from healthkit.live.scan.finder import SOUGHT, ProblemFinder, problems_of
from healthkit.live.scan.installation_scan import record_problem
from healthkit.live.scan.scope import Scope, can_have_state, scanned_labels
from healthkit.live.scan.silenced_kinds import notes_on_unknown_kinds
from healthkit.live.scan.triage import refuse_unknown_owners
from healthkit.live.tracker.snapshot_source import SnapshotSource
from healthkit.live.tracker.tracker import Tracker
from healthkit.manifests.dumps.dump import Dump, Index
from healthkit.model.cause import Cause
from healthkit.model.identity import ObjectRef, group_kind
from healthkit.model.problems import EVERY_TYPE, UNREADABLE, Problem, Problems, Skipped, worst_first
from healthkit.model.selectors import matches_labels
from healthkit.redaction import Redactor


def scan_snapshot(
    dump: Dump, evaluator: Evaluator, scope: Scope, clock: Clock, note: Callable[[str], None] = lambda text: None
) -> Problems:
    """Without a namespace in the scope, it looks at the whole file, or at what the scan of a snapshot did."""
    has_state = cache(partial(can_have_state, evaluator=evaluator))
    labels_of = cache(partial(scanned_labels, evaluator=evaluator))
    index = dump.index or Index(time=clock.utc())
    names_objects = scope.objects is not None
    if not names_objects and index.objects is not None:
        scope = replace(scope, objects=frozenset(index.objects))
    scope = replace(scope, selector=",".join(filter(None, (index.selector, scope.selector))))
    if scope.all_namespaces:
        # A file vouches only for the namespaces that are in it.
        scope = replace(scope, all_namespaces=False, namespace="")

    def is_here(ref: ObjectRef) -> bool:
        return scope.namespace in ("", ref.namespace) and ref.key not in dump.related

    def dated(problem: Problem) -> Problem:
        if problem.since < clock.utc().replace(microsecond=0):
            return problem
        return replace(problem, since=min(problem.since, index.began.get(problem.id, problem.since)))

    with Tracker(SnapshotSource(dump, evaluator), clock, SOUGHT) as tracker:
        for resource in dump.objects:
            labels = labels_of((ref := ObjectRef.of(resource)).api_version, ref.kind)
            is_scanned = matches_labels(resource, labels) if labels else has_state(ref.api_version, ref.kind)
            if is_scanned and is_here(ref) and ref.key not in tracker.items:
                tracker.track(Target(ref), key=ref.key)
        finder = ProblemFinder(index.cluster, tracker, scope, clock)
        if scope.owner_label:
            namespaces = (it for it in dump.objects if group_kind(it) == "Namespace")
            finder.triage.take_namespaces(namespaces, Skipped(index.cluster, "namespaces", "NotInSnapshot"))
        required = list(filter(is_here, index.required) if dump.index else scope.objects or ())
        finder.expect(required, required)
        finder.finish_first_round()
    problems = problems_of([finder])
    finder.triage.add((record_problem(Cause(*it), finder.triage, clock.utc()) for it in index.record_faults), problems)
    problems[:] = sorted(map(dated, problems), key=worst_first)
    problems.silenced = tuple(map(dated, problems.silenced))
    skipped = {*finder.skipped(evaluator), *(Skipped(index.cluster, *each) for each in index.skipped)}
    if dump.unreadable:
        skipped.add(Skipped("", counted(len(dump.unreadable), "file"), UNREADABLE, dump.unreadable[0]))
    if dump.lacks_workloads:
        skipped.add(Skipped(index.cluster, EVERY_TYPE, UNREADABLE, "some of its pods or workloads may be missing"))
    problems.skipped, problems.time = tuple(sorted(skipped)), clock.utc()
    if silences := finder.triage.silences:
        present = {(it["apiVersion"], it["kind"]): it for it in dump.objects}.values()
        for text in notes_on_unknown_kinds(silences, list(map(ObjectRef.of, present)), evaluator, are_all=False):
            note(text)
    refuse_unknown_owners([finder.triage], scope)
    if not problems.scanned and not names_objects and (scope.namespace or scope.selector or not dump.index):
        raise scope.nothing_in("the snapshot")
    return Redactor.of_dump(dump.objects).result(problems)

"""Chooses the diagnoses that apply to a resource, and runs them. A finding never changes a verdict."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

from healthkit.checks.evaluator import Evaluator, registry_of
from healthkit.checks.plugins.api import Diagnosis
from healthkit.checks.plugins.results import what_happened
from healthkit.checks.registry import Registered, Registry
from healthkit.checks.snapshot_view import NotInSnapshotError
from healthkit.diagnosis.context import DiagnosisContext
from healthkit.diagnosis.default_causes import default_causes, failing_parts, related_causes
from healthkit.diagnosis.guards import described, guarded
from healthkit.diagnosis.parts import can_have_parts
from healthkit.diagnosis.root_cause import with_next_steps
from healthkit.diagnosis.wording import quote
from healthkit.model.cause import Cause, not_terminal
from healthkit.model.errors import PluginError, UnreadableError
from healthkit.model.identity import ObjectRef, group_kind, is_built_in
from healthkit.model.resource import Resource, is_terminating
from healthkit.model.verdict import NO_STATUS, Severity, Status, Verdict
from healthkit.model.view import View

DIAGNOSIS_FAILED = "DiagnosisFailed"
_TELL_THE_AUTHOR = "Report this to the plugin's author."
_BY_DEFAULT = Registered(Diagnosis("*", related_causes), is_bundled=True)
_IN_PARTS = Registered(Diagnosis("*", failing_parts, at_gate=False), is_bundled=True)


def needs_causes(resource: Resource, verdict: Verdict, evaluator: Evaluator) -> bool:
    """Whether `diagnose` may find something. A Healthy workload has causes while a pod is between two crashes."""
    if verdict.status is Status.HEALTHY:
        is_untouched = verdict.reason == NO_STATUS and not is_built_in(ObjectRef.of(resource).group)
        return is_untouched or bool(_diagnoses(registry_of(evaluator), resource, verdict))
    return not _is_only_a_manifest(resource, verdict)


def diagnose(
    resource: Resource, verdict: Verdict, *, view: View, evaluator: Evaluator, now: datetime
) -> tuple[Cause, ...]:
    """The causes behind a verdict. Never raises."""
    if not needs_causes(resource, verdict, evaluator):
        return ()
    context = context_for(view, evaluator, now)
    return with_next_steps(context.causes_of(resource, verdict)) + context.gaps(ObjectRef.of(resource))


def causes_for_gate(part: Resource, verdict: Verdict, walk: DiagnosisContext) -> tuple[Cause, ...]:
    """A part's causes, by a search of its own: it has the whole of the bounds, and its gaps are not the walk's."""
    return diagnose(part, verdict, view=walk.view, evaluator=walk._evaluator, now=walk._now)


def has_own_diagnosis(resource: Resource, verdict: Verdict, walk: DiagnosisContext) -> bool:
    chosen = _diagnoses(registry_of(walk._evaluator), resource, verdict)
    return any(each.diagnosis.replaces_default for each in chosen)


def may_have_findings(resource: Resource, verdict: Verdict, evaluator: Evaluator) -> bool:
    return bool(_finders(evaluator, resource, verdict))


def findings_of(
    resource: Resource, verdict: Verdict, *, view: View, evaluator: Evaluator, now: datetime
) -> tuple[tuple[Cause, ...], bool]:
    """The findings, and whether they can change with `now` alone, as when a young object is given time to settle.

    Never raises, and reads nothing for a kind that can have none. What it cannot read gives no finding.
    """
    if not (finders := _finders(evaluator, resource, verdict)):
        return (), False
    context = context_for(view, evaluator, now)
    return _findings(finders, resource, verdict, context), context._uses_time


def may_have_gate_findings(resource: Resource, verdict: Verdict, evaluator: Evaluator) -> bool:
    return bool(_finders(evaluator, resource, verdict, at_gate=True))


def gate_findings(
    resource: Resource, verdict: Verdict, inputs: Sequence[Resource], *, view: View, evaluator: Evaluator, now: datetime
) -> tuple[Cause, ...]:
    """The findings that hold the end of a sync or a wait: the certain ones that are critical.

    `inputs` are the manifests that came with it. A search that failed gives a cause that is not certain.
    """
    finders = _finders(evaluator, resource, verdict, at_gate=True)
    every = _findings(finders, resource, verdict, context_for(view, evaluator, now, inputs))
    holding = tuple(each for each in every if each.certain and each.severity == Severity.CRITICAL)
    return holding or tuple(replace(each, certain=False) for each in every if each.reason == DIAGNOSIS_FAILED)


def context_for(
    view: View, evaluator: Evaluator, now: datetime, manifests: Sequence[Resource] | None = None
) -> DiagnosisContext:
    explain = partial(_explain, registry_of(evaluator))
    return DiagnosisContext(
        view, now, evaluator, explain=explain, explain_by_default=default_causes, manifests=manifests
    )


def _is_only_a_manifest(resource: Resource, verdict: Verdict) -> bool:
    return verdict.status is Status.MISSING and not resource.get("status")


def _diagnoses(registry: Registry, resource: Resource, verdict: Verdict) -> list[Registered]:
    of_its_kind = registry.diagnoses_for(group_kind(resource))
    return _chosen(of_its_kind, resource, verdict, by_default=verdict.status is not Status.HEALTHY)


def _finders(evaluator: Evaluator, resource: Resource, verdict: Verdict, *, at_gate: bool = False) -> list[Registered]:
    if is_terminating(resource) or _is_only_a_manifest(resource, verdict):
        return []
    registry = registry_of(evaluator)
    known = registry.findings_for(group_kind(resource))
    if at_gate:
        # These are picked first, so that a gate never pays for the `when` of the others.
        return _chosen((each for each in known if each.diagnosis.at_gate), resource, verdict, by_default=True)
    chosen = _chosen(known, resource, verdict, by_default=True)
    has_parts = verdict.status is Status.HEALTHY and can_have_parts(ObjectRef.of(resource), registry.kinds)
    return [_IN_PARTS, *chosen] if has_parts else chosen


def _chosen(known: Iterable[Registered], resource: Resource, verdict: Verdict, *, by_default: bool) -> list[Registered]:
    """An installed plugin's `when` is asked later, behind the guards."""
    return [
        each
        for each in known
        if (by_default if (when := each.diagnosis.when) is None else not each.is_bundled or when(resource, verdict))
    ]


def _explain(registry: Registry, resource: Resource, verdict: Verdict, context: DiagnosisContext) -> list[Cause]:
    causes: list[Cause] = []
    is_replaced = False
    for each in _diagnoses(registry, resource, verdict):
        found = _call(each, resource, verdict, context)
        causes += found or ()
        is_replaced |= found is not None and each.diagnosis.replaces_default
    return causes if is_replaced else causes + (_call(_BY_DEFAULT, resource, verdict, context) or [])


def _findings(
    finders: list[Registered], resource: Resource, verdict: Verdict, context: DiagnosisContext
) -> tuple[Cause, ...]:
    def find(resource: Resource, verdict: Verdict, context: DiagnosisContext) -> Iterator[Cause]:
        for each in finders:
            yield from _call(each, resource, verdict, context, must_read=True) or ()

    return with_next_steps(not_terminal(context._run(find, resource, verdict)))


def _call(
    known: Registered, resource: Resource, verdict: Verdict, context: DiagnosisContext, *, must_read: bool = False
) -> list[Cause] | None:
    """Its causes, those before a failure included. None if its `when` declines.

    With `must_read`, a read that raises is a failure, and not a gap.
    """
    diagnosis, found = known.diagnosis, list[Cause]()
    hint = "Please report this bug in healthkit." if known.is_bundled else _TELL_THE_AUTHOR
    try:
        if known.is_bundled:
            found.extend(diagnosis.explain(resource, verdict, context))
        elif not guarded(diagnosis, resource, verdict, context, found.append):
            return None
        return found
    except UnreadableError as error:
        if not must_read or isinstance(error, NotInSnapshotError):
            context.note_gap(error)
            return found
        how, hint = f"could not read what it needs: {error}", "To see further, allow that read."
    except PluginError as error:
        return [*found, _failure(resource, str(error), _TELL_THE_AUTHOR)]
    except Exception as error:
        how = what_happened(error)
    return [*found, _failure(resource, f"{described(diagnosis)} {how}", hint)]


def _failure(resource: Resource, message: str, hint: str) -> Cause:
    hint = f"The verdict stands. {hint}"
    return Cause(ObjectRef.of(resource), DIAGNOSIS_FAILED, quote(message), hint=hint, remark=True)

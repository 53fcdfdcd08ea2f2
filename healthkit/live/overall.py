"""The overall status of some reports, and when none may be given."""

from collections.abc import Iterable, Sequence

from healthkit.checks.broken_plugins import refuse_broken_plugins
from healthkit.checks.evaluator import Evaluator
from healthkit.model.identity import is_built_in
from healthkit.model.report import Reports, ResourceReport
from healthkit.model.verdict import Status


def summed_up(each: Iterable[ResourceReport], counts: Sequence[bool], evaluator: Evaluator) -> Reports:
    """Raises if the generic check has passed an object that a plugin which did not load might have judged."""
    reports = Reports(each)
    reports.status = Status.worst({it.verdict.status for it, counted in zip(reports, counts, strict=True) if counted})
    reports.left_out = counts.count(False)
    guesses = (it for it in reports if it.verdict.source == "generic" and not is_built_in(it.object.group))
    if reports.status in (Status.HEALTHY, Status.SUSPENDED) and any(guesses):
        refuse_broken_plugins(evaluator)
    return reports


def add_first(reports: Reports, others: Sequence[ResourceReport]) -> None:
    """For what the record of an app or a release says of its last operation."""
    reports[:0] = others
    reports.status = Status.worst([reports.status, *(each.verdict.status for each in others)])

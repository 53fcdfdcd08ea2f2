"""Recognises work that runs to completion, such as a job or a backup, and reads how far it has got."""

from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Any

from healthkit.checks.generic.evidence import Evidence, Weight
from healthkit.checks.generic.words import words_of
from healthkit.model.resource import int_at
from healthkit.model.verdict import Status, Verdict

_ALWAYS_WORK = frozenset({"backup", "execution", "job", "restore", "run"})
# A Task or a Workflow may be only a template, which never gets a status.
_OFTEN_WORK = frozenset({"build", "experiment", "export", "import", "migration", "scan", "task", "test", "workflow"})
_REPEATS = frozenset({"auto", "continuous", "cron", "periodic", "recurring", "scaled", "scheduled", "scrape"})
_SCHEDULES = ("schedule", "schedules", "cron", "cronSchedule", "cronExpression")
_STARTS = ("startTime", "startTimestamp", "startedAt")
_ENDS = ("completionTime", "completionTimestamp", "completedAt", "endTime", "finishTime", "finishedAt")


def runs_to_completion(kind: str, spec: dict[str, Any], fields: Collection[str]) -> bool:
    """`fields` are those of the status in the kind's CRD, if it is known."""
    last = _last_word(kind)
    if last is None or any(map(spec.get, _SCHEDULES)):
        return False
    return last in _ALWAYS_WORK or last in _OFTEN_WORK or _has_start_and_completion(fields)


def must_report(kind: str, fields: Collection[str], status: dict[str, Any]) -> bool:
    """Whether work whose status says nothing about its progress is sure to say so later."""
    if not fields:
        return not status and _last_word(kind) in _ALWAYS_WORK
    signs = ("phase", "state", "conditions", "succeeded", *_ENDS) if _last_word(kind) in _ALWAYS_WORK else _ENDS
    return any(sign in fields for sign in signs) and not any(map(status.get, _ENDS))


def _has_start_and_completion(fields: Collection[str]) -> bool:
    # An endTime alone may be when a lease or a window expires.
    return any(start in fields for start in _STARTS) and any(end in fields for end in _ENDS if end != "endTime")


@lru_cache(maxsize=512)
def _last_word(kind: str) -> str | None:
    """None for a kind that is named like a schedule. A ServiceExport is no export that ends, either."""
    words = words_of(kind)
    if not words or not _REPEATS.isdisjoint(words) or words[-2:] in (["service", "export"], ["service", "import"]):
        return None
    return words[-1]


def completion_evidence(status: dict[str, Any]) -> Iterator[Evidence]:
    ended = any(map(status.get, _ENDS))
    succeeded, failed = int_at(status, "succeeded") or 0, int_at(status, "failed") or 0
    wanted = int_at(status, "desired") or int_at(status, "total") or 0
    active = int_at(status, "active") or int_at(status, "running") or 0
    counts = f"{succeeded} succeeded, {failed} failed"
    if ended and failed and succeeded < max(wanted, 1):
        yield Evidence(Weight.DETAIL, Verdict(Status.DEGRADED, f"ended with {counts}", reason="Failed"))
    elif (ended and succeeded) or 0 < wanted <= succeeded:
        yield Evidence(Weight.DETAIL, Verdict(Status.HEALTHY, counts, reason="Completed"))
    elif not ended and (active or wanted):
        yield Evidence(Weight.DETAIL, Verdict(Status.PROGRESSING, f"{active} running, {counts}", reason="Running"))
    elif not ended and any(map(status.get, _STARTS)):
        yield Evidence(Weight.HINT, Verdict(Status.PROGRESSING, "started and not completed", reason="Running"))

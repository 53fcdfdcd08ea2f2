"""Weighs all that the status of an unfamiliar kind says."""

from typing import Any

from healthkit.checks.generic.conditions import condition_evidence
from healthkit.checks.generic.evidence import Evidence, Weight
from healthkit.checks.generic.fields import buried_trouble, field_evidence
from healthkit.checks.generic.words import runs_to_completion
from healthkit.model.resource import Resource, int_at, text_at
from healthkit.model.verdict import Status, Verdict

# A pause explains why something is not ready, so here it outranks Progressing.
_MOST_TELLING_FIRST = (Status.DEGRADED, Status.SUSPENDED, Status.UNKNOWN, Status.PROGRESSING, Status.HEALTHY)


def judge_status(resource: Resource, status: dict[str, Any]) -> Verdict | None:
    """None when it gives nothing to go on."""
    one_off = runs_to_completion(text_at(resource, "kind"))
    evidence = [
        *condition_evidence(status, int_at(resource, "metadata", "generation"), one_off=one_off),
        *field_evidence(resource, status, one_off=one_off),
    ] or list(buried_trouble(status, one_off=one_off))
    return _weigh(evidence) if evidence else None


def _weigh(evidence: list[Evidence]) -> Verdict | None:
    """The weightiest evidence decides, and Healthy needs all of it to agree."""
    top = max(each.weight for each in evidence)
    verdict = min((each.verdict for each in evidence if each.weight == top), key=_rank)
    if top is Weight.HINT and verdict.status is Status.HEALTHY:
        return None  # Failed=False does not say that it works
    if top is Weight.SUMMARY and verdict.status is Status.PROGRESSING:
        # The summary says that it is not ready; a detail may say that this is because something failed.
        return next((each.verdict for each in evidence if each.verdict.status is Status.DEGRADED), verdict)
    return verdict


def _rank(verdict: Verdict) -> int:
    return _MOST_TELLING_FIRST.index(verdict.status)

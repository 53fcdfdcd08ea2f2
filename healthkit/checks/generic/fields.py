"""What the phase, flags, errors and counts in the status of an unfamiliar kind say."""

from collections.abc import Iterator
from typing import Any

from healthkit.checks.generic.evidence import Evidence, Weight
from healthkit.checks.generic.words import Tone, as_reason, tone_of
from healthkit.model.resource import Resource, int_at, text_at
from healthkit.model.verdict import Status, Verdict

_STATE_FIELDS = ("phase", "state", "status", "health")
_STATE_SUFFIXES = ("Phase", "State", "Status", "Health")
_NOT_CURRENT_PREFIXES = ("desired", "target", "requested", "previous", "prev", "next")
_FLAGS = ("ready", "readyToUse", "healthy", "available", "attached")
_ERROR_FIELDS = ("error", "errorMessage", "errorMsg", "errMsg", "lastError", "failureMessage", "failureReason")
_LONGEST_STATE = 200
_STATUSES = {
    Tone.GOOD: Status.HEALTHY,
    Tone.RUNNING: Status.HEALTHY,
    Tone.BUSY: Status.PROGRESSING,
    Tone.NOT_READY: Status.PROGRESSING,
    Tone.PAUSED: Status.SUSPENDED,
    Tone.FAILED: Status.DEGRADED,
}


def field_evidence(resource: Resource, status: dict[str, Any], *, one_off: bool) -> Iterator[Evidence]:
    for field, value in status.items():
        if field in _STATE_FIELDS:
            yield from _state(field, value, status, Weight.SUMMARY, one_off)
        elif field in _FLAGS and (isinstance(value, bool) or value in ("True", "true", "False", "false")):
            yield _flag(field, value in (True, "True", "true"), status)
        elif field in _ERROR_FIELDS:
            if words := value.strip() if isinstance(value, str) else text_at(value, "message"):
                # A detail, since controllers often leave the last error in place after they recover.
                yield Evidence(Weight.DETAIL, Verdict(Status.DEGRADED, words, reason="Error"))
        elif isinstance(field, str) and field.endswith(_STATE_SUFFIXES) and not field.startswith(_NOT_CURRENT_PREFIXES):
            yield from _state(field, value, status, Weight.DETAIL, one_off)
    yield from _replicas(resource, status)
    if one_off and status.get("startTime") and not status.get("completionTime"):
        yield Evidence(Weight.HINT, Verdict(Status.PROGRESSING, "started and not completed", reason="Running"))


def nested_trouble(holder: dict[str, Any], *, one_off: bool, depth: int = 2) -> Iterator[Evidence]:
    """States further down, such as `lastOperation.state`. They describe a part, so only bad news counts."""
    for name, part in holder.items():
        if isinstance(part, dict):
            for evidence in _state(name, part, holder, Weight.DETAIL, one_off):
                if evidence.weight is Weight.DETAIL and evidence.verdict.status is not Status.HEALTHY:
                    yield evidence
            if depth > 1:
                yield from nested_trouble(part, one_off=one_off, depth=depth - 1)


def _state(field: str, value: object, holder: dict[str, Any], weight: Weight, one_off: bool) -> Iterator[Evidence]:
    if isinstance(value, dict):
        holder = value
        value = next(filter(None, (text_at(value, inner) for inner in _STATE_FIELDS)), None)
    if not isinstance(value, str) or len(value) > _LONGEST_STATE:
        return
    if not value:
        if weight is Weight.SUMMARY:
            yield Evidence(Weight.HINT, Verdict(Status.PROGRESSING, f"its {field} is not set yet", reason="Pending"))
        return
    message = _explained(f"{field} is {value}", holder)
    tone = tone_of(value)
    if tone is Tone.RUNNING and one_off:
        tone = Tone.BUSY
    if tone in _STATUSES:
        yield Evidence(weight, Verdict(_STATUSES[tone], message, reason=as_reason(value, _STATUSES[tone].value)))
    elif value.lower() == "unknown":
        yield Evidence(Weight.DETAIL, Verdict(Status.UNKNOWN, message, reason="Unknown"))
    else:
        # Progressing rather than Unknown: it may be a slow step, which deserves the whole deadline.
        verdict = Verdict(Status.PROGRESSING, f"{message}; nothing says that it is ready", reason="Inconclusive")
        yield Evidence(Weight(weight - 1), verdict)


def _flag(field: str, value: bool, status: dict[str, Any]) -> Evidence:
    if value:
        return Evidence(Weight.SUMMARY, Verdict(Status.HEALTHY, f"{field} is true", reason="Ready"))
    message = _explained(f"{field} is false", status)
    return Evidence(Weight.SUMMARY, Verdict(Status.PROGRESSING, message, reason="NotReady"))


def _replicas(resource: Resource, status: dict[str, Any]) -> Iterator[Evidence]:
    wanted = int_at(resource, "spec", "replicas")
    if wanted is None:
        wanted = int_at(status, "replicas")
    ready = int_at(status, "readyReplicas")
    if ready is None:
        ready = int_at(status, "availableReplicas")
    # A count of zero is usually left out, so only its neighbours show that the kind has one.
    if ready is None and ("updatedReplicas" in status or int_at(status, "unavailableReplicas")):
        ready = 0
    if wanted is None or ready is None:
        return
    updated, total = int_at(status, "updatedReplicas"), max(int_at(status, "replicas") or 0, wanted)
    message = f"{ready} of {wanted} replicas ready"
    if ready < wanted:
        yield Evidence(Weight.SUMMARY, Verdict(Status.PROGRESSING, message, reason="PodsUnavailable"))
    elif updated is not None and updated < total:
        message = f"{updated} of {total} replicas updated"
        yield Evidence(Weight.SUMMARY, Verdict(Status.PROGRESSING, message, reason="RollingOut"))
    else:
        yield Evidence(Weight.DETAIL, Verdict(Status.HEALTHY, message, reason="Available"))


def _explained(summary: str, holder: dict[str, Any]) -> str:
    words = text_at(holder, "message").strip() or text_at(holder, "reason") or text_at(holder, "description")
    return f"{summary}: {words}" if words else summary

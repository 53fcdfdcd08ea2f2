"""Answers one request to the gate, for `healthkit gate` and `POST /v1/gate`. It keeps nothing."""

import math
from dataclasses import replace

from healthkit.checks.broken_plugins import refuse_broken_plugins
from healthkit.checks.evaluator import Evaluator
from healthkit.gate.decision import gate
from healthkit.gate.observation import Observation, Target, placeholder
from healthkit.gate.request import read_request
from healthkit.gate.rules import GATE_SKIPPED
from healthkit.gate.state import read_state
from healthkit.gate.waiting import report_of
from healthkit.live.judge import NOT_FOUND
from healthkit.live.snapshot_gate import observe_snapshot
from healthkit.live.tracker.snapshot_source import NOT_GIVEN
from healthkit.model import json_types as form
from healthkit.model.errors import InputError
from healthkit.model.identity import ObjectRef
from healthkit.model.json_forms import cause_json, object_json
from healthkit.model.ruling import Outcome, Ruling
from healthkit.model.times import utc_now
from healthkit.redaction import Redactor


def answer_request(text: str, file: str, evaluator: Evaluator, *, seconds: float = math.inf) -> form.Decision:
    """`seconds` is the time for all the checks together. Raises InputError."""
    refuse_broken_plugins(evaluator)
    request = read_request(text, file)
    now, given = request.now or utc_now(), (request.objects, request.related, request.applied)
    observed = observe_snapshot(*given, evaluator=evaluator, now=now, listed=request.listed, seconds=seconds)
    try:
        observed += _dropped(observed, request.state) if request.state else ()
        decision = gate(observed, now=now, policy=request.policy, previous=request.state)
    except InputError as error:
        raise InputError(error.cause, file) from None
    redactor = Redactor.of_dump(resource for resources in given for resource in resources)
    shown = redactor.result(replace(decision, rulings=()))
    return {
        "version": 1,
        "outcome": shown.outcome,
        "reason": shown.reason,
        "message": shown.message,
        "timedOut": shown.timed_out,
        # Rounded up, so that the timer has run out by then.
        "recheckAfter": None if shown.recheck_after is None else math.ceil(round(shown.recheck_after, 3)),
        "rulings": [_ruling_json(*each, redactor) for each in zip(observed, decision.rulings, strict=True)],
        "state": decision.state,
    }


def _dropped(observed: list[Observation], state: str) -> list[Observation]:
    """What an earlier request of the wave had, and this one has not. Someone may have deleted it."""
    present = {ObjectRef.of(seen.resource).key for seen in observed}
    earlier = [key for key, _ in read_state(state).timers]
    if present.isdisjoint(earlier):
        return []  # the gate refuses that state
    gone = replace(NOT_FOUND, message="it was in an earlier request of this wave, and is not among the objects now")
    # The state has no API versions.
    refs = (ObjectRef(f"{key[0]}/v1".lstrip("/"), *key[1:]) for key in earlier if key not in present)
    return [Observation(placeholder(ref), gone) for ref in refs]


def _ruling_json(seen: Observation, ruling: Ruling, redactor: Redactor) -> form.Ruling:
    report = redactor.result(report_of(Target(ruling.object), seen, ruling))
    ruling = redactor.result(_with_assumptions(seen, ruling))
    return {
        "object": object_json(ruling.object),
        "outcome": ruling.outcome,
        "reason": ruling.reason,
        "message": ruling.message,
        "assumed": ruling.assumed,
        "warning": ruling.warning,
        "status": report.verdict.status,
        "hint": report.verdict.hint,
        "link": report.verdict.link,
        "causes": list(map(cause_json, report.causes)),
    }


def _with_assumptions(seen: Observation, ruling: Ruling) -> Ruling:
    """A pass that rests on what the request left out is assumed, whatever else the gate has to say of it."""
    gaps = [each.message for each in seen.findings or () if each.reason == NOT_GIVEN]
    if seen.unread_parts and not gaps:
        gaps = [f"not all of its parts were checked: {seen.unread_parts}"]
    if not gaps or ruling.outcome is not Outcome.PASS or ruling.reason == GATE_SKIPPED:
        return ruling
    warnings = dict.fromkeys(filter(None, (ruling.warning, f"{ruling.object}: {gaps[0]}")))
    return replace(ruling, assumed=True, warning="; ".join(warnings))

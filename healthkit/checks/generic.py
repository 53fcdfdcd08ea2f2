"""Judges a kind that has no check of its own."""

from healthkit.checks.check import Context
from healthkit.model.conditions import find_condition, is_true
from healthkit.model.resource import Resource, text_at
from healthkit.model.verdict import Status, Verdict


def generic(resource: Resource, context: Context) -> Verdict:
    stalled = find_condition(resource, "Stalled")
    if is_true(stalled):
        return Verdict(Status.DEGRADED, text_at(stalled, "message") or "stalled", reason="Stalled", terminal=True)
    ready = find_condition(resource, "Ready")
    if ready is None:
        return Verdict(Status.HEALTHY, reason="NoStatus")
    if is_true(ready):
        return Verdict(Status.HEALTHY, text_at(ready, "message"), reason="Ready")
    return Verdict(Status.PROGRESSING, text_at(ready, "message") or "not ready", reason="NotReady")

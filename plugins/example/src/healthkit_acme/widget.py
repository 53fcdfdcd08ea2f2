"""A Widget serves from a WidgetPool for as long as its licence lasts."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from healthkit import Cause, Context, DiagnosisContext, ObjectRef, Status, Verdict


def widget(resource: dict[str, Any], context: Context) -> Verdict:
    status = resource.get("status") or {}
    expiry = status.get("licenceExpiry")
    if expiry and datetime.fromisoformat(expiry) <= context.now:
        return Verdict(Status.DEGRADED, f"its licence expired at {expiry}", reason="LicenceExpired", terminal=True)
    if status.get("serving"):
        return Verdict(Status.HEALTHY, "serving")
    return Verdict(Status.PROGRESSING, "waiting for a place in its pool", reason="NotServing")


def explain_widget(resource: dict[str, Any], verdict: Verdict, context: DiagnosisContext) -> Iterator[Cause]:
    name = (resource.get("spec") or {}).get("pool")
    if verdict.reason != "NotServing" or not name:
        return
    ref = ObjectRef("acme.example.com/v1", "WidgetPool", ObjectRef.of(resource).namespace, name)
    pool = context.view.get(ref)
    if pool is None:
        yield Cause(ref, "PoolNotFound", "it does not exist", hint="Create it, or change the Widget's spec.pool.")
    elif cause := context.follow(pool):
        yield cause

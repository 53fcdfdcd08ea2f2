"""The JSON form of each result, for the commands and the server.

json_types.py declares their keys, and mypy holds the two together. Deriving them from it takes twice as long.
The standard library writes them: msgspec cannot write ASCII, and refuses a lone surrogate.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from healthkit.model.cause import Cause, with_log
from healthkit.model.change import Change
from healthkit.model.identity import ObjectRef
from healthkit.model.problems import Problem, ProblemEvent, Problems, Skipped
from healthkit.model.report import ResourceReport, full_message, is_assumed
from healthkit.model.results import App, AppStatus, Result, Revision, RunStatus, Span
from healthkit.model.silence import Silence
from healthkit.model.times import format_time
from healthkit.model.verdict import Severity, Status

if TYPE_CHECKING:
    from healthkit.model import json_types as form

Json = Mapping[str, object]


def object_json(ref: ObjectRef) -> form.Object:
    return {"apiVersion": ref.api_version, "kind": ref.kind, "namespace": ref.namespace, "name": ref.name}


def cause_json(cause: Cause) -> form.Cause:
    shown: form.Cause = {
        "object": object_json(cause.object),
        "reason": cause.reason,
        "message": with_log(cause.message, cause.log),
        "hint": cause.hint,
        "link": cause.link,
        "terminal": bool(cause.terminal),
        "certain": bool(cause.certain),
        "fault": bool(cause.fault),
        "severity": Severity(cause.severity) if cause.severity else None,
        "since": format_time(cause.since) if cause.since else None,
        "causes": list(map(cause_json, cause.causes)),
    }
    if cause.context:
        shown["context"] = cause.context
    return shown


def report_json(report: ResourceReport) -> form.Report:
    verdict = report.verdict
    extras: form.ReportExtras = {"result": report.result} if report.result else {}
    if is_assumed(report):
        extras["assumed"] = True
    return {
        **object_json(report.object),
        "status": verdict.status,
        "reason": verdict.reason,
        "message": full_message(report),
        "hint": verdict.hint,
        "link": verdict.link,
        "severity": Severity(verdict.severity) if verdict.severity else None,
        "terminal": bool(verdict.terminal),
        "blocking": bool(verdict.blocking),
        "source": verdict.source,
        **extras,
        "causes": list(map(cause_json, report.causes)),
    }


def check_json(status: Status, reports: Iterable[ResourceReport]) -> form.Check:
    return {"version": 1, "status": status, "resources": list(map(report_json, reports))}


def explain_json(status: Status, reports: Iterable[ResourceReport]) -> form.Explain:
    resources: list[form.ExplainedReport] = [
        {**report_json(each), "findings": list(map(cause_json, each.findings))} for each in reports
    ]
    return {"version": 1, "status": status, "resources": resources}


def result_json(result: Result, *, dry_run: bool = False) -> form.Result:
    """What `wait`, `sync`, `rollback`, `delete` and `terminate` print."""
    extras: form.ResultExtras = {}
    if result.deferred:
        extras["deferred"] = list(map(object_json, result.deferred))
    if result.timeline:
        extras["timeline"] = list(map(_span_json, result.timeline))
    if result.rollback:
        extras["rollback"] = result_json(result.rollback)
    if dry_run:
        extras["dryRun"] = True
        extras["diffs"] = [{"object": object_json(ref), "diff": diff} for ref, diff in result.diffs.items()]
    return {
        "version": 1,
        "status": result.status,
        "phase": result.phase,
        "reason": result.reason,
        "message": result.message,
        "warnings": list(result.warnings),
        **extras,
        "resources": list(map(report_json, result.resources)),
    }


def _span_json(span: Span) -> form.Span:
    start, seconds = round(span.start, 3), round(span.seconds, 3)
    return {"step": span.step, "start": start, "seconds": seconds, "succeeded": span.succeeded, "slowest": span.slowest}


def problem_json(problem: Problem) -> form.Problem:
    return {
        "id": problem.id,
        "cluster": problem.cluster,
        "severity": problem.severity,
        "object": object_json(problem.root.object),
        "reason": problem.reason,
        "message": with_log(problem.message, problem.root.log),
        "hint": problem.hint,
        "link": problem.link,
        "since": format_time(problem.since),
        "affected": list(map(object_json, problem.affected)),
        "guessed": list(map(object_json, problem.guessed)),
        "causes": list(map(cause_json, problem.causes)),
        "changes": list(map(change_json, problem.changes)),
        "owners": list(problem.owners),
        "silence": _silence_json(problem.silence) if problem.silence else None,
    }


def _silence_json(silence: Silence) -> form.Silence:
    return {"until": format_time(silence.until) if silence.until else None, "why": silence.why}


def change_json(change: Change) -> form.Change:
    return {
        "object": object_json(change.object),
        "field": change.field,
        "from": change.before,
        "to": change.after,
        "by": change.by,
        "time": format_time(change.time),
        "hint": change.hint,
    }


def problem_event_json(change: ProblemEvent) -> form.ProblemEvent:
    return {"event": change.event, "problem": problem_json(change.problem)}


def skipped_json(skipped: Skipped) -> form.Skipped:
    return {"cluster": skipped.cluster, "type": skipped.type, "reason": skipped.reason}


def scan_json(problems: Problems) -> form.Scan:
    return {
        "version": 1,
        "scanned": problems.scanned,
        "tooNew": problems.too_new,
        "skipped": list(map(skipped_json, problems.skipped)),
        "problems": list(map(problem_json, problems)),
        "silenced": list(map(problem_json, problems.silenced)),
    }


def status_json(status: AppStatus) -> form.AppStatus:
    return {
        "version": 1,
        "app": status.app,
        "namespace": status.namespace,
        **_last_sync_json(status),
        "attempt": status.attempt,
        "holder": status.holder or "",
        "runs": list(map(run_json, status.runs)),
        "resources": list(map(object_json, status.resources)),
    }


def _last_sync_json(status: AppStatus) -> form.LastSync:
    return {
        "command": status.command,
        "phase": status.phase,
        "reason": status.reason,
        "message": status.message,
        "step": status.step,
        "started": status.started,
        "finished": status.finished,
        "timeline": list(map(_span_json, status.timeline)),
    }


def run_json(run: RunStatus) -> form.Run:
    ref = object_json(run.object)
    return {**ref, "phase": run.phase, "state": run.state, "reason": run.reason, "message": run.message}


def app_json(app: App) -> form.App:
    return {
        "app": app.name,
        "namespace": app.namespace,
        "status": app.status,
        "message": app.message,
        "unhealthy": list(map(report_json, app.unhealthy)),
        "lastSync": _last_sync_json(app.last_sync) if app.last_sync else None,
    }


def apps_json(apps: Iterable[App]) -> form.Apps:
    return {"version": 1, "apps": list(map(app_json, apps))}


def history_json(revisions: Iterable[Revision]) -> form.History:
    return {"version": 1, "revisions": list(map(_revision_json, revisions))}


def _revision_json(revision: Revision) -> form.Revision:
    return {
        "number": revision.number,
        "revision": revision.revision,
        "phase": revision.phase,
        "started": revision.started,
        "finished": revision.finished,
        "rollbackOf": revision.rollback_of,
    }

"""A dry run: what a sync or a rollback would create, change and prune, or a delete would remove. It stores nothing."""

import difflib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import yaml

from healthkit.checks.broken_plugins import refuse_broken_plugins
from healthkit.gate.decision import name_culprits
from healthkit.live.reader import read_all
from healthkit.live.session import Session
from healthkit.manifests import Manifest
from healthkit.model.annotations import APP_LABEL, OWNER
from healthkit.model.identity import FIELD_MANAGER, ObjectRef
from healthkit.model.resource import Resource, is_terminating, map_at
from healthkit.model.results import ApplyResult, Result
from healthkit.model.verdict import Status
from healthkit.redaction.changes import Changes
from healthkit.redaction.secrets import secrets_used_by
from healthkit.sync import preparing, rollbacks
from healthkit.sync.app_session import AppSession
from healthkit.sync.apply import refusals
from healthkit.sync.apply.validation import Trial, content, validate
from healthkit.sync.apply.writer import Writer
from healthkit.sync.engine import install, removal
from healthkit.sync.engine.actions import Refused, drive
from healthkit.sync.engine.record import Failure, InventoryEntry, Operation, Record, RunState
from healthkit.sync.engine.reports import plain_report
from healthkit.sync.engine.state import OperationState
from healthkit.sync.marks import HELD_TTL, TTL_FIELD
from healthkit.sync.planning.task import SYNC_FAIL, Wave, label, run_key, tasks_in, with_tasks
from healthkit.sync.runner.reads import look_up, look_up_with_checks
from healthkit.sync.store.records import refuse_oversized

# The last of these holds a whole copy of the manifest, a Secret's values included.
_HIDDEN = {APP_LABEL, OWNER, HELD_TTL, "kubectl.kubernetes.io/last-applied-configuration"}
_NO_OBJECT = ObjectRef("", "", "", "")

Refusals = list[tuple[ObjectRef, Refused]]


def preview(app: AppSession, manifests: list[Manifest], *, summary: bool = False) -> Result:
    session, settings, plan = app.session, app.settings, preparing.sync_plan(app, manifests)
    cluster = session.until_deadline()
    exists = preparing.namespace_exists(cluster, settings, plan)
    record = app.lock.store.load(cluster) or Record()
    plan, event = preparing.plan_for_event(app, manifests, plan, record)
    refuse_oversized(record, plan)
    record.install = install.unfinished(record)
    state = OperationState(plan, record, Operation("", "sync", install.digest_suffix(event), ""), settings)
    drive(install.skip_finished_hooks(state), partial(look_up, cluster))
    waves = (*state.plan.waves, *plan.on_failure)
    diffs, refused = _try_tasks(session, state, waves, namespace_exists=exists)
    refused += _preview_prune(session, state)
    return replace(_result(session, state, refused, "Validate"), diffs={} if summary else diffs)


def preview_rollback(app: AppSession, number: int | None) -> Result:
    session = app.session
    refuse_broken_plugins(session.judge.evaluator)
    record = app.retrying(app.lock.store.load_existing)
    target, manifests = rollbacks.revision_to_restore(app, record, rollbacks.target_number(app, record, number))
    app, plan, operation, later = rollbacks.prepare(app, record, target, manifests)
    app.reporter.note(f"the rollback would go to {rollbacks.describe(target)}")
    if later and later.values_since:
        values = ", ".join(sorted(f"{kind}/{name}" for _, kind, _, name in later.values_since))
        app.reporter.warn(f"workloads whose pods have read the later values of {values} would be restarted")
    # An earlier try of this rollback may have run some of its hooks.
    done = {key for key, run in operation.runs.items() if run.hook and run.state is RunState.SUCCEEDED}
    plan = with_tasks(plan, lambda task: run_key(task) not in done)
    state = OperationState(plan, record, Operation("", "sync", "", "", rollback_of=target.number), app.settings)
    diffs, refused = _try_tasks(session, state, plan.waves, namespace_exists=True)
    refused += _preview_prune(session, state)
    return replace(_result(session, state, refused, "Validate"), diffs=diffs)


def preview_delete(app: AppSession, manifests: list[Manifest], *, no_hooks: bool) -> Result:
    session, settings, plan = app.session, app.settings, preparing.delete_plan(app, [] if no_hooks else manifests)
    record = preparing.record_to_delete(app, plan, no_hooks=no_hooks)
    state = OperationState(plan, record, Operation("", "delete", "", ""), settings)
    _, refused = _try_tasks(session, state, plan.on_delete, namespace_exists=True)
    if refused:
        return _result(session, state, refused, "Validate")
    if record.history:
        session.reporter.warn(f"the history of {settings.app} would be removed too, so no rollback could bring it back")
    entries = list(record.inventory.values())
    planned = _preview_removal(session, state, entries, ApplyResult.WOULD_DELETE, "")
    if refusal := removal.refuse_delete(planned):
        return _result(session, state, [(_NO_OBJECT, refusal)], "Validate")
    return _result(session, state, _unreadable(planned), "Delete")


def _try_tasks(
    session: Session, state: OperationState, waves: Sequence[Wave], *, namespace_exists: bool
) -> tuple[dict[ObjectRef, str], Refusals]:
    """Reports on each task. Returns the diffs, and what was refused."""
    tasks = tasks_in(waves)
    writer = Writer(state, session.autoscalers.kinds, session.reporter.warn, previewing=True)
    phases: dict[int, list[str]] = {}
    for task in tasks:
        phases.setdefault(task.index, []).append(task.phase)

    diffs: dict[ObjectRef, str] = {}
    refused: Refusals = []
    trials = validate(session.until_deadline(), state, writer, tasks)
    redactor = session.reporter.redactor = session.reporter.redactor.including(_in_use(session, state, trials))
    changes = Changes(redactor)
    state.would_store = {trial.task: trial.result for trial in trials if trial.result}
    for trial in trials:
        task = trial.task
        if not namespace_exists and trial.error and refusals.missing_namespace(trial.error) == state.settings.namespace:
            trial.refused, trial.deferred = None, "its namespace does not exist yet"
        if trial.refused:
            refused.append((task.object, Refused(trial.refused.reason, redactor.text(trial.refused.message))))
            state.reports.reject(task, *refused[-1])
            continue
        if trial.deferred:
            session.deferred[task.object] = None
        staying = None if trial.live and is_terminating(trial.live) else trial.live
        text = "" if task.hook else _diff(staying, trial.result, task.manifest, changes)
        previous_managers = writer.takes_over_from(trial.live) - {FIELD_MANAGER}
        expected, message = _expected_result(trial, text, previous_managers, phases[task.index])
        report = plain_report(task.object, Status.HEALTHY, expected, message, expected)
        state.reports.set(task, replace(report, not_validated=trial.deferred))
        if text:
            diffs[task.object] = text
    return diffs, refused


def _in_use(session: Session, state: OperationState, trials: list[Trial]) -> list[Resource]:
    """The live objects, and the Secrets that the app has or refers to, as far as those may be read."""
    live = [trial.live for trial in trials if trial.live]
    used = {
        ObjectRef("v1", "Secret", trial.task.object.namespace, name)
        for trial in trials
        for resource in (trial.task.manifest, trial.live or {})
        for name in secrets_used_by(resource)
    }
    used |= {entry.object for entry in state.record.inventory.values() if entry.object.key[:2] == ("", "Secret")}
    others = [ref for ref in used - {trial.task.object for trial in trials} if ref.namespace]
    return live + [each for each in read_all(session.until_deadline(), others).values() if isinstance(each, dict)]


def _result(session: Session, state: OperationState, refused: Refusals, step: str) -> Result:
    cluster = session.until_deadline()
    for warning in cluster.warnings():
        session.reporter.warn(f"the API server warns: {warning}")

    if session.stop.is_set():
        return session.interrupted()
    culprits = name_culprits([(ref, each.message) for ref, each in refused])
    failure = Failure(refused[0][1].reason, culprits, timed_out=not cluster.limit.remaining) if refused else None
    return session.finish(state.reports.result(failure, step))


def _expected_result(
    trial: Trial, text: str, previous_managers: set[str], phases: list[str]
) -> tuple[ApplyResult, str]:
    if trial.task.hook:
        named = "" if trial.task.object.name else f", as {label(trial.task.manifest)}"
        replacing = ", replacing the old one" if trial.live else ""
        only_if = ", only if the sync fails" if phases == [SYNC_FAIL] else ""
        return ApplyResult.WOULD_RUN, f"a {' and '.join(phases)} hook{named}{replacing}{only_if}"
    if trial.live is None:
        return ApplyResult.WOULD_CREATE, "new"
    if is_terminating(trial.live):
        return ApplyResult.WOULD_CREATE, "once the old one, which is being deleted, is gone"
    if trial.deferred:
        return ApplyResult.DEFERRED, "exists"
    if previous_managers:
        return ApplyResult.WOULD_CHANGE, f"taken over from {' and '.join(sorted(previous_managers))}"
    return (ApplyResult.WOULD_CHANGE, "differs") if text else (ApplyResult.UNCHANGED, "")


def _preview_prune(session: Session, state: OperationState) -> Refusals:
    extraneous = removal.extraneous(state)
    if not state.settings.prune:
        if extraneous:
            session.reporter.warn(removal.left_in_place(extraneous))
        return []
    planned = _preview_removal(session, state, extraneous, ApplyResult.WOULD_PRUNE, "no longer in the manifests")
    refusal = removal.refuse_prune(state, planned)
    return [(_NO_OBJECT, refusal)] if refusal else _unreadable(planned)


def _unreadable(planned: removal.RemovalPlan) -> Refusals:
    """The real command fails on these, so its dry run must not pass."""
    return [
        (ref, Refused("ReadFailed", f"it cannot be read, so it would stay: {why}")) for ref, why in planned.unreadable
    ]


def _preview_removal(
    session: Session, state: OperationState, entries: list[InventoryEntry], result: ApplyResult, message: str
) -> removal.RemovalPlan:
    answer = partial(look_up_with_checks, session.until_deadline(), session.judge.evaluator)
    planned = drive(removal.plan_removal(state, entries), answer)
    for ref in planned.to_delete:
        state.reports.set_removal(plain_report(ref, Status.HEALTHY, result, message, result))
    for ref, keep in planned.to_keep.items():
        state.reports.set_removal(removal.kept_report(ref, keep))
    return planned


class _Dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
    """Writes a file within a ConfigMap line by line, so that the diff shows only the lines that change."""

    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> object:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def _diff(live: Resource | None, result: Resource | None, manifest: Resource, changes: Changes) -> str:
    """A new object is shown as its manifest, which is shorter than what the server would make of it."""
    if live is not None and result is None:
        return ""
    before = _shown(live) if live else {}
    after = _shown(result if live and result else manifest)
    if before == after:
        return ""
    before, after = changes.masked(before, after, manifest)
    lines = difflib.unified_diff(_lines(before), _lines(after), "live", "planned", lineterm="")
    # Two secrets may only have changed places.
    return "\n".join(lines) or "--- live\n+++ planned\n@@ only masked values change @@"


def _shown(resource: Resource) -> Resource:
    shown = content(resource)
    metadata = shown["metadata"]
    if (held := str(map_at(metadata, "annotations").get(HELD_TTL))).isdecimal():
        shown["spec"] = {**map_at(shown, "spec"), TTL_FIELD: int(held)}
    for field in ("labels", "annotations"):
        visible = {key: value for key, value in map_at(metadata, field).items() if key not in _HIDDEN}
        metadata.pop(field, None)
        if visible:
            metadata[field] = visible
    return shown


def _lines(resource: Resource) -> list[str]:
    text: str = yaml.dump(resource, Dumper=_Dumper, allow_unicode=True, width=2**16) if resource else ""
    return text.splitlines()

"""A dry run: what a sync would create, change and prune, found without storing anything."""

from dataclasses import dataclass
from functools import partial

from healthkit.cluster import Cluster
from healthkit.gate.decision import name_culprits
from healthkit.live.session import Session
from healthkit.manifests import Manifest
from healthkit.model.identity import FIELD_MANAGER, ObjectRef
from healthkit.model.resource import is_terminating
from healthkit.model.results import ApplyResult, Phase, Result
from healthkit.model.verdict import Status
from healthkit.sync import preparing
from healthkit.sync.apply import refusals
from healthkit.sync.apply.validation import Trial, validate
from healthkit.sync.apply.writer import Writer
from healthkit.sync.commands import Request, sync_plan
from healthkit.sync.diff import diff
from healthkit.sync.engine import removal
from healthkit.sync.engine.actions import Action, FindTenants, Read, Refused, drive
from healthkit.sync.engine.record import Operation, Record
from healthkit.sync.engine.reports import plain_report
from healthkit.sync.engine.state import State
from healthkit.sync.planning.directives import hook_phases
from healthkit.sync.planning.planner import tasks_in
from healthkit.sync.runner.prune_reads import look_up
from healthkit.sync.store.records import Store


@dataclass(frozen=True)
class Preview:
    """`diffs` has a unified diff for each object that would be created or changed, with Secret values masked."""

    result: Result
    diffs: dict[ObjectRef, str]


def preview(session: Session, request: Request, manifests: list[Manifest]) -> Preview:
    plan = sync_plan(session, request, manifests)
    cluster, redactor = session.until_deadline(), session.reporter.redactor
    exists = preparing.namespace_exists(cluster, plan, request.namespace, create=request.create_namespace)
    record = Store(request.namespace, request.app).load(cluster) or Record()
    state = State(plan, record, Operation("", "sync", "", ""), request.settings(session))
    writer = Writer(plan, state.settings, request.write_options, session.reporter.warn, previewing=True)

    diffs: dict[ObjectRef, str] = {}
    refused: list[tuple[ObjectRef, Refused]] = []
    for trial in validate(cluster, state, writer, tasks_in((*plan.waves, *plan.on_failure)), in_full=True):
        task = trial.task
        if not exists and trial.error and refusals.missing_namespace(trial.error) == request.namespace:
            trial.refused, trial.deferred = None, "its namespace does not exist yet"
        if trial.refused:
            refused.append((task.object, Refused(trial.refused.reason, redactor.text(trial.refused.message))))
            state.reports.reject(task, *refused[-1])
            continue
        if trial.deferred:
            session.deferred[task.object] = None
        staying = None if trial.live and is_terminating(trial.live) else trial.live
        text = "" if task.hook else redactor.text(diff(staying, trial.result, task.manifest))
        fate, message = _forecast(trial, text, writer.takes_over_from(trial.live) - {FIELD_MANAGER})
        state.reports.set(task, plain_report(task.object, Status.HEALTHY, fate, message, fate))
        if text:
            diffs[task.object] = text
    if refusal := _preview_prune(session, cluster, state):
        refused.append((ObjectRef("", "", "", ""), refusal))
    for warning in cluster.warnings():
        session.reporter.warn(f"the API server warns: {warning}")

    if session.stop.is_set():
        return Preview(session.interrupted(), {})
    result = Result(
        phase=Phase.FAILED if refused else Phase.SUCCEEDED,
        reason=refused[0][1].reason if refused else "Succeeded",
        message=name_culprits([(ref, each.message) for ref, each in refused]),
        step="Validate" if refused else "",
        timed_out=bool(refused) and not cluster.limit.remaining,
        status=state.reports.overall(),
        resources=state.reports.all(),
    )
    return Preview(session.finish(result), diffs)


def _forecast(trial: Trial, text: str, predecessors: set[str]) -> tuple[ApplyResult, str]:
    unchecked = f"; not validated, since {trial.deferred}" if trial.deferred else ""
    if trial.task.hook:
        phases = " and ".join(hook_phases(trial.task.manifest, lambda _: None) or ())
        return ApplyResult.WOULD_RUN, f"a {phases} hook{', replacing the old one' if trial.live else ''}{unchecked}"
    if trial.live is None:
        return ApplyResult.WOULD_CREATE, f"new{unchecked}"
    if is_terminating(trial.live):
        return ApplyResult.WOULD_CREATE, f"once the old one, which is being deleted, is gone{unchecked}"
    if trial.deferred:
        return ApplyResult.DEFERRED, f"exists{unchecked}"
    if predecessors:
        names = " and ".join(sorted(predecessors))
        return (
            ApplyResult.WOULD_CHANGE,
            f"taken over from {names}, whose other fields are removed; no diff can show those",
        )
    return (ApplyResult.WOULD_CHANGE, "differs") if text else (ApplyResult.UNCHANGED, "")


def _preview_prune(session: Session, cluster: Cluster, state: State) -> Refused | None:
    extraneous = removal.extraneous(state)
    if not state.settings.prune:
        if extraneous:
            session.reporter.warn(removal.left_in_place(extraneous))
        return None
    selection = drive(removal.select(state, extraneous), partial(_only_look, cluster))
    for entry, _ in selection.doomed:
        message = "no longer in the manifests"
        state.reports.set_removal(
            plain_report(entry.object, Status.HEALTHY, ApplyResult.WOULD_PRUNE, message, ApplyResult.WOULD_PRUNE)
        )
    for entry, spared in selection.spared:
        state.reports.set_removal(removal.kept_report(entry, spared))
    for ref, cause in selection.unreadable:
        session.reporter.warn(f"{ref} cannot be read, so it would not be pruned: {cause}")
    return removal.refuse_prune(state, selection)


def _only_look(cluster: Cluster, action: Action[object]) -> object:
    if isinstance(action, Read | FindTenants):
        return look_up(cluster, action)
    raise AssertionError(f"a preview must not perform {action}")

"""A dry run: what a sync would create, change and prune, found without storing anything."""

import difflib
from copy import deepcopy
from dataclasses import replace
from functools import partial

import yaml

from healthkit.cluster import Cluster
from healthkit.gate.decision import name_culprits
from healthkit.live.redaction import MASK, is_secret, private_fields
from healthkit.live.session import Session
from healthkit.manifests import Manifest
from healthkit.model.identity import FIELD_MANAGER, ObjectRef
from healthkit.model.resource import Resource, dig, is_terminating, map_at
from healthkit.model.results import ApplyResult, Phase, Result
from healthkit.model.verdict import Status
from healthkit.sync import preparing
from healthkit.sync.apply import refusals
from healthkit.sync.apply.validation import Trial, content, validate
from healthkit.sync.apply.writer import Writer
from healthkit.sync.commands import Request, sync_plan
from healthkit.sync.engine import removal
from healthkit.sync.engine.actions import Action, ListContents, Read, Refused, drive
from healthkit.sync.engine.record import Operation, Record
from healthkit.sync.engine.reports import plain_report
from healthkit.sync.engine.state import State
from healthkit.sync.marks import APP_LABEL, HELD_TTL, OWNER, TTL_FIELD
from healthkit.sync.planning.directives import hook_phases
from healthkit.sync.planning.planner import tasks_in
from healthkit.sync.runner.prune_reads import look_up
from healthkit.sync.store.records import Store

# The last of these holds a whole copy of the manifest, a Secret's values included.
_HIDDEN = {APP_LABEL, OWNER, HELD_TTL, "kubectl.kubernetes.io/last-applied-configuration"}


def preview(session: Session, request: Request, manifests: list[Manifest]) -> Result:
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
        text = "" if task.hook else redactor.whole_values(_diff(staying, trial.result, task.manifest))
        expected, message = _expected_result(trial, text, writer.takes_over_from(trial.live) - {FIELD_MANAGER})
        state.reports.set(task, plain_report(task.object, Status.HEALTHY, expected, message, expected))
        if text:
            diffs[task.object] = text
    if refusal := _preview_prune(session, cluster, state):
        refused.append((ObjectRef("", "", "", ""), refusal))
    for warning in cluster.warnings():
        session.reporter.warn(f"the API server warns: {warning}")

    if session.stop.is_set():
        return session.interrupted()
    result = Result(
        phase=Phase.FAILED if refused else Phase.SUCCEEDED,
        reason=refused[0][1].reason if refused else "Succeeded",
        message=name_culprits([(ref, each.message) for ref, each in refused]),
        step="Validate" if refused else "",
        timed_out=bool(refused) and not cluster.limit.remaining,
        status=state.reports.overall(),
        resources=state.reports.all(),
    )
    return session.finish(replace(result, diffs=diffs))


def _expected_result(trial: Trial, text: str, previous_managers: set[str]) -> tuple[ApplyResult, str]:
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
    if previous_managers:
        names = " and ".join(sorted(previous_managers))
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
    planned = drive(removal.plan_removal(state, extraneous), partial(_perform_read, cluster))
    for entry, _ in planned.to_delete:
        message = "no longer in the manifests"
        state.reports.set_removal(
            plain_report(entry.object, Status.HEALTHY, ApplyResult.WOULD_PRUNE, message, ApplyResult.WOULD_PRUNE)
        )
    for entry, keep in planned.to_keep:
        state.reports.set_removal(removal.kept_report(entry, keep))
    for ref, cause in planned.unreadable:
        session.reporter.warn(f"{ref} cannot be read, so it would not be pruned: {cause}")
    return removal.refuse_prune(state, planned)


def _perform_read(cluster: Cluster, action: Action[object]) -> object:
    if isinstance(action, Read | ListContents):
        return look_up(cluster, action)
    raise AssertionError(f"a preview must not perform {action}")


class _Dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
    """Writes a file within a ConfigMap line by line, so that the diff shows only the lines that change."""

    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> object:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def _diff(live: Resource | None, result: Resource | None, manifest: Resource) -> str:
    """A new object is shown as its manifest, which is shorter than what the server would make of it."""
    if live is not None and result is None:
        return ""
    before = _shown(live) if live else {}
    after = _shown(result if live and result else manifest)
    if is_secret(manifest):
        before, after = _masked(before, before), _masked(after, before)
        for shown in (before, after):
            _mask_foreign_annotations(shown, manifest)
    if before == after:
        return ""
    lines = difflib.unified_diff(_lines(before), _lines(after), "live", "planned", lineterm="")
    return "\n".join(lines)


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


def _masked(secret: Resource, old: Resource) -> Resource:
    masked = deepcopy(secret)
    for path in private_fields(secret):
        values, old_values = dig(secret, *path), map_at(old, *path)
        holder = map_at(masked, *path[:-1])
        holder[path[-1]] = MASK
        if isinstance(values, dict):
            holder[path[-1]] = {
                key: MASK if old_values.get(key, value) == value else f"{MASK} (changed)"
                for key, value in values.items()
            }
    return masked


def _mask_foreign_annotations(shown: Resource, manifest: Resource) -> None:
    """Other tools keep their own copies of the manifest in annotations, under names that we cannot know."""
    annotations = map_at(shown, "metadata", "annotations")
    for key in annotations.keys() - map_at(manifest, "metadata", "annotations").keys():
        annotations[key] = MASK


def _lines(resource: Resource) -> list[str]:
    text: str = yaml.dump(resource, Dumper=_Dumper, allow_unicode=True, width=2**16) if resource else ""
    return text.splitlines()

"""What comes before a rollback: which revision it goes to, what it applies, and what the user should know."""

from dataclasses import replace

from healthkit.live.reader import read_all
from healthkit.live.session import Session
from healthkit.manifests import Manifest
from healthkit.model.annotations import is_hook
from healthkit.model.errors import HealthkitError
from healthkit.model.identity import ObjectKey, ObjectRef
from healthkit.model.resource import Resource, dig, map_at
from healthkit.model.results import Phase, Result
from healthkit.redaction import Redactor, is_secret
from healthkit.sync import preparing
from healthkit.sync.app_session import AppSession
from healthkit.sync.apply.normalising import normalised
from healthkit.sync.apply.validation import content, validate
from healthkit.sync.apply.writer import Writer
from healthkit.sync.engine import history, removal
from healthkit.sync.engine.record import NotKept, Operation, Record, RevisionEntry, RunState
from healthkit.sync.engine.state import OperationState
from healthkit.sync.marks import has_others_secret_values
from healthkit.sync.options import Settings
from healthkit.sync.planning.directives import delete_policies, hook_phases, runs_in
from healthkit.sync.planning.kinds import VALUE_KINDS, has_work, is_one_off, kind_of
from healthkit.sync.planning.references import referred_to
from healthkit.sync.planning.task import (
    HOOK_SUCCEEDED,
    PRE_SYNC,
    SYNC,
    HelmEvent,
    Plan,
    Task,
    Wave,
    label,
    position,
    tasks_in,
    with_tasks,
)
from healthkit.sync.runner.pod_renewal import LaterChanges

_NOT_KEPT: dict[NotKept | None, str] = {
    NotKept.DECLINED: "`sync --history N` starts one",
    NotKept.FORBIDDEN: "its last sync had no right to Secrets",
    NotKept.NO_ROOM: "its own Secrets needed what room the quota had",
    NotKept.REFUSED: "the API server refused the Secret of its last sync",
    NotKept.SECRETS_ELSEWHERE: "it has Secrets in another namespace, so only `sync --history N` starts one",
}


# The revisions that a rollback leaves, oldest first, each with its manifests unless those are damaged.
LaterRevisions = list[tuple[RevisionEntry, list[Resource] | None]]


def roll_back(app: AppSession, record: Record, target: RevisionEntry, manifests: list[Resource]) -> Result:
    """`manifests` are the target's. The caller holds the Lease."""
    app, plan, operation, changes = prepare(app, record, target, manifests)
    if operation is record.operation:
        app.reporter.note(f"resuming the rollback to {describe(target)} that began at {operation.started}")
    else:
        app.reporter.note(f"rolling back to {describe(target)}")
        _tell_of_history(app.session, record, target)
    return app.run(plan, record, operation, changes)


def prepare(
    app: AppSession, record: Record, target: RevisionEntry, manifests: list[Resource]
) -> tuple[AppSession, Plan, Operation, LaterChanges | None]:
    """Writes nothing. The session that it returns has a rollback's settings."""
    app = replace(app, settings=replace(app.settings, prune=True, revision=""))
    later = _later_revisions(app, record, target)
    plan = _plan_for(app, target, manifests, later)
    changes = _later_changes(record, target, later, plan)
    later_secrets = [each for _, stored in later for each in stored or () if is_secret(each)]
    # Pods of the later revisions may still be there, with those revisions' values in their logs.
    app.reporter.redactor = Redactor([*manifests, *later_secrets])
    operation = _operation_for(app.session, record, target, restart=app.settings.restart)
    current = next(each for each in reversed(record.revisions) if each.number != operation.revision)
    is_repeat = _are_alike(app.manifests_if_whole(current), manifests, app.settings.namespace)
    if is_repeat and current.phase is Phase.SUCCEEDED:
        # The app has the target's manifests already, so its rollback hooks have nothing to undo.
        plan = with_tasks(plan, lambda task: not task.hook or kind_of(task.object) in VALUE_KINDS)
    if not app.settings.rollback_on_failure:
        _refuse_idle(app.session, OperationState(plan, record, operation, app.settings), target, is_repeat=is_repeat)
    return app, plan, operation, changes


def choose_target(record: Record, app: str, number: int | None) -> RevisionEntry:
    kept = record.history
    if record.operation and record.operation.command == "delete":
        raise HealthkitError(f"{app} is partly deleted; finish the delete, or sync it again")
    if kept is None or not kept.revisions:
        why = _NOT_KEPT.get(record.not_kept, "its next sync starts one")
        raise HealthkitError(f"{app} keeps no history, so it cannot go back; {why}")
    newest, listed = kept.revisions[-1], _listed(kept.revisions)
    if target := history.default_target(kept) if number is None else kept.find(number):
        # A job that is run twice must not bring back the release that its first run took away.
        if number is None and newest.phase is Phase.SUCCEEDED and history.goes_forward(kept, target):
            raise HealthkitError(
                f"{app} has been rolled back to revision {newest.rollback_of} already, and this would go forward "
                f"again, to {describe(target)}; name the revision that you want. It has {listed}"
            )
        return target
    if number is None:
        raise HealthkitError(
            f"{app} has no good revision before {newest.number}, so nothing to go back to; it has {listed}"
        )
    raise HealthkitError(f"{app} has no revision {number}; it has {listed}")


def target_number(app: AppSession, record: Record, number: int | None) -> int:
    """Without a number, it passes over revisions that have the manifests which the app has now."""
    settings = app.settings
    target, newest = choose_target(record, settings.app, number), record.revisions[-1]
    if number is not None or newest.phase is not Phase.SUCCEEDED or newest.rollback_of:
        return target.number
    current = app.manifests_if_whole(newest)
    for each in reversed(record.revisions[:-1]):
        if each.phase is Phase.SUCCEEDED and not _are_alike(app.manifests_if_whole(each), current, settings.namespace):
            return each.number
    raise HealthkitError(
        f"each good revision of {settings.app} has the manifests of revision {newest.number}, so nothing to go back to"
    )


def revision_to_restore(app: AppSession, record: Record, number: int) -> tuple[RevisionEntry, list[Resource]]:
    target = choose_target(record, app.settings.app, number)
    return target, app.manifests_of(target, remedy="name another, or sync its manifests")


def _are_alike(some: list[Resource] | None, others: list[Resource] | None, namespace: str) -> bool:
    """A chart's install and test hooks may differ in each rendering, and no later sync or rollback applies them."""

    def applied(manifests: list[Resource]) -> list[Resource]:
        return [each for each in manifests if runs_in(each, "upgrade") or runs_in(each, "rollback")]

    return bool(some and others and preparing.are_same_manifests(applied(some), applied(others), namespace))


def _later_revisions(app: AppSession, record: Record, target: RevisionEntry) -> LaterRevisions:
    later: list[RevisionEntry] = []
    for each in record.revisions:
        if each.phase is Phase.SUCCEEDED and each.manifests == target.manifests:
            later.clear()
        elif each.number > target.number and each.manifests != target.manifests:
            later.append(each)
    # Damage to a revision that we are leaving must not stop the rollback.
    return [(each, app.manifests_if_whole(each)) for each in later]


def _later_changes(record: Record, target: RevisionEntry, later: LaterRevisions, plan: Plan) -> LaterChanges | None:
    """What pods and hooks may have taken from the revisions that the rollback leaves."""
    wanted = {t.object.key: _values_of(t.manifest) for t in tasks_in(plan.waves) if kind_of(t.object) in VALUE_KINDS}
    values_since: dict[ObjectKey, str] = {}
    for revision, manifests in later:
        values = {key: _values_of(each) for each in manifests or () if (key := ObjectRef.of(each).key) in wanted}
        for key, value in wanted.items():
            # Any of a damaged revision's values may have differed.
            if manifests is None or values.get(key, value) != value:
                values_since.setdefault(key, _began(revision))
    not_put_back = [
        each
        for hook in plan.manifests
        if kind_of(ref := ObjectRef.of(hook)) in VALUE_KINDS and ref.name and ref.key not in wanted
        if runs_in(hook, "install") and (is_secret(hook) or any(ref.key in referred_to(m) for m in plan.manifests))
        for each in _later_values(hook, later)
    ]
    was_tried = record.revisions[-1].manifests == target.manifests
    return LaterChanges(_began(later[0][0]), values_since, not_put_back, was_tried) if later else None


def _began(revision: RevisionEntry) -> str:
    """By the API server's clock where that is known. A rollback's Secrets are older than the rollback."""
    return revision.manifests.created if revision.manifests and not revision.rollback_of else revision.started


def _refuse_idle(session: Session, state: OperationState, target: RevisionEntry, *, is_repeat: bool) -> None:
    """Raises if the rollback would succeed by doing nothing. `is_repeat` if the app has its manifests already."""
    settings, newest = state.settings, state.record.revisions[-1]
    # Going back from a release that failed half way is worth recording, however little of that was applied.
    if newest.phase is not Phase.SUCCEEDED and newest.manifests and (newest.rollback_of or not is_repeat):
        return
    if not _would_change(session, state, prunes=not is_repeat or bool(settings.allow_delete)):
        skipped = "" if is_repeat else ", apart from Jobs and hooks, which a rollback does not run"
        raise HealthkitError(
            f"{settings.app} is at {describe(target)} already{skipped}. Nothing was changed; "
            f"to go further back, name a revision. It has {_listed(state.record.revisions)}"
        )


def _operation_for(session: Session, record: Record, target: RevisionEntry, *, restart: bool) -> Operation:
    if not restart and (operation := history.unfinished_rollback(record, target.number)):
        return operation
    # It has no digest, so a sync of the same manifests, whose hooks differ, does not resume it.
    operation = replace(preparing.new_operation(session, "sync", lambda _: ""), rollback_of=target.number)
    last = record.operation
    if not restart and last and last.rollback_of == target.number and last.phase is not Phase.SUCCEEDED:
        # A hook that has undone a migration must not undo another.
        operation.runs = {
            key: replace(run, holds_ttl=False)
            for key, run in last.runs.items()
            if run.state is RunState.SUCCEEDED and has_work(kind_of(run.object))
        }
    return operation


def _tell_of_history(session: Session, record: Record, target: RevisionEntry) -> None:
    """Says what a new rollback finds on record."""
    reporter, newest = session.reporter, record.revisions[-1]
    if newest.phase is Phase.RUNNING:
        reporter.warn(f"revision {newest.number} was interrupted; it is given up, and can no longer be resumed")
    elif newest.rollback_of == target.number and newest.phase is not Phase.SUCCEEDED:
        reporter.note(f"revision {newest.number} was a rollback to it that did not succeed, so this tries again")
    elif newest.rollback_of and newest.manifests == target.manifests:
        reporter.warn(f"revision {newest.number} has these manifests already; to go further back, name a revision")
    elif record.history and history.goes_forward(record.history, target):
        reporter.warn(f"this goes forward again: revision {newest.number} had gone back to {newest.rollback_of}")


def _listed(revisions: list[RevisionEntry]) -> str:
    return ", ".join(f"{each.number} ({each.phase})" for each in revisions)


def describe(revision: RevisionEntry) -> str:
    return f"revision {revision.number}" + (f" ({revision.label})" if revision.label else "")


def _plan_for(app: AppSession, target: RevisionEntry, manifests: list[Resource], later: LaterRevisions) -> Plan:
    if target.phase is not Phase.SUCCEEDED:
        _refuse_if_work_may_be_undone(app.settings, target, manifests)
        app.reporter.warn(f"revision {target.number} did not succeed when it was synced ({target.phase})")
    whole = preparing.plan_for(app, [Manifest(each, f"revision {target.number}") for each in manifests], "rollback")
    return _with_values_first(history.without_one_offs(whole, app.settings.kinds), target, later)


def _refuse_if_work_may_be_undone(settings: Settings, target: RevisionEntry, manifests: list[Resource]) -> None:
    for manifest in manifests:
        phases = hook_phases(manifest, "both")
        if is_one_off(manifest, settings.kinds) if phases is None else {PRE_SYNC, SYNC} & set(phases):
            raise HealthkitError(
                f"revision {target.number} of {settings.app} did not succeed, so its {label(manifest)} may never have "
                "run, and a rollback would skip it; name a revision that succeeded, or sync those manifests again"
            )


def _may_have_applied(revision: RevisionEntry, manifest: Resource) -> bool:
    events: tuple[HelmEvent, ...] = ("install", "upgrade")
    return any(runs_in(manifest, each) for each in events if revision.helm_event in (each, "both", ""))


def _later_values(hook: Resource, later: LaterRevisions) -> list[Resource]:
    """The manifests with which later syncs may have given this ConfigMap or Secret other values."""
    key = ObjectRef.of(hook).key
    return [
        each
        for revision, manifests in later
        for each in manifests or ()
        if ObjectRef.of(each).key == key and _may_have_applied(revision, each) and _values_of(each) != _values_of(hook)
    ]


def _is_put_back(hook: Resource, target: RevisionEntry, later: LaterRevisions) -> bool:
    if runs_in(hook, "upgrade"):
        is_damaged = any(manifests is None for _, manifests in later)
        return runs_in(hook, "install") or is_damaged or bool(_later_values(hook, later))
    # Each rendering may have another password in it, and one that was never applied opens nothing.
    return runs_in(hook, "install") and target.helm_event in ("install", "both") and bool(_later_values(hook, later))


def _with_values_first(plan: Plan, target: RevisionEntry, later: LaterRevisions) -> Plan:
    """Puts values back before the pods that read them, even those of a hook: it may hold a generated password."""
    tasks = tasks_in(plan.waves)
    first_reader: dict[ObjectKey, Task] = {}
    for task in tasks:
        for key in referred_to(task.manifest):
            if key[:2] in VALUE_KINDS:
                first_reader.setdefault(key, task)
    planned = {task.object.key: task for task in reversed(tasks)}
    late = {t for key, t in planned.items() if key in first_reader and position(t) > position(first_reader[key])}
    early = list(late)
    for index, manifest in enumerate(plan.manifests):
        ref = ObjectRef.of(manifest)
        policies = delete_policies(manifest)
        # A custom resource may name a Secret in a field that we do not know.
        if tasks and ref.name and is_secret(manifest) and HOOK_SUCCEEDED not in policies:
            first_reader.setdefault(ref.key, tasks[0])
        if ref.key not in first_reader or ref.key in planned or not is_hook(manifest):
            continue
        # A chart may have one for installs and one for upgrades under the same name.
        has_twin = any(ref.key == task.object.key for task in early)
        if _is_put_back(manifest, target, later) and (not has_twin or _may_have_applied(target, manifest)):
            early = [task for task in early if task.object.key != ref.key]
            early.append(Task(manifest, ref, SYNC, 0, True, index, policies))

    def ahead_of(wave: Wave) -> list[Task]:
        read_here = [task for task in early if first_reader[task.object.key] in wave.tasks]
        return [replace(t, phase=wave.phase, wave=wave.number) for t in sorted(read_here, key=lambda t: t.index)]

    waves = with_tasks(plan, lambda task: task not in late).waves
    return replace(plan, waves=tuple(replace(wave, tasks=(*ahead_of(wave), *wave.tasks)) for wave in waves))


def _would_change(session: Session, state: OperationState, *, prunes: bool) -> bool:
    """In doubt it says yes, and leaves the refusals to the rollback's own validation."""
    tasks = tasks_in(state.plan.waves)
    if any(task.hook and kind_of(task.object) not in VALUE_KINDS for task in tasks):
        return True
    if prunes and removal.extraneous(state):
        return True
    writer = Writer(state, session.autoscalers.kinds, lambda *_: None)
    trials = validate(session.until_deadline(), state, writer, [task for task in tasks if not task.hook])
    if any(not (t.live and t.result) or content(t.live) != content(t.result) for t in trials):
        return True
    hooks = [task for task in tasks if task.hook]
    lives = read_all(session.until_deadline(), [task.object for task in hooks])
    return any(not isinstance(live := lives[t.object], dict) or _hook_differs(t.manifest, live) for t in hooks)


def _hook_differs(manifest: Resource, live: Resource) -> bool:
    if not has_others_secret_values(live):
        return _values_of(live) != _values_of(manifest)
    return any(value and dig(live, "data", key) != value for key, value in map_at(normalised(manifest), "data").items())


def _values_of(resource: Resource) -> list[object]:
    stored = normalised(resource)
    return [stored.get(field) or {} for field in ("data", "stringData", "binaryData")]

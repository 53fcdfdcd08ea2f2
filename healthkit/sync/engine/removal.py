"""Prunes and deletes: only what the inventory lists, in reverse order, waiting until each is gone."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import groupby

import msgspec

from healthkit.gate.decision import name_culprits
from healthkit.gate.waiting import Round
from healthkit.model.identity import ObjectKey, ObjectRef, is_built_in
from healthkit.model.report import ResourceReport
from healthkit.model.resource import Resource, text_at, uid_of, version_of
from healthkit.model.results import ApplyResult
from healthkit.model.verdict import Status
from healthkit.sync.engine import dependents
from healthkit.sync.engine.actions import (
    CONFLICT,
    Activity,
    Delete,
    FailedError,
    Inspect,
    ListContents,
    Read,
    Refused,
    Steps,
)
from healthkit.sync.engine.dependents import owner_uids
from healthkit.sync.engine.keep_reasons import (
    IN_USE,
    MAY_BE_IN_USE,
    MAY_OWN_DATA,
    OWNS_DATA,
    KeepReason,
    flag_for,
    is_named,
    reason_to_keep,
    reasons_in_owned_data,
    some_names,
)
from healthkit.sync.engine.prune_limit import FEW, why_input_looks_wrong
from healthkit.sync.engine.record import InventoryEntry
from healthkit.sync.engine.reports import plain_report
from healthkit.sync.engine.state import OperationState
from healthkit.sync.engine.waiting import await_gone
from healthkit.sync.planning.dependencies import with_dependants_first
from healthkit.sync.planning.kinds import CLAIM, CRD, JOB, NAMESPACE, POD, kind_of, kind_rank, may_make_claims
from healthkit.sync.planning.references import NEEDED_KINDS, read_if_there, referred_to
from healthkit.sync.planning.task import Task, all_tasks, step_key, tasks_in

MOST_DELETE_TRIES = 40
_KEEPS_CHANGING = Refused(
    "KeepsChanging",
    f"it was written between our read and our delete {MOST_DELETE_TRIES} times in a row, and any write may have marked"
    " it to keep; try again, stop what writes to it, or delete it with kubectl",
)


class RemovalPlan(msgspec.Struct):
    """`to_delete` has each object's metadata as it was read. `uids` are those of all that were considered."""

    uids: set[str]
    to_delete: dict[ObjectRef, Resource] = msgspec.field(default_factory=dict)
    to_keep: dict[ObjectRef, KeepReason] = msgspec.field(default_factory=dict)
    gone: set[ObjectKey] = msgspec.field(default_factory=set)
    unreadable: list[tuple[ObjectRef, str]] = msgspec.field(default_factory=list)

    def keep(self, reasons: Mapping[ObjectKey, KeepReason]) -> None:
        self.to_keep |= {ref: reasons[ref.key] for ref in self.to_delete if ref.key in reasons}
        self.to_delete = {ref: live for ref, live in self.to_delete.items() if ref.key not in reasons}

    def going_by_uid(self) -> dict[str, ObjectRef]:
        return {uid_of(live): ref for ref, live in self.to_delete.items()}


def extraneous(state: OperationState) -> list[InventoryEntry]:
    """What we applied and the input no longer has. One that is merely skipped is still in the input."""
    listed = {ObjectRef.of(manifest).key for manifest in state.plan.manifests}
    listed |= spared_by_rollback(state)
    return [entry for key, entry in state.record.inventory.items() if key not in listed and not entry.hook]


def spared_by_rollback(state: OperationState) -> set[ObjectKey]:
    """What the app had at the target revision. If its manifests lack one, that sync chose to leave it in place."""
    target = state.operation.rollback_of
    return {key for key, entry in state.record.inventory.items() if target and entry.added_in <= target}


def _existed_before(state: OperationState, entry: InventoryEntry, live: Resource) -> KeepReason | None:
    """Nobody asked a rollback to prune, so it deletes no object that a later revision only took over."""
    if not state.operation.rollback_of:
        return None
    revisions = state.record.revisions
    stored = [each.manifests.created for each in revisions if each.manifests and each.number <= entry.added_in]
    # Both times are the API server's, in one format.
    if stored and "" < text_at(live, "metadata", "creationTimestamp") < max(stored):
        return KeepReason("ExistedBefore", f"it was there before revision {entry.added_in} took it over")
    return None


def left_in_place(entries: Sequence[InventoryEntry]) -> str:
    names = some_names([entry.object for entry in entries])
    return f"{len(entries)} no longer in the manifests, and left in place without --prune: {names}"


def plan_removal(
    state: OperationState, entries: Sequence[InventoryEntry], *, applied: bool = False
) -> Steps[RemovalPlan]:
    """Until the input has been `applied`, its manifests stand in for its live workloads."""
    lives = yield from Read([entry.object for entry in entries])
    keys = {entry.object.key for entry in entries}
    uids_in_use = {entry.uid for key, entry in state.record.inventory.items() if key not in keys}
    removal, marked = RemovalPlan({entry.uid for entry in entries}), []
    for entry, live in zip(entries, lives, strict=True):
        ref = entry.object
        if isinstance(live, Refused):
            removal.unreadable.append((ref, live.message))
        elif live is None:
            removal.gone.add(ref.key)
        elif uid_of(live) in uids_in_use:
            message = "the manifests still have it, under another API group"
            removal.to_keep[ref] = KeepReason(IN_USE, message, ours=False)
        elif keep := reason_to_keep(entry, live, state.settings, removal.uids) or _existed_before(state, entry, live):
            removal.to_keep[ref] = keep
            if keep.reason == "MarkedToKeep":
                marked.append((live, "is marked to keep"))
        else:
            removal.to_delete[ref] = live
    if state.operation.rollback_of:
        yield from _keep_running_work(state, removal)
    _keep_owners(state, removal, marked)
    try:
        removal.keep((yield from reasons_in_owned_data(removal.going_by_uid(), state.settings)))
        yield from _keep_what_is_needed(state, removal, applied=applied)
    except dependents.UnreadableDependentsError as error:
        removal.unreadable += [(ref, str(error)) for ref in removal.to_delete]
        removal.to_delete = {}
    yield from _keep_for_contents(state, removal, list(removal.to_delete))
    return removal


def _keep_running_work(state: OperationState, removal: RemovalPlan) -> Steps[None]:
    """A rollback kills no migration: a Job or a one-off Pod that is at work stays, with what its pods refer to."""
    keeps: dict[ObjectKey, KeepReason] = {}
    for ref in removal.to_delete:
        if kind_of(ref) not in (JOB, POD) or state.settings.allows_deleting(ref):
            continue
        found = yield from Inspect(ref)
        if found is None or found.activity is not Activity.RUNNING:
            continue
        if kind_of(ref) == POD and text_at(found.resource, "spec", "restartPolicy") == "Always":
            continue
        keeps |= dict.fromkeys(referred_to(found.resource), KeepReason(IN_USE, f"{ref} is still running, and needs it"))
        message = "it is still running, and deleting it would cut its work short"
        keeps[ref.key] = KeepReason("StillRunning", message, flag=flag_for(ref))
    removal.keep(keeps)


def _keep_what_is_needed(state: OperationState, removal: RemovalPlan, *, applied: bool) -> Steps[None]:
    """What is kept for a declared need may have needs of its own, so this repeats until nothing more is kept."""
    asked: set[ObjectRef] = set()
    while removal.to_delete:
        yield from _keep_what_is_in_use(state, removal, applied=applied)
        going = len(removal.to_delete)
        users = [
            (ref, body)
            for ref, body in _staying(state, removal, applied=applied)
            if ref not in asked and state.settings.kinds.of(ref.group_kind).needs
        ]
        if users and going:
            asked.update(ref for ref, _ in users)
            yield from _keep_declared_needs(state, removal, (yield from dependents.declared_needs(users)))
        if len(removal.to_delete) == going:
            return


def _staying(state: OperationState, removal: RemovalPlan, *, applied: bool) -> list[tuple[ObjectRef, Resource | None]]:
    """The app's objects that stay. One has no body if the live object counts, which has its defaults and its status."""
    done = set(tasks_in([wave for wave in state.plan.waves if step_key(wave) in state.operation.done]))
    to_come = [task for task in _remaining_tasks(state) if task.hook or not (applied or task in done)]
    replaced = {task.object.key for task in to_come if not task.hook}
    live = [
        entry.object
        for key, entry in state.record.inventory.items()
        if entry.object in removal.to_keep or not (entry.hook or key in replaced or entry.object in removal.to_delete)
    ]
    return [(task.object, state.would_store.get(task, task.manifest)) for task in to_come] + [(r, None) for r in live]


def _remaining_tasks(state: OperationState) -> list[Task]:
    return all_tasks(state.plan) if state.operation.command == "sync" else []


def _kept_if_in_use(state: OperationState, removal: RemovalPlan) -> list[ObjectRef]:
    # A claim that a pod uses cannot go, whatever the flags say: its finalizer would hold it until the deadline.
    return [ref for ref in removal.to_delete if kind_of(ref) == CLAIM or not is_named(ref, state.settings)]


def _keep_declared_needs(state: OperationState, removal: RemovalPlan, needs: dependents.DeclaredNeeds) -> Steps[None]:
    removal.keep({ref.key: _in_use_by(user) for ref in _kept_if_in_use(state, removal) if (user := needs.user_of(ref))})
    if removal.to_delete:
        yield from _keep_owners_of_used(state, removal, needs.users)
    if needs.unknown:
        user, why = needs.unknown
        message = f"we cannot tell whether {user} needs it: {why}"
        unnamed = [ref for ref in removal.to_delete if not is_named(ref, state.settings)]
        removal.keep({r.key: KeepReason(MAY_BE_IN_USE, message, flag=flag_for(r), runs_on=True) for r in unnamed})


def _in_use_by(user: ObjectRef) -> KeepReason:
    return KeepReason(IN_USE, f"{user} refers to it")


def _keep_what_is_in_use(state: OperationState, removal: RemovalPlan, *, applied: bool) -> Steps[None]:
    going = _kept_if_in_use(state, removal)
    referable = [ref for ref in going if kind_of(ref) in NEEDED_KINDS]
    # A SealedSecret, say, owns the Secret that is made from it.
    makers = {ref.namespace for ref in going if ref.namespace and not is_built_in(ref.group)}
    if not (referable or makers):
        return
    leaving = set(removal.going_by_uid())
    tasks = _remaining_tasks(state)
    if not applied:
        leaving |= {entry.uid for task in tasks if (entry := state.record.inventory.get(task.object.key))}
    users: dict[ObjectKey, ObjectRef] = {}
    for namespace in sorted({ref.namespace for ref in referable} | makers):
        users |= yield from dependents.live_users(namespace, leaving)
    # A guess is never looked up: what a field such as `clientSecret` holds may be a password, and no name.
    certain = {*users, *(key for task in tasks for key in referred_to(task.manifest))}
    users |= dependents.references_of([task.manifest for task in tasks])
    removal.keep({r.key: _in_use_by(users[r.key]) for r in referable if r.key in users})

    used = {ObjectRef("v1", *key[1:]): users[key] for key in sorted(certain) if key[2] in makers}
    yield from _keep_owners_of_used(state, removal, used)


def _keep_owners_of_used(
    state: OperationState, removal: RemovalPlan, users: Mapping[ObjectRef, ObjectRef]
) -> Steps[None]:
    lives = yield from dependents.read_needed(list(users))
    needed = [
        (live, f"{user} refers to")
        for (ref, user), live in zip(users.items(), lives, strict=True)
        if live and not is_named(ref, state.settings)
    ]
    _keep_owners(state, removal, needed)


def _keep_owners(state: OperationState, removal: RemovalPlan, needed: Sequence[tuple[Resource, str]]) -> None:
    """Keeps the owners without which Kubernetes would delete one of these objects. Each comes with why it must stay."""
    going, keeps = removal.going_by_uid(), {}
    for live, why in needed:
        owners = owner_uids(live)
        for ref in [going[uid] for uid in owners] if owners <= going.keys() else ():
            if not is_named(ref, state.settings):
                keeps[ref.key] = KeepReason(IN_USE, f"it owns {ObjectRef.of(live)}, which {why}", flag=flag_for(ref))
    removal.keep(keeps)


def _keep_for_contents(state: OperationState, removal: RemovalPlan, refs: Sequence[ObjectRef]) -> Steps[None]:
    """Keeps each Namespace or CRD among `refs` if deleting it would also delete an object that is not among them."""
    going = {ref.key for ref in refs}
    for parent in [ref for ref in refs if kind_of(ref) in (NAMESPACE, CRD)]:
        # Another Namespace or CRD may yet be kept, and its dependents with it.
        contents = yield from ListContents(parent, frozenset(key for key in going if key[:2] not in (NAMESPACE, CRD)))
        if isinstance(contents, Refused):
            message = f"we cannot see what deleting it would take with it: {contents.message}"
            removal.keep({parent.key: KeepReason("ReadFailed", message)})
            continue
        known = [*(entry.object for entry in state.record.inventory.values()), *removal.to_keep]
        inside = [ref for ref in known if kind_of(parent) == NAMESPACE and ref.namespace == parent.name]
        existing = [*(ref for ref in inside if ref.key not in removal.gone), *contents]
        if staying := next((ref for ref in existing if ref.key not in going), None):
            removal.keep({parent.key: KeepReason("HoldsKeptObject", f"deleting it would take {staying} with it")})


def check_removal(state: OperationState) -> Steps[None]:
    """Refuses a prune or a delete before anything has been changed. A rollback must not be kept from applying."""
    operation, settings, refusal = state.operation, state.settings, None
    if operation.command == "delete":
        entries = list(state.record.inventory.values())
        if "Delete" not in operation.done and any(may_make_claims(entry.object) for entry in entries):
            refusal = refuse_delete((yield from plan_removal(state, entries)))
    elif settings.prune and not operation.rollback_of:
        entries = extraneous(state)
        if len(entries) > (FEW if settings.max_prune is None else settings.max_prune) or not state.ordinary:
            refusal = refuse_prune(state, (yield from plan_removal(state, entries)))
    if refusal:
        raise refusal.as_error(f"{refusal.message}. Nothing was changed")


def prune(state: OperationState) -> Steps[None]:
    removal = yield from plan_removal(state, extraneous(state), applied=True)
    if refusal := refuse_prune(state, removal):
        raise refusal.as_error(f"{refusal.message}. Nothing was pruned")
    yield from remove(state, removal, ApplyResult.PRUNED)


def later_values_in_use(state: OperationState) -> list[tuple[ObjectRef, str]]:
    """For a rollback: what a later revision added, and stays only because the target's pods read it if it is there."""
    readers = {key: task.object for task in tasks_in(state.plan.waves) for key in read_if_there(task.manifest)}
    kept = [each.object for each in state.reports.all() if each.verdict.reason == IN_USE]
    return [
        (ref, f"a later revision added it, and {readers[ref.key]} reads it; delete it, and restart that workload")
        for ref in kept
        if ref.key in readers
    ]


def refuse_prune(state: OperationState, removal: RemovalPlan) -> Refused | None:
    # A doubt may be gone once the input is applied, so it must not let a wrong input past the first check.
    doubtful = [ref for ref, keep in removal.to_keep.items() if keep.reason == MAY_BE_IN_USE]
    going = [*removal.to_delete, *doubtful, *(ref for ref, _ in removal.unreadable)]
    if not going:
        return None
    if not state.ordinary:
        return Refused("EmptyInput", "the input has only hooks; `healthkit delete` removes an app")
    count, limit = len(going), state.settings.max_prune
    names = f"{count} would be pruned ({some_names(going)})"
    if limit is not None:
        return Refused("PruneLimit", f"{names}, and --max-prune allows {limit}") if count > limit else None
    # What is kept for the sake of other objects is as much a sign of a partial input as what would go.
    held = [r for r, keep in removal.to_keep.items() if keep.reason in (IN_USE, OWNS_DATA, MAY_OWN_DATA) and keep.ours]
    why = why_input_looks_wrong(state, going + held, {entry.object.key for entry in extraneous(state)})
    if why and not state.operation.rollback_of:
        remedy = f"if you mean that, pass --max-prune {count}"
        return Refused("PruneLimit", f"{why}, so it may be cut short or meant for elsewhere. {names}; {remedy}")
    return None


def refuse_delete(removal: RemovalPlan) -> Refused | None:
    """The record goes with the app, so what runs on for want of a flag could not be deleted by a second try."""
    held = [(ref, keep) for ref, keep in removal.to_keep.items() if keep.runs_on]
    if not held:
        return None
    culprits = name_culprits([(ref, keep.message) for ref, keep in held])
    flags = " ".join(dict.fromkeys(keep.flag for _, keep in held))
    remedy = f"pass {flags}, or to leave it running annotate it with argocd.argoproj.io/sync-options=Delete=false"
    return Refused(held[0][1].reason, f"{culprits}; {remedy}")


def remove(state: OperationState, removal: RemovalPlan, result: ApplyResult) -> Steps[None]:
    inventory = state.record.inventory
    for key in removal.gone:
        del inventory[key]
    for ref, keep in removal.to_keep.items():
        yield from _keep(state, ref, keep)
    for ref in removal.to_delete:
        report = plain_report(ref, Status.PROGRESSING, "NotReached", "not deleted yet", ApplyResult.NOT_REACHED)
        state.reports.set_removal(report)

    ranks = with_dependants_first(removal.to_delete, {ref: _rank(inventory[ref.key]) for ref in removal.to_delete})
    for _, group in groupby(sorted(ranks, key=ranks.__getitem__, reverse=True), key=ranks.get):
        deleted = yield from _delete_group(state, removal, list(group))
        yield from await_gone(deleted, state.deadline, partial(_record_progress, state, result))
    if removal.unreadable:
        raise FailedError("ReadFailed", f"left in place, since unreadable: {name_culprits(removal.unreadable)}")


def _delete_group(
    state: OperationState, removal: RemovalPlan, group: list[ObjectRef]
) -> Steps[list[tuple[ObjectRef, str]]]:
    # Something may have been put in one, or marked to keep, while the earlier objects were being deleted.
    yield from _keep_for_contents(state, removal, group)
    outcome = yield from delete_unless_kept(
        {ref: removal.to_delete[ref] for ref in group if ref not in removal.to_keep},
        lambda ref, live: reason_to_keep(state.record.inventory[ref.key], live, state.settings, removal.uids),
    )
    removal.to_keep |= outcome.kept
    for ref in group:
        if keep := removal.to_keep.get(ref):
            yield from _keep(state, ref, keep)
    refusals = outcome.refused
    for ref, each in refusals:
        state.reports.set_removal(plain_report(ref, Status.DEGRADED, each.reason, each.message, ApplyResult.REJECTED))
    if refusals:
        raise refusals[0][1].as_error(f"cannot delete {name_culprits([(ref, each.message) for ref, each in refusals])}")
    return outcome.deleted


class Deletions(msgspec.Struct):
    """`deleted` has the UID of each object that is being deleted, or was gone already."""

    deleted: list[tuple[ObjectRef, str]] = msgspec.field(default_factory=list)
    kept: dict[ObjectRef, KeepReason] = msgspec.field(default_factory=dict)
    refused: list[tuple[ObjectRef, Refused]] = msgspec.field(default_factory=list)


def delete_unless_kept(
    lives: dict[ObjectRef, Resource], reason_to_keep: Callable[[ObjectRef, Resource], KeepReason | None]
) -> Steps[Deletions]:
    """Starts deleting objects as they were read. One that has been written since is read and judged again."""
    outcome = Deletions()
    for tries_left in reversed(range(MOST_DELETE_TRIES)):
        outcome.kept |= {ref: keep for ref, live in lives.items() if (keep := reason_to_keep(ref, live))}
        objects = [(ref, uid_of(live)) for ref, live in lives.items() if ref not in outcome.kept]
        versions = {uid_of(live): version_of(live) for live in lives.values()}
        written = []
        for (ref, uid), refused in zip(objects, (yield from Delete(objects, versions)) if objects else (), strict=True):
            if refused is None:
                outcome.deleted.append((ref, uid))
            elif refused.reason == CONFLICT and tries_left:
                written.append((ref, uid))
            else:
                outcome.refused.append((ref, _KEEPS_CHANGING if refused.reason == CONFLICT else refused))
        if not written:
            break
        lives = {}
        for (ref, uid), live in zip(written, (yield from Read([ref for ref, _ in written])), strict=True):
            if isinstance(live, Refused):
                raise FailedError("ReadFailed", f"left in place, since unreadable: {ref}: {live.message}")
            if live is None or uid_of(live) != uid:
                outcome.deleted.append((ref, uid))
            else:
                lives[ref] = live
    return outcome


def _keep(state: OperationState, ref: ObjectRef, keep: KeepReason) -> Steps[None]:
    if keep.flag and state.operation.command == "delete":
        # The record goes with the app, so there is no second try with the flag.
        message = f"{keep.message}, and --allow-delete did not name it; remove it with kubectl if you mean to"
        keep = KeepReason(keep.reason, message)
    report = kept_report(ref, keep)
    state.reports.set_removal(report)
    yield from state.warn(f"{ref} stays: {report.verdict.message}")
    if not keep.ours:
        del state.record.inventory[ref.key]


def kept_report(ref: ObjectRef, keep: KeepReason) -> ResourceReport:
    return plain_report(ref, Status.HEALTHY, keep.reason, keep.with_remedy, ApplyResult.KEPT)


def _rank(entry: InventoryEntry) -> tuple[int, int, int]:
    """The highest is deleted first. Hooks, Namespaces and CRDs come last: deleting the others may need them."""
    if kind_of(entry.object) in (NAMESPACE, CRD):
        tier = -2
    elif entry.hook:
        # Charts ship a custom resource as a post-install hook, and only its operator can clear its finalizers.
        tier = -1 if is_built_in(entry.object.group) else 1
    else:
        tier = 0
    return (tier, entry.wave, kind_rank(entry.object.kind))


def _record_progress(state: OperationState, result: ApplyResult, seen: Round) -> Steps[None]:
    reports = []
    for target, observation, _ in seen:
        ref = target.ref
        if observation.verdict.status is Status.MISSING:
            del state.record.inventory[ref.key]
            reports.append(plain_report(ref, Status.HEALTHY, result, "it is gone", result))
        else:
            state.slowest = str(ref)
            reports.append(ResourceReport(ref, observation.verdict, observation.causes, result=ApplyResult.DELETING))
        state.reports.set_removal(reports[-1])
    yield from state.show(reports)

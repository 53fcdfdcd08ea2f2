"""Prunes and deletes: only what the inventory lists, in reverse order, waiting until each is gone."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby

from healthkit.gate.decision import name_culprits
from healthkit.gate.observation import Observation
from healthkit.model.identity import FIELD_MANAGER, ObjectKey, ObjectRef, is_built_in
from healthkit.model.resource import Resource, uid_of
from healthkit.model.results import ApplyResult, ResourceReport
from healthkit.model.verdict import Status
from healthkit.sync.engine.actions import Delete, FailedError, ListContents, Read, Refused, Steps
from healthkit.sync.engine.record import Entry
from healthkit.sync.engine.reports import plain_report
from healthkit.sync.engine.state import Settings, State
from healthkit.sync.engine.waiting import await_gone
from healthkit.sync.marks import managers_of, other_tools, owner_of
from healthkit.sync.planning.directives import keep_marks
from healthkit.sync.planning.kinds import CRD, HOLDS_DATA, NAMESPACE, kind_of, kind_rank


@dataclass(frozen=True)
class KeepReason:
    """Why an object stays. If it is no longer `ours`, it leaves the inventory. `flag` would allow deleting it."""

    reason: str
    message: str
    ours: bool = True
    flag: str = ""


def reason_to_keep(entry: Entry, live: Resource, settings: Settings, uids_in_use: Collection[str]) -> KeepReason | None:
    ref, owner = entry.object, owner_of(live)
    if uid_of(live) in uids_in_use:
        return KeepReason("StillInUse", "the manifests still have it, under another API group", ours=False)
    if owner and owner != settings.owner:
        return KeepReason("OwnedByAnotherApp", f"it now belongs to the app {owner}", ours=False)
    written_by_us = entry.pending and owner and FIELD_MANAGER in managers_of(live)
    if uid_of(live) != entry.uid and not written_by_us:
        return KeepReason("NotOurs", "it is not the object that this app applied", ours=False)
    if not owner:
        return KeepReason("NotOurs", "someone removed our owner annotation from it", ours=False)
    if tools := other_tools(live):
        return KeepReason("OwnedByAnotherTool", f"{' and '.join(sorted(set(tools.values())))} manages it too")
    if settings.holds_record(ref):
        return KeepReason("HoldsRecord", "it is the app's own namespace, which holds its record")
    for mark in keep_marks(live):
        if not mark.endswith("=confirm"):
            return KeepReason("MarkedToKeep", f"it is marked {mark}")
        if not settings.allows_deleting(ref):
            return KeepReason(
                "NeedsConsent", f"it is marked {mark}, so deleting it needs consent", flag=f"--allow-delete {ref}"
            )
    if kind_of(ref) in HOLDS_DATA and not settings.allows_deleting(ref):
        return KeepReason("NeedsConsent", "deleting it destroys data", flag=f"--allow-delete {ref}")
    return None


@dataclass
class RemovalPlan:
    to_delete: list[tuple[Entry, str]] = field(default_factory=list)
    to_keep: list[tuple[Entry, KeepReason]] = field(default_factory=list)
    gone: list[Entry] = field(default_factory=list)
    unreadable: list[tuple[ObjectRef, str]] = field(default_factory=list)


def extraneous(state: State) -> list[Entry]:
    """What we applied and the input no longer has. One that is merely skipped is still in the input."""
    listed = {ObjectRef.of(manifest).key for manifest in state.plan.manifests}
    return [entry for key, entry in state.record.inventory.items() if key not in listed and not entry.hook]


def left_in_place(entries: Sequence[Entry]) -> str:
    names = ", ".join(str(entry.object) for entry in entries[:5]) + (", ..." if entries[5:] else "")
    return f"{len(entries)} no longer in the manifests, and left in place without --prune: {names}"


def plan_removal(state: State, entries: Sequence[Entry]) -> Steps[RemovalPlan]:
    lives = yield from Read([entry.object for entry in entries])
    keys = {entry.object.key for entry in entries}
    staying = [entry for key, entry in state.record.inventory.items() if key not in keys]
    uids_in_use = {entry.uid for entry in staying}
    removal = RemovalPlan()
    for entry, live in zip(entries, lives, strict=True):
        if isinstance(live, Refused):
            removal.unreadable.append((entry.object, live.message))
        elif live is None:
            removal.gone.append(entry)
        elif keep := reason_to_keep(entry, live, state.settings, uids_in_use):
            removal.to_keep.append((entry, keep))
        else:
            removal.to_delete.append((entry, uid_of(live)))

    kept = [entry.object for entry in staying] + [entry.object for entry, _ in removal.to_keep]
    kept += [ref for ref, _ in removal.unreadable]
    to_delete = {entry.object.key for entry, _ in removal.to_delete}
    for entry, uid in [each for each in removal.to_delete if kind_of(each[0].object) in (NAMESPACE, CRD)]:
        if keep := (yield from _reason_to_keep_contents(entry.object, kept, to_delete)):
            removal.to_delete.remove((entry, uid))
            removal.to_keep.append((entry, keep))
    return removal


def _reason_to_keep_contents(
    parent: ObjectRef, kept: list[ObjectRef], to_delete: set[ObjectKey]
) -> Steps[KeepReason | None]:
    contents = yield from ListContents(parent)
    if isinstance(contents, Refused):
        return KeepReason("ReadFailed", f"we cannot see what deleting it would take with it: {contents.message}")
    staying = [ref for ref in kept if kind_of(parent) == NAMESPACE and ref.namespace == parent.name]
    staying += [ref for ref in contents if ref.key not in to_delete]
    return KeepReason("HoldsKeptObject", f"deleting it would take {staying[0]} with it") if staying else None


def prune(state: State) -> Steps[None]:
    removal = yield from plan_removal(state, extraneous(state))
    if refusal := refuse_prune(state, removal):
        raise FailedError(refusal.reason, refusal.message)
    yield from remove(state, removal, ApplyResult.PRUNED)


def refuse_prune(state: State, removal: RemovalPlan) -> Refused | None:
    count, limit = len(removal.to_delete), state.settings.max_prune
    if count and not state.ordinary:
        return Refused(
            "EmptyInput", "the input has only hooks, so nothing is pruned; `healthkit delete` removes an app"
        )
    if limit is not None and count > limit:
        return Refused("PruneLimit", f"{count} objects would be pruned, and --max-prune allows {limit}; none was")
    return None


def remove(state: State, removal: RemovalPlan, result: ApplyResult) -> Steps[None]:
    inventory = state.record.inventory
    for entry in removal.gone:
        del inventory[entry.object.key]
    for entry, keep in removal.to_keep:
        yield from _keep(state, entry, keep)
    for entry, _ in removal.to_delete:
        report = plain_report(
            entry.object, Status.PROGRESSING, "NotReached", "not deleted yet", ApplyResult.NOT_REACHED
        )
        state.reports.set_removal(report)

    ordered = sorted(removal.to_delete, key=lambda each: _rank(each[0]), reverse=True)
    for number, (_, group) in enumerate(groupby(ordered, key=lambda each: _rank(each[0]))):
        to_delete = (yield from _check_again(state, list(group))) if number else list(group)
        victims = [(entry.object, uid) for entry, uid in to_delete]
        answers = zip(victims, (yield from Delete(victims)), strict=True)
        if refusals := [(ref, refused) for (ref, _), refused in answers if refused]:
            for ref, each in refusals:
                state.reports.set_removal(
                    plain_report(ref, Status.DEGRADED, each.reason, each.message, ApplyResult.REJECTED)
                )
            culprits = name_culprits([(ref, each.message) for ref, each in refusals])
            raise refusals[0][1].as_error(f"cannot delete {culprits}")
        yield from await_gone(victims, state.deadline, partial(_record_progress, state, result))
    if removal.unreadable:
        raise FailedError("ReadFailed", f"left in place, since unreadable: {name_culprits(removal.unreadable)}")


def _check_again(state: State, to_delete: list[tuple[Entry, str]]) -> Steps[list[tuple[Entry, str]]]:
    """While earlier objects were going, someone may have claimed one of these, or marked it to keep."""
    lives = yield from Read([entry.object for entry, _ in to_delete])
    remaining = []
    for (entry, uid), live in zip(to_delete, lives, strict=True):
        if isinstance(live, Refused):
            raise FailedError("ReadFailed", f"left in place, since unreadable: {entry.object}: {live.message}")
        if live and (keep := reason_to_keep(entry, live, state.settings, ())):
            yield from _keep(state, entry, keep)
        else:
            remaining.append((entry, uid))
    return remaining


def _keep(state: State, entry: Entry, keep: KeepReason) -> Steps[None]:
    if keep.flag and state.operation.command == "delete":
        # The record goes with the app, so there is no second try with the flag.
        message = f"{keep.message}, and --allow-delete did not name it; remove it with kubectl if you mean to"
        keep = KeepReason(keep.reason, message)
    report = kept_report(entry, keep)
    state.reports.set_removal(report)
    yield from state.warn(f"{entry.object} stays: {report.verdict.message}")
    if not keep.ours:
        del state.record.inventory[entry.object.key]


def kept_report(entry: Entry, keep: KeepReason) -> ResourceReport:
    message = f"{keep.message}; allow that with {keep.flag}" if keep.flag else keep.message
    return plain_report(entry.object, Status.HEALTHY, keep.reason, message, ApplyResult.KEPT)


def _rank(entry: Entry) -> tuple[int, int, int]:
    """The highest is deleted first. Hooks, Namespaces and CRDs come last: deleting the others may need them."""
    if kind_of(entry.object) in (NAMESPACE, CRD):
        tier = -2
    elif entry.hook:
        # Charts ship a custom resource as a post-install hook, and only its operator can clear its finalizers.
        tier = -1 if is_built_in(entry.object.group) else 1
    else:
        tier = 0
    return (tier, entry.wave, kind_rank(entry.object.kind))


def _record_progress(state: State, result: ApplyResult, seen: list[tuple[ObjectRef, Observation]]) -> Steps[None]:
    reports = []
    for ref, observation in seen:
        if observation.verdict.status is Status.MISSING:
            del state.record.inventory[ref.key]
            reports.append(plain_report(ref, Status.HEALTHY, result, "it is gone", result))
        else:
            state.slowest = str(ref)
            reports.append(ResourceReport(ref, observation.verdict, observation.causes, result=ApplyResult.DELETING))
        state.reports.set_removal(reports[-1])
    yield from state.show(reports)

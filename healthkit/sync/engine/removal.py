"""Prunes and deletes: only what the inventory lists, in reverse order, waiting until each is gone."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby

from healthkit.gate.decision import name_culprits
from healthkit.gate.observation import Observation
from healthkit.model.identity import ObjectKey, ObjectRef, is_built_in
from healthkit.model.resource import uid_of
from healthkit.model.results import ApplyResult, ResourceReport
from healthkit.model.verdict import Status
from healthkit.sync.engine.actions import Delete, FailedError, FindTenants, Read, Refused, Steps
from healthkit.sync.engine.guards import Spared, spare
from healthkit.sync.engine.record import Entry
from healthkit.sync.engine.reports import plain_report
from healthkit.sync.engine.state import State
from healthkit.sync.engine.waiting import await_gone
from healthkit.sync.planning.kinds import CRD, NAMESPACE, kind_of, kind_rank


@dataclass
class Selection:
    doomed: list[tuple[Entry, str]] = field(default_factory=list)
    spared: list[tuple[Entry, Spared]] = field(default_factory=list)
    gone: list[Entry] = field(default_factory=list)
    unreadable: list[tuple[ObjectRef, str]] = field(default_factory=list)


def extraneous(state: State) -> list[Entry]:
    """What we applied and the input no longer has. One that is merely skipped is still in the input."""
    listed = {ObjectRef.of(manifest).key for manifest in state.plan.manifests}
    return [entry for key, entry in state.record.inventory.items() if key not in listed and not entry.hook]


def left_in_place(entries: Sequence[Entry]) -> str:
    names = ", ".join(str(entry.object) for entry in entries[:5]) + (", ..." if entries[5:] else "")
    return f"{len(entries)} no longer in the manifests, and left in place without --prune: {names}"


def select(state: State, entries: Sequence[Entry]) -> Steps[Selection]:
    lives = yield from Read([entry.object for entry in entries])
    keys = {entry.object.key for entry in entries}
    staying = [entry for key, entry in state.record.inventory.items() if key not in keys]
    uids_in_use = {entry.uid for entry in staying}
    selection = Selection()
    for entry, live in zip(entries, lives, strict=True):
        if isinstance(live, Refused):
            selection.unreadable.append((entry.object, live.message))
        elif live is None:
            selection.gone.append(entry)
        elif spared := spare(entry, live, state.settings, uids_in_use):
            selection.spared.append((entry, spared))
        else:
            selection.doomed.append((entry, uid_of(live)))

    survivors = [entry.object for entry in staying] + [entry.object for entry, _ in selection.spared]
    survivors += [ref for ref, _ in selection.unreadable]
    doomed = {entry.object.key for entry, _ in selection.doomed}
    for entry, uid in [each for each in selection.doomed if kind_of(each[0].object) in (NAMESPACE, CRD)]:
        if spared := (yield from _spare_holder(entry.object, survivors, doomed)):
            selection.doomed.remove((entry, uid))
            selection.spared.append((entry, spared))
    return selection


def _spare_holder(holder: ObjectRef, survivors: list[ObjectRef], doomed: set[ObjectKey]) -> Steps[Spared | None]:
    tenants = yield from FindTenants(holder)
    if isinstance(tenants, Refused):
        return Spared("ReadFailed", f"we cannot see what deleting it would take with it: {tenants.message}")
    staying = [ref for ref in survivors if kind_of(holder) == NAMESPACE and ref.namespace == holder.name]
    staying += [ref for ref in tenants if ref.key not in doomed]
    return Spared("HoldsKeptObject", f"deleting it would take {staying[0]} with it") if staying else None


def prune(state: State) -> Steps[None]:
    selection = yield from select(state, extraneous(state))
    if refusal := refuse_prune(state, selection):
        raise FailedError(refusal.reason, refusal.message)
    yield from remove(state, selection, ApplyResult.PRUNED)


def refuse_prune(state: State, selection: Selection) -> Refused | None:
    count, limit = len(selection.doomed), state.settings.max_prune
    if count and not state.ordinary:
        return Refused(
            "EmptyInput", "the input has only hooks, so nothing is pruned; `healthkit delete` removes an app"
        )
    if limit is not None and count > limit:
        return Refused("PruneLimit", f"{count} objects would be pruned, and --max-prune allows {limit}; none was")
    return None


def remove(state: State, selection: Selection, fate: ApplyResult) -> Steps[None]:
    inventory = state.record.inventory
    for entry in selection.gone:
        del inventory[entry.object.key]
    for entry, spared in selection.spared:
        yield from _leave(state, entry, spared)
    for entry, _ in selection.doomed:
        report = plain_report(
            entry.object, Status.PROGRESSING, "NotReached", "not deleted yet", ApplyResult.NOT_REACHED
        )
        state.reports.set_removal(report)

    ordered = sorted(selection.doomed, key=lambda each: _rank(each[0]), reverse=True)
    for number, (_, group) in enumerate(groupby(ordered, key=lambda each: _rank(each[0]))):
        doomed = (yield from _still_doomed(state, list(group))) if number else list(group)
        victims = [(entry.object, uid) for entry, uid in doomed]
        answers = zip(victims, (yield from Delete(victims)), strict=True)
        if refusals := [(ref, refused) for (ref, _), refused in answers if refused]:
            for ref, each in refusals:
                state.reports.set_removal(
                    plain_report(ref, Status.DEGRADED, each.reason, each.message, ApplyResult.REJECTED)
                )
            culprits = name_culprits([(ref, each.message) for ref, each in refusals])
            raise refusals[0][1].as_error(f"cannot delete {culprits}")
        yield from await_gone(victims, state.deadline, partial(_take_in, state, fate))
    if selection.unreadable:
        raise FailedError("ReadFailed", f"left in place, since unreadable: {name_culprits(selection.unreadable)}")


def _still_doomed(state: State, doomed: list[tuple[Entry, str]]) -> Steps[list[tuple[Entry, str]]]:
    """While earlier objects were going, someone may have claimed one of these, or marked it to keep."""
    lives = yield from Read([entry.object for entry, _ in doomed])
    remaining = []
    for (entry, uid), live in zip(doomed, lives, strict=True):
        if isinstance(live, Refused):
            raise FailedError("ReadFailed", f"left in place, since unreadable: {entry.object}: {live.message}")
        if live and (spared := spare(entry, live, state.settings, ())):
            yield from _leave(state, entry, spared)
        else:
            remaining.append((entry, uid))
    return remaining


def _leave(state: State, entry: Entry, spared: Spared) -> Steps[None]:
    if spared.flag and state.operation.command == "delete":
        # The record goes with the app, so there is no second try with the flag.
        message = f"{spared.message}, and --allow-delete did not name it; remove it with kubectl if you mean to"
        spared = Spared(spared.reason, message)
    report = kept_report(entry, spared)
    state.reports.set_removal(report)
    yield from state.warn(f"{entry.object} stays: {report.verdict.message}")
    if not spared.ours:
        del state.record.inventory[entry.object.key]


def kept_report(entry: Entry, spared: Spared) -> ResourceReport:
    message = f"{spared.message}; allow that with {spared.flag}" if spared.flag else spared.message
    return plain_report(entry.object, Status.HEALTHY, spared.reason, message, ApplyResult.KEPT)


def _rank(entry: Entry) -> tuple[int, int, int]:
    """The highest goes first. Whatever their waves, others may need hooks, Namespaces and CRDs in order to go."""
    if kind_of(entry.object) in (NAMESPACE, CRD):
        tier = -2
    elif entry.hook:
        # Charts ship a custom resource as a post-install hook, and only its operator can clear its finalizers.
        tier = -1 if is_built_in(entry.object.group) else 1
    else:
        tier = 0
    return (tier, entry.wave, kind_rank(entry.object.kind))


def _take_in(state: State, fate: ApplyResult, seen: list[tuple[ObjectRef, Observation]]) -> Steps[None]:
    reports = []
    for ref, observation in seen:
        if observation.verdict.status is Status.MISSING:
            del state.record.inventory[ref.key]
            reports.append(plain_report(ref, Status.HEALTHY, fate, "it is gone", fate))
        else:
            state.slowest = str(ref)
            reports.append(ResourceReport(ref, observation.verdict, observation.causes, result=ApplyResult.DELETING))
        state.reports.set_removal(reports[-1])
    yield from state.show(reports)

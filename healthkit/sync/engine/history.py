"""Numbers an app's revisions, decides which of them to keep, and says which one a rollback goes to."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from healthkit.gate.superseded import SUPERSEDED
from healthkit.model.results import Phase
from healthkit.sync.engine.actions import CutShortError, FailedError, Steps, StoreManifests, SweepManifests
from healthkit.sync.engine.giving_up import allow_cleanup
from healthkit.sync.engine.record import DueRollback, History, Operation, Record, RevisionEntry
from healthkit.sync.engine.state import Settings, State
from healthkit.sync.planning.kinds import JOB, kind_of
from healthkit.sync.planning.task import Plan

DEFAULT_LIMIT, HIGHEST_LIMIT = 10, 100


def limit_for(record: Record, settings: Settings) -> int:
    """How many revisions a sync with these settings keeps."""
    if settings.history is not None:
        return settings.history
    remembered = record.history.limit if record.history else 0
    return remembered or (DEFAULT_LIMIT if settings.rollback_on_failure else 0)


def last_good(revisions: list[RevisionEntry]) -> RevisionEntry | None:
    return next((each for each in reversed(revisions) if each.phase is Phase.SUCCEEDED), None)


def default_target(history: History) -> RevisionEntry | None:
    """The last good revision before the newest. An unsuccessful rollback to a good one is tried again instead."""
    newest = history.revisions[-1] if history.revisions else None
    if newest and newest.rollback_of and newest.phase is not Phase.SUCCEEDED:
        target = history.find(newest.rollback_of)
        if target is None or target.phase is Phase.SUCCEEDED:
            return target
    return last_good(history.revisions[:-1])


def goes_forward(history: History, target: RevisionEntry) -> bool:
    """Whether the newest revision is a rollback, and the target has later manifests than it went back to."""

    def origin(number: int) -> int:
        while (revision := history.find(number)) and 0 < revision.rollback_of < number:
            number = revision.rollback_of
        return number

    return 0 < origin(history.revisions[-1].rollback_of) < origin(target.number)


def due_rollback(record: Record, digest_for: Callable[[str], str]) -> DueRollback | None:
    """The rollback that a failed sync of this same input has yet to finish."""
    due = record.history.due if record.history else None
    return due if due and due.digest == digest_for(due.sync_id) else None


def unfinished_rollback(record: Record, number: int) -> Operation | None:
    operation = record.operation
    return operation if operation and operation.phase is Phase.RUNNING and operation.rollback_of == number else None


def without_jobs(plan: Plan) -> Plan:
    """A revision's Jobs have run. Applying one that has since been removed or changed would run it again."""
    waves = [
        replace(wave, tasks=tuple(task for task in wave.tasks if task.hook or kind_of(task.object) != JOB))
        for wave in plan.waves
    ]
    return replace(plan, waves=tuple(wave for wave in waves if wave.tasks))


def open_revision(state: State) -> Steps[None]:
    """Makes the operation a revision if the app keeps a history. Fails if its manifests cannot be stored."""
    record, operation = state.record, state.operation
    limit = limit_for(record, state.settings)
    if record.history is None and not limit:
        return
    history = record.history = record.history or History(limit)
    history.limit = limit
    if history.due and history.due.target != operation.rollback_of:
        history.due = None
    for each in history.revisions:
        if each.phase is Phase.RUNNING and each.number != operation.revision:
            each.phase = Phase.TERMINATED
    if operation.command == "delete":
        return
    if not limit:
        try:
            yield from remove_all(state)
        except FailedError as error:
            yield from state.warn(f"the old revisions are not removed yet, and the next sync tries again: {error}")
        return

    revision = history.find(operation.revision) or _add_revision(state, history)
    if revision.manifests is None:
        # Saved first, so that no crash leaves Secrets behind an app whose record does not mention a history.
        yield from state.save()
        revision.manifests = yield from StoreManifests(revision.number, state.plan.manifests)


def _add_revision(state: State, history: History) -> RevisionEntry:
    operation = state.operation
    operation.revision = history.revisions[-1].number + 1 if history.revisions else 1
    revision = RevisionEntry(operation.revision, state.settings.label, operation.started)
    if target := history.find(operation.rollback_of):
        # It shares its target's Secrets, so a full quota cannot stand in the way of a rollback.
        revision = replace(revision, label=target.label, rollback_of=target.number, manifests=target.manifests)
    history.revisions.append(revision)
    _trim(history)
    return revision


def close_revision(state: State) -> None:
    """Call before the save that ends the operation: a failure and the rollback that it calls for are one write."""
    history, operation = state.record.history, state.operation
    revision = history.find(operation.revision) if history else None
    if history is None or revision is None:
        return
    revision.phase, revision.finished = operation.phase, operation.finished
    failure, target = operation.failure, last_good(history.revisions)
    history.due = None
    wanted = state.settings.rollback_on_failure and operation.phase is Phase.FAILED and revision.manifests
    # After Superseded someone else is acting on the app, and a rollback would overwrite their change.
    if wanted and target and failure and failure.reason != SUPERSEDED:
        history.due = DueRollback(target.number, operation.id, operation.digest, operation.step, failure)
    _trim(history)


def _trim(history: History) -> None:
    """Keeps the newest ones, and whatever a rollback would need now."""
    newest = history.revisions[-1]
    needed = [last_good(history.revisions)]
    if newest.phase is not Phase.SUCCEEDED:
        needed.append(history.find(newest.rollback_of))
    if history.limit > 1 or newest.phase is not Phase.SUCCEEDED:
        needed.append(default_target(history))
    first_kept = len(history.revisions) - history.limit
    history.revisions = [each for place, each in enumerate(history.revisions) if place >= first_kept or each in needed]


def sweep(state: State) -> Steps[None]:
    """Deletes the Secrets of trimmed revisions, and any that a crash left. The operation has ended, whatever comes."""
    history = state.record.history
    if history is None or history.due or not state.operation.revision:
        return
    with suppress(CutShortError):
        try:
            yield from allow_cleanup()
            yield from SweepManifests({each.manifests.name for each in history.revisions if each.manifests})
        except FailedError as error:
            yield from state.warn(f"old revisions are not removed yet, and the next sync tries again: {error}")


def remove_all(state: State) -> Steps[None]:
    """The record says that there is a history until the last of its Secrets has gone."""
    record = state.record
    if record.history is None:
        return
    record.history, state.operation.revision = History(0), 0
    for entry in record.inventory.values():
        entry.added_in = 0
    yield from state.save()
    yield from SweepManifests(set())
    record.history = None

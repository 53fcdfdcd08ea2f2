"""Sync, roll back, delete and terminate one app."""

from dataclasses import replace
from functools import partial

from healthkit.checks.broken_plugins import refuse_broken_plugins
from healthkit.cluster import Cluster, ClusterError
from healthkit.gate.superseded import SUPERSEDED
from healthkit.live.session import Session
from healthkit.manifests import Manifest
from healthkit.model.errors import HealthkitError
from healthkit.model.results import Phase, Progress, Result
from healthkit.redaction import Redactor
from healthkit.sync import preparing, rollbacks
from healthkit.sync.app_session import AppSession, app_command
from healthkit.sync.engine import history
from healthkit.sync.engine import operation as engine
from healthkit.sync.engine.record import Record
from healthkit.sync.engine.state import OperationState
from healthkit.sync.planning.task import HelmEvent, Plan
from healthkit.sync.runner.runner import Runner
from healthkit.sync.store.records import refuse_oversized
from healthkit.sync.store.status import status_of


@app_command
def sync(app: AppSession, manifests: list[Manifest]) -> Result:
    plan = preparing.sync_plan(app, manifests)
    app.retrying(partial(preparing.ensure_namespace, app, plan))
    with app.locked():
        record = app.retrying(app.lock.store.load) or Record()
        if app.lock.last_writer_died and not app.settings.restart:
            preparing.reopen_if_same_input(record, plan, app.settings.namespace)
        plan, event = preparing.plan_for_event(app, manifests, plan, record)
        refuse_oversized(record, plan)
        preparing.prepare_history(app, record, plan)
        repeats = preparing.repeated_revision(app, record, plan)
        run = _sync_or_roll_back if app.settings.rollback_on_failure else _sync
        return run(app, plan, record, event, repeats)


def _sync(app: AppSession, plan: Plan, record: Record, event: HelmEvent, repeats: int) -> Result:
    """`repeats` is the number of the revision that has these manifests already."""
    operation = preparing.operation_for(app, record, plan, "sync", event)
    operation.revision = operation.revision or repeats
    return app.run(plan, record, operation)


def _sync_or_roll_back(app: AppSession, plan: Plan, record: Record, event: HelmEvent, repeats: int) -> Result:
    session, settings, reporter, kept = app.session, app.settings, app.reporter, record.history
    target = history.last_good(record.revisions)
    digest_for = preparing.digest_function(plan, settings.namespace, event)
    due = undone = None
    if kept and not settings.restart:
        due, undone = history.if_same_input(kept.due, digest_for), history.if_same_input(kept.undone, digest_for)
    # A holder that never let go was killed before it could say how it ended. Without one, this is a deliberate retry.
    if app.lock.was_held and undone:
        reporter.note("this input has failed already, and its rollback has ended; --restart syncs it again")
        return replace(session.finish(undone.failure.as_result(undone.step)), rollback=_recorded_result(record))
    if kept is None or target is None or target.manifests is None or (target.number == repeats and not due):
        if target and target.number == repeats:
            reporter.note(f"these are the manifests of {rollbacks.describe(target)}, so a failure is not rolled back")
        else:
            why = f"revision {target.number} was not stored" if target else f"{settings.app} has no good revision yet"
            reporter.warn(f"there is nothing to go back to if this sync fails: {why}")
        return _sync(app, plan, record, event, repeats)
    manifests = app.manifests_of(target, remedy="sync once without --rollback-on-failure")
    reporter.redactor = Redactor([*plan.manifests, *manifests])

    if due:
        reporter.note("this input has failed already, so its rollback is finished now; --restart syncs it again")
        failed = session.finish(due.failure.as_result(due.step))
    else:
        reporter.note(f"if this sync fails, it goes back to {rollbacks.describe(target)}")
        earlier = kept.due
        failed = _sync(app, plan, record, event, repeats)
        if failed.phase is Phase.SUCCEEDED:
            return failed
        if failed.phase is not Phase.FAILED or kept.due is None or kept.due is earlier:
            reporter.warn(f"not rolled back: {_why_not_rolled_back(failed)}")
            return session.finish(failed)
        reporter.note(f"the sync failed in {failed.step}: {failed.message}")
    with _session_after(session) as later:
        app = AppSession(later, replace(settings, restart=False, started=later.started), app.lock)
        return replace(failed, rollback=rollbacks.roll_back(app, record, target, manifests))


def _recorded_result(record: Record) -> Result:
    status = status_of("", "", record)
    step = "" if status.phase is Phase.SUCCEEDED else status.step
    return Result(phase=status.phase, reason=status.reason or "Succeeded", message=status.message, step=step)


def _why_not_rolled_back(result: Result) -> str:
    """For a sync that had a revision to go back to, and did not succeed."""
    if result.phase is Phase.RUNNING:
        return "it was interrupted; the same command resumes it, and `healthkit rollback` goes back"
    if result.phase is Phase.TERMINATED:
        return "it was terminated; `healthkit rollback` goes back"
    if result.reason == SUPERSEDED:
        return "someone else is changing the app, and a rollback would overwrite that; `healthkit rollback` goes back"
    if result.step in ("Validate", "History"):
        return "this run applied nothing"
    return "its failure could not be put on record; run the same command again"


def _session_after(session: Session) -> Session:
    """A session for the rollback that follows a failed sync. It has its own deadline and warnings."""

    def show(progress: Progress) -> None:
        session.reporter.show(replace(progress, step=f"Rollback: {progress.step}" if progress.step else "Rollback"))

    return Session(
        session.cluster,
        session.judge.evaluator,
        session.policy,
        flags=session.flags,
        on_progress=show,
        stop=session.stop,
        clock=session.clock,
    )


@app_command
def rollback(app: AppSession, number: int | None) -> Result:
    refuse_broken_plugins(app.session.judge.evaluator)
    # Chosen before any wait for the lease. Chosen after it, a second rollback would undo the first.
    chosen = rollbacks.target_number(app, app.retrying(app.lock.store.load_existing), number)
    with app.locked():
        record = app.retrying(app.lock.store.load_existing)
        return rollbacks.roll_back(app, record, *rollbacks.revision_to_restore(app, record, chosen))


@app_command
def delete(app: AppSession, manifests: list[Manifest], *, no_hooks: bool = False) -> Result:
    plan = preparing.delete_plan(app, [] if no_hooks else manifests)
    try:
        preparing.record_to_delete(app, plan, no_hooks=no_hooks)
    except HealthkitError as error:
        if isinstance(error, ClusterError) or not app.is_leased():
            raise
    with app.locked():
        record = preparing.record_to_delete(app, plan, no_hooks=no_hooks)
        preparing.prepare_history_removal(app, record)
        return app.run(plan, record, preparing.operation_for(app, record, plan, "delete"))


@app_command
def terminate(app: AppSession) -> Result:
    """Asks a live runner to stop. If it is dead, or once it has gone, does what is left to do itself."""
    session, store = app.session, app.lock.store
    asked: set[str] = set()

    def ask_holder(cluster: Cluster) -> None:
        operation = (store.load(cluster) or Record()).operation
        if operation and operation.phase is Phase.RUNNING and operation.id not in asked:
            store.request_termination(cluster, operation.id)
            asked.add(operation.id)

    if not app.is_leased():
        app.retrying(store.load_existing)
    with app.locked(meanwhile=lambda: app.retrying(ask_holder)):
        record = app.retrying(store.load) or Record()
        operation, due = record.operation, record.history and record.history.due
        has_hooks = any(run.hook and not run.finished for run in record.unfinished_runs())
        if operation and (operation.phase is Phase.RUNNING or due or has_hooks):
            state = OperationState(preparing.NO_PLAN, record, operation, app.settings)
            return session.finish(Runner(session, app.lock, state).run(engine.run_termination(state), terminable=False))
    if operation and operation.id in asked and operation.phase is Phase.TERMINATED:
        return session.finish(Result(phase=Phase.TERMINATED, reason="Terminated", message="its runner has stopped"))
    return session.finish(Result(phase=Phase.SUCCEEDED, reason="NotRunning", message="nothing is running"))

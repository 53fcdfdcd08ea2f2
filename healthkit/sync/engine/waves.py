"""Starts the tasks of each wave in order, holds them at the gate, and gates earlier waves again where that counts."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby, takewhile

from healthkit.gate.decision import DEADLINE_EXCEEDED, name_culprits
from healthkit.gate.observation import Target
from healthkit.gate.superseded import is_workload
from healthkit.gate.waiting import Round, report_of
from healthkit.model import annotations
from healthkit.model.autoscalers import REPLICAS
from healthkit.model.freshness import status_written_since
from healthkit.model.identity import ObjectRef, is_built_in
from healthkit.model.report import ResourceReport
from healthkit.model.resource import int_at, is_terminating, uid_of
from healthkit.model.results import ApplyResult
from healthkit.model.ruling import Outcome
from healthkit.model.verdict import READ_FAILED, Status
from healthkit.sync.engine import recheck
from healthkit.sync.engine.actions import Apply, FailedError, Now, Observe, Read, Refused, Steps, Written
from healthkit.sync.engine.hooks import restore_ttls, start_hook
from healthkit.sync.engine.record import RunState
from healthkit.sync.engine.state import OperationState
from healthkit.sync.engine.waiting import run_wait
from healthkit.sync.marks import marked
from healthkit.sync.planning.dependencies import prerequisites
from healthkit.sync.planning.directives import is_helm_hook
from healthkit.sync.planning.hazards import hinted
from healthkit.sync.planning.kinds import JOB, POD, WEBHOOK_KINDS, has_work, is_one_off, kind_of
from healthkit.sync.planning.task import HOOK_SUCCEEDED, POST_SYNC, Task, Wave, label, runs_once, step_key, tasks_in

# After a wait of this length, the objects that were not awaited are read again.
_WORTH_ANOTHER_LOOK_SECONDS = 1.0


def run_waves(state: OperationState, waves: Sequence[Wave]) -> Steps[None]:
    for wave in waves:
        if step_key(wave) not in state.operation.done:
            yield from state.timed(str(wave), _run_wave(state, wave))
            state.operation.done.append(step_key(wave))
            state.was_cut_short = False
            continue
        standing = [task for task in wave.tasks if not report_if_succeeded(state, task) and not runs_once(task)]
        if unconfirmed := [task for task in standing if not state.reports.has_passed(task)]:
            yield from state.timed(str(wave), _confirm(state, wave, unconfirmed))


def _run_wave(state: OperationState, wave: Wave) -> Steps[None]:
    def start(batch: Sequence[Task]) -> Steps[dict[Target, Task]]:
        if wave.phase == POST_SYNC:
            yield from confirm_earlier_waves(state)
        elif state.writers or any(runs_once(task) and has_work(kind_of(task.object)) for task in batch):
            # A fault does not count yet: a later wave may bring what the object lacks.
            yield from recheck.recheck(state)
        return (yield from _start(state, batch))

    tasks = [task for task in wave.tasks if not report_if_succeeded(state, task)]
    if state.was_cut_short:
        yield from recheck.refuse_to_apply_over(state, tasks)
    state.was_cut_short = True
    if not tasks:
        # Even with nothing left to start, the earlier waves are checked and the step is recorded.
        yield from start(())
    yield from _start_and_await(state, wave, tasks, {}, start)


def _start_and_await(
    state: OperationState,
    wave: Wave,
    waiting: list[Task],
    targets: dict[Target, Task],
    start: Callable[[Sequence[Task]], Steps[dict[Target, Task]]],
) -> Steps[None]:
    """Starts each task as soon as what it waits for has passed. Then awaits them all, and `targets` too."""
    needs = prerequisites(wave.tasks)

    def next_batch() -> list[Task]:
        unready = {*waiting, *(task for task in targets.values() if not state.reports.has_passed(task))}
        return _startable(waiting, needs, unready)

    while waiting:
        if not (batch := next_batch()):
            held = waiting[0]
            names = ", ".join(str(task.object) for task in needs[held] if not state.reports.has_passed(task))
            yield from state.show(note=f"waiting: {label(held.manifest)} depends on {names}")
            yield from await_targets(state, targets, until=lambda: bool(next_batch()))
            continue
        targets |= yield from start(batch)
        started = set(batch)
        waiting = [task for task in waiting if task not in started]
        if waiting and _is_helm_run(batch[-1]):
            target, task = targets.popitem()
            yield from await_targets(state, {target: task})
    yield from await_targets(state, targets)


def _startable(waiting: list[Task], needs: dict[Task, list[Task]], unready: set[Task]) -> list[Task]:
    batch: list[Task] = []
    for place, task in enumerate(waiting):
        # Helm's hooks go in turn, and a webhook that came early could refuse the rest of its wave.
        keeps_its_place = task.object.kind in WEBHOOK_KINDS or (task.hook and is_helm_hook(task.manifest))
        if unready.isdisjoint(needs.get(task, ())) and (place == len(batch) or not keeps_its_place):
            batch.append(task)
            # Helm starts no hook until the Job or Pod before it has ended. It waits for no other kind.
            if _is_helm_run(task):
                break
    return batch


def _is_helm_run(task: Task) -> bool:
    return task.hook and kind_of(task.object) in (JOB, POD) and is_helm_hook(task.manifest)


def _start(state: OperationState, tasks: Sequence[Task]) -> Steps[dict[Target, Task]]:
    if (yield from Now()) >= state.deadline:
        message = f"the deadline came before {state.operation.step} could start"
        raise FailedError(DEADLINE_EXCEEDED, message, timed_out=True)

    yield from record_intents(state, tasks)
    state.writers += [
        task for task in tasks if runs_once(task) and annotations.listed(task.manifest, annotations.CHANGES)
    ]
    targets: dict[Target, Task] = {}
    for (_, hook), group in groupby(tasks, key=lambda task: (task.object.kind, task.hook)):
        batch = list(group)
        if hook:
            for task in batch:
                if task.object.key in state.ordinary:
                    # This hook is applied over the ordinary object, which then differs from what its wave applied.
                    state.passed = {t: each for t, each in state.passed.items() if t.object.key != task.object.key}
                targets[(yield from start_hook(state, task))] = task
        else:
            later = tasks[tasks.index(batch[-1]) + 1 :]
            targets |= yield from _apply(state, batch, [task.object for task in later if not task.hook])
    return targets


def confirm_earlier_waves(state: OperationState) -> Steps[None]:
    """Fails if an object that has passed is deleted or superseded.

    One that is no longer well is gated again, and so is one whose containers were too new to trust. Findings count
    once no wave is left that could bring what an object lacks.
    """
    is_last = all(step_key(wave) in state.operation.done for wave in state.plan.waves)
    if is_last:
        yield from _await_lasting_hooks(state)
    doubtful = yield from recheck.recheck(state)
    tasks = [
        task
        for task, passed in state.passed.items()
        if task in doubtful or passed.provisional or (is_last and passed.may_have_findings)
    ]
    inputs = state.plan.manifests if is_last else None
    awaited: set[Task] = set()
    while tasks:
        began = yield from Now()
        state.wait.restart_timers((task.object for task in tasks), began)
        targets = {replace(state.passed[task].target, final=True, inputs=inputs): task for task in tasks}
        yield from await_targets(state, targets)
        if (yield from Now()) - began < _WORTH_ANOTHER_LOOK_SECONDS:
            return
        awaited.update(tasks)
        doubtful = (yield from recheck.recheck(state)) - awaited
        tasks = [task for task in state.passed if task in doubtful]


def record_intents(state: OperationState, tasks: Sequence[Task]) -> Steps[None]:
    """Saves what we are about to write, so that a crash cannot leave an object that no record lists."""
    state.wait.restart_timers((task.object for task in tasks), (yield from Now()))
    for task in tasks:
        run = (state.run_of(task) or state.intend_run(task)) if runs_once(task) else None
        if run is None or run.state is RunState.INTENDED:
            state.intend_write(task, run.object if run else task.object)
    yield from state.save([task.object for task in takewhile(lambda task: not task.hook, tasks)])


def _confirm(state: OperationState, wave: Wave, tasks: list[Task]) -> Steps[None]:
    """On a resume, a wave that has passed must pass again.

    Only what has gone missing is applied again, since a later hook may have changed the rest on purpose.
    """
    targets, workloads, missing = {}, {}, []
    state.wait.restart_timers((task.object for task in tasks), (yield from Now()))
    for task, live in zip(tasks, (yield from Read([task.object for task in tasks])), strict=True):
        if isinstance(live, Refused):
            raise live.as_error(f"{task.object} cannot be read: {live.message}")
        entry = state.record.inventory.get(task.object.key)
        uid = entry.uid if entry and entry.uid and not entry.pending else uid_of(live)
        target = Target(task.object, task.manifest, uid=uid, changed=False, final=False)
        if live is None and is_one_off(task.manifest, state.settings.kinds) and not (entry and entry.pending):
            # It may be cleaned up once it has run, and applying it would run it again.
            state.reports.set_applied(task, task.object, Status.HEALTHY, "Removed", "it has run, and is gone")
        elif live is None or is_terminating(live) or (entry and entry.pending):
            missing.append(task)
        elif is_workload(task.object):
            workloads[state.passed[task].target if task in state.passed else target] = task
        elif uid_of(live) == uid:
            targets[target] = task
        else:
            missing.append(task)
    for task, (target, _) in (yield from recheck.compare_with_applied(state, workloads)).items():
        targets[target] = task
    yield from _start_and_await(state, wave, missing, targets, partial(_start, state))


def refresh_reports(state: OperationState) -> Steps[None]:
    """What passed while it was Progressing, such as a claim with no consumer yet, may be Healthy by now."""
    tasks = [task for task in tasks_in(state.plan.waves) if not task.hook]
    tasks = [task for task in tasks if state.reports.get(task).verdict.status is Status.PROGRESSING]
    targets = [Target(task.object, task.manifest) for task in tasks]
    for task, seen in zip(tasks, (yield from Observe(targets, direct=True)) if tasks else [], strict=True):
        if seen.verdict.status is Status.HEALTHY:
            state.reports.set(task, ResourceReport(task.object, seen.verdict, result=ApplyResult.APPLIED), passed=True)


def report_if_succeeded(state: OperationState, task: Task) -> bool:
    run = state.run_of(task)
    if run is None or run.state is not RunState.SUCCEEDED:
        return False
    state.reports.set_applied(task, run.object, Status.HEALTHY, run.reason, run.message)
    return True


def _apply(state: OperationState, batch: list[Task], upcoming: list[ObjectRef]) -> Steps[dict[Target, Task]]:
    targets: dict[Target, Task] = {}
    unwritten = []
    for task in batch:
        # Applying a Job that was started before would run it again, had it been deleted since.
        if (run := state.run_of(task)) and run.uid:
            targets[Target(run.object, task.manifest, uid=run.uid, runs_once=True)] = task
        else:
            unwritten.append(task)

    answers = yield from Apply([marked(task.manifest, state.settings.owner) for task in unwritten], upcoming)
    refusals = []
    for task, answer in zip(unwritten, answers, strict=True):
        if isinstance(answer, Written):
            targets[_accept(state, task, answer)] = task
        elif isinstance(answer, Refused):
            state.reports.reject(task, task.object, answer)
            refusals.append((task.object, answer))
    if any(runs_once(task) for task in unwritten):
        yield from state.save()
    yield from state.show(state.reports.get(task) for task in unwritten)
    if refusals:
        raise refusals[0][1].as_error(name_culprits([(ref, each.message) for ref, each in refusals]))
    if None in answers:
        message = f"the deadline came while {state.operation.step} was being applied"
        raise FailedError(DEADLINE_EXCEEDED, message, timed_out=True)
    return targets


def _accept(state: OperationState, task: Task, written: Written) -> Target:
    resource = written.resource
    state.confirm_write(task.object, resource)
    if run := state.run_of(task):
        run.state, run.uid = RunState.RUNNING, uid_of(resource)
    state.reports.set_applied(task, task.object, Status.PROGRESSING, "Applied", "just applied")
    # A retry's apply changes nothing, but a status from before the first attempt's change is as stale as it was.
    earlier = state.changes.get(task)
    changed = written.changed or (earlier is not None and not status_written_since(resource, earlier))
    if changed and not is_built_in(task.object.group):
        state.changes[task] = resource
    return Target(task.object, task.manifest, resource, uid_of(resource), changed, runs_once(task), final=False)


def await_targets(
    state: OperationState,
    targets: dict[Target, Task],
    *,
    since: float | None = None,
    until: Callable[[], bool] = lambda: False,
) -> Steps[None]:
    """Waits until the targets pass the gate, or `until` holds and none has failed.

    A timeout is reported as the time to the deadline from `since`, by default the start of the command.
    """
    awaited = [target for target, task in targets.items() if not state.has_succeeded(task)]
    state.wait.begin(awaited, state.settings.started if since is None else since, state.deadline)
    yield from run_wait(state.wait, partial(_record_round, state, targets), until)


def _await_lasting_hooks(state: OperationState) -> Steps[None]:
    """A hook that outlasts the sync, such as a Service or a route, must have no finding either."""
    latest = {run.object: task for task, run in state.runs() if run.uid and state.has_succeeded(task)}
    tasks = {
        Target(ref, task.manifest, changed=False): task
        for ref, task in latest.items()
        if not (kind_of(ref) in (JOB, POD) or HOOK_SUCCEEDED in task.delete_policies or ref.key in state.ordinary)
    }
    observations = (yield from Observe(list(tasks), direct=True)) if tasks else []
    searched = {
        replace(target, inputs=state.plan.manifests): task
        for (target, task), seen in zip(tasks.items(), observations, strict=True)
        if seen.findings is None or seen.verdict.reason == READ_FAILED
    }
    if not searched:
        return

    def on_round(seen: Round) -> Steps[None]:
        for target, observation, ruling in seen:
            report = report_of(target, observation, ruling, ApplyResult.APPLIED)
            state.reports.set(searched[target], report, passed=ruling.outcome is Outcome.PASS)
        yield from state.show(map(state.reports.get, searched.values()))

    state.wait.restart_timers((task.object for task in searched.values()), (yield from Now()))
    state.wait.begin(list(searched), state.settings.started, state.deadline)
    yield from run_wait(state.wait, on_round)


def _record_round(state: OperationState, tasks: dict[Target, Task], seen: Round) -> Steps[None]:
    finished = set()
    for target, observation, ruling in seen:
        task = tasks[target]
        report = report_of(target, observation, ruling, ApplyResult.APPLIED)
        state.reports.set(task, _with_order_hint(state, task, report), passed=ruling.outcome is Outcome.PASS)
        run = state.run_of(task)
        if run and (ruling.outcome is Outcome.PASS or (ruling.outcome is Outcome.FAIL and report.verdict.terminal)):
            run.state = RunState.SUCCEEDED if ruling.outcome is Outcome.PASS else RunState.FAILED
            run.reason, run.message = ruling.reason, ruling.message
            finished.add(target)
    state.wait.drop(finished)
    if held_up := [target for target, _, ruling in seen if ruling.outcome is not Outcome.PASS]:
        state.slowest = str(held_up[0].ref)
    # A failure is saved by its handler, in the same write as the runs that it ended.
    if finished and not any(ruling.outcome is Outcome.FAIL for _, _, ruling in seen):
        yield from state.save()
        yield from restore_ttls(state)
    yield from state.show(state.reports.get(task) for task in tasks.values())
    for target, observation, ruling in seen:
        if held_up and target not in finished:
            continue
        task = tasks[target]
        if not target.runs_once:
            recheck.remember(state, task, target, observation, ruling)
        if int_at(observation.resource, *REPLICAS) == 0 != int_at(task.manifest, *REPLICAS) and is_workload(target.ref):
            yield from state.warn(f"{target.ref} is scaled to zero, so no pod has tried its template")
        if ruling.reason == "NoMatchingNodes":
            yield from state.warn(f"{target.ref} matches no node, so no pod has tried its template")
        if ruling.assumed:
            state.assumed[task] = ruling
        elif ruling.warning:
            yield from state.warn(ruling.warning)


def _with_order_hint(state: OperationState, task: Task, report: ResourceReport) -> ResourceReport:
    """Diagnosis sees that something is missing; only the plan knows that it comes later."""
    if not report.causes:
        return report
    needs = [need for need in state.late_needs if need.user is task]
    return replace(report, causes=tuple(hinted(cause, needs) for cause in report.causes)) if needs else report

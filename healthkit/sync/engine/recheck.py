"""Checks that the objects of earlier waves are still there, and still as we applied them."""

from collections.abc import Sequence
from dataclasses import replace

from healthkit.gate.decision import DEADLINE_EXCEEDED, gate, name_culprits
from healthkit.gate.observation import Observation, Target, is_stateless
from healthkit.gate.rules import GATE_SKIPPED, Policy
from healthkit.gate.settings import selects
from healthkit.gate.superseded import (
    SUPERSEDED,
    change_since_apply,
    created_again,
    is_workload,
    superseded,
    template_written_since,
)
from healthkit.model import annotations
from healthkit.model.identity import ObjectRef
from healthkit.model.report import ResourceReport
from healthkit.model.resource import is_terminating, text_at, uid_of, version_of
from healthkit.model.results import ApplyResult
from healthkit.model.ruling import Ruling
from healthkit.model.verdict import READ_FAILED, Status, Verdict
from healthkit.sync.engine.actions import FailedError, Now, Observe, Read, Refused, Sleep, Steps
from healthkit.sync.engine.state import OperationState, Passed
from healthkit.sync.planning.kinds import has_work, is_one_off, kind_of
from healthkit.sync.planning.task import SYNC, Task, position

DELETED = "Deleted"
_GONE = Verdict(Status.MISSING, "someone deleted it after we applied it", reason=DELETED, terminal=True, source="sync")
_READ_AGAIN_SECONDS = 1.0


def remember(state: OperationState, task: Task, target: Target, seen: Observation, ruling: Ruling) -> None:
    """Keeps an ordinary object that has passed the gate, for `recheck`."""
    # A Pod or a Workflow that has run to its end may be cleaned up at any time.
    finished = text_at(seen.resource, "status", "phase") in ("Succeeded", "Completed")
    if ruling.reason == GATE_SKIPPED or (finished and not seen.reads_others):
        state.passed.pop(task, None)
    else:
        may_have_findings = seen.findings is None or (task in state.passed and state.passed[task].may_have_findings)
        # What a workload's verdict rests on, such as a canary analysis, may count only in the last wave.
        provisional = ruling._provisional or (seen.reads_others and is_workload(task.object) and not target.final)
        if provisional or may_have_findings:
            # The next wait on it starts from here, and not from the answer to our apply.
            target = replace(target, applied=seen.resource, changed=False)
        version, has_status = version_of(seen.resource), bool(seen.parts) or not is_stateless(seen)
        reads_others = seen.reads_others or (has_status and seen.parts is not None)
        state.passed[task] = Passed(target, version, has_status, provisional, may_have_findings, reads_others)


def recheck(state: OperationState) -> Steps[set[Task]]:
    """Fails if an object that has passed is deleted or superseded. Returns those that are no longer well.

    It reads their metadata. An object is read in full only if it has a status, and was written after it passed.
    """
    tasks, lost, changed = list(state.passed), {}, []
    lives = (yield from Read([task.object for task in tasks])) if tasks else []
    for task, live in zip(tasks, lives, strict=True):
        passed = state.passed[task]
        if isinstance(live, Refused):
            raise live.as_error(f"{task.object} cannot be read: {live.message}")
        if live is None or is_terminating(live) or (uid_of(live) != passed.target.uid and not is_workload(task.object)):
            lost[task] = _GONE
        elif version_of(live) == passed.version and not passed.reads_others:
            continue
        elif is_workload(task.object) or passed.has_status:
            changed.append(task)
        elif change := change_since_apply(live, task.manifest, passed.target.applied):
            yield from state.warn(f"{task.object}: {change.message}")

    for task in list(lost):
        if (yield from _left_to_hook(state, task, "it was deleted")):
            del lost[task], state.passed[task]
            state.reports.set_applied(task, task.object, Status.MISSING, DELETED, "a hook deleted it")
    yield from _fail_if_any(state, lost)
    looks = yield from compare_with_applied(state, {state.passed[task].target: task for task in changed})
    state.writers = [task for task in state.writers if not state.has_succeeded(task)]

    doubtful = {task for task, (_, seen) in looks.items() if _is_in_doubt(seen, state.settings.policy)}
    for task, (target, seen) in looks.items():
        # Without a version, it is read again next time.
        version = "" if task in doubtful else version_of(seen.resource)
        state.passed[task] = replace(state.passed[task], target=target, version=version, has_status=True)
    return doubtful


def refuse_to_apply_over(state: OperationState, tasks: Sequence[Task]) -> Steps[None]:
    """A wave that was cut short is applied again. That must not undo a rollback that someone has made meanwhile."""
    tasks = [task for task in tasks if not task.hook and is_workload(task.object)]
    lives = (yield from Read([task.object for task in tasks])) if tasks else []
    overwritten = {
        Target(task.object, task.manifest, uid=uid_of(live), changed=False): task
        for task, live in zip(tasks, lives, strict=True)
        if isinstance(live, dict) and template_written_since(live, state.operation.started)
    }
    yield from compare_with_applied(state, overwritten)


def _is_in_doubt(seen: Observation, policy: Policy) -> bool:
    """A pause that comes after an object has passed takes nothing away, so it does not count."""
    alone = replace(seen, applied=None, manifest=None, changed=False, final=True)
    return seen.verdict.status is not Status.SUSPENDED and not gate([alone], policy=policy)


def compare_with_applied(
    state: OperationState, targets: dict[Target, Task]
) -> Steps[dict[Task, tuple[Target, Observation]]]:
    """Reads them in full, and fails if one is superseded. Later changes count from the targets that it returns."""
    looks, lost = {}, {}
    observations = yield from _read_in_full(state, list(targets))
    for (target, task), seen in zip(targets.items(), observations, strict=True):
        live = seen.resource
        if seen.verdict.status is Status.MISSING and uid_of(live) in ("", target.uid):
            lost[task] = _GONE
            continue
        same_object = uid_of(live) == target.uid
        change = (
            change_since_apply(live, target.manifest, target.applied, autoscaled=seen.autoscaled)
            if same_object
            else created_again(live)
        )
        if change is None or seen.settings.skip:
            pass
        elif not change.fails:
            yield from state.warn(f"{task.object}: {change.message}")
        elif change.is_rollback or not (yield from _left_to_hook(state, task, change.message)):
            lost[task] = superseded(change.message)
        looks[task] = replace(target, applied=live, uid=uid_of(live), changed=False), seen
    yield from _fail_if_any(state, lost)
    return looks


def _read_in_full(state: OperationState, targets: list[Target]) -> Steps[Sequence[Observation]]:
    """Waits out an outage, as the gate does."""
    while True:
        observations = (yield from Observe(targets, direct=True)) if targets else []
        pairs = zip(targets, observations, strict=True)
        unread = [(target.ref, seen.verdict.message) for target, seen in pairs if seen.verdict.reason == READ_FAILED]
        if not unread:
            return observations
        if (remaining := state.deadline - (yield from Now())) <= 0:
            raise FailedError(DEADLINE_EXCEEDED, name_culprits(unread), timed_out=True)
        yield from Sleep(min(remaining, _READ_AGAIN_SECONDS))


def _left_to_hook(state: OperationState, task: Task, what: str) -> Steps[bool]:
    """The cluster cannot tell a hook's writes from those of anyone else, so the hook must name what it changes."""

    def names_it(hook: Task) -> bool:
        patterns = annotations.listed(hook.manifest, annotations.CHANGES)
        return any(selects(pattern, task.object.kind, task.object.name) for pattern in patterns)

    writer = next((each for each in state.writers if position(each) > position(task) and names_it(each)), None)
    if writer is not None:
        run = state.run_of(writer)
        name = run.object if run else writer.object
        yield from state.warn(f"{task.object}: {what} while {name} ran, which says that it changes it")
    return writer is not None


def _fail_if_any(state: OperationState, lost: dict[Task, Verdict]) -> Steps[None]:
    if not lost:
        return
    for task, verdict in lost.items():
        state.reports.set(task, ResourceReport(task.object, verdict, result=ApplyResult.APPLIED))
    yield from state.show(state.reports.get(task) for task in lost)
    culprits = sorted(lost.items(), key=lambda each: each[1].reason != SUPERSEDED)
    message = name_culprits([(task.object, each.message) for task, each in culprits])
    first = culprits[0][0]
    if any(
        position(task) > position(first) and has_work(kind_of(task.object)) for task, run in state.runs() if run.uid
    ):
        message += f". If a hook or Job does that on purpose, annotate it with {annotations.CHANGES}: {first.object}"
    raise FailedError(culprits[0][1].reason, message)


def fail_on_failed_one_offs(state: OperationState) -> Steps[None]:
    """For the end of a rollback: while one that it skipped stands there failed, the app is not healthy."""
    tasks = [
        Task(manifest, ObjectRef.of(manifest), SYNC, 0, False, index)
        for index, manifest in enumerate(state.plan.manifests)
        if is_one_off(manifest, state.settings.kinds)
        if annotations.counts_towards_overall(manifest) and ObjectRef.of(manifest).name
    ]
    observations = (yield from Observe([Target(t.object, t.manifest) for t in tasks], direct=True)) if tasks else []
    failed = []
    for task, seen in zip(tasks, observations, strict=True):
        is_gated = not seen.settings.skip and seen.verdict.blocking
        if is_gated and seen.verdict.status is Status.DEGRADED and seen.verdict.terminal:
            state.reports.set(task, ResourceReport(task.object, seen.verdict, seen.causes, result=ApplyResult.SKIPPED))
            failed.append((task.object, seen.verdict.message))
    if failed:
        raise FailedError(
            "SkippedJobFailed",
            f"all else is back at revision {state.operation.rollback_of}, but what has failed is not run again: "
            f"{name_culprits(failed)}. See what it left half done, then delete it and roll back again, or sync a fix",
        )

"""What the engine holds while it works on one operation."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from healthkit.gate.observation import Target
from healthkit.gate.waiting import Wait
from healthkit.model.annotations import CHANGES, listed
from healthkit.model.identity import ObjectRef
from healthkit.model.report import ResourceReport
from healthkit.model.resource import Resource, text_at, uid_of
from healthkit.model.results import Progress, Span
from healthkit.model.ruling import Ruling
from healthkit.sync.engine.actions import Notify, Now, Save, Steps
from healthkit.sync.engine.record import InventoryEntry, Operation, Record, Run, RunState
from healthkit.sync.engine.reports import Reports
from healthkit.sync.marks import has_others_secret_values, ttl_of
from healthkit.sync.options import Settings
from healthkit.sync.planning.directives import keep_marks
from healthkit.sync.planning.hazards import LateNeed, late_needs
from healthkit.sync.planning.kinds import HOLDS_DATA, has_work, kind_of
from healthkit.sync.planning.task import Plan, Task, all_tasks, run_key, tasks_in

LONGEST_NAME = 63


@dataclass(frozen=True)
class Passed:
    """An ordinary object that has passed the gate, and its resourceVersion when we last read it.

    It is `provisional` while its containers are too new to trust. If it `may_have_findings`, those are sought at the
    end, when all that it refers to has come. If it `reads_others`, its verdict can change while its version does not.
    """

    target: Target
    version: str
    has_status: bool
    provisional: bool = False
    may_have_findings: bool = False
    reads_others: bool = False


class OperationState:
    def __init__(self, plan: Plan, record: Record, operation: Operation, settings: Settings) -> None:
        self.plan = plan
        self.record = record
        self.operation = operation
        self.settings = settings
        self.deadline = settings.started + settings.policy.timeout
        self.reports = Reports(plan, operation.command)
        self.timeline: list[Span] = []
        # On record, a resumed run's steps follow those of the run before it.
        self._resumed_at = max((span.start + span.seconds for span in operation.timeline), default=0.0)
        self.slowest = ""
        # Whether a run or an attempt has stopped in the first wave that is not done.
        self.was_cut_short = record.operation is operation
        self.changes: dict[Task, Resource] = {}
        # What the server would store for each task that it has validated.
        self.would_store: dict[Task, Resource] = {}
        self.ordinary = {task.object.key for task in tasks_in(plan.waves) if not task.hook}
        self._tasks = {run_key(task): task for task in all_tasks(plan)}
        self.passed: dict[Task, Passed] = {}
        self.assumed: dict[Task, Ruling] = {}
        self.wait = Wait(settings.policy)
        # The hooks and Jobs that say they change other objects, and have run since we last checked those.
        self.writers = [task for task, run in self.runs() if run.uid and listed(task.manifest, CHANGES)]

    @cached_property
    def late_needs(self) -> list[LateNeed]:
        return list(late_needs(tasks_in(self.plan.waves)))

    def run_of(self, task: Task) -> Run | None:
        return self.operation.runs.get(run_key(task))

    def has_started(self, task: Task) -> bool:
        run = self.run_of(task)
        return bool(run and run.uid)

    def has_succeeded(self, task: Task) -> bool:
        run = self.run_of(task)
        return run is not None and run.state is RunState.SUCCEEDED

    def runs(self) -> list[tuple[Task, Run]]:
        return [(self._tasks[key], run) for key, run in self.operation.runs.items() if key in self._tasks]

    def intend_run(self, task: Task) -> Run:
        operation = self.operation
        ref = task.object
        if not ref.name:
            # The index keeps apart hooks that share a generateName; a Job's name must fit a label.
            suffix = f"{operation.id}-{task.phase.lower()}-{task.index}-{operation.attempt}"
            prefix = text_at(task.manifest, "metadata", "generateName")[: LONGEST_NAME - len(suffix)]
            ref = ObjectRef(ref.api_version, ref.kind, ref.namespace, prefix + suffix)
        token = f"{operation.id}/{task.phase}/{operation.attempt}"
        run = operation.runs[run_key(task)] = Run(ref, task.hook, token, holds_ttl=ttl_of(task.manifest) is not None)
        if not task.hook:
            self.record.leftovers = [each for each in self.record.leftovers if each.object.key != ref.key]
        return run

    def intend_write(self, task: Task, ref: ObjectRef) -> None:
        entry = self.record.inventory.setdefault(
            ref.key, InventoryEntry(ref, task.wave, added_in=self.operation.revision)
        )
        entry.object, entry.pending = ref, True
        if not task.hook or ref.key not in self.ordinary:
            entry.wave, entry.hook = task.wave, task.hook

    def confirm_write(self, ref: ObjectRef, resource: Resource) -> None:
        entry = self.record.inventory[ref.key]
        entry.uid, entry.pending = uid_of(resource), False

    def forget(self, ref: ObjectRef, uid: str) -> None:
        entry = self.record.inventory.get(ref.key)
        if entry and entry.uid == uid and not entry.pending:
            del self.record.inventory[ref.key]

    def is_applied_in_place(self, task: Task) -> bool:
        """Whether a hook must never be deleted: it holds data, is marked to keep, or is an ordinary object too."""
        holds_data = kind_of(task.object) in HOLDS_DATA and not self.settings.allows_deleting(task.object)
        kept = bool(keep_marks(task.manifest)) and not has_work(kind_of(task.object))
        return holds_data or kept or self.settings.holds_record(task.object) or task.object.key in self.ordinary

    def is_applied_over(self, task: Task, live: Resource) -> bool:
        """Whether a hook is applied to its old object. An apply spares, or refuses to destroy, others' secrets."""
        return self.is_applied_in_place(task) or has_others_secret_values(live)

    def save(self, upcoming: Sequence[ObjectRef] = ()) -> Steps[None]:
        yield from Save(self.record, upcoming)

    def show(self, resources: Iterable[ResourceReport] = (), note: str = "", is_warning: bool = False) -> Steps[None]:
        done, total = self.reports.count()
        step = self.operation.step
        yield from Notify(
            Progress(step=step, done=done, total=total, resources=tuple(resources), note=note, is_warning=is_warning)
        )

    def warn(self, text: str) -> Steps[None]:
        yield from self.show(note=text, is_warning=True)

    def timed(self, step: str, work: Steps[None]) -> Steps[None]:
        """Does the work as the current step, and puts it on the timeline however it ends."""
        began = yield from Now()
        self.operation.step, self.slowest = step, ""
        try:
            yield from self.show()
            yield from work
        except Exception:
            yield from self._close_span(step, began, succeeded=False)
            raise
        yield from self._close_span(step, began, succeeded=True)

    def _close_span(self, step: str, began: float, *, succeeded: bool) -> Steps[None]:
        now = yield from Now()
        self.timeline.append(Span(step, began - self.settings.started, now - began, succeeded, self.slowest))
        self.operation.timeline.append(
            Span(step, self._resumed_at + began - self.settings.started, now - began, succeeded)
        )

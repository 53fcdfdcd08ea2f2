"""Decides whether a sync is an install or an upgrade, as `helm upgrade --install` does."""

from healthkit.cluster import Cluster, ClusterError
from healthkit.live.reader import read_all
from healthkit.model.resource import text_at
from healthkit.model.results import Phase
from healthkit.sync.engine.record import Operation, Record, RunState
from healthkit.sync.marks import other_tools
from healthkit.sync.planning.directives import keep_marks
from healthkit.sync.planning.kinds import HOLDS_DATA, kind_of
from healthkit.sync.planning.planner import label, tasks_in
from healthkit.sync.planning.task import HelmEvent, Plan, Task


def digest_suffix(event: HelmEvent) -> str:
    """The record keeps the event at the end of the operation's digest."""
    return "" if event == "both" else f"/{event}"


def recorded_event(operation: Operation | None) -> HelmEvent:
    events: tuple[HelmEvent, ...] = ("install", "upgrade")
    return next((each for each in events if operation and operation.digest.endswith(digest_suffix(each))), "both")


def install_or_upgrade(cluster: Cluster, record: Record, plan: Plan, *, adopt: bool) -> HelmEvent:
    """Helm installs only if there is no release, or it was uninstalled. After a failed install it upgrades."""
    operation = record.operation
    if operation and not (operation.command == "delete" and "Delete" in operation.done):
        return "upgrade"
    # The others outlive an uninstall, so they are no sign that the app is installed.
    signs = [
        task.object
        for task in tasks_in(plan.waves)
        if task.object.name and not (task.hook or kind_of(task.object) in HOLDS_DATA or keep_marks(task.manifest))
    ]
    for live in read_all(cluster, signs, metadata_only=True).values():
        if isinstance(live, ClusterError):
            if live.transient:
                raise live
            # Validation reports a read that is refused, and a kind that is not served has no objects.
        elif live and (adopt or other_tools(live)):
            return "upgrade"
    return "install"


def missed_install_hooks(operation: Operation | None, with_both: Plan, upgrade: Plan) -> list[str]:
    """The hooks that a first sync did not get through, and that no upgrade runs."""
    if operation is None or operation.phase is Phase.SUCCEEDED or recorded_event(operation) != "install":
        return []
    succeeded = [run.object for run in operation.runs.values() if run.state is RunState.SUCCEEDED]
    planned = {task.index for task in tasks_in(upgrade.waves)}

    def has_succeeded(task: Task) -> bool:
        prefix = text_at(task.manifest, "metadata", "generateName")
        return any(ref == task.object if task.object.name else ref.name.startswith(prefix) for ref in succeeded)

    missed = [task for task in tasks_in(with_both.waves) if task.index not in planned and not has_succeeded(task)]
    return list(dict.fromkeys(label(task.manifest) for task in missed))

"""`healthkit plan`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from healthkit.checks.evaluator import known_kinds
from healthkit.cli import options
from healthkit.cli.render import streams
from healthkit.cli.render.text import BOLD, DIM, Style, headed, plain
from healthkit.model.identity import ObjectRef
from healthkit.model.json_forms import object_json
from healthkit.model.resource import Resource, text_at
from healthkit.redaction import BY_FORM
from healthkit.sync.planning.dependencies import prerequisites
from healthkit.sync.planning.directives import is_helm_hook
from healthkit.sync.planning.planner import build_plan, chosen_event
from healthkit.sync.planning.task import SYNC_FAIL, Plan, Task, Wave, all_tasks, all_waves, label

if TYPE_CHECKING:
    from healthkit.model import json_types as form


@click.command
@options.files
@options.namespace
@options.helm_hooks
@click.option("--is-upgrade", is_flag=True, help="Plan Helm's hooks for a later sync instead of the first.")
@options.output
@options.checks
def plan(
    files: tuple[str, ...], namespace: str, helm_hooks: str, is_upgrade: bool, output: str, access: options.ClientFlags
) -> None:
    """Show the phases and waves of a sync, and warn of what would hang it. Never touches a cluster.

    \b
    Examples:
      healthkit plan -f manifests/
      helm template shop ./chart | healthkit plan -f - -o json
    """
    if not files:
        raise click.UsageError("Name the manifests, as in `healthkit plan -f manifests/`.")
    evaluator = access.evaluator()
    manifests = options.manifests_from(files)
    is_known = known_kinds(evaluator, [manifest.resource for manifest in manifests])
    event = chosen_event(helm_hooks, is_upgrade=is_upgrade)
    built = build_plan(manifests, namespace or "default", is_known, helm_event=event)
    if event == "install" and any(map(is_helm_hook, built.manifests)):
        streams.note("this is the plan of an app's first sync; --is-upgrade shows that of a later one")
    if output == "json":
        streams.print_json(plan_json(built))
    else:
        streams.print_lines(_lines(built, streams.result_style()))
    for warning in built.warnings:
        streams.warn(warning)


def _skipped(plan: Plan) -> list[Resource]:
    planned = {task.index for task in all_tasks(plan)}
    return [manifest for index, manifest in enumerate(plan.manifests) if index not in planned]


def _lines(plan: Plan, style: Style) -> Iterator[str]:
    spans_namespaces = len({task.object.namespace for task in all_tasks(plan)} - {""}) > 1
    for wave in all_waves(plan):
        yield style.paint(wave.phase if wave in plan.on_failure else str(wave), BOLD)
        needs = _needs(wave)
        for task in wave.tasks:
            where = f" in {task.object.namespace}" if spans_namespaces and task.object.namespace else ""
            hook = f"  hook, deleted on {', '.join(sorted(task.delete_policies))}" if task.hook else ""
            after = f"  after {', '.join(str(each.object) for each in needs[task])}" if task in needs else ""
            name = plain(label(task.manifest) + where)
            yield from headed(f"  {name}", plain(hook + after).lstrip(), "    ", style, DIM)
    if skipped := _skipped(plan):
        yield style.paint("Never applied", BOLD)
        yield from (f"  {plain(label(manifest))}" for manifest in skipped)


def _needs(wave: Wave) -> dict[Task, list[Task]]:
    return {} if wave.phase == SYNC_FAIL else prerequisites(wave.tasks)


def plan_json(plan: Plan) -> form.Plan:
    return {
        "version": 1,
        "skipped": [object_json(ObjectRef.of(manifest)) for manifest in _skipped(plan)],
        "warnings": BY_FORM.result(list(plan.warnings)),
        "waves": list(map(_wave_json, all_waves(plan))),
    }


def _wave_json(wave: Wave) -> form.Wave:
    needs = _needs(wave)
    tasks = [_task_json(task, needs.get(task, ())) for task in wave.tasks]
    return {"phase": wave.phase, "wave": wave.number, "resources": tasks}


def _task_json(task: Task, after: Sequence[Task]) -> form.Task:
    extras: form.TaskExtras = {}
    if not task.object.name:
        extras["generateName"] = text_at(task.manifest, "metadata", "generateName")
    if after:
        extras["after"] = [object_json(each.object) for each in after]
    return {**object_json(task.object), "hook": task.hook, "deletePolicies": sorted(task.delete_policies), **extras}

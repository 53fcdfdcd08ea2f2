"""`healthkit scan`."""

import os
from contextlib import closing
from datetime import datetime
from typing import Any

import click

from healthkit.cli import exit_codes, options, prepare_to_keep_watching
from healthkit.cli.baseline import compare, read_baseline
from healthkit.cli.render import streams
from healthkit.cli.render.problems import (
    MOST_IN_FULL,
    problem_lines,
    scan_lines,
    skipped_in_words,
    subject_in_words,
    summary,
)
from healthkit.cli.render.streams import print_json, print_lines, result_style
from healthkit.cli.render.summary import Item, ItemState, Summary, command_item, print_summary
from healthkit.cli.render.text import DIM, GREEN, Style, plain
from healthkit.client import Client
from healthkit.diagnosis.problem_wording import affected_in_words
from healthkit.model import json_types as form
from healthkit.model.json_forms import problem_event_json, scan_json
from healthkit.model.problems import EVERY_TYPE, ProblemEvent, Problems, Skipped
from healthkit.model.times import utc_now
from healthkit.model.verdict import Severity

_STDOUT = 1


@click.command
@options.namespace
@options.all_namespaces
@options.selector
@options.installation
@options.files
@options.now
@options.contexts
@options.progressing_grace
@click.option(
    "--fail-on",
    type=click.Choice(["warning", "critical"]),
    default="warning",
    show_default=True,
    help="The least severity that gives exit code 1.",
)
@options.owners
@click.option(
    "--baseline",
    type=click.Path(readable=False),
    metavar="FILE",
    help="The JSON of an earlier scan. Only the problems that are new or worse give exit code 1.",
)
@click.option("--full", is_flag=True, help=f"Print every problem in full. More than {MOST_IN_FULL} get one line each.")
@click.option("--problem", metavar="ID", help="Print only the problem whose id starts with this.")
@click.option("-w", "--watch", is_flag=True, help="Keep going, and print each problem that opens, changes or ends.")
@options.output_or_report
@options.cluster_and_checks
def scan(
    installation: dict[str, Any],
    files: tuple[str, ...],
    now: datetime | None,
    contexts: list[str],
    fail_on: str,
    baseline: str | None,
    full: bool,
    problem: str | None,
    watch: bool,
    output: str,
    access: options.ClientFlags,
    **scope: Any,
) -> int:
    """Find everything that is wrong, by root cause.

    It looks at every kind that can have a state, custom kinds included. A problem is one root cause with all that it
    affects, and is critical when something that should serve does not.

    With -f, it scans a dump and never touches a cluster.

    \b
    Examples:
      healthkit scan -n shop
      healthkit scan -A --problem 3f9a61c2
      healthkit scan -A --contexts prod-eu,prod-us --fail-on critical
      healthkit scan -A --owner payments
      healthkit scan -A --baseline yesterday.json
      healthkit scan -A --watch -o json
      kubectl get all,ingress,events -n shop -o yaml | healthkit scan -f -

    \b
    Exit codes:
      0  no problem
      1  a problem that is not silenced; with --baseline, one that is new or worse
      2  bad usage, bad input, nothing that matches, or a cluster whose workloads cannot be listed
    """
    if contexts and access.context:
        raise click.UsageError("--contexts cannot go with --context.")
    if files and (contexts or watch):
        raise click.UsageError(f"{'--watch' if watch else '--contexts'} needs a cluster, and -f reads only the file.")
    if watch and output in streams.REPORT_FORMATS:
        raise click.UsageError(f"-o {output} is one report, and cannot go with --watch.")
    if watch and installation:
        raise click.UsageError("--watch cannot go with --app or --helm-release, whose objects change; use -n or -l.")
    if watch and problem is not None:
        raise click.UsageError("--problem cannot go with --watch.")
    if baseline is not None and (watch or problem is not None):
        raise click.UsageError(
            f"--baseline compares whole scans, and cannot go with {'--watch' if watch else '--problem'}."
        )
    options.refuse_now_without_files(now, files)
    earlier = None if baseline is None else read_baseline(baseline)
    scope |= options.triage() | installation | ({} if watch else {"problem": problem})
    if files:
        problems = access.snapshot(files, scope["namespace"], "Leave out -f to scan the cluster.", now).scan(**scope)
    elif watch:
        return _watch(access.client(), output, contexts, scope)
    else:
        problems = access.client().scan(contexts=contexts, **scope)
    now, with_cluster = problems.time or utc_now(), len(contexts) > 1
    comparison = compare(earlier, problems) if earlier else None
    failing = _failing(problems, fail_on, comparison)
    if output == "json":
        print_json({**scan_json(problems), **({"baseline": comparison} if comparison else {})})
    elif output in streams.REPORT_FORMATS:
        print_summary(scan_summary(problems, failing, now, comparison, with_cluster=with_cluster), output)
    else:
        full = full or problem is not None
        print_lines(scan_lines(problems, result_style(), now, comparison, with_cluster=with_cluster, full=full))
    if any(skipped.type == EVERY_TYPE for skipped in problems.skipped):
        return exit_codes.ERROR
    return exit_codes.FAILED if failing else exit_codes.OK


def _failing(problems: Problems, fail_on: str, comparison: form.Comparison | None) -> set[str]:
    """The ids of those that give exit code 1."""
    severe = {each.id for each in problems if fail_on == "warning" or each.severity is Severity.CRITICAL}
    return severe & {*comparison["new"], *comparison["worse"]} if comparison else severe


def _watch(client: Client, output: str, contexts: list[str], scope: dict[str, Any]) -> int:
    with_cluster, stdout = len(contexts) > 1, os.fstat(_STDOUT)

    def show_skipped(skipped: tuple[Skipped, ...]) -> None:
        for text in skipped_in_words(skipped, with_cluster=with_cluster):
            streams.warn(f"not read: {text}")
        if not skipped:
            streams.note("watching; everything can be read")

    prepare_to_keep_watching()
    with closing(client.watch(contexts=contexts, on_skipped=show_skipped, **scope)) as changes:
        for change in changes:
            print_event(change, output, with_cluster=with_cluster)
            # Once its reader has left, stdout is pointed at the null device.
            if not os.path.samestat(stdout, os.fstat(_STDOUT)):
                return exit_codes.BROKEN_PIPE
    return exit_codes.OK


def print_event(change: ProblemEvent, output: str, *, with_cluster: bool = False) -> None:
    if output == "json":
        print_json(problem_event_json(change))
        return
    style, now, problem = result_style(), utc_now(), change.problem
    time = style.paint(now.astimezone().strftime("%H:%M:%S"), DIM)
    if change.event in ("resolved", "silenced"):
        what = f"{subject_in_words(problem, with_cluster)}: {plain(problem.reason)}"
        print_lines([f"{time}  {style.paint(change.event, DIM if problem.silence else GREEN)}  {what}", ""])
    else:
        head, *rest = problem_lines(problem, style, now, with_cluster=with_cluster)
        print_lines([f"{time}  {change.event}  {head}", *rest, ""])


def scan_summary(
    problems: Problems,
    failing: set[str],
    now: datetime,
    comparison: form.Comparison | None = None,
    *,
    with_cluster: bool = False,
) -> Summary:
    items = []
    for problem in (*problems, *problems.silenced):
        state = ItemState.FAILED if problem.id in failing else ItemState.SKIPPED
        name = f"{problem.reason}: {affected_in_words(problem.affected)}"
        details = list(problem_lines(problem, Style(), now, with_cluster=with_cluster))
        words = ("silenced" if problem.silence else problem.severity, problem.message, problem.reason, details)
        items.append(Item(problem.cluster, name, state, *words, links=[problem.link]))
    for each in problems.skipped:
        state, name = (ItemState.ERROR, "the cluster") if each.type == EVERY_TYPE else (ItemState.SKIPPED, each.type)
        message = f"{each.reason}: {each.message}".removesuffix(": ")
        items.append(Item(each.cluster, name, state, "not read", message, each.reason, [message]))
    state = ItemState.FAILED if any(item.fails for item in items) else ItemState.PASSED
    return Summary(command_item("scan", state, summary(problems, comparison)), items)

"""`healthkit check` and `healthkit explain`."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import chain
from typing import Any

import click

from healthkit.cli import exit_codes, options
from healthkit.cli.render.causes import RootsShown, advice_and_cause_lines, message_of, reports_lines
from healthkit.cli.render.streams import REPORT_FORMATS, note, print_json, print_lines, result_style
from healthkit.cli.render.summary import of_check, print_summary
from healthkit.cli.render.table import Row, Table, cells_of
from healthkit.cli.render.text import DIM, Style, plain, wrap
from healthkit.client import trace_checks
from healthkit.model.json_forms import check_json, explain_json
from healthkit.model.report import Reports, ResourceReport
from healthkit.model.verdict import Status


@click.command
@options.objects
@options.installation
@options.files
@click.option("--live", "look_up", is_flag=True, help="With -f, judge the manifests' counterparts in the cluster.")
@click.option("--trace", is_flag=True, help="Show on stderr each check that was asked, what it read and what it said.")
@options.output_or_report
@options.address_optional
@options.cluster_and_checks
def check(
    selected: options.ObjectFlags,
    installation: dict[str, Any],
    files: tuple[str, ...],
    look_up: bool,
    trace: bool,
    output: str,
    address_optional: bool,
    access: options.ClientFlags,
) -> int:
    """Judge the health of resources, live or in files.

    Types and names are kubectl's. With no type, it judges the kinds that scan looks at, custom kinds included. A
    workload's pods show up as its causes.

    With -f, it judges the objects as they are written and never touches a cluster, unless you add --live. In a
    snapshot, it judges what was selected when that was taken, and -n keeps one namespace of it.

    \b
    Examples:
      healthkit check -n shop
      healthkit check deploy/web certificate/shop -n shop
      healthkit check deploy,sts -A -l team=payments -o json
      healthkit check --helm-release shop -n shop -o markdown
      healthkit check --live -f manifests/ -n shop
      kubectl get all,ingress -n shop -o yaml | healthkit check -f -
      healthkit check -f dump.yaml -c argocd-cm.yaml
      healthkit check database/orders -c customizations --trace

    \b
    Exit codes:
      0  Healthy or Suspended
      1  Degraded, Missing or Unknown
      2  bad usage, bad input, no objects, or no cluster
      3  Progressing
    """
    if files:
        selected.refuse_beside_files()
    is_offline = files and not look_up
    remedy = "Add --live to judge the live objects."
    client = access.snapshot(files, selected.namespace, remedy) if is_offline else access.client()
    if trace:
        trace_checks(client)
    if is_offline:
        reports = client.check(**installation, address_optional=address_optional, brief=True)
    else:
        targets, choice = selected.targets(), selected.arguments() | installation
        reports = client.check(
            *targets, files=options.announced(files) or None, **choice, address_optional=address_optional, brief=True
        )
    _log_verdicts(reports)
    if trace:
        _print_traces(reports)
    if output == "json":
        print_json(check_json(reports.status, reports))
    elif output in REPORT_FORMATS:
        (headline,) = _summary_lines(reports, Style(unicode=False))
        print_summary(of_check(reports.status, reports, headline), output)
    else:
        style = result_style()
        print_lines(chain(table_lines(reports, style), [""], _summary_lines(reports, style)))
    if reports.not_checked:
        note(reports.not_checked)
    return exit_codes.for_status(reports.status)


@click.command
@options.named_objects
@options.files
@options.now
@options.output
@options.address_optional
@options.cluster_and_checks
def explain(
    selected: options.ObjectFlags,
    files: tuple[str, ...],
    now: datetime | None,
    output: str,
    address_optional: bool,
    access: options.ClientFlags,
) -> int:
    """Show an object's verdict, its root cause, and its findings: what is wrong around it whatever the verdict.

    With -f, it looks in a snapshot and never touches a cluster. The more kinds the snapshot has (pods, ReplicaSets,
    Events), the further it sees. Exit codes are those of check.

    \b
    Examples:
      healthkit explain deploy/web -n shop
      healthkit explain application/shop -n argocd
      kubectl get all,events -n shop -o yaml > snapshot.yaml
      healthkit explain job/migrate -f snapshot.yaml -o json
    """
    targets = selected.named_targets("healthkit explain deploy/web")
    options.refuse_now_without_files(now, files)
    if files:
        client = access.snapshot(files, selected.namespace, "Leave out one of them.", now)
        reports = client.check(*targets, address_optional=address_optional)
    else:
        reports = access.client().check(*targets, namespace=selected.namespace, address_optional=address_optional)
    _log_verdicts(reports)
    # A hook counts too: it is what was asked about.
    overall = Status.worst(report.verdict.status for report in reports)
    if output == "json":
        print_json(explain_json(overall, reports))
    else:
        print_lines(reports_lines(reports, result_style()))
    return exit_codes.for_status(overall)


def _log_verdicts(reports: Sequence[ResourceReport]) -> None:
    if click.get_current_context().meta.get("verbose"):
        log = logging.getLogger("healthkit.check")
        log.info("read and judged %d objects", len(reports))
        for report in reports:
            log.debug("%s is %s according to %s", report.object, report.verdict.status, report.verdict.source)


def _print_traces(reports: Sequence[ResourceReport]) -> None:
    from healthkit.checks.trace import TracedVerdict

    for report in reports:
        ref, verdict = report.object, report.verdict
        lines = verdict.trace if isinstance(verdict, TracedVerdict) else [f"verdict: {verdict.status}, from no check"]
        # One line each, so that a text with a line break cannot pass for a step.
        note("\n".join([f"{ref}{ref.namespace and f' in {ref.namespace}'}", *map(plain, lines)]))


def table_lines(reports: Sequence[ResourceReport], style: Style) -> Iterator[str]:
    """A header and a row for each report, with its causes beneath."""
    has_namespaces = any(report.object.namespace for report in reports)

    def row_of(report: ResourceReport) -> Row:
        ref, status = report.object, report.verdict.status
        names = cells_of(ref.namespace, str(ref)) if has_namespaces else cells_of(str(ref))
        return Row([*names, style.status(status)], message_of(report), DIM if status is Status.HEALTHY else "")

    titles, rows = ("NAME", "STATUS", "MESSAGE"), list(map(row_of, reports))
    table = Table(("NAMESPACE", *titles) if has_namespaces else titles, rows, style)
    yield from table.header()
    roots: RootsShown = {}
    for report, row in zip(reports, rows, strict=True):
        yield from table.lines(row)
        yield from advice_and_cause_lines(report, style, "    " if style.width else "  ", roots)


def _summary_lines(reports: Reports, style: Style) -> list[str]:
    """`✗ Degraded: 3 objects (1 Degraded, 2 Healthy)`."""
    overall, left_out = reports.status, reports.left_out
    counts = Counter(report.verdict.status for report in reports)
    tally = ", ".join(f"{counts[status]:,} {status}" for status in reversed(Status) if counts[status])
    text = f"{len(reports):,} object{'' if len(reports) == 1 else 's'}" + (f" ({tally})" if tally else "")
    if left_out:
        text += f"; {left_out:,} not counted ({'a hook' if left_out == 1 else 'hooks'} or ignore-healthcheck)"
    first, *rest = wrap(text, style.room(len(overall) + 4))
    return [f"{style.mark(overall)}{style.status(overall)}: {first}", *(f"  {line}" for line in rest)]

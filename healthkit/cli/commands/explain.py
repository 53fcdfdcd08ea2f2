"""`healthkit explain`."""

import click

from healthkit.checks.offline import with_definitions_in
from healthkit.cli import exit_codes, live, options, selection
from healthkit.cli.render.causes import report_lines
from healthkit.cli.render.json import json_lines
from healthkit.cli.render.streams import note, print_lines, result_style
from healthkit.cli.snapshot_names import find_in_snapshot
from healthkit.model.annotations import with_address_optional
from healthkit.model.identity import ObjectRef
from healthkit.model.results import ResourceReport
from healthkit.model.scope import with_default_namespace
from healthkit.model.times import utc_now
from healthkit.model.verdict import Status

_CAUSES_SECONDS = 30.0


@click.command("explain")
@selection.named_objects
@options.files
@options.output
@options.address_optional
@live.cluster_and_checks
def command(
    selected: selection.Selection, files: tuple[str, ...], output: str, address_optional: bool, access: live.Access
) -> int:
    """Show an object's verdict and the tree of causes behind it.

    With -f, it looks in a snapshot and never touches a cluster. The more kinds the snapshot has (pods, ReplicaSets,
    Events), the further it sees. Exit codes are those of check.

    \b
    Examples:
      healthkit explain deploy/web -n shop
      healthkit explain application/shop -n argocd
      kubectl get all,events -n shop -o yaml > snapshot.yaml
      healthkit explain job/migrate -f snapshot.yaml -o json
    """
    selected.require_names("healthkit explain deploy/web")
    if files:
        reports = _in_snapshot(access, selected, files, address_optional)
    else:
        reports = _live(access, selected, address_optional)
    # A hook counts too: it is what was asked about.
    overall = Status.worst(report.verdict.status for report in reports)
    if output == "json":
        print_lines(json_lines(overall, reports))
    else:
        style = result_style()
        print_lines(line for report in reports for line in report_lines(report, style))
    return exit_codes.for_status(overall)


def _live(access: live.Access, selected: selection.Selection, address_optional: bool) -> list[ResourceReport]:
    from healthkit.cli.lookup import scopes_of
    from healthkit.cli.survey import MISSING, Survey

    with access.connect() as cluster:
        survey = Survey(cluster, access.evaluator(cluster), address_optional=address_optional, explain_healthy=True)
        survey.read(scopes_of(cluster, selected))
        survey.finish(_CAUSES_SECONDS)
    absent = (report.object for report in survey.reports if report.verdict == MISSING)
    if not selected.namespace and any(ref.namespace for ref in absent):
        note(f'looked in the namespace "{cluster.namespace}"; -n names another')
    return survey.reports


def _in_snapshot(
    access: live.Access, selected: selection.Selection, files: tuple[str, ...], address_optional: bool
) -> list[ResourceReport]:
    from healthkit.diagnosis import SnapshotView, diagnose

    access.refuse_offline("Leave out one of them.")
    evaluator = access.offline_evaluator()
    resources = [manifest.resource for manifest in options.manifests_from(files)]
    if selected.namespace:
        resources = [with_default_namespace(resource, selected.namespace) for resource in resources]
    if address_optional:
        resources = list(map(with_address_optional, resources))
    evaluator = with_definitions_in(evaluator, resources)
    view, reports = SnapshotView(resources), []
    for type_name, name in selected.wanted():
        resource = find_in_snapshot(resources, type_name, name, selected.namespace)
        verdict = evaluator.evaluate(resource)
        causes = diagnose(resource, verdict, view=view, evaluator=evaluator, now=utc_now())
        reports.append(ResourceReport(ObjectRef.of(resource), verdict, causes))
    return reports

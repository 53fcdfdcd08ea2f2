"""`healthkit check`."""

import time
from collections.abc import Iterable, Iterator
from itertools import compress

import click

from healthkit.checks.evaluator import Evaluator
from healthkit.checks.offline import judge_stream
from healthkit.cli import exit_codes, live, options, selection
from healthkit.cli.render.results import print_results
from healthkit.manifests.reader import collector_paused
from healthkit.model.annotations import counts_towards_overall, with_address_optional
from healthkit.model.identity import ObjectRef
from healthkit.model.resource import Resource
from healthkit.model.results import ResourceReport
from healthkit.model.scope import with_default_namespace
from healthkit.model.verdict import Status


@click.command("check")
@selection.objects
@options.files
@click.option("--live", "look_up", is_flag=True, help="With -f, judge the manifests' counterparts in the cluster.")
@options.output
@options.address_optional
@live.cluster_and_checks
def command(
    selected: selection.Selection,
    files: tuple[str, ...],
    look_up: bool,
    output: str,
    address_optional: bool,
    access: live.Access,
) -> int:
    """Judge the health of resources, live or in files.

    Types and names are kubectl's. With no type, it judges Deployments, StatefulSets, DaemonSets, Jobs, CronJobs,
    Services, Ingresses, claims and autoscalers; their pods show up as causes.

    With -f, it judges the objects as they are written and never touches a cluster, unless you add --live.

    \b
    Examples:
      healthkit check -n shop
      healthkit check deploy/web certificate/shop -n shop
      healthkit check deploy,sts -A -l team=payments -o json
      healthkit check --live -f manifests/ -n shop
      kubectl get all,ingress -n shop -o yaml | healthkit check -f -
      healthkit check -f dump.yaml -c argocd-cm.yaml

    \b
    Exit codes:
      0  Healthy or Suspended
      1  Degraded, Missing or Unknown
      2  bad usage, bad input, no objects, or no cluster
      3  Progressing
    """
    if files:
        selected.refuse_beside_files()
    if look_up or not files:
        from healthkit.cli.check_live import check_live

        return check_live(access, selected, files, output, address_optional=address_optional)
    access.refuse_offline("Add --live to judge the live objects.")
    with collector_paused():
        evaluator = access.offline_evaluator()
        resources = _as_written(files, selected.namespace)
        if address_optional:
            resources = map(with_address_optional, resources)
        return _check(resources, evaluator, output)


def _as_written(files: tuple[str, ...], namespace: str) -> Iterator[Resource]:
    for manifest in options.manifests_from(files):
        yield with_default_namespace(manifest.resource, namespace) if namespace else manifest.resource


def _check(resources: Iterable[Resource], evaluator: Evaluator, output: str) -> int:
    """Prints nothing until the whole input has proved readable."""
    started = time.monotonic()
    refs: list[ObjectRef] = []
    counts: list[bool] = []

    def noted(resource: Resource) -> Resource:
        refs.append(_ref(resource))
        counts.append(counts_towards_overall(resource))
        return resource

    verdicts = judge_stream(evaluator, map(noted, resources))
    reports = list(map(ResourceReport, refs, verdicts))
    counted = [verdict.status for verdict in compress(verdicts, counts)]
    if click.get_current_context().meta.get("verbose"):
        _log_verdicts(reports, time.monotonic() - started)
    overall = Status.worst(set(counted))
    print_results(overall, reports, output, left_out=len(reports) - len(counted))
    return exit_codes.for_status(overall)


def _ref(resource: Resource) -> ObjectRef:
    """`ObjectRef.of` without its guards, which add up over a large dump. The reader has checked the types."""
    metadata = resource.get("metadata") or {}
    return ObjectRef(
        resource["apiVersion"], resource["kind"], metadata.get("namespace") or "", metadata.get("name") or ""
    )


def _log_verdicts(reports: list[ResourceReport], seconds: float) -> None:
    import logging  # only under -v: loading it takes a twentieth of a short run

    log = logging.getLogger(__name__)
    log.info("read and judged %d objects in %.3f s", len(reports), seconds)
    for report in reports:
        log.debug("%s is %s according to %s", report.object, report.verdict.status, report.verdict.source)

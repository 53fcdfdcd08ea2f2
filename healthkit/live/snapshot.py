"""The bare verdicts on the objects of a file."""

from collections.abc import Iterable
from dataclasses import replace

from healthkit.checks.evaluator import Evaluator, context_of, judge_in, with_definitions_in
from healthkit.checks.snapshot_view import SnapshotView
from healthkit.live.overall import summed_up
from healthkit.manifests.dumps.dump import Dump
from healthkit.manifests.namespaces import with_default_namespace
from healthkit.model.annotations import counts_towards_overall, with_address_optional
from healthkit.model.identity import ObjectRef
from healthkit.model.report import Reports, ResourceReport
from healthkit.model.resource import Resource
from healthkit.redaction import Redactor, is_secret


def prepared(dump: Dump, namespace: str, address_optional: bool) -> Dump:
    resources: Iterable[Resource] = dump.objects
    if namespace and not dump.index:
        resources = (with_default_namespace(resource, namespace) for resource in resources)
    return replace(dump, objects=list(map(with_address_optional, resources) if address_optional else resources))


def verdicts_on(resources: Iterable[Resource], evaluator: Evaluator) -> Reports:
    """Reports without causes. The input is what a check can read."""
    objects = list(resources)
    evaluator = with_definitions_in(evaluator, objects)
    context, refs = context_of(evaluator, SnapshotView(objects)), list(map(ObjectRef.of, objects))
    verdicts = (judge_in(evaluator, resource, context) for resource in objects)
    reports = summed_up(map(ResourceReport, refs, verdicts), list(map(counts_towards_overall, objects)), evaluator)
    secrets = list(filter(is_secret, objects))
    return Redactor.of_dump(secrets, refs).result(reports) if secrets else reports

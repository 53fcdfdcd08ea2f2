"""Chooses the diagnoses that explain a resource."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial

from healthkit.checks.evaluator import Evaluator, registry_of
from healthkit.checks.patterns import matches
from healthkit.checks.plugins.api import Diagnosis
from healthkit.checks.plugins.python import describe_error
from healthkit.diagnosis import applications, certificates, claims, ingresses, jobs, pods, services, workloads
from healthkit.diagnosis.deletion import explain_deletion
from healthkit.diagnosis.investigation import Explainer, Investigation
from healthkit.diagnosis.other_kinds import explain_other, untouched
from healthkit.diagnosis.plugins import plugin_causes
from healthkit.diagnosis.stateful_sets import explain_stateful_set
from healthkit.model.cause import Cause
from healthkit.model.identity import ObjectRef, group_kind
from healthkit.model.resource import Resource, is_terminating
from healthkit.model.verdict import NO_STATUS, Status, Verdict
from healthkit.model.view import View

_BUNDLED: dict[str, Explainer] = {
    "Pod": pods.explain_pod,
    "PersistentVolumeClaim": claims.explain_claim,
    "ReplicationController": workloads.explain_replica_set,
    "Service": services.explain_service,
    "apps/DaemonSet": workloads.explain_daemon_set,
    "apps/Deployment": workloads.explain_deployment,
    "apps/ReplicaSet": workloads.explain_replica_set,
    "apps/StatefulSet": explain_stateful_set,
    "argoproj.io/Application": applications.explain_application,
    "batch/CronJob": jobs.explain_cron_job,
    "batch/Job": jobs.explain_job,
    "cert-manager.io/Certificate": certificates.explain_certificate,
    "cert-manager.io/CertificateRequest": certificates.explain_request,
    "acme.cert-manager.io/Order": certificates.explain_order,
    "acme.cert-manager.io/Challenge": certificates.explain_challenge,
    "networking.k8s.io/Ingress": ingresses.explain_ingress,
}


def diagnose(
    resource: Resource, verdict: Verdict, *, view: View, evaluator: Evaluator, now: datetime
) -> tuple[Cause, ...]:
    """The causes behind a verdict. Never raises."""
    if verdict.status is Status.HEALTHY and not applications.is_syncing(resource):
        return tuple(untouched(resource, now)) if verdict.reason == NO_STATUS else ()
    if verdict.status is Status.MISSING and not resource.get("status"):
        return ()  # A manifest with nothing live behind it.
    explain = partial(_explain, registry_of(evaluator).diagnoses())
    investigation = Investigation(view, now, evaluator.evaluate, explain)
    return investigation.causes_of(resource, verdict) + investigation.gaps(ObjectRef.of(resource))


def _explain(
    from_plugins: list[Diagnosis], resource: Resource, verdict: Verdict, investigation: Investigation
) -> Iterator[Cause]:
    kind = group_kind(resource)
    if verdict.status is not Status.HEALTHY:
        for diagnosis in from_plugins:
            if matches(diagnosis.kind, kind):
                yield from plugin_causes(diagnosis, resource, verdict, investigation)
    bundled = explain_deletion if is_terminating(resource) else _BUNDLED.get(kind, explain_other)
    try:
        yield from bundled(resource, verdict, investigation)
    except Exception as error:
        message = f"the search for causes failed: {describe_error(error)}"
        hint = "The verdict stands. This is a bug in healthkit: please report it."
        yield Cause(ObjectRef.of(resource), "DiagnosisFailed", message, hint=hint)

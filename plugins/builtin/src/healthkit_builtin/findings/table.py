"""Which function looks around which kind."""

from typing import TYPE_CHECKING

from healthkit import Diagnosis, Status, Verdict
from healthkit.toolkit import Resource

from ..on_demand import OnDemand

if TYPE_CHECKING:
    from ..causes import addresses
    from . import (
        at_gate,
        corefile,
        cron_jobs,
        dns_policy,
        drains,
        helm_releases,
        hidden_failures,
        limits,
        missing_services,
        network_policies,
        resize,
        scaled_to_zero,
        services,
        settings,
        webhooks,
        wrong_pods,
    )
else:
    addresses = OnDemand("causes.addresses")
    at_gate = OnDemand("findings.at_gate")
    corefile = OnDemand("findings.corefile")
    cron_jobs = OnDemand("findings.cron_jobs")
    dns_policy = OnDemand("findings.dns_policy")
    drains = OnDemand("findings.drains")
    helm_releases = OnDemand("findings.helm_releases")
    hidden_failures = OnDemand("findings.hidden_failures")
    limits = OnDemand("findings.limits")
    missing_services = OnDemand("findings.missing_services")
    network_policies = OnDemand("findings.network_policies")
    resize = OnDemand("findings.resize")
    scaled_to_zero = OnDemand("findings.scaled_to_zero")
    services = OnDemand("findings.services")
    settings = OnDemand("findings.settings")
    webhooks = OnDemand("findings.webhooks")
    wrong_pods = OnDemand("findings.wrong_pods")


def all_findings() -> list[Diagnosis]:
    return [
        Diagnosis("Service", services.service_findings),
        Diagnosis("Service", wrong_pods.wrong_pods, when=wrong_pods.was_reselected, at_gate=False),
        Diagnosis("Service", network_policies.closed_service, when=network_policies.has_pods, at_gate=False),
        Diagnosis("Service", missing_services.dangling_alias, when=missing_services.is_alias, at_gate=False),
        Diagnosis("Service", corefile.corefile_findings, when=corefile.is_cluster_dns, at_gate=False),
        Diagnosis("networking.k8s.io/Ingress", addresses.ingress_findings),
        Diagnosis("admissionregistration.k8s.io/{Mutating,Validating}WebhookConfiguration", webhooks.webhook_findings),
        Diagnosis("autoscaling/HorizontalPodAutoscaler", at_gate.missing_scale_target),
        Diagnosis("apps/DaemonSet", at_gate.taken_off_its_nodes, when=at_gate.matches_no_node),
        Diagnosis(
            "apps/{Deployment,StatefulSet,DaemonSet}",
            settings.setting_findings,
            when=settings.names_services,
            at_gate=False,
        ),
        Diagnosis("Node", drains.drain_findings, when=drains.is_leaving, at_gate=False),
        Diagnosis(
            "apps/{Deployment,StatefulSet,DaemonSet}",
            dns_policy.dns_findings,
            when=dns_policy.lacks_cluster_dns,
            at_gate=False,
        ),
        Diagnosis("Pod", resize.resize_findings, when=resize.is_held_up, at_gate=False),
        Diagnosis(
            "apps/{Deployment,StatefulSet}", scaled_to_zero.under_traffic, when=scaled_to_zero.is_at_zero, at_gate=False
        ),
        Diagnosis("batch/CronJob", cron_jobs.missed_runs, when=cron_jobs.is_scheduled, at_gate=False),
        Diagnosis("autoscaling/HorizontalPodAutoscaler", limits.held_at_maximum, when=limits.is_limited, at_gate=False),
        Diagnosis("ResourceQuota", limits.full_quota, at_gate=False),
        Diagnosis("Secret", helm_releases.release_findings, when=helm_releases.is_unfinished, at_gate=False),
        Diagnosis("*", hidden_failures.suspension_findings, when=_is_suspended, at_gate=False),
        Diagnosis("*", hidden_failures.detail_findings, when=hidden_failures.has_details, at_gate=False),
    ]


def _is_suspended(resource: Resource, verdict: Verdict) -> bool:
    return verdict.status is Status.SUSPENDED

"""Annotations that change how a resource is judged."""

from healthkit.model.resource import Resource, annotation, with_annotations

ADDRESS = "healthkit/address"
AUTOSCALED = "healthkit/autoscaled"
CHANGES = "healthkit/changes"
OWNER = "healthkit/owner"
APP_LABEL = "healthkit/app"
GATE = "healthkit/gate"
STABLE = "healthkit/stable"
TIMEOUT = "healthkit/timeout"
ARGO_HOOK = "argocd.argoproj.io/hook"
HELM_HOOK = "helm.sh/hook"
IGNORE_HEALTHCHECK = "argocd.argoproj.io/ignore-healthcheck"


def listed(resource: Resource, name: str) -> list[str]:
    """The items of a comma-separated annotation."""
    return [item.strip() for item in annotation(resource, name).split(",") if item.strip()]


def is_hook(resource: Resource) -> bool:
    if argo := listed(resource, ARGO_HOOK):
        return set(argo) != {"Skip"}
    # Helm 2's crd-install marks an ordinary object.
    return bool({name.lower() for name in listed(resource, HELM_HOOK)} - {"crd-install"})


def counts_towards_overall(resource: Resource) -> bool:
    return not is_hook(resource) and annotation(resource, IGNORE_HEALTHCHECK) != "true"


def with_address_optional(resource: Resource) -> Resource:
    """What `--address-optional` does to each object. The check of any kind that gets an address can read it."""
    return with_annotations(resource, {ADDRESS: "optional"})

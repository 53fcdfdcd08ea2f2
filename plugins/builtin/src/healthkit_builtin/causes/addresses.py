"""Why a LoadBalancer Service or an Ingress has no address."""

from collections.abc import Iterator

from healthkit import Cause, DiagnosisContext, ObjectRef, Verdict
from healthkit.toolkit import (
    ADDRESS,
    Resource,
    annotation,
    backend_causes,
    beside,
    created,
    dig,
    does_not_exist,
    label,
    lasting,
    latest_warning,
    map_at,
    maps_at,
    missing_tls_secret,
    name_of,
    namespace_of,
    some_of,
    text_at,
    texts_at,
    tls_findings,
)

IF_NO_ADDRESS_IS_EXPECTED = f"If none is expected, annotate it `{ADDRESS}: optional`, or pass --address-optional."
_RELEASE_LABELS = ("app.kubernetes.io/name", "app.kubernetes.io/instance")
_PUBLISHING_HINTS = {
    "traefik": "Traefik publishes one only with providers.kubernetesIngress.publishedService.enabled.",
    "ingress-nginx": "Behind a NodePort, run it with --report-node-internal-ip-address, not --publish-service.",
    "nginx.org": "It publishes one only with -report-ingress-status and -external-service.",
}
_ANY_PUBLISHING_HINT = "Behind a NodePort, many controllers have to be told which address to publish."


def explain_service(service: Resource, verdict: Verdict, context: DiagnosisContext) -> Iterator[Cause]:
    if dig(service, "spec", "type") != "LoadBalancer" or has_address(service):
        return
    ref, waited = ObjectRef.of(service), lasting(created(service), context.now)
    events = context.events(service)
    # Endpoint controllers report on a Service too.
    events = [event for event in events if "Endpoint" not in event.reason and "Topology" not in event.reason]
    if failure := latest_warning(events):
        hint = "Check the Service's annotations, and the provider's quota, permissions or address pool."
        yield Cause(ref, "LoadBalancerFailed", str(failure), hint=hint)
    elif events or texts_at(service, "metadata", "finalizers"):
        message = f"its load balancer has been in the making{waited}" + (f": {events[-1]}" if events else "")
        hint = "This often takes a few minutes."
        yield Cause(ref, "LoadBalancerProvisioning", message, hint=hint, certain=bool(events), says_age=True)
    else:
        wanted = text_at(service, "spec", "loadBalancerClass")
        who = f'no controller of class "{wanted}"' if wanted else "no load balancer controller"
        hint = f"Install one (MetalLB, on bare metal), or use type NodePort. {IF_NO_ADDRESS_IS_EXPECTED}"
        message, key = f"{who} has taken it up{waited}", f"NoLoadBalancerController {wanted}"
        yield Cause(
            ref,
            "NoLoadBalancerController",
            message,
            hint=hint,
            certain=False,
            severity="warning",
            key=key,
            says_age=True,
        )


def has_address(resource: Resource) -> bool:
    return bool(maps_at(resource, "status", "loadBalancer", "ingress"))


def explain_ingress(ingress: Resource, verdict: Verdict, context: DiagnosisContext) -> Iterator[Cause]:
    if not has_address(ingress):
        yield _no_address(ingress, context)
    yield from _backend_causes(ingress, context)
    for secret in _tls_secrets(ingress):
        if context.find(secret).missing:
            yield missing_tls_secret(secret, "secretName")


def ingress_findings(ingress: Resource, verdict: Verdict, context: DiagnosisContext) -> Iterator[Cause]:
    if not context.is_new(ingress):
        yield from _backend_causes(ingress, context)
        yield from tls_findings(_tls_secrets(ingress), "secretName", context)


def _class_of(ingress: Resource) -> str:
    return text_at(ingress, "spec", "ingressClassName") or annotation(ingress, "kubernetes.io/ingress.class")


def _no_address(ingress: Resource, context: DiagnosisContext) -> Cause:
    ref, wanted, named = ObjectRef.of(ingress), _class_of(ingress), text_at(ingress, "spec", "ingressClassName")
    classes = context.list("networking.k8s.io/v1", "IngressClass")
    if classes is None:
        return _not_published(ingress, {}, context)
    existing = f"There are: {some_of(map(name_of, classes))}." if classes else "The cluster has none: install one."
    for candidate in classes:
        is_default = annotation(candidate, "ingressclass.kubernetes.io/is-default-class") == "true"
        if name_of(candidate) == wanted or (is_default and not wanted):
            return _not_published(ingress, candidate, context)
    # GKE's controller, for one, needs no IngressClass. Its Events show that it has taken the Ingress up.
    if not named and any("Certificate" not in event.reason for event in context.events(ingress, quiet=True)):
        return _not_published(ingress, {}, context)
    hint = f"Set spec.ingressClassName to an IngressClass. {existing}"
    if wanted:
        message, key = does_not_exist("IngressClass", wanted), f"IngressClassNotFound IngressClass {wanted}"
        missing = ObjectRef("networking.k8s.io/v1", "IngressClass", "", wanted)
        return Cause(
            ref, "IngressClassNotFound", message, hint=hint, certain=bool(named), urgent=True, key=key, missing=missing
        )
    return Cause(ref, "NoIngressClass", "names no IngressClass, and none is the default", hint=hint)


def _not_published(ingress: Resource, ingress_class: Resource, context: DiagnosisContext) -> Cause:
    ref, controller = ObjectRef.of(ingress), text_at(ingress_class, "spec", "controller")
    if warning := latest_warning(context.events(ingress)):
        hint = f"Correct what the controller objects to: {context.kubectl('edit', ref)}."
        return Cause(ref, "IngressWarning", str(warning), hint=hint, certain=False)
    who = f'controller "{controller}"' if controller else "its controller"
    remedy = next((hint for sign, hint in _PUBLISHING_HINTS.items() if sign in controller), _ANY_PUBLISHING_HINT)
    hint = f"Check that it runs and may update ingresses/status. {remedy} {IF_NO_ADDRESS_IS_EXPECTED}"
    if ingress_class and not _class_of(ingress):
        hint = f"Set spec.ingressClassName: the default class is given only to Ingresses created after it. {hint}"
    behind = tuple(_controller_service(ingress_class, remedy, context))
    return Cause(
        ref,
        "AddressNotPublished",
        f"{who} has published no address{lasting(created(ingress), context.now)}",
        hint=hint,
        certain=False,
        key=f"AddressNotPublished {controller}" if controller and not behind else "",
        causes=behind,
        says_age=True,
    )


def _controller_service(ingress_class: Resource, remedy: str, context: DiagnosisContext) -> Iterator[Cause]:
    """Controllers copy the address from their own Service, which a chart labels as it does the class."""
    if not all(label(ingress_class, name) for name in _RELEASE_LABELS):
        return
    selector = ",".join(f"{name}={label(ingress_class, name)}" for name in _RELEASE_LABELS)
    services = context.list("v1", "Service", labels=selector, quiet=True) or []
    balancers = [service for service in services if dig(service, "spec", "type") == "LoadBalancer"]
    yield from filter(None, map(context.follow, balancers))
    for service in [] if balancers else services:
        if dig(service, "spec", "type") == "NodePort":
            message = f"the controller's Service in {namespace_of(service)} is a NodePort, with no address to copy"
            yield Cause(ObjectRef.of(service), "ControllerOnNodePort", message, hint=remedy, certain=False)


def _backend_causes(ingress: Resource, context: DiagnosisContext) -> Iterator[Cause]:
    for cause in backend_causes(backends_of(ingress), context, may_take_target=True):
        if cause.certain or not _takes_target_ports(ingress, context):
            yield cause


def _takes_target_ports(ingress: Resource, context: DiagnosisContext) -> bool:
    """ingress-nginx finds a backend's port among the Service's targetPorts too."""
    ref = ObjectRef("networking.k8s.io/v1", "IngressClass", "", _class_of(ingress))
    controller = text_at(context.find(ref, quiet=True).resource, "spec", "controller")
    return "ingress-nginx" in controller if controller else "nginx" in ref.name


def backends_of(ingress: Resource) -> Iterator[tuple[ObjectRef, object]]:
    """Each Service, with the number or the name of its port."""
    paths = [path for rule in maps_at(ingress, "spec", "rules") for path in maps_at(rule, "http", "paths")]
    for backend in [map_at(ingress, "spec", "defaultBackend"), *(map_at(path, "backend") for path in paths)]:
        port = map_at(backend, "service", "port")
        # With this port, the name is that of an AWS load balancer action.
        if port.get("name") != "use-annotation":
            yield (
                beside(ingress, "Service", text_at(backend, "service", "name")),
                port.get("number") or port.get("name"),
            )


def _tls_secrets(ingress: Resource) -> list[ObjectRef]:
    names = dict.fromkeys(text_at(tls, "secretName") for tls in maps_at(ingress, "spec", "tls"))
    return [beside(ingress, "Secret", name) for name in names]

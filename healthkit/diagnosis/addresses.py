"""Why a LoadBalancer Service or an Ingress has no address."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from healthkit.diagnosis.events import latest_warning
from healthkit.diagnosis.investigation import Investigation
from healthkit.diagnosis.ownership import beside, created, label, name_of, namespace_of
from healthkit.diagnosis.references import not_found
from healthkit.diagnosis.secrets import missing_tls_secret, tls_findings
from healthkit.diagnosis.wording import does_not_exist, lasting, some_of
from healthkit.model.annotations import ADDRESS
from healthkit.model.cause import Cause
from healthkit.model.identity import ObjectRef
from healthkit.model.resource import Resource, annotation, dig, map_at, maps_at, text_at, texts_at
from healthkit.model.verdict import Verdict

IF_NO_ADDRESS_IS_EXPECTED = f"If none is expected, annotate it `{ADDRESS}: optional`, or pass --address-optional."
_RELEASE_LABELS = ("app.kubernetes.io/name", "app.kubernetes.io/instance")
_PUBLISHING_HINTS = {
    "traefik": "Traefik publishes one only with providers.kubernetesIngress.publishedService.enabled.",
    "ingress-nginx": "Behind a NodePort, run it with --report-node-internal-ip-address, not --publish-service.",
    "nginx.org": "It publishes one only with -report-ingress-status and -external-service.",
}
_ANY_PUBLISHING_HINT = "Behind a NodePort, many controllers have to be told which address to publish."


def explain_service(service: Resource, verdict: Verdict, investigation: Investigation) -> Iterator[Cause]:
    if dig(service, "spec", "type") != "LoadBalancer" or has_address(service):
        return
    ref, waited = ObjectRef.of(service), lasting(created(service), investigation.now)
    events = investigation.events(service)
    # Endpoint controllers report on a Service too.
    events = [event for event in events if "Endpoint" not in event.reason and "Topology" not in event.reason]
    if failure := latest_warning(events):
        hint = "Check the Service's annotations, and the provider's quota, permissions or address pool."
        yield Cause(ref, "LoadBalancerFailed", str(failure), hint=hint)
    elif events or texts_at(service, "metadata", "finalizers"):
        message = f"its load balancer has been in the making{waited}" + (f": {events[-1]}" if events else "")
        hint = "This often takes a few minutes."
        yield Cause(ref, "LoadBalancerProvisioning", message, hint=hint, certain=bool(events))
    else:
        wanted = text_at(service, "spec", "loadBalancerClass")
        who = f'no controller of class "{wanted}"' if wanted else "no load balancer controller"
        hint = f"Install one (MetalLB, on bare metal), or use type NodePort. {IF_NO_ADDRESS_IS_EXPECTED}"
        yield Cause(ref, "NoLoadBalancerController", f"{who} has taken it up{waited}", hint=hint, certain=False)


def has_address(resource: Resource) -> bool:
    return bool(maps_at(resource, "status", "loadBalancer", "ingress"))


def explain_ingress(ingress: Resource, verdict: Verdict, investigation: Investigation) -> Iterator[Cause]:
    if not has_address(ingress):
        yield _no_address(ingress, investigation)
    yield from backend_causes(_backends(ingress), investigation)
    for secret in _tls_secrets(ingress):
        if investigation.find(secret).missing:
            yield missing_tls_secret(secret, "secretName", investigation)


def ingress_findings(ingress: Resource, verdict: Verdict, investigation: Investigation) -> Iterator[Cause]:
    if not investigation.is_new(ingress):
        yield from backend_causes(_backends(ingress), investigation)
        yield from tls_findings(_tls_secrets(ingress), "secretName", investigation)


def backend_causes(backends: Iterable[tuple[ObjectRef, object]], investigation: Investigation) -> Iterator[Cause]:
    """For Services, each with the number or the name of a port."""
    ports: dict[ObjectRef, list[object]] = defaultdict(list)
    for ref, port in backends:
        ports[ref].append(port)
    for ref, wanted in ports.items():
        found = investigation.find(ref)
        if found.missing:
            yield not_found(ref, "ServiceNotFound", "the backend's name", investigation, role="backend")
        offered = maps_at(found.resource, "spec", "ports")
        known = [None, *(each.get(field) for each in offered for field in ("port", "name", "targetPort"))]
        # An ExternalName Service passes any port on.
        is_checked = offered and dig(found.resource, "spec", "type") != "ExternalName"
        if is_checked and (unknown := [str(port) for port in wanted if port not in known]):
            hint = f"Correct the backend's port. The Service has: {some_of(str(each.get('port')) for each in offered)}."
            yield Cause(ref, "ServicePortNotFound", f"is a backend, and has no port {some_of(unknown)}", hint=hint)


def _class_of(ingress: Resource) -> str:
    return text_at(ingress, "spec", "ingressClassName") or annotation(ingress, "kubernetes.io/ingress.class")


def _no_address(ingress: Resource, investigation: Investigation) -> Cause:
    ref, wanted, named = ObjectRef.of(ingress), _class_of(ingress), text_at(ingress, "spec", "ingressClassName")
    classes = investigation.list("networking.k8s.io/v1", "IngressClass")
    if classes is None:
        return _not_published(ingress, {}, investigation)
    existing = f"There are: {some_of(map(name_of, classes))}." if classes else "The cluster has none: install one."
    for candidate in classes:
        is_default = annotation(candidate, "ingressclass.kubernetes.io/is-default-class") == "true"
        if name_of(candidate) == wanted or (is_default and not wanted):
            return _not_published(ingress, candidate, investigation)
    # GKE's controller, for one, needs no IngressClass. Its Events show that it has taken the Ingress up.
    if not named and any("Certificate" not in event.reason for event in investigation.events(ingress, quiet=True)):
        return _not_published(ingress, {}, investigation)
    hint = f"Set spec.ingressClassName to an IngressClass. {existing}"
    if wanted:
        return Cause(
            ref, "IngressClassNotFound", does_not_exist("IngressClass", wanted), hint=hint, certain=bool(named)
        )
    return Cause(ref, "NoIngressClass", "names no IngressClass, and none is the default", hint=hint)


def _not_published(ingress: Resource, ingress_class: Resource, investigation: Investigation) -> Cause:
    ref, controller = ObjectRef.of(ingress), text_at(ingress_class, "spec", "controller")
    if warning := latest_warning(investigation.events(ingress)):
        hint = "Correct what the controller objects to. Its log may say more."
        return Cause(ref, "IngressWarning", str(warning), hint=hint, certain=False)
    who = f'controller "{controller}"' if controller else "its controller"
    remedy = next((hint for sign, hint in _PUBLISHING_HINTS.items() if sign in controller), _ANY_PUBLISHING_HINT)
    hint = f"Check that it runs and may update ingresses/status. {remedy} {IF_NO_ADDRESS_IS_EXPECTED}"
    if ingress_class and not _class_of(ingress):
        hint = f"Set spec.ingressClassName: the default class is given only to Ingresses created after it. {hint}"
    return Cause(
        ref,
        "AddressNotPublished",
        f"{who} has published no address{lasting(created(ingress), investigation.now)}",
        hint=hint,
        certain=False,
        causes=tuple(_controller_service(ingress_class, remedy, investigation)),
    )


def _controller_service(ingress_class: Resource, remedy: str, investigation: Investigation) -> Iterator[Cause]:
    """Controllers copy the address from their own Service, which a chart labels as it does the class."""
    if not all(label(ingress_class, name) for name in _RELEASE_LABELS):
        return
    selector = ",".join(f"{name}={label(ingress_class, name)}" for name in _RELEASE_LABELS)
    services = investigation.list("v1", "Service", labels=selector, quiet=True) or []
    balancers = [service for service in services if dig(service, "spec", "type") == "LoadBalancer"]
    yield from filter(None, map(investigation.follow, balancers))
    for service in [] if balancers else services:
        if dig(service, "spec", "type") == "NodePort":
            message = f"the controller's Service in {namespace_of(service)} is a NodePort, with no address to copy"
            yield Cause(ObjectRef.of(service), "ControllerOnNodePort", message, hint=remedy, certain=False)


def _backends(ingress: Resource) -> Iterator[tuple[ObjectRef, object]]:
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

"""Why a LoadBalancer Service has no address."""

from collections.abc import Iterator

from healthkit.diagnosis.events import latest_warning
from healthkit.diagnosis.investigation import Investigation
from healthkit.diagnosis.ownership import created
from healthkit.diagnosis.wording import lasting
from healthkit.model.annotations import ADDRESS
from healthkit.model.cause import Cause
from healthkit.model.identity import ObjectRef
from healthkit.model.resource import Resource, dig, maps_at, text_at, texts_at
from healthkit.model.verdict import Verdict

IF_NO_ADDRESS_IS_EXPECTED = f"If none is expected, annotate it `{ADDRESS}: optional`, or pass --address-optional."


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

"""Which workload an autoscaler scales, and whether it can take it to zero."""

from collections.abc import Iterable

from healthkit.model.identity import ObjectRef, group_of
from healthkit.model.resource import Resource, dig, int_at, map_at, maps_at, text_at


def scales(autoscaler: Resource, ref: ObjectRef) -> bool:
    """Whether a HorizontalPodAutoscaler or a ScaledObject has this workload as its target."""
    target = map_at(autoscaler, "spec", "scaleTargetRef")
    # KEDA's ScaledObject may leave out the kind.
    names_it = (target.get("kind", "Deployment"), target.get("name")) == (ref.kind, ref.name)
    same_group = group_of(text_at(target, "apiVersion")) in (ref.group, "")
    return names_it and same_group and ObjectRef.of(autoscaler).namespace == ref.namespace


def explains_replicas(live: Resource, existing: Iterable[Resource], manifests: Iterable[Resource]) -> bool:
    """Whether one of the `existing` autoscalers, or a ScaledObject in `manifests`, can have chosen its replicas."""
    ref, is_zero = ObjectRef.of(live), int_at(live, "spec", "replicas") == 0
    # While KEDA is paused at zero, its ScaledObject has no HorizontalPodAutoscaler.
    planned = [each for each in manifests if each.get("kind") == "ScaledObject"]
    return any(scales(each, ref) and (not is_zero or _can_scale_to_zero(each)) for each in (*planned, *existing))


def _can_scale_to_zero(autoscaler: Resource) -> bool:
    # KEDA owns the HorizontalPodAutoscaler that it makes, and takes the last step to zero itself.
    kinds = [each.get("kind") for each in (autoscaler, *maps_at(autoscaler, "metadata", "ownerReferences"))]
    return "ScaledObject" in kinds or dig(autoscaler, "spec", "minReplicas") == 0

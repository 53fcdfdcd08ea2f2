"""Whether a status describes the current spec, and whether the spec asks for a pause."""

from healthkit.model.conditions import conditions_of
from healthkit.model.resource import Resource, dig, int_at, map_at

_SUMMARY_CONDITIONS = ("Ready", "Succeeded", "Available", "Healthy", "Programmed")
_SUSPENDING_FIELDS = ("suspend", "suspended", "paused", "pause")


def observed_generation(resource: Resource) -> int | None:
    """The generation that the status describes, if it says."""
    observed = int_at(resource, "status", "observedGeneration")
    if observed is not None:
        return observed
    stamped = [
        (condition.get("type"), generation)
        for condition in conditions_of(resource)
        if (generation := int_at(condition, "observedGeneration")) is not None
    ]
    for summary in _SUMMARY_CONDITIONS:
        if generations := [generation for kind, generation in stamped if kind == summary]:
            return max(generations)
    # Without a summary the newest speaks: older ones are leftovers that the controller no longer writes.
    return max((generation for _, generation in stamped), default=None)


def staleness(resource: Resource) -> str:
    """Says how the status lags the spec; empty when it does not."""
    generation = int_at(resource, "metadata", "generation")
    if generation is None:
        return ""
    observed = observed_generation(resource)
    if observed is None or observed >= generation:
        return ""
    if observed < 1:
        return f"waiting for its controller to observe generation {generation}"
    return f"waiting for its controller to observe generation {generation}; the status describes {observed}"


def suspended_in_spec(resource: Resource) -> bool:
    spec = map_at(resource, "spec")
    if any(spec.get(field) is True for field in _SUSPENDING_FIELDS):
        return True
    # Crossplane, Cluster API, KEDA and Strimzi are paused by annotation, which does not raise the generation.
    annotations = dig(resource, "metadata", "annotations")
    return isinstance(annotations, dict) and any(
        isinstance(name, str) and name.rpartition("/")[2].startswith("pause") and value not in ("false", False, None)
        for name, value in annotations.items()
    )

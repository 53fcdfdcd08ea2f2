"""What several causes and findings read from a pod, or from a pod template."""

from healthkit.toolkit import Resource, dig, maps_at, matches_labels, selector_of


def is_server(pod: Resource) -> bool:
    """Whether it is meant to run for ever, unlike a Job's."""
    return dig(pod, "spec", "restartPolicy") in (None, "Always")


def spelled_selector(selector: Resource) -> str:
    """`selector` has matchLabels or matchExpressions. An empty one selects everything."""
    return selector_of({"spec": {"selector": selector}})


def selects(selector: Resource, labelled: Resource) -> bool:
    return matches_labels(labelled, spelled_selector(selector))


def running_containers(pod: Resource) -> list[Resource]:
    """Its sidecars and its containers, which run for as long as it does."""
    sidecars = [each for each in maps_at(pod, "spec", "initContainers") if each.get("restartPolicy") == "Always"]
    return [*sidecars, *maps_at(pod, "spec", "containers")]

"""Tells when a root cause began, where the objects' own timestamps record that."""

from collections.abc import Iterable
from functools import cache

from healthkit.live.scan.inventory import Inventory, Item
from healthkit.live.scan.rules import Fault, created_at, moment
from healthkit.model.cause import Cause
from healthkit.model.conditions import conditions_of, find_condition, is_true
from healthkit.model.pods import Container, containers_of
from healthkit.model.resource import Resource, dig, int_at, is_terminating
from healthkit.model.verdict import Status
from healthkit.model.workloads import POD, workload_of

# The kubelet restarts a container at once, then after 10 s, and doubles that up to 5 minutes.
_FIRST_BACK_OFF, _LONGEST_BACK_OFF, _DOUBLINGS = 10, 300, 5
_SLACK_PER_RESTART, _SLACK_FOR_PULL = 20, 120


def onset_of_root(faults: Iterable[Fault], inventory: Inventory) -> float:
    """When their root cause began or, failing that, the first trouble that it caused. 0 if nothing records it."""

    @cache
    def first_among_pods(owner: Item, reason: str) -> float:
        alike = (each for each in inventory.children(owner) if each.verdict.reason == reason)
        return min((each.onset for each in alike if each.onset), default=0.0)

    def began_at(cause: Cause) -> float:
        if cause.since:
            return max(cause.since.timestamp(), 0.0)
        item = inventory.items.get(cause.object.key)
        if cause.context or not (item and item.onset):
            return 0.0
        # One pod stands for all of its owner's that fail alike.
        owners = inventory.owners(item) if item.pod else []
        return first_among_pods(owners[0], item.verdict.reason) if owners else item.onset

    at_root, further_up = list[float](), list[float]()
    for fault in faults:
        *above, root = path_to_root(fault)
        if began := began_at(root):
            at_root.append(began)
        elif began := next(filter(None, map(began_at, reversed(above))), 0.0):
            further_up.append(began)
    return min(at_root or further_up, default=0.0)


def path_to_root(fault: Fault) -> list[Cause]:
    """A root can have details beneath it, which are left out."""
    path = [fault.tree]
    while path[-1].causes and (path[-1].object, path[-1].reason) != (fault.root.object, fault.root.reason):
        path.append(path[-1].causes[0])
    return path


def onset_of(item: Item, resource: Resource) -> float:
    verdict = item.verdict
    if verdict.status is Status.HEALTHY and not (item.pod and item.pod.crashing):
        return 0.0
    if is_terminating(resource):
        grace = int_at(resource, "metadata", "deletionGracePeriodSeconds") or 0
        return max(moment(dig(resource, "metadata", "deletionTimestamp")) - grace, 0.0)
    if workload_of(resource) is POD:
        return _onset_in_pod(resource)
    conditions = conditions_of(resource)
    telling = [each for each in conditions if verdict.reason in (each.get("type"), each.get("reason"))]
    telling = telling or [it for it in conditions if it.get("type") in ("Ready", "Available") and not is_true(it)]
    return max((moment(each.get("lastTransitionTime")) for each in telling), default=0.0)


def _onset_in_pod(pod: Resource) -> float:
    containers, ready = containers_of(pod), find_condition(pod, "Ready")
    if not ready or any(map(_has_always_crashed, containers)):
        return created_at(pod)
    if is_true(ready):
        return max((moment(each.last_exit.get("finishedAt")) for each in containers), default=0.0)
    return moment(ready.get("lastTransitionTime"))


def _has_always_crashed(container: Container) -> bool:
    """Whether one loop of so many restarts fills its pod's life. `Ready` can change with each run, and cannot tell."""
    if container.restarts < 2 or (run := container.short_run) is None:
        return False
    pauses = container.restarts - 1
    doubled = min(pauses, _DOUBLINGS)
    waited: int = _FIRST_BACK_OFF * (2**doubled - 1) + _LONGEST_BACK_OFF * (pauses - doubled)
    life = moment(container.last_exit.get("finishedAt")) - created_at(container.pod)
    return waited / 2 <= life <= waited + (run + _SLACK_PER_RESTART) * (container.restarts + 1) + _SLACK_FOR_PULL

"""Tells when a failed pod that no scanned object owns is history. It stays Failed until someone deletes it."""

import math
from collections import defaultdict
from collections.abc import Hashable

from healthkit.live.scan.inventory import Item
from healthkit.live.scan.rules import moment
from healthkit.model.conditions import conditions_of
from healthkit.model.pods import container_statuses, phase_of
from healthkit.model.resource import Resource, dig, map_at, maps_at, text_at

# Long enough for a daily scan to show it.
_REPORTED_SECONDS = 24 * 3600.0


class FailedPods:
    """Only pods that run once count. A server's pod that has failed is down until someone replaces it."""

    def __init__(self) -> None:
        self._expires: dict[Item, float] = {}
        self._task_of: dict[Item, Hashable] = {}
        self._failed: dict[Hashable, set[Item]] = defaultdict(set)
        self._succeeded: dict[Hashable, set[Item]] = defaultdict(set)

    def note(self, item: Item, pod: Resource) -> set[Item]:
        """Returns the failed pods that this one may have made history."""
        self.forget(item)
        phase = phase_of(pod)
        if phase not in ("Failed", "Succeeded") or dig(pod, "spec", "restartPolicy") in (None, "Always"):
            return set()
        # A controller that was not scanned, such as a Job that a dump lacks, may be failing because of this pod.
        is_controlled = any(each.get("controller") for each in maps_at(pod, "metadata", "ownerReferences"))
        if phase == "Failed" and not is_controlled and (ended := _ended_at(pod)):
            self._expires[item] = ended + _REPORTED_SECONDS
        if not (task := _task(item, pod)):
            return set()
        self._task_of[item] = task
        (self._failed if phase == "Failed" else self._succeeded)[task].add(item)
        return set(self._failed.get(task, ())) if phase == "Succeeded" else set()

    def forget(self, item: Item) -> None:
        self._expires.pop(item, None)
        task = self._task_of.pop(item, None)
        for by_task in (self._failed, self._succeeded):
            if task in by_task:
                by_task[task].discard(item)
                if not by_task[task]:
                    del by_task[task]

    def history_from(self, item: Item) -> float:
        """The moment from which it is no problem any more. Infinite for any object but such a pod."""
        task = self._task_of.get(item)
        successes = self._succeeded.get(task, ()) if item in self._failed.get(task, ()) else ()
        if any(each.created > item.created for each in successes):
            return 0.0
        return self._expires.get(item, math.inf)


def _task(item: Item, pod: Resource) -> Hashable:
    """What its attempts have in common. None if nothing shows that a program made it.

    An operator may give each attempt another owner, such as the ConfigMap of a revision, only to have it deleted with
    that. A success on another node proves nothing, since the work may be to set up the node.
    """
    labels = frozenset((key, str(value)) for key, value in map_at(pod, "metadata", "labels").items())
    if not (item.owner and labels):
        return None
    return item.ref.namespace, item.owner.group_kind, labels, text_at(pod, "spec", "nodeName")


def _ended_at(pod: Resource) -> float:
    """0 if nothing records it. Its creation does not tell, since it may have run for days."""
    exits = (dig(each, "state", "terminated", "finishedAt") for each in container_statuses(pod))
    return max(map(moment, (*exits, *(each.get("lastTransitionTime") for each in conditions_of(pod)))), default=0.0)

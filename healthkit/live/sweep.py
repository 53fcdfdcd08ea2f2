"""What `check` and `wait` take when no type is named. A cluster and a snapshot of it go by the same rules."""

from collections.abc import Iterable
from datetime import datetime

from healthkit.checks.plugins.kinds import Kinds
from healthkit.cluster import ClusterError
from healthkit.live.reader import is_refusal
from healthkit.live.scan.inventory import Inventory
from healthkit.live.scan.scope import Scope
from healthkit.live.tracker.tracked import Tracked
from healthkit.live.tracker.tracker import News
from healthkit.model.identity import ObjectRef


class SweptObjects:
    """Tell it of each verdict, and then ask which objects count."""

    def __init__(self, kinds: Kinds, now: datetime) -> None:
        self._inventory, self._now = Inventory(Scope(), kinds), now

    def note(self, news: News) -> None:
        self._inventory.put(news.item.ref, news.seen.resource, news.seen.verdict, self._now, self._now)

    def checked(self, items: Iterable[Tracked]) -> list[Tracked]:
        """Without those that an owner reports for, such as a workload's pods or an old run."""
        # If a list expires and begins again, some of its objects come twice.
        by_key, inventory = {item.ref.key: item for item in items}, self._inventory
        return [item for key, item in by_key.items() if inventory.is_checked(inventory.items[key])]


def makes_unknown(listed: ObjectRef, error: ClusterError, kinds: Kinds) -> bool:
    """Whether the check has not looked without this list. Most may be forbidden, as custom kinds are to `view`."""
    return kinds.of(listed.group_kind).must_list if is_refusal(error) else error.status != 404

"""One look at some objects, in a cluster: their verdicts, and then the causes behind them."""

import marshal
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import Self

from healthkit.checks.evaluator import Evaluator
from healthkit.cluster import ApiError, Cluster, ClusterError, ResourceType
from healthkit.gate.observation import Target
from healthkit.live.clock import Clock
from healthkit.live.judge import Judge
from healthkit.live.overall import summed_up
from healthkit.live.reader import Query, holds_data, read_all, served_type
from healthkit.live.store import CachedObject
from healthkit.live.tracker.cluster_source import ClusterSource
from healthkit.live.tracker.tracked import Found, Tracked, Wanted
from healthkit.live.tracker.tracker import MOST_UNDER_WAY, News, Tracker
from healthkit.model.identity import ObjectRef
from healthkit.model.report import Reports
from healthkit.model.resource import Resource, dig

CAUSES_SECONDS = 60.0
# Each batch of objects to explain ends by waiting for its slowest read, and a larger one holds more pods in memory.
_SMALLEST_BATCH = 128
# The server prepares one page while we work on another. More would only take memory.
_LISTS_AT_ONCE = 2
_BRIEF = Wanted(causes=True, if_healthy=False)
_FOR_THE_GATE = Wanted(causes=True, findings=True, pods=True)


def reports_on(items: Sequence[Tracked], evaluator: Evaluator, *, for_the_gate: bool) -> Reports:
    """A read that failed becomes an Unknown report. If none has worked, the first failure is raised."""
    if items and items[0].failure and all(item.failure for item in items):
        raise items[0].failure
    reports = (item.observed_report if for_the_gate else item.report for item in items)
    return summed_up(reports, [item.is_counted for item in items], evaluator)


class LiveCheck:
    """Add the objects, from any thread, and then take the `reports`.

    With `brief`, nothing is kept for the gate, so that an object is let go as soon as it is judged.
    """

    def __init__(self, cluster: Cluster, judge: Judge, clock: Clock, *, brief: bool) -> None:
        self._closed = threading.Event()
        self.cluster, self.judge = cluster.limited(cluster.limit.narrowed(cancelled=self._closed)), judge
        self.on_verdict: Callable[[News], None] = lambda news: None
        self._is_brief = brief
        self._source = ClusterSource(self.cluster, judge, clock)
        self._tracker = Tracker(self._source, clock, _BRIEF if brief else _FOR_THE_GATE)
        self._lock = threading.Lock()
        self._packed: dict[Tracked, tuple[bytes, ResourceType | None]] = {}
        self._owned: set[Tracked] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        # After Ctrl-C or an error, the process could not end while another thread still waits for its list.
        self._closed.set()
        self._tracker.close()

    def add_listed(self, resources: Iterable[Resource], type: ResourceType) -> list[Tracked]:
        return self._add((Target(ObjectRef.of(each)), Found(CachedObject(each), type)) for each in resources)

    def add_queries(self, queries: Sequence[Query]) -> list[Tracked]:
        named = iter(self.add_named([Target(query.ref) for query in queries if query.name]))
        lists = iter(
            self.cluster.threads.in_parallel(
                self._add_list, [query for query in queries if not query.name], _LISTS_AT_ONCE
            )
        )
        return [item for query in queries for item in ([next(named)] if query.name else next(lists))]

    def add_named(self, targets: Sequence[Target]) -> list[Tracked]:
        answers = read_all(self.cluster, [target.ref for target in targets])

        def found(ref: ObjectRef) -> Found:
            if isinstance(answer := answers[ref], ClusterError):
                return Found(CachedObject(None, failure=answer))
            return Found(CachedObject(answer, gone=not answer), served_type(self.cluster, ref) if answer else None)

        return self._add((target, found(target.ref)) for target in targets)

    def add_failure(self, query: Query, error: ClusterError) -> list[Tracked]:
        return self._add([(Target(query.ref), Found(CachedObject(None, failure=error)))])

    def take_verdicts(self, leaving: int = 0) -> None:
        for news in self._tracker.drain(leaving=leaving):
            self.on_verdict(news)
            if news.item.possible and dig(news.seen.resource, "metadata", "ownerReferences"):
                self._owned.add(news.item)
            if self._is_brief:
                self._shed_until_explained(news)

    def explain(self, items: Sequence[Tracked]) -> None:
        """A few namespaces at a time, so that their pods can be let go before the next ones' are read."""
        self.take_verdicts()
        # Owners go first in case time runs out, since their causes also cover what they own.
        items = sorted((it for it in items if it.possible), key=lambda it: (it.ref.namespace, it in self._owned))
        self._source.reading = self.cluster.within(time.monotonic() + CAUSES_SECONDS)
        self._source.peers_by_namespace = Counter(item.ref.namespace for item in items)
        asked = 0
        for _, of_namespace in groupby(items, lambda item: item.ref.namespace):
            for item in of_namespace:
                self._tracker.explain(item, item.possible, given=self._unpacked(item))
                asked += 1
            if asked >= _SMALLEST_BATCH:
                self._take_explanations()
                self._source.cache.close()
                self._source.surroundings.remembered.clear()
                asked = 0
        self._take_explanations()

    def reports(self, items: Sequence[Tracked]) -> Reports:
        self.explain(items)
        return reports_on(items, self._source.evaluator, for_the_gate=not self._is_brief)

    def _take_explanations(self) -> None:
        for news in self._tracker.drain():
            if self._is_brief:
                self._tracker.shed(news.item)

    def _shed_until_explained(self, news: News) -> None:
        """What is yet to be explained waits as bytes, in a tenth of the memory. A caller's manifest may not pack."""
        item = news.item
        if item.possible:
            if item.target.manifest or not item.found:
                return
            self._packed[item] = (marshal.dumps(news.seen.resource), item.found.type)
        self._tracker.shed(item)

    def _unpacked(self, item: Tracked) -> Found | None:
        packed = self._packed.pop(item, None)
        return packed and Found(CachedObject(marshal.loads(packed[0])), packed[1])

    def _add(self, objects: Iterable[tuple[Target, Found]]) -> list[Tracked]:
        """They are judged while the caller reads more."""
        with self._lock:
            items = [self._tracker.track(target, given=found) for target, found in objects]
            self.take_verdicts(leaving=MOST_UNDER_WAY)
        return items

    def _add_list(self, query: Query) -> list[Tracked]:
        items: list[Tracked] = []
        is_brief = holds_data(query.type) and not self.judge.has_check(query.type)
        try:
            for page in self.cluster.pages(query.type, query.namespace, labels=query.labels, metadata_only=is_brief):
                items = [*([] if page.restarted else items), *self.add_listed(page.items, query.type)]
        except ApiError as error:
            # Bad credentials, or a malformed selector, would meet the next type too.
            if error.status in (400, 401):
                raise
            items += self.add_failure(query, error)
        return items

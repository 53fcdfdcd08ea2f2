"""Which types a scan's cache holds whole. It follows discovery, which also tells whether the cluster still answers."""

import math
import threading
import time

import msgspec

from healthkit.checks.evaluator import Evaluator
from healthkit.cluster import ApiError, Cluster, ClusterError, ResourceType
from healthkit.cluster.discovery import NAMESPACES
from healthkit.live.cache import Cache
from healthkit.live.clock import Clock
from healthkit.live.informer import Lapse, TypeInformer
from healthkit.live.reader import Query, is_refusal
from healthkit.live.scan.scope import Scope, can_have_state, scanned_labels, types_with_state, watchable
from healthkit.model.identity import group_of, is_built_in
from healthkit.model.problems import Skipped
from healthkit.model.resource import text_at
from healthkit.model.verdict import READ_FAILED

# A watch cannot tell a dead link from a quiet one, so discovery is the heartbeat.
DISCOVERY_SECONDS, ANSWER_SECONDS, RETRY_SECONDS = 15.0, 8.0, 1.0
_REFUSED_SECONDS = 300.0
# Where RBAC forbids a list of the whole cluster, namespaces are tried one by one, up to this many lists in all.
_MOST_FALLBACK_LISTS = 500
# After so many lists without an answer the cluster counts as down, or each other type would wait just as long.
_MOST_UNANSWERED = 4


class _Refusal(msgspec.Struct, frozen=True):
    error: ClusterError
    pause: float
    until: float


class HeldTypes:
    """One thread calls `discover` and `keep_up`. Its public fields are only ever replaced, so any may read them."""

    def __init__(
        self, name: str, cluster: Cluster, cache: Cache, scope: Scope, clock: Clock, evaluator: Evaluator
    ) -> None:
        self.informers: dict[Query, TypeInformer] = {}
        self.undiscovered: list[Skipped] = []
        self.served: list[ResourceType] = []
        self._name, self._cluster, self._cache, self._scope, self._clock = name, cluster, cache, scope, clock
        self._evaluator = evaluator
        self._refused: dict[Query, _Refusal] = {}
        self._forbidden: list[Skipped] = []
        self._forbidden_lists: dict[Query, ClusterError] = {}
        self._has_discovered = False
        self._failure: ClusterError | None = None
        self._last_answer = self._next_discovery = clock.now()
        # The first round has no heartbeat, however long it takes.
        self._first_heartbeat = math.inf

    @property
    def lapse(self) -> Lapse | None:
        """Why nothing of the cluster can be vouched for. That holds even while a request hangs."""
        if self._failure:
            return Lapse(self._last_answer, self._failure)
        if self._clock.now() > max(self._last_answer + DISCOVERY_SECONDS, self._first_heartbeat) + ANSWER_SECONDS:
            return Lapse(self._last_answer, ClusterError("the API server is not answering", transient=True))
        return None

    def unlisted(self) -> list[Skipped]:
        lapses = ((query, informer.lapse) for query, informer in self.informers.items())
        return [skipped_for(self._name, query.type.full_name, it.error) for query, it in lapses if it] + self._forbidden

    def failed_lists(self) -> dict[Query, ClusterError]:
        lapses = ((query, informer.lapse) for query, informer in self.informers.items() if not query.labels)
        return {query: lapse.error for query, lapse in lapses if lapse} | self._forbidden_lists

    def use(self, evaluator: Evaluator) -> None:
        """A built-in kind may have gained or lost its check."""
        self._evaluator = evaluator
        self.discover_soon()

    def discover_soon(self) -> None:
        self._next_discovery = min(self._next_discovery, self._clock.now() + RETRY_SECONDS)

    def keep_up(self) -> None:
        """Discovers again if that is due, and watches what it holds."""
        self._first_heartbeat = min(self._first_heartbeat, self._clock.now())
        if self._clock.now() >= self._next_discovery:
            was_cut_off = self.lapse is not None
            self._cluster.forget_types()
            try:
                self.discover()
                self._notice_a_restore()
            except ClusterError as error:
                self._failure, self._next_discovery = error, self._clock.now() + 2 * RETRY_SECONDS
                return
            self._failure = None
            if was_cut_off:
                self._cache.reconnect()
        self._cache.follow_whole_types()

    def discover(self) -> None:
        """Holds the types that are new, and lets go of those that are no longer served."""
        self._next_discovery = self._clock.now() + DISCOVERY_SECONDS
        cluster = self.briefly()
        served, silent = cluster.types(), cluster.silent_group_versions()
        self.served = list(served)
        self.undiscovered = [
            Skipped(self._name, f"*.{group_of(name)}", "Unavailable", "its API service is not answering")
            for name in silent
            if can_have_state(name, "", self._evaluator)
        ]
        types = sorted(types_with_state(served, self._evaluator), key=lambda type: (type.kind != "Pod", type.full_name))
        default = self._cluster.namespace
        wide = [Query(type, namespace) for type in types for namespace in self._scope.namespaces_for(type, default)]
        wide += [
            Query(type, namespace, labels=labels)
            for type in watchable(served)
            if self._scope.objects is None and (labels := scanned_labels(type.api_version, type.kind, self._evaluator))
            for namespace in self._scope.namespaces_for(type, default)
        ]
        self._hold(wide, _REFUSED_SECONDS)
        # Those that go by labels are an extra, such as Secrets, which few users may list.
        narrow = self._hold_by_namespace([query for query in wide if query in self._refused and not query.labels])
        wanted = {*wide, *narrow}
        # A group that does not answer has not been removed.
        gone = [query for query in self.informers if query not in wanted and query.type.api_version not in silent]
        self.informers = {query: informer for query, informer in self.informers.items() if query not in gone}
        self._refused = {query: refusal for query, refusal in self._refused.items() if query in wanted}
        for query in gone:
            self._cache.release(query)
        self._has_discovered, self._last_answer = True, self._clock.now()

    def briefly(self) -> Cluster:
        return self._cluster.within(time.monotonic() + ANSWER_SECONDS)

    def _notice_a_restore(self) -> None:
        current = [it for query, it in self.informers.items() if is_built_in(query.type.group) and not it.lapse]
        try:
            if current and min(current, key=lambda it: it.size).has_gone_back(self.briefly()):
                self._cache.reconnect(list_again=True)
        except ApiError:
            # The server has answered, and that type's own watch will meet the same error.
            return

    def _hold_by_namespace(self, refused: list[Query]) -> list[Query]:
        """Tries each namespace for the types that may not be listed in the whole cluster. Returns those queries."""
        skipped = {it.type: skipped_for(self._name, it.type.full_name, self._refused[it].error) for it in refused}
        types = [query.type for query in refused if query.type.namespaced and not query.namespace]
        namespaces, are_all = self._fallback_namespaces(len(types)) if types else ([], False)
        queries = [Query(type, namespace) for type in types for namespace in namespaces]
        # The RoleBinding for a new namespace comes a moment after the namespace.
        self._hold(queries, DISCOVERY_SECONDS / 2 if self._has_discovered else _REFUSED_SECONDS)
        for type in types:
            allowed = [namespace for namespace in namespaces if Query(type, namespace) not in self._refused]
            if are_all and allowed == namespaces:
                del skipped[type]
            elif allowed:
                skipped[type] = Skipped(self._name, type.full_name, "Forbidden", f"read only in {', '.join(allowed)}")
        self._forbidden = list(skipped.values())
        self._forbidden_lists = {query: self._refused[query].error for query in refused if query.type in skipped}
        return queries

    def _fallback_namespaces(self, types: int) -> tuple[list[str], bool]:
        """The namespaces to try, and whether they are all that there are."""
        keeps, own = self._scope.keeps or (lambda _: True), self._scope.namespace or self._cluster.namespace
        try:
            listed = self.briefly().list(NAMESPACES, metadata_only=True)
        except ClusterError as error:
            if not is_refusal(error):
                raise
            return list(filter(keeps, [own])), False
        names = list(filter(keeps, (text_at(each, "metadata", "name") for each in listed)))
        return (names, True) if len(names) * types <= _MOST_FALLBACK_LISTS else (list(filter(keeps, [own])), False)

    def _hold(self, queries: list[Query], first_pause: float) -> None:
        """A list that is refused is tried again later. One that fails otherwise is held: its informer tries again."""
        now, refused = self._clock.now(), self._refused
        queries = [it for it in queries if it not in self.informers and not (it in refused and now < refused[it].until)]
        unanswered: list[ClusterError] = []
        given_up = threading.Event()
        cluster = self._cluster.limited(self._cluster.limit.narrowed(cancelled=given_up))

        def hold(query: Query) -> TypeInformer:
            informer = self._cache.hold(cluster, query, self._scope.keeps)
            if informer.lapse and not isinstance(informer.lapse.error, ApiError):
                unanswered.append(informer.lapse.error)
                if len(unanswered) >= _MOST_UNANSWERED:
                    given_up.set()
            return informer

        informers = cluster.threads.answers_to(hold, queries)
        if given_up.is_set():
            for query in queries:
                self._cache.release(query)
            raise unanswered[0]
        for query in queries:
            before, lapse = refused.pop(query, None), informers[query].lapse
            if lapse and is_refusal(lapse.error):
                pause = min(2 * before.pause, _REFUSED_SECONDS) if before else first_pause
                refused[query] = _Refusal(lapse.error, pause, now + pause)
                self._cache.release(informers.pop(query).query)
        self.informers = self.informers | informers


def skipped_for(cluster: str, type: str, error: ClusterError) -> Skipped:
    reason = (error.reason or READ_FAILED) if isinstance(error, ApiError) else "Unreachable"
    return Skipped(cluster, type, reason, "" if error.status == 403 else str(error))

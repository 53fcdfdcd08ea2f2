"""Scans several clusters side by side, once or for as long as it runs."""

import logging
import os
import threading
import time
from collections.abc import Callable, Collection, Generator, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import msgspec

from healthkit.checks.evaluator import Evaluator
from healthkit.cluster import Cluster, ResourceType
from healthkit.cluster.auth.kubeconfig import load_context
from healthkit.cluster.limit import Limit
from healthkit.live.apps import AppRecords
from healthkit.live.clock import Clock
from healthkit.live.scan.cluster_scan import CheckStats, ClusterScan, WatchState
from healthkit.live.scan.details import Details, details_of
from healthkit.live.scan.finder import ProblemFinder, problems_of
from healthkit.live.scan.scope import Scope
from healthkit.live.scan.silenced_kinds import notes_on_unknown_kinds
from healthkit.live.scan.triage import refuse_unknown_owners
from healthkit.model.errors import HealthkitError
from healthkit.model.identity import ObjectRef
from healthkit.model.problems import EVERY_TYPE, Problem, ProblemEvent, Problems, Skipped, worst_first
from healthkit.model.report import ResourceReport
from healthkit.model.results import App
from healthkit.model.verdict import Status, Verdict

# Connects within the limit, and gives the cluster with the checks to use on it.
Connect = Callable[[Limit], tuple[Cluster, Evaluator]]
OnSkipped = Callable[[tuple[Skipped, ...]], None]

_CONNECT_SECONDS, _RECONNECT_SECONDS, _WIND_DOWN_SECONDS = 10.0, 3.0, 2.0
_STOP_CHECK_SECONDS = 0.2

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class ScannedResource:
    """The report on a `stale` object is Unknown, with the reason Stale. Only objects that report for themselves
    have causes: those of a Deployment's pods are the Deployment's."""

    cluster: str
    report: ResourceReport
    stale: bool
    owner: str = ""
    # What its ownerReferences name.
    parent: ObjectRef | None = None


class _Member(msgspec.Struct, eq=False):
    name: str
    connect: Connect
    since: float
    # The last one whose first lists came in.
    scan: ClusterScan | None = None
    error: Exception | None = None


class Monitor:
    """Thread-safe. It works from `start` until `close`, in a thread for each of the named `clusters`.

    Reading it takes no request. A cluster that is cut off keeps its last problems, and is listed as skipped.
    `note` is told of the silences whose kinds are mistyped, once the first lists are in.
    """

    def __init__(
        self,
        clusters: Mapping[str, Connect],
        scope: Scope,
        records: AppRecords | None = None,
        note: Callable[[str], None] = lambda text: None,
    ) -> None:
        self._note, self._has_unchecked_silences = note, bool(scope.silences)
        self._scope, self._records, self._clock = scope, records, Clock()
        self._members = [_Member(name, connect, self._clock.now()) for name, connect in clusters.items()]
        self._evaluator: Evaluator | None = None
        self._closed = threading.Event()
        self._changed = threading.Condition()
        self._revision = 0
        self._threads: list[threading.Thread] = []

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *exception: object) -> None:
        self.close()

    def start(self, *, once: bool = False) -> Self:
        for member in self._members:
            thread = threading.Thread(target=self._run, args=(member, once), name="healthkit-scan", daemon=True)
            self._threads.append(thread)
            thread.start()
        return self

    def close(self) -> None:
        self._closed.set()
        self._note_change()
        deadline = time.monotonic() + _WIND_DOWN_SECONDS
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0.0))

    def scan_once(self) -> Problems:
        """Instead of `start`. Raises if no cluster could be scanned."""
        try:
            for thread in self.start(once=True)._threads:
                thread.join()
            self._raise_if_hopeless()
        finally:
            self.close()
        problems, scans = self.problems(), self._scans()
        if not problems and all(blind := [scan.blindness() for scan in scans]):
            raise HealthkitError("; ".join(dict.fromkeys(each.message for each in blind if each)))
        refuse_unknown_owners((it.triage for it in self.finders()), self._scope)
        if not problems.scanned and (self._scope.selector or any(scan.may_lack_namespace for scan in scans)):
            raise self._scope.nothing_in("the cluster")
        return problems

    @property
    def revision(self) -> int:
        """Goes up whenever anything that can be read here may have changed."""
        return self._revision

    @property
    def is_ready(self) -> bool:
        """Each cluster has been listed or found to be down, and at least one has been listed."""
        members = self._members
        return all(each.scan or each.error for each in members) and any(each.scan for each in members)

    def problems(self) -> Problems:
        found = problems_of(self.finders())
        found.skipped = self.skipped()
        return found

    def finders(self) -> list[ProblemFinder]:
        return [scan.finder for scan in self._scans()]

    def skipped(self) -> tuple[Skipped, ...]:
        skipped: list[Skipped] = []
        for member in self._members:
            if error := member.error:
                skipped.append(Skipped(member.name, EVERY_TYPE, "Unreachable", str(error)))
            elif scan := member.scan:
                skipped += scan.skipped()
            else:
                skipped.append(Skipped(member.name, EVERY_TYPE, "NotListedYet"))
        return tuple(skipped)

    def resources(self, *, top_level_only: bool = False) -> Iterator[ScannedResource]:
        """In no particular order."""
        for member in self._members:
            if (scan := member.scan) is None:
                continue
            owner_of = scan.finder.triage.owner_of if self._scope.owner_label else lambda ref: ""
            for item in [*scan.finder.inventory.items.values()]:
                if item.in_scope and (item.is_top_level or not top_level_only):
                    stale = bool(member.error) or scan.source.is_stale(item.ref)
                    report = ResourceReport(item.ref, _stale(item.verdict) if stale else item.verdict, item.causes)
                    yield ScannedResource(scan.name, report, stale, owner_of(item.ref) or "", item.owner)

    def details(self, cluster: str, ref: ObjectRef) -> Details:
        return next((details_of(scan, ref) for scan in self._scans(cluster)), Details())

    def seen_from(self, problem: Problem, first: Collection[ObjectRef]) -> Problem:
        """`first` are those of its affected objects that the reader cares about."""
        if len(first) == len(problem.affected):
            return problem
        return next((scan.finder.seen_from(problem, first) for scan in self._scans(problem.cluster)), problem)

    def owner_of(self, cluster: str, ref: ObjectRef) -> str:
        return next((scan.finder.triage.owner_of(ref) for scan in self._scans(cluster)), None) or ""

    def types(self, cluster: str | None = None) -> list[ResourceType]:
        """All that the cluster serves, or that any does."""
        return [type for scan in self._scans(cluster) for type in scan.source.types.served]

    def apps(self) -> list[tuple[str, App, bool]]:
        """Each with the name of its cluster, and whether it is stale."""
        return [(scan.name, app, is_stale) for scan in self._scans() for app, is_stale in scan.apps()]

    @property
    def records_error(self) -> str:
        """Why the apps of a cluster are not known."""
        errors = (member.scan.records_error if member.scan else "not read yet" for member in self._members)
        return next(filter(None, errors), "")

    def watches(self) -> list[WatchState]:
        """For each cluster a state of type `*`, and one for each type that it holds."""
        states: list[WatchState] = []
        for member in self._members:
            if member.scan and not member.error:
                states += member.scan.watches()
            else:
                seconds = self._clock.now() - member.since
                states.append(WatchState(member.name, EVERY_TYPE, False, seconds, str(member.error or "")))
        return states

    def check_stats(self) -> CheckStats:
        stats = [member.scan.source.stats for member in self._members if member.scan]
        return CheckStats(sum(it.runs for it in stats), sum(it.errors for it in stats), sum(it.seconds for it in stats))

    def use(self, evaluator: Evaluator) -> None:
        """Has every object judged again with these checks. Returns at once."""
        with self._changed:
            self._evaluator = evaluator
            for member in self._members:
                if member.scan:
                    member.scan.use(evaluator)

    def events(self, stop: threading.Event, on_skipped: OnSkipped) -> Generator[ProblemEvent, None, None]:
        """Instead of `start`: the problems, then each change. Raises if no cluster can be reached at the start."""
        known: dict[str, Problem] = {}
        revision, skipped = 0, None
        with self:
            while not (stop.is_set() or self._closed.is_set()):
                if revision == (revision := self._next_revision(revision)):
                    continue
                self._raise_if_hopeless()
                is_ready = self.is_ready
                if is_ready and skipped is None and not any(member.error for member in self._members):
                    refuse_unknown_owners((it.triage for it in self.finders()), self._scope)
                found = Problems()
                for finder in self.finders():
                    finder.triage.add(finder.problems.values(), found)
                current = {each.id: each for each in (*found, *found.silenced)}
                yield from changes_between(known, current)
                known = current
                if is_ready and (unread := self.skipped()) != skipped:
                    on_skipped(skipped := unread)

    def _scans(self, cluster: str | None = None) -> list[ClusterScan]:
        return [scan for member in self._members if (scan := member.scan) and cluster in (None, member.name)]

    def _raise_if_hopeless(self) -> None:
        errors = [member.error for member in self._members if member.error]
        for error in errors:
            if not isinstance(error, HealthkitError):
                raise error
        if len(errors) < len(self._members) or self._scans():
            return
        if len(errors) == 1:
            raise errors[0]
        raise HealthkitError("; ".join(f"{member.name}: {member.error}" for member in self._members))

    def _next_revision(self, known: int) -> int:
        """The known one again if nothing changes within a moment."""
        with self._changed:
            self._changed.wait_for(lambda: self._revision != known, _STOP_CHECK_SECONDS)
            return self._revision

    def _note_change(self) -> None:
        with self._changed:
            self._revision += 1
            self._changed.notify_all()

    def _check_silences(self) -> None:
        """Against all the clusters together, since a kind may be installed in only one."""
        with self._changed:
            if not (self._has_unchecked_silences and self.is_ready):
                return
            self._has_unchecked_silences = False
        scans = self._scans()
        silences = dict.fromkeys(each for scan in scans for each in scan.finder.triage.silences)
        present = [ObjectRef(type.api_version, type.kind, "", "") for type in self.types()]
        are_all = len(scans) == len(self._members) and not any(scan.source.types.undiscovered for scan in scans)
        for text in notes_on_unknown_kinds(silences, present, scans[0].source.evaluator, are_all=are_all):
            self._note(text)

    def _run(self, member: _Member, once: bool) -> None:
        while not self._closed.is_set():
            try:
                self._scan(member, once)
            except Exception as error:
                if not (once or isinstance(error, HealthkitError)):
                    _log.exception("the scan of %s failed, and starts again", member.name or "the cluster")
                member.since, member.error = member.since if member.error else self._clock.now(), error
                self._check_silences()
                self._note_change()
            if once or self._closed.wait(_RECONNECT_SECONDS):
                return

    def _scan(self, member: _Member, once: bool) -> None:
        cluster, evaluator = member.connect(Limit(time.monotonic() + _CONNECT_SECONDS, (self._closed,)))
        cluster = cluster.limited(Limit(None, (self._closed,)))
        checks = self._evaluator or evaluator
        scan = ClusterScan(member.name, cluster, checks, self._scope, self._clock, self._note_change, self._records)
        try:
            scan.scan()
            # Until now the problems of an earlier attempt stood, so that none of them seems resolved.
            with self._changed:
                member.scan, member.error = scan, None
                scan.use(self._evaluator or evaluator)
            self._check_silences()
            self._note_change()
            if not once:
                scan.follow()
        finally:
            scan.close()


def context_name(access: Mapping[str, Any]) -> str:
    """For the arguments of `connect`. Empty in a pod, and for an ApiClient. Raises if there is no such context."""
    kubeconfig, context = access["kubeconfig"] and os.fspath(access["kubeconfig"]), access["context"]
    chosen = None if access["api_client"] is not None else load_context(kubeconfig, context)
    return chosen.name if chosen else context or ""


def changes_between(before: Mapping[str, Problem], after: Mapping[str, Problem]) -> Iterator[ProblemEvent]:
    """A message has ages and counts in it, so a new message alone is no change. A silenced problem is no news."""
    for problem in sorted((it for id, it in after.items() if before.get(id) is not it), key=worst_first):
        old = before.get(problem.id)
        if problem.silence:
            if old and not old.silence:
                yield ProblemEvent("silenced", problem)
        elif not old or old.silence:
            yield ProblemEvent("opened", problem)
        elif _gist(old) != _gist(problem):
            yield ProblemEvent("changed", problem)
    yield from (ProblemEvent("resolved", it) for id, it in before.items() if id not in after and not it.silence)


def _gist(problem: Problem) -> object:
    return (problem.severity, problem.reason, problem.affected, problem.changes, problem.owners)


def _stale(last: Verdict) -> Verdict:
    return Verdict(Status.UNKNOWN, f"cut off from its cluster; it was {last.status}", reason="Stale", source="cluster")

"""Waits until live objects pass the gate, changing nothing."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from healthkit.checks.broken_plugins import refuse_broken_plugins
from healthkit.cluster import Cluster, ClusterError
from healthkit.gate.answers import BRIEF_SETTLE_SECONDS
from healthkit.gate.decision import Decision, warnings_of
from healthkit.gate.observation import Observation, Target, placeholder
from healthkit.gate.revision import WantedRevision
from healthkit.gate.superseded import SUPERSEDED
from healthkit.gate.waiting import Look, Round, Wait, report_of
from healthkit.live.cluster_check import Sweep
from healthkit.live.installation import Finder, Installation, NoInstallationError
from healthkit.live.judge import NOT_FOUND
from healthkit.live.manifest_match import ManifestMatch
from healthkit.live.reader import Query, read, read_one
from healthkit.live.select import Selection, counterparts, nothing_found
from healthkit.live.session import LOOKUP_SECONDS, Session
from healthkit.manifests import Manifest
from healthkit.model import annotations
from healthkit.model.errors import HealthkitError
from healthkit.model.identity import ObjectRef
from healthkit.model.report import ResourceReport
from healthkit.model.resource import Resource
from healthkit.model.results import Phase, Progress, Result
from healthkit.model.ruling import Outcome
from healthkit.model.verdict import READ_FAILED, Status
from healthkit.redaction import Redactor

# How often to read what no watch on the targets shows: the record of an app or of a Helm release.
POLL_SECONDS = 1.0


def wait_for_manifests(
    session: Session, manifests: list[Manifest], namespace: str, revision: WantedRevision | None
) -> Result:
    lasting = [each for each in manifests if not _is_hook_or_skipped(each)]
    if not lasting:
        raise HealthkitError("the input has only hooks; name one to wait for it, as in `healthkit wait job/migrate`")
    if hooks := len(manifests) - len(lasting):
        session.reporter.note(f"left out {hooks} hook{'s' if hooks > 1 else ''}")
    session.reporter.redactor = Redactor(each.resource for each in manifests)
    resources = counterparts(session.until_deadline(LOOKUP_SECONDS), lasting, namespace, session.reporter.warn)
    wait = LiveWait(session, revision)
    targets = [Target(ObjectRef.of(resource), resource, compared=True) for resource in resources]
    wait.begin(targets, [each.resource for each in manifests])
    return wait.run()


def wait_for_selection(session: Session, selection: Selection, revision: WantedRevision | None) -> Result:
    cluster = session.until_deadline(LOOKUP_SECONDS)
    if not selection.targets:
        sweep = Sweep(cluster, session.judge, selection)
        if not (refs := sweep.refs(cluster)):
            raise nothing_found(sweep.queries)
        if sweep.not_checked:
            session.reporter.warn(sweep.not_checked)
        return _SelectionWait(session, revision, [], refs, sweep.refs).run()
    queries = selection.queries(cluster)
    lists = [query for query in queries if not query.name]
    matching = _matching(lists, cluster)
    if lists and not matching:
        raise nothing_found(lists)
    named = [query.ref for query in queries if query.name]
    return _SelectionWait(session, revision, named, matching, partial(_matching, lists)).run()


class LiveWait:
    """Does the looking for a Wait, and shows what it sees. A subclass may change the targets as it goes."""

    def __init__(self, session: Session, revision: WantedRevision | None) -> None:
        self.session = session
        self.wait = Wait(session.policy, revision)
        self._revision = revision

    def begin(self, targets: Sequence[Target], inputs: Sequence[Resource] = ()) -> None:
        """`inputs` are the manifests, with their hooks, that someone else is about to apply."""
        session = self.session
        manifests = [target.manifest for target in targets if target.manifest]
        session.autoscalers.manifests = manifests
        self._match = ManifestMatch(lambda: session.until_deadline(LOOKUP_SECONDS), installed=not inputs)
        self.wait.begin([replace(target, inputs=inputs or manifests) for target in targets], session.started)
        self.wait.restart_timers((target.ref for target in targets), session.clock.now())
        self.seen: Round = []
        self.reports: tuple[ResourceReport, ...] = ()

    def run(self) -> Result:
        session = self.session
        refuse_broken_plugins(session.judge.evaluator)
        while not session.stop.is_set():
            observations = self.observe(self.wait.next_look)
            if session.stop.is_set() or (seen := self.wait.take(observations, session.clock.now())) is None:
                continue
            self.seen, self.reports = seen, self.report(seen)
            done = sum(ruling.outcome is Outcome.PASS for _, _, ruling in seen)
            session.reporter.show(Progress(step="", done=done, total=len(self.reports), resources=self.reports))
            self.update_targets()
            if self.wait.decision.outcome is not Outcome.WAIT:
                break
        return session.finish(self.result())

    def observe(self, look: Look) -> list[Observation]:
        if self._match.awaits_release:
            look = replace(look, max_wait=min(look.max_wait, POLL_SECONDS))
        return self._match.applied_to(self.session.observe(self.session.until_deadline(), look))

    def report(self, seen: Round) -> tuple[ResourceReport, ...]:
        observations = [observation for _, observation, _ in seen]
        warnings = self._revision.check_targets(observations) if self._revision else []
        if not self.seen:
            self._raise_if_forbidden(seen)
            warnings += self.session.flags.unused([each.resource for each in observations])
        for warning in warnings:
            self.session.reporter.warn(warning)
        return tuple(report_of(*each) for each in seen)

    def update_targets(self) -> None:
        """Called after each decision. To go on although that has passed or failed, call `begin`."""

    def result(self) -> Result:
        for warning in warnings_of(ruling for _, _, ruling in self.seen):
            self.session.reporter.warn(warning)
        counted = [
            report.verdict.status
            for report, (target, seen, _) in zip(self.reports, self.seen, strict=False)
            if all(map(annotations.counts_towards_overall, (seen.resource, target.manifest or {})))
        ]
        status = Status.worst(counted) if self.seen else Status.UNKNOWN
        return replace(_ending(self.wait.decision), status=status, resources=self.reports)

    def _raise_if_forbidden(self, seen: Round) -> None:
        """An outage may pass, but a denial will not: waiting out the deadline on it helps nobody."""
        unread = next((target for target, _, ruling in seen if ruling.reason == READ_FAILED), None)
        if unread is None:
            return
        cluster = self.session.until_deadline()
        try:
            read_one(cluster.limited(cluster.limit.narrowed(attempts=1)), unread.ref)
        except ClusterError as error:
            if error.status in (400, 401, 403):
                raise


class _SelectionWait(LiveWait):
    """A rollout deletes the pods that were selected. Its controller gets the settle time to make new ones."""

    def __init__(
        self,
        session: Session,
        revision: WantedRevision | None,
        named: list[ObjectRef],
        matching: list[ObjectRef],
        select: Callable[[Cluster], list[ObjectRef]],
    ) -> None:
        super().__init__(session, revision)
        self._named = set(named)
        self._select = select
        self._gone_since: dict[Target, float] = {}
        self.begin(list(map(Target, dict.fromkeys(named + matching))))

    def update_targets(self) -> None:
        """Replaces the deleted targets with what matches now. If nothing does, they are still awaited."""
        now, settle = self.session.clock.now(), self.session.policy.settle
        gone = self._gone_since = {
            target: self._gone_since.get(target, now)
            for target, seen, _ in self.seen
            if seen.verdict == NOT_FOUND and target.ref not in self._named
        }
        due = max(gone.values(), default=math.inf) + (BRIEF_SETTLE_SECONDS if settle is None else settle)
        if now < due or self.wait.decision.outcome is not Outcome.WAIT:
            return
        # Whatever comes of this, the next try waits another settle time.
        self._gone_since = {}
        staying = {target.ref: target for target, _, _ in self.seen if target not in gone}
        with suppress(ClusterError):
            if matching := self._select(self.session.until_deadline()):
                new = [Target(ref, inputs=()) for ref in matching if ref not in staying]
                self.wait.retarget([*staying.values(), *new])


def _matching(queries: Sequence[Query], cluster: Cluster) -> list[ObjectRef]:
    return [ObjectRef.of(each) for query in queries for each in read(cluster, query, metadata_only=True).items]


def _is_hook_or_skipped(manifest: Manifest) -> bool:
    resource = manifest.resource
    return annotations.is_hook(resource) or "Skip" in annotations.listed(resource, annotations.ARGO_HOOK)


def _ending(decision: Decision) -> Result:
    if decision.outcome is Outcome.WAIT:
        return Result(phase=Phase.RUNNING, reason="Interrupted")
    if decision.outcome is Outcome.PASS:
        return Result(phase=Phase.SUCCEEDED, reason="Succeeded")
    return Result(phase=Phase.FAILED, reason=decision.reason, message=decision.message, timed_out=decision.timed_out)


def wait_for_installation(session: Session, find: Finder, revision: WantedRevision | None) -> Result:
    return _InstallationWait(session, find, revision).run()


class _InstallationWait(LiveWait):
    """Waits for an app or a Helm release. Until its operation has succeeded, the one target is its record.

    The objects are then only shown, since they may still be those of the version before.
    """

    def __init__(self, session: Session, find: Finder, revision: WantedRevision | None) -> None:
        super().__init__(session, revision)
        self._find = find
        first = find(session.until_deadline(LOOKUP_SECONDS))
        self._first_operation = first.operation
        self._read_at = session.clock.now()
        self._shown: list[ResourceReport] = []
        self._turn_to(first)

    def observe(self, look: Look) -> list[Observation]:
        session, current = self.session, self._current
        if current.is_settled:
            return super().observe(look)
        look = Look(current.targets, min(look.max_wait, POLL_SECONDS), look.direct)
        self._shown = [
            ResourceReport(target.ref, seen.verdict, seen.causes)
            for target, seen in zip(current.targets, session.observe(session.until_deadline(), look), strict=True)
            if seen.verdict.status is not Status.MISSING or target.ref not in current.optional
        ]
        return [Observation(placeholder(current.record), current.state)]

    def report(self, seen: Round) -> tuple[ResourceReport, ...]:
        return super().report(seen) if self._current.is_settled else (report_of(*seen[0]), *self._shown)

    def update_targets(self) -> None:
        """Reads the record now and then, and always before the wait ends."""
        clock, is_ending = self.session.clock, self.wait.decision.outcome is not Outcome.WAIT
        if not self._current.state.terminal and (is_ending or clock.now() >= self._read_at + POLL_SECONDS):
            found, self._read_at = self._read(), clock.now()
            if found != self._current:
                self._turn_to(found)

    def result(self) -> Result:
        result, state = super().result(), self._current.state
        if self._current.is_settled:
            return result
        return replace(result, status=state.status, message=state.message if result.phase is Phase.FAILED else "")

    def _turn_to(self, installation: Installation) -> None:
        session, self._current = self.session, installation
        session.reporter.redactor = installation.redactor
        if installation.is_settled:
            self.begin(installation.existing_targets(session.until_deadline(LOOKUP_SECONDS), session.reporter.warn))
        else:
            self.begin([Target(installation.record)])

    def _read(self) -> Installation:
        current = self._current
        try:
            found = self._find(self.session.until_deadline(LOOKUP_SECONDS))
        except NoInstallationError:
            return current.with_state(Status.MISSING, "Deleted", f"{current.title} was removed during the wait")
        except ClusterError as error:
            return current.with_state(Status.UNKNOWN, READ_FAILED, f"cannot be read: {error}")
        if found.operation == self._first_operation:
            return found
        if found.is_rollback:
            # The old version will be Healthy, and the pipeline would take that for its own.
            return found.with_state(Status.DEGRADED, SUPERSEDED, f"{current.title} was rolled back during the wait")
        self.session.reporter.warn(
            f"{current.title} was changed again during the wait, which now follows the newer version"
        )
        return found

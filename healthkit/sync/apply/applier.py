"""Writes objects, and retries errors that should soon pass, such as a kind not yet served or a webhook not yet up."""

import time
from collections.abc import Callable, Sequence
from itertools import takewhile

from healthkit.cluster import ApiError, Cluster, ClusterError, ResourceType
from healthkit.cluster.retries import was_not_processed
from healthkit.live.reader import read_all
from healthkit.model.identity import ObjectKey, ObjectRef
from healthkit.model.resource import Resource, annotation, int_at, is_terminating, uid_of
from healthkit.sync.apply import refusals
from healthkit.sync.apply.refusals import RefusedError
from healthkit.sync.apply.validation import Trial
from healthkit.sync.apply.writer import Writer
from healthkit.sync.engine.actions import Refused, Written
from healthkit.sync.marks import RUN
from healthkit.sync.planning.directives import is_strict
from healthkit.sync.runner.deletion import wait_until_gone

# Admission and CRD schemas work from caches, which take a moment to show what we have just written.
_CACHE_SECONDS = 5.0
# How long an earlier read may stand in for the read before an apply: this long, and a few round trips more.
_FRESH_SECONDS, _FRESH_ROUND_TRIPS = 0.25, 4


class Applier:
    def __init__(
        self,
        writer: Writer,
        grace: float,
        note: Callable[[str], None],
        confirm_lease: Callable[[Cluster], None],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._writer = writer
        self._grace = grace
        self._note = note
        self._clock = clock
        self._confirm_lease = confirm_lease
        self._already_read: dict[ObjectKey, Resource | None] = {}
        self._read_at = float("-inf")
        self._validated: set[ObjectKey] = set()
        self._deferred: set[tuple[str, str]] = set()

    def learn(self, trials: Sequence[Trial]) -> None:
        """Validation has read every object, which spares a read before each apply."""
        hooks = {trial.task.object.key for trial in trials if trial.task.hook}
        self._already_read = {
            t.task.object.key: t.live for t in trials if not t.error and t.task.object.key not in hooks
        }
        self._read_at = min((trial.read_at for trial in trials), default=float("-inf"))
        self._validated = set(self._already_read)
        self._deferred = {(trial.task.object.kind, trial.task.object.namespace) for trial in trials if trial.deferred}

    def apply_all(
        self, cluster: Cluster, bodies: Sequence[Resource], upcoming: Sequence[ObjectRef] = ()
    ) -> list[Written | Refused | None]:
        self._read_if_stale(cluster, list(map(ObjectRef.of, bodies)), upcoming)
        # One timer for all, or forty objects behind one dead webhook would each wait for the whole grace period.
        failing_since: dict[str, float] = {}

        def apply(body: Resource) -> Written | Refused | None:
            return self._with_retries(cluster, body, self._apply, failing_since) if cluster.limit.remaining else None

        return cluster.threads.in_parallel(apply, bodies, cluster.concurrency)

    def forget_reads(self) -> None:
        """Call when something has run or been deleted, which may have changed other objects."""
        self._read_at = float("-inf")

    def read_ahead(self, cluster: Cluster, upcoming: Sequence[ObjectRef]) -> None:
        """Makes the read that the next apply would begin with. An apply takes one kind at a time."""
        first = list(takewhile(lambda ref: ref.kind == upcoming[0].kind, upcoming))
        self._read_if_stale(cluster, first, upcoming[len(first) :])

    def _read_if_stale(self, cluster: Cluster, refs: list[ObjectRef], upcoming: Sequence[ObjectRef]) -> None:
        """Another app may have taken an object meanwhile, and no conflict would show it: we share one manager."""
        is_fresh = self._clock() - self._read_at <= _FRESH_SECONDS + _FRESH_ROUND_TRIPS * cluster.round_trip
        if not refs or (is_fresh and all(ref.key in self._already_read for ref in refs)):
            return
        # Spare connections read what comes next. On a distant cluster that saves a round trip for each kind.
        ahead = [ref for ref in upcoming if ref.key in self._validated]
        found = read_all(cluster, [*refs, *ahead[: max(0, cluster.concurrency - len(refs))]])
        self._already_read = {ref.key: live for ref, live in found.items() if not isinstance(live, ClusterError)}
        self._read_at = self._clock()

    def create(self, cluster: Cluster, body: Resource) -> Written | Refused:
        return self._with_retries(cluster, body, self._create, {})

    def _apply(self, cluster: Cluster, type: ResourceType, body: Resource) -> Written:
        ref = ObjectRef.of(body)
        is_read = ref.key in self._already_read
        live = self._already_read.pop(ref.key) if is_read else cluster.get(type, ref.namespace, ref.name)
        # A write to an object that is being deleted would go with it.
        if live and is_terminating(live):
            written = live
        else:
            written = self._writer.write(cluster, type, body, live, dry_run=False)
        if is_terminating(written):
            self._note(f"waiting: {ref} is being deleted, and is created again once it is gone")
            wait_until_gone(cluster, type, ref, uid_of(written))
            live = cluster.get(type, ref.namespace, ref.name)
            written = self._writer.write(cluster, type, body, live, dry_run=False)
        same_spec = live is not None and _spec_version(live) == _spec_version(written)
        return Written(written, changed=not same_spec)

    def _create(self, cluster: Cluster, type: ResourceType, body: Resource) -> Written:
        ref = ObjectRef.of(body)
        try:
            return Written(cluster.create(type, body, validate=is_strict(body)))
        except ClusterError as error:
            if isinstance(error, ApiError) and error.status < 500 and error.reason != "AlreadyExists":
                raise
            # The create may have landed although its answer did not.
            live = cluster.get(type, ref.namespace, ref.name)
            if live is None or annotation(live, RUN) != annotation(body, RUN):
                raise
            return Written(live)

    def _with_retries(
        self,
        cluster: Cluster,
        body: Resource,
        write: Callable[[Cluster, ResourceType, Resource], Written],
        failing_since: dict[str, float],
    ) -> Written | Refused:
        ref, refresh, may_have_landed = ObjectRef.of(body), False, False

        def attempt(once: Cluster) -> Written:
            self._confirm_lease(once)
            written = write(once, once.type_of(ref.api_version, ref.kind, refresh=refresh), body)
            # If an attempt without an answer made the change, this one saw no difference.
            return Written(written.resource, changed=True) if may_have_landed else written

        def rule(error: ClusterError, failing_for: float) -> bool:
            nonlocal refresh, may_have_landed
            refresh = refusals.is_unserved(error)
            may_have_landed = may_have_landed or (error.transient and not was_not_processed(error))
            if blocker := refusals.webhook_in(error) or (ref.kind if refresh else ""):
                failing_for = self._clock() - failing_since.setdefault(blocker, self._clock())
            return failing_for < self._max_wait(ref, error)

        def note(text: str) -> None:
            self._note(f"waiting: {ref} cannot be written yet: {text.removeprefix('waiting: ')}")

        try:
            return cluster.retry(attempt, rule, note)
        except RefusedError as error:
            return error.refused
        except ClusterError as error:
            return refusals.refusal_for(error, out_of_time=error.out_of_time)

    def _max_wait(self, ref: ObjectRef, error: ClusterError) -> float:
        if error.transient:
            return float("inf")
        if refusals.is_unserved(error) or refusals.is_webhook_down(error):
            return max(self._grace, _CACHE_SECONDS)
        if not isinstance(error, ApiError) or "denied the request" in error.message:
            return 0.0
        server_error = error.status >= 500 and "typed patch object" not in error.message
        return (
            _CACHE_SECONDS
            if refusals.lost_a_race(error) or server_error or (ref.kind, ref.namespace) in self._deferred
            else 0.0
        )


def _spec_version(resource: Resource) -> tuple[str, int | None]:
    return (uid_of(resource), int_at(resource, "metadata", "generation"))

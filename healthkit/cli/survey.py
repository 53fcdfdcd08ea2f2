"""Judges live objects as they are read, and keeps only the few whose causes will be sought."""

import logging
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from healthkit.checks.evaluator import Evaluator
from healthkit.cli.lookup import Scope
from healthkit.cluster import ApiError, Cluster, ClusterError, ResourceType
from healthkit.cluster.view import ClusterView
from healthkit.diagnosis import diagnose
from healthkit.gate.observation import READ_FAILED
from healthkit.live.reader import in_parallel, read_all, served_type
from healthkit.model import annotations
from healthkit.model.cause import Cause
from healthkit.model.identity import ObjectRef, is_built_in
from healthkit.model.resource import Resource, annotation, dig, map_at, with_annotations
from healthkit.model.results import ResourceReport
from healthkit.model.times import utc_now
from healthkit.model.verdict import Status, Verdict

MOST_EXPLAINED = 50
_MOST_URGENT_FIRST = (Status.DEGRADED, Status.UNKNOWN, Status.PROGRESSING, Status.MISSING, Status.SUSPENDED)
_URGENCY = {status: rank for rank, status in enumerate((*_MOST_URGENT_FIRST, Status.HEALTHY))}
MISSING = Verdict(Status.MISSING, "it does not exist", reason="NotFound", source="cluster")

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class _Suspect:
    position: int
    resource: Resource
    verdict: Verdict

    def priority(self) -> tuple[bool, int, int]:
        # An owner's causes tell of what it owns.
        return (bool(dig(self.resource, "metadata", "ownerReferences")), _URGENCY[self.verdict.status], self.position)


class Survey:
    """A read that fails becomes an Unknown report. If none works, `finish` raises the first failure."""

    def __init__(
        self, cluster: Cluster, evaluator: Evaluator, *, address_optional: bool = False, explain_healthy: bool = False
    ) -> None:
        self.reports: list[ResourceReport] = []
        self.left_out: set[int] = set()  # positions of the reports that have no say in the overall status
        self._cluster = cluster
        self._evaluator = evaluator
        self._address_optional = address_optional
        self._explain_healthy = explain_healthy
        self._suspects: list[_Suspect] = []
        self._suspected: list[int] = []
        self._failures: list[ClusterError] = []

    def read(self, scopes: Sequence[Scope], labels: str = "") -> None:
        self._read_named([(scope.ref, {}) for scope in scopes if scope.name])
        for scope in scopes:
            if not scope.name:
                self._read_all_of(scope, labels)

    def read_counterparts(self, manifests: Iterable[Resource]) -> None:
        self._read_named([(ObjectRef.of(manifest), manifest) for manifest in manifests])

    def finish(self, seconds: float) -> int:
        """Seeks causes for so long at most. Returns the number of objects for which it sought none."""
        if self._failures and len(self._failures) == len(self.reports):
            raise self._failures[0]
        _log.info("read and judged %d objects from %s", len(self.reports), self._cluster.server)
        for report in self.reports:
            _log.debug("%s is %s according to %s", report.object, report.verdict.status, report.verdict.source)
        self._keep_most_urgent()
        cluster = self._cluster.within(time.monotonic() + seconds)
        view, now = ClusterView(cluster), utc_now()

        def causes_of(suspect: _Suspect) -> tuple[Cause, ...] | None:
            if not cluster.limit.remaining:
                return None
            return diagnose(suspect.resource, suspect.verdict, view=view, evaluator=self._evaluator, now=now)

        found = in_parallel(causes_of, self._suspects)
        for suspect, causes in zip(self._suspects, found, strict=True):
            self.reports[suspect.position] = replace(self.reports[suspect.position], causes=causes or ())
        return len(self._suspected) - len(found) + found.count(None)

    def overall(self) -> Status:
        return Status.worst({each.verdict.status for at, each in enumerate(self.reports) if at not in self.left_out})

    def _read_named(self, wanted: Sequence[tuple[ObjectRef, Resource]]) -> None:
        found = read_all(self._cluster, [ref for ref, _ in wanted])
        for ref, manifest in wanted:
            answer = found[ref]
            if not annotations.counts_towards_overall(manifest):
                self.left_out.add(len(self.reports))
            if isinstance(answer, ClusterError):
                self._fail(ref, answer)
            elif answer is None:
                self.reports.append(ResourceReport(ref, MISSING))
            else:
                if address := annotation(manifest, annotations.ADDRESS):
                    answer = with_annotations(answer, {annotations.ADDRESS: address})
                self._judge(answer, served_type(self._cluster, ref))

    def _read_all_of(self, scope: Scope, labels: str) -> None:
        start = len(self.reports)
        try:
            for page in self._cluster.pages(scope.type, scope.namespace, labels=labels):
                if page.restarted:
                    self._forget_from(start)
                for resource in page.items:
                    self._judge(resource, scope.type)
        except ApiError as error:
            # Any other failure, or a malformed selector, would meet the next type too.
            if error.status in (400, 401):
                raise
            self._fail(scope.ref, error)

    def _judge(self, resource: Resource, type: ResourceType | None) -> None:
        if type and not type.has_status and not is_built_in(type.group):
            # Without a status subresource every status write raises the generation, so the status always lags.
            resource = {**resource, "metadata": {**map_at(resource, "metadata"), "generation": None}}
        if self._address_optional:
            resource = annotations.with_address_optional(resource)
        position, verdict = len(self.reports), self._evaluator.evaluate(resource)
        self.reports.append(ResourceReport(ObjectRef.of(resource), verdict))
        if not annotations.counts_towards_overall(resource):
            self.left_out.add(position)
        if verdict.status is not Status.HEALTHY or self._explain_healthy:
            self._suspected.append(position)
            self._suspects.append(_Suspect(position, resource, verdict))
            if len(self._suspects) > 4 * MOST_EXPLAINED:
                self._keep_most_urgent()

    def _fail(self, ref: ObjectRef, error: ClusterError) -> None:
        self._failures.append(error)
        verdict = Verdict(Status.UNKNOWN, f"cannot be read: {error}", reason=READ_FAILED, source="cluster")
        self.reports.append(ResourceReport(ref, verdict))

    def _keep_most_urgent(self) -> None:
        self._suspects = sorted(self._suspects, key=_Suspect.priority)[:MOST_EXPLAINED]

    def _forget_from(self, start: int) -> None:
        del self.reports[start:]
        self.left_out = {position for position in self.left_out if position < start}
        self._suspected = [position for position in self._suspected if position < start]
        self._suspects = [suspect for suspect in self._suspects if suspect.position < start]

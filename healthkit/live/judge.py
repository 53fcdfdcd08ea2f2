"""Gives a live object its verdict, and makes an observation of it for the gate."""

import threading
from collections.abc import Callable
from contextlib import suppress

import msgspec

from healthkit.checks.entry import Context
from healthkit.checks.evaluator import Evaluator, judge_in, kinds_of, lags_by_design, on_cluster, registry_of
from healthkit.cluster import Cluster, ClusterError, ResourceType, UnknownTypeError
from healthkit.gate.observation import Goal, Observation, Target, placeholder
from healthkit.gate.settings import GateFlags
from healthkit.live.clock import Clock
from healthkit.live.reader import Query, is_refusal, served_type
from healthkit.live.store import CachedObject
from healthkit.model import annotations
from healthkit.model.identity import CRD_KIND, ObjectRef, group_kind, is_built_in
from healthkit.model.resource import Resource, annotation, is_terminating, uid_of, with_annotations, without_metadata
from healthkit.model.revision import Revision
from healthkit.model.verdict import READ_FAILED, Status, Verdict
from healthkit.model.workloads import JOB, workload_of

_CRDS = ResourceType("apiextensions.k8s.io/v1", CRD_KIND, "customresourcedefinitions", namespaced=False)
_DEFINITION_SECONDS, _FAILED_DEFINITION_SECONDS = 300.0, 2.0


def own_verdict(status: Status, message: str, reason: str, *, terminal: bool = False) -> Verdict:
    return Verdict(status, message, reason=reason, terminal=terminal, source="cluster")


NOT_FOUND = own_verdict(Status.MISSING, "it does not exist", "NotFound")


def unreadable(error: object) -> Verdict:
    return own_verdict(Status.UNKNOWN, f"cannot be read: {error}", READ_FAILED)


def has_result(verdict: Verdict) -> bool:
    return verdict.status is Status.HEALTHY or verdict.terminal


class _Definition(msgspec.Struct, frozen=True):
    crd: Resource | None
    expires: float
    error: str = ""


class Judge:
    """Thread-safe. `cluster` gives the cluster, within the command's limits, for reading CRDs. A snapshot has none.

    `known_crd` gives a CRD if the caller has it already, which saves that read.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        cluster: Callable[[], Cluster] | None,
        clock: Clock,
        flags: GateFlags | None = None,
        *,
        known_crd: Callable[[ObjectRef], Resource | None] = lambda ref: None,
    ) -> None:
        self._known_crd = known_crd
        self._cluster = cluster
        self._clock = clock
        self.flags = flags or GateFlags()
        self._definitions: dict[tuple[str, str], _Definition] = {}
        self._reading = threading.Lock()
        self.evaluator = evaluator
        if cluster:
            self.evaluator = on_cluster(
                evaluator,
                lambda group, kind: self._definition(group, kind).crd,
                self._has_status_subresource,
                address_optional=self.flags.address_optional,
            )

    def forget_definitions(self) -> None:
        """A wave may have changed the CRDs that the next one uses."""
        self._definitions = {}

    def crd_of(self, type: ResourceType) -> Resource | None:
        return self._definition(type.group, type.kind).crd

    def _has_status_subresource(self, ref: ObjectRef) -> bool:
        with suppress(ClusterError):
            return has_status_subresource(served_type(self._cluster(), ref) if self._cluster else None)
        return True

    def has_check(self, type: ResourceType) -> bool:
        return registry_of(self.evaluator).has_check(Query(type).ref.group_kind)

    def verdict(self, resource: Resource, type: ResourceType | None, context: Context | None = None) -> Verdict:
        judged = resource if has_status_subresource(type) else without_metadata(resource, "generation")
        verdict = judge_in(self.evaluator, judged, context)
        if verdict.status is not Status.HEALTHY:
            return verdict
        through_scripts = context._passed_by_generic if context else ()
        for each in (ObjectRef.of(resource),) if verdict.source == "generic" else through_scripts:
            if (definition := self._definitions.get((each.group, each.kind))) and definition.error:
                # The CRD might have said that it is not ready yet.
                whose = "its CRD" if verdict.source == "generic" else f"the CRD of {each.kind}"
                return unreadable(f"{whose}: {definition.error}")
        return verdict

    def observe(
        self, target: Target, found: CachedObject, type: ResourceType | None, context: Context | None = None
    ) -> Observation:
        resource = with_address_of(found.resource or placeholder(target.ref), target.manifest)
        kinds = kinds_of(self.evaluator)
        return Observation(
            resource,
            self._verdict_on_target(target, found, resource, type, context),
            applied=target.applied,
            manifest=target.manifest,
            changed=target.changed,
            status_subresource=has_status_subresource(type) and not lags_by_design(self.evaluator, resource),
            observed_at=self._clock.utc(),
            final=target.final,
            reads_others=bool(kinds.gate_verdicts(resource)),
            revision=Revision() if kinds.of(group_kind(resource)).revision else None,
            settings=self.flags.settings_of(resource, target.manifest),
        )

    def _verdict_on_target(
        self,
        target: Target,
        found: CachedObject,
        resource: Resource,
        type: ResourceType | None,
        context: Context | None,
    ) -> Verdict:
        replaced = bool(target.uid and found.resource and uid_of(found.resource) != target.uid)
        is_job = workload_of(target.ref) is JOB
        removal = target.goal is Goal.GONE
        if is_job and found.resource and not (replaced or removal):
            # A finished Job keeps its result while its TTL deletes it. Not so a pod, which a deletion itself ends.
            result = judge_in(self.evaluator, without_metadata(resource, "deletionTimestamp"), context)
            if has_result(result):
                return result
        if found.error:
            last = self.evaluator.evaluate(resource) if found.resource else None
            last = None if last and last.reason == READ_FAILED else last
            before = f"; it was {last.status} before" + (f" ({last.message})" if last.message else "") if last else ""
            return unreadable(found.error + before)
        # A Job that is not there yet may come, but one that went before it finished has no result to wait for.
        lost_job = is_job and found.gone and found.resource and not removal
        if lost_job or (target.runs_once and (found.gone or replaced or is_terminating(resource))):
            message = "it was deleted before it finished, so its outcome is unknown"
            return own_verdict(Status.MISSING, message, "OutcomeUnknown", terminal=True)
        if target.uid and (found.gone or replaced):
            return own_verdict(Status.MISSING, "someone deleted it after we applied it", "Deleted", terminal=True)
        return NOT_FOUND if found.gone else self.verdict(resource, type, context)

    def _definition(self, group: str, kind: str) -> _Definition:
        with self._reading:
            known = self._definitions.get((group, kind))
            if known is None or known.expires <= self._clock.now():
                known = self._definitions[group, kind] = self._read_definition(group, kind)
            return known

    def _read_definition(self, group: str, kind: str) -> _Definition:
        assert self._cluster
        cluster = self._cluster()
        cluster = cluster.limited(cluster.limit.narrowed(attempts=3))
        try:
            name = cluster.preferred_type(group, kind).full_name
            crd = self._known_crd(ObjectRef(_CRDS.api_version, CRD_KIND, "", name)) or cluster.get(_CRDS, "", name)
        except UnknownTypeError:
            return _Definition(None, self._clock.now() + _FAILED_DEFINITION_SECONDS)
        except ClusterError as error:
            if not is_refusal(error):
                return _Definition(None, self._clock.now() + _FAILED_DEFINITION_SECONDS, str(error))
            # Few users of a single namespace may read CRDs, so the check does without.
            crd = None
        return _Definition(crd, self._clock.now() + _DEFINITION_SECONDS)


def with_address_of(resource: Resource, manifest: Resource | None) -> Resource:
    """A check sees only the object, so it is told by an annotation that the manifest needs no address."""
    address = manifest and annotation(manifest, annotations.ADDRESS)
    return with_annotations(resource, {annotations.ADDRESS: address}) if address else resource


def has_status_subresource(type: ResourceType | None) -> bool:
    return type is None or type.has_status or is_built_in(type.group)

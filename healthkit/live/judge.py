"""Turns what was last seen of a target into an observation for the gate."""

from collections.abc import Sequence
from dataclasses import replace

from healthkit.checks.evaluator import Evaluator
from healthkit.cluster.sightings import Sighting
from healthkit.gate.observation import READ_FAILED, Observation, Target
from healthkit.gate.overrides import Override, overridden
from healthkit.model import annotations
from healthkit.model.resource import Resource, annotation, is_terminating, map_at, uid_of, with_annotations
from healthkit.model.verdict import Status, Verdict
from healthkit.sync.planning.kinds import JOB, kind_of


class Judge:
    def __init__(self, evaluator: Evaluator, overrides: Sequence[Override] = ()) -> None:
        self.evaluator = evaluator
        self._overrides = overrides

    def observe(self, target: Target, sighting: Sighting, *, status_subresource: bool) -> Observation:
        manifest = target.manifest and overridden(target.manifest, self._overrides)
        resource = overridden(sighting.resource or _placeholder(target), self._overrides)
        if manifest and (address := annotation(manifest, annotations.ADDRESS)):
            resource = with_annotations(resource, {annotations.ADDRESS: address})
        return Observation(
            resource,
            self._verdict(target, sighting, resource, status_subresource),
            applied=target.applied,
            manifest=manifest,
            changed=target.changed,
            status_subresource=status_subresource,
        )

    def _verdict(self, target: Target, sighting: Sighting, resource: Resource, status_subresource: bool) -> Verdict:
        replaced = bool(target.uid and sighting.resource and uid_of(sighting.resource) != target.uid)
        removal = bool(target.uid) and target.manifest is None
        if kind_of(target.ref) == JOB and sighting.resource and not (replaced or removal):
            # A Job's result stands although its TTL has set in. A pod's does not: deleting it ends it too.
            result = self.evaluator.evaluate(_without(resource, "deletionTimestamp"))
            if has_result(result):
                return result
        if sighting.error:
            message = f"cannot be read: {sighting.error}"
            if last := sighting.resource and self.evaluator.evaluate(resource):
                message += f"; it was {last.status} before" + (f" ({last.message})" if last.message else "")
            return _own(Status.UNKNOWN, message, READ_FAILED)
        if target.runs_once and (sighting.gone or replaced or is_terminating(resource)):
            message = "it was deleted before it finished, so its outcome is unknown"
            return replace(_own(Status.MISSING, message, "OutcomeUnknown"), terminal=True)
        if target.uid and (sighting.gone or replaced):
            return replace(_own(Status.MISSING, "someone deleted it after we applied it", "Deleted"), terminal=True)
        if sighting.gone:
            return _own(Status.MISSING, "it does not exist", "NotFound")
        # Without a status subresource every status write raises the generation, so the status always lags.
        return self.evaluator.evaluate(resource if status_subresource else _without(resource, "generation"))


def has_result(verdict: Verdict) -> bool:
    return verdict.status is Status.HEALTHY or verdict.terminal


def _own(status: Status, message: str, reason: str) -> Verdict:
    return Verdict(status, message, reason=reason, source="cluster")


def _placeholder(target: Target) -> Resource:
    ref = target.ref
    return {"apiVersion": ref.api_version, "kind": ref.kind, "metadata": {"namespace": ref.namespace, "name": ref.name}}


def _without(resource: Resource, field: str) -> Resource:
    metadata = map_at(resource, "metadata")
    if field not in metadata:
        return resource
    return {**resource, "metadata": {key: value for key, value in metadata.items() if key != field}}

"""The resources that an Argo CD Application lists: what Argo CD believes of each, against what is live."""

from dataclasses import dataclass, replace

from healthkit.diagnosis.deletion import HOOK_FINALIZER
from healthkit.diagnosis.investigation import Investigation
from healthkit.diagnosis.wording import kubectl, lasting, with_words
from healthkit.model.cause import Cause
from healthkit.model.identity import ObjectRef
from healthkit.model.resource import Resource, dig, is_terminating, map_at, text_at, texts_at
from healthkit.model.verdict import Status, Verdict

_IN_CLUSTER = ("https://kubernetes.default.svc", "https://kubernetes.default.svc:443", "in-cluster")


def ref_of(entry: Resource) -> ObjectRef:
    """For an item of `status.resources` or of a sync's result."""
    group, version = text_at(entry, "group"), text_at(entry, "version") or "v1"
    api_version = f"{group}/{version}" if group else version
    return ObjectRef(api_version, text_at(entry, "kind"), text_at(entry, "namespace"), text_at(entry, "name"))


def remote_destination(application: Resource) -> str:
    """Empty when the Application deploys to the cluster that it lives in."""
    destination = map_at(application, "spec", "destination")
    target = text_at(destination, "server") or text_at(destination, "name")
    return "" if target.rstrip("/") in _IN_CLUSTER else target


@dataclass(frozen=True)
class Destination:
    """Where an Application's resources are."""

    application: Resource
    investigation: Investigation

    @property
    def terminate_hint(self) -> str:
        return f"End the operation with `argocd app terminate-op {ObjectRef.of(self.application).name}`, then sync."

    def resource_cause(self, ref: ObjectRef, believed: str, words: str) -> Cause | None:
        """`believed` is Argo CD's health for it, `awaited` if a sync waits for it, or empty."""
        if remote_destination(self.application):
            return _hearsay(ref, believed, words)
        found = self.investigation.find(ref)
        if found.missing:
            hint = self.terminate_hint if believed == "awaited" else "Sync the application to create it."
            return Cause(ref, "ResourceMissing", "is part of the application, and does not exist", hint=hint)
        if found.resource is None:
            return _hearsay(ref, believed, words)
        if cause := self.investigation.follow(found.resource):
            return cause
        if not believed:
            return None
        belief = "still waits for it" if believed == "awaited" else f"has it as {believed}"
        return self.not_refreshed(ref, with_words(f"is Healthy now, but Argo CD {belief}", words))

    def running_hook_cause(self, ref: ObjectRef, phase: str) -> Cause:
        hook = f"{phase} hook".strip()
        found = None if remote_destination(self.application) else self.investigation.find(ref)
        if found and found.missing:
            hint = f"{self.terminate_hint} If ttlSecondsAfterFinished removed it, use a hook-delete-policy instead."
            return Cause(ref, "HookGone", f"Argo CD waits for this {hook}, which no longer exists", hint=hint)
        if not found or not found.resource:
            return Cause(ref, "HookRunning", f"Argo CD waits for this {hook}", hint="Look at it where it runs.")
        # Argo CD's own finalizer keeps a deleted hook until its result is read, so judge it as if it were staying.
        held = is_terminating(found.resource) and HOOK_FINALIZER in texts_at(found.resource, "metadata", "finalizers")
        staying = {**found.resource, "metadata": {**map_at(found.resource, "metadata"), "deletionTimestamp": None}}
        verdict = self.investigation.judge(staying if held else found.resource)
        followed = self.investigation.follow(found.resource)
        behind = followed.causes if followed else ()
        if verdict.status is Status.HEALTHY or verdict.terminal:
            message = f"this {hook} has {_outcome(verdict)}, but Argo CD still waits for it"
            hint = f"If this lasts, check the application controller. {self.terminate_hint}"
            return Cause(ref, "HookFinished", message, hint=hint, causes=behind)
        message = with_words(f"Argo CD waits for this {hook}, which is {verdict.status}", verdict.message)
        hint = "" if behind else f"See what it is doing: {kubectl('describe', ref)}."
        return Cause(ref, "HookRunning", message, hint=hint, causes=behind)

    def deletion_cause(self, ref: ObjectRef) -> Cause | None:
        found = None if remote_destination(self.application) else self.investigation.find(ref)
        if found and found.missing:
            return self.not_refreshed(ref, "is gone, but Argo CD still waits for its deletion")
        if not found or not found.resource or not is_terminating(found.resource):
            return None
        cause = self.investigation.follow(found.resource)
        return cause and replace(cause, reason="DeletionPending", message="Argo CD waits for its deletion")

    def behind_failure(self, ref: ObjectRef) -> tuple[Cause, ...]:
        found = None if remote_destination(self.application) else self.investigation.find(ref, quiet=True).resource
        followed = self.investigation.follow(found) if found else None
        return followed.causes if followed else ()

    def not_refreshed(self, ref: ObjectRef, message: str) -> Cause:
        """A guess, since Argo CD may judge the kind by a check of its own."""
        age = lasting(dig(self.application, "status", "reconciledAt"), self.investigation.now)
        name = ObjectRef.of(self.application).name
        return Cause(
            ref,
            "HealthNotRefreshed",
            message + (f"; it has not reconciled the application{age}" if age else ""),
            hint=f"Run `argocd app get {name} --hard-refresh`. If that changes nothing, its health check differs "
            "from ours (compare with --argocd-cm) or its controller's cache is stale.",
            certain=False,
        )


def _outcome(verdict: Verdict) -> str:
    return "succeeded" if verdict.status is Status.HEALTHY else f"failed ({verdict.message})"


def _hearsay(ref: ObjectRef, believed: str, words: str) -> Cause | None:
    if not believed:
        return None
    belief = "waits for it" if believed == "awaited" else f"has it as {believed}"
    hint = "Explain it with access to the cluster that it is in."
    return Cause(ref, "ReportedByArgoCD", with_words(f"Argo CD {belief}", words), hint=hint)

"""What Argo CD is waiting for in an Application, and why."""

import re
from collections.abc import Iterator
from dataclasses import replace

import msgspec

from healthkit import Cause, Context, DiagnosisContext, ObjectRef, Status, Verdict
from healthkit.toolkit import (
    MOST_READ,
    STATELESS_KINDS,
    ObjectKey,
    Resource,
    as_guesses,
    command,
    conditions_of,
    counts_towards_overall,
    dig,
    in_cluster,
    is_terminating,
    lasting,
    map_at,
    maps_at,
    no_controller,
    quote,
    shell_word,
    text_at,
    texts_at,
    with_words,
)

HOOK_FINALIZER = "argocd.argoproj.io/hook-finalizer"
_WAITING = re.compile(r"waiting for (completion|deletion|healthy) (?:state )?of (?:hook )?(\S*)/(\S+)/(\S+)")
_IN_CLUSTER = ("https://kubernetes.default.svc", "https://kubernetes.default.svc:443", "in-cluster")


class Destination(msgspec.Struct, frozen=True):
    """Where an Application's resources are. `context` reads that cluster, if it is in reach."""

    application: Resource
    context: DiagnosisContext
    is_in_reach: bool = True

    @classmethod
    def of(cls, application: Resource, context: DiagnosisContext) -> "Destination":
        if not (remote := remote_destination(application)):
            return cls(application, context)
        there = context.elsewhere(remote)
        return cls(application, there or context, there is not None)

    def marked(self, cause: Cause, home: DiagnosisContext) -> Cause:
        """Says which cluster an object is in. The Application itself is in that of `home`."""
        if cause.object == ObjectRef.of(self.application):
            return replace(cause, causes=tuple(self.marked(each, home) for each in cause.causes))
        return in_cluster(cause, self.context, home)

    @property
    def terminate_hint(self) -> str:
        terminate = command("argocd", "app", "terminate-op", ObjectRef.of(self.application).name)
        return f"End the operation with {terminate}, then sync."

    def resource_cause(self, ref: ObjectRef, believed: str, words: str) -> Cause | None:
        """`believed` is Argo CD's health for it, `awaited` if a sync waits for it, or empty."""
        if not self.is_in_reach:
            reported = _reported_by_argo(ref, believed, words)
            return reported and replace(reported, hint=_how_to_reach(self.application))
        # An app of apps may manage itself.
        if self.context.path_from(ref):
            return None
        found = self.context.find(ref)
        if found.missing:
            hint = self.terminate_hint if believed == "awaited" else "Sync the application to create it."
            return Cause(ref, "ResourceMissing", "is part of the application, and does not exist", hint=hint)
        if found.resource is None:
            return _reported_by_argo(ref, believed, words)
        if cause := self.context.follow(found.resource):
            return cause
        if not believed:
            return None
        belief = "still waits for it" if believed == "awaited" else f"has it as {believed}"
        return self.not_refreshed(ref, with_words(f"is Healthy now, but Argo CD {belief}", words))

    def running_hook_cause(self, ref: ObjectRef, phase: str) -> Cause:
        hook = f"{phase} hook".strip()
        found = self.context.find(ref) if self.is_in_reach else None
        if found and found.missing:
            hint = f"{self.terminate_hint} If ttlSecondsAfterFinished removed it, use a hook-delete-policy instead."
            return Cause(ref, "HookGone", f"Argo CD waits for this {hook}, which no longer exists", hint=hint)
        if not found or not found.resource:
            return Cause(ref, "HookRunning", f"Argo CD waits for this {hook}", hint="Look at it where it runs.")
        # Argo CD's own finalizer keeps a deleted hook until its result is read, so judge it as if it were staying.
        held = is_terminating(found.resource) and HOOK_FINALIZER in texts_at(found.resource, "metadata", "finalizers")
        staying = {**found.resource, "metadata": {**map_at(found.resource, "metadata"), "deletionTimestamp": None}}
        verdict = self.context.judge(staying if held else found.resource)
        followed = self.context.follow(found.resource)
        behind = followed.causes if followed else ()
        if verdict.status is Status.HEALTHY or verdict.terminal:
            message = f"this {hook} has {_outcome(verdict)}, but Argo CD still waits for it"
            hint = f"If this lasts, check the application controller. {self.terminate_hint}"
            return Cause(ref, "HookFinished", message, hint=hint, causes=behind)
        message = with_words(f"Argo CD waits for this {hook}, which is {verdict.status}", verdict.message)
        hint = "" if behind else f"See what it is doing: {self.context.kubectl('describe', ref)}."
        return Cause(ref, "HookRunning", message, hint=hint, causes=behind)

    def deletion_cause(self, ref: ObjectRef) -> Cause | None:
        found = self.context.find(ref) if self.is_in_reach else None
        if found and found.missing:
            return self.not_refreshed(ref, "is gone, but Argo CD still waits for its deletion")
        if not found or not found.resource or not is_terminating(found.resource):
            return None
        cause = self.context.follow(found.resource)
        return cause and replace(cause, reason="DeletionPending", message="Argo CD waits for its deletion")

    def behind_failure(self, ref: ObjectRef) -> tuple[Cause, ...]:
        found = self.context.find(ref, quiet=True).resource if self.is_in_reach else None
        followed = self.context.follow(found) if found else None
        return followed.causes if followed else ()

    def not_refreshed(self, ref: ObjectRef, message: str) -> Cause:
        """A guess, since Argo CD may judge the kind by a check of its own."""
        age = lasting(dig(self.application, "status", "reconciledAt"), self.context.now)
        refresh = command("argocd", "app", "get", ObjectRef.of(self.application).name, "--hard-refresh")
        return Cause(
            ref,
            "HealthNotRefreshed",
            message + (f"; it has not reconciled the application{age}" if age else ""),
            hint=f"Run {refresh}. If that changes nothing, its health check differs "
            "from ours (compare with --argocd-cm) or its controller's cache is stale.",
            certain=False,
        )


def is_syncing(resource: Resource) -> bool:
    """An Application can be Healthy while its sync is stuck."""
    phase = dig(resource, "status", "operationState", "phase")
    return phase in ("Running", "Terminating") or bool(resource.get("operation"))


def explain_application(application: Resource, verdict: Verdict, context: DiagnosisContext) -> Iterator[Cause]:
    destination = Destination.of(application, context)
    return (destination.marked(cause, context) for cause in _application_causes(destination))


def managed_by(parent: Resource, context: Context) -> list[ObjectRef]:
    """The resources of an Application or an ApplicationSet that can have a state, with child Applications first."""
    refs = [ref_of(entry) for entry in maps_at(parent, "status", "resources") if entry.get("hook") is not True]
    return sorted((ref for ref in refs if ref.kind not in STATELESS_KINDS), key=lambda ref: ref.group != "argoproj.io")


def _application_causes(destination: Destination) -> Iterator[Cause]:
    application, context = destination.application, destination.context
    ref = ObjectRef.of(application)
    for condition in conditions_of(application):
        if (kind := text_at(condition, "type")).endswith("Error"):
            hint = "Argo CD cannot go on until this is mended."
            yield Cause(ref, kind, quote(text_at(condition, "message")) or kind, hint=hint)
    operation = _operation(destination)
    if operation:
        yield operation
    explained = {cause.object.key for cause in operation.causes} if operation else set()
    causes = list(_resource_causes(destination, explained))
    # A sync that is due or under way may be about to replace what is broken.
    settled = not is_syncing(application) and _has_seen_its_spec(application)
    yield from causes if settled else as_guesses(causes)
    if not destination.is_in_reach:
        remote = remote_destination(application)
        message = f"its resources are on another cluster ({remote}), so they were not followed"
        yield Cause(ref, "RemoteCluster", message, hint=_how_to_reach(application), remark=True)
    elif not operation and not causes:
        yield from no_controller(application, context.now)
        believed = text_at(application, "status", "health", "status")
        if believed in ("Progressing", "Degraded", "Missing") and maps_at(application, "status", "resources"):
            yield destination.not_refreshed(ref, f"Argo CD has it as {believed}, but no resource that was read is")


def _has_seen_its_spec(application: Resource) -> bool:
    compared, spec = map_at(application, "status", "sync", "comparedTo"), map_at(application, "spec")
    # `sources` overrides `source`, and with a hydrator Argo CD compares with the branch that it renders into.
    field = "sources" if spec.get("sources") else "source"
    return not compared or "sourceHydrator" in spec or _filled(compared.get(field)) == _filled(spec.get(field))


def _filled(value: object) -> object:
    """Argo CD leaves empty fields out when it copies a source, or writes them where the spec has none."""
    if isinstance(value, list):
        return list(map(_filled, value)) or None
    if isinstance(value, dict):
        pairs = ((key, child if key == "valuesObject" else _filled(child)) for key, child in value.items())
        return {key: child for key, child in pairs if child} or None
    return value or None


def _operation(destination: Destination) -> Cause | None:
    application = destination.application
    ref, state = ObjectRef.of(application), map_at(application, "status", "operationState")
    phase, words = text_at(state, "phase"), text_at(state, "message")
    results = maps_at(state, "syncResult", "resources")
    if phase in ("Running", "Terminating"):
        behind = (*_failures(destination, results), *_awaited(destination, results, words))
        duration = lasting(state.get("startedAt"), destination.context.now)
        doing = "has been running" if phase == "Running" else "is being terminated, having run"
        hint = "" if behind else f"If this lasts, check the application controller. {destination.terminate_hint}"
        message = with_words(f"its sync {doing}{duration}", words)
        return Cause(ref, "OperationRunning", message, hint=hint, causes=behind, says_age=bool(duration))
    if application.get("operation"):
        hint = "If this lasts, check that the application controller runs and is not overloaded."
        return Cause(ref, "OperationNotStarted", "a sync was requested and has not started", hint=hint)
    if phase in ("Failed", "Error"):
        behind = tuple(_failures(destination, results))
        hint = "Mend the cause, then sync again: automatic sync does not retry the same revision."
        return Cause(ref, "OperationFailed", with_words("its last sync failed", words), hint=hint, causes=behind)
    return None


def _failures(destination: Destination, results: list[Resource]) -> Iterator[Cause]:
    for result in results:
        ref, words = ref_of(result), text_at(result, "message")
        if result.get("status") == "SyncFailed":
            yield Cause(ref, "ApplyFailed", with_words("was not applied", words), hint="Correct its manifest.")
        elif result.get("hookPhase") in ("Failed", "Error"):
            hook = text_at(result, "hookType")
            message = with_words(f"this {hook} hook failed" if hook else "failed the sync", words)
            behind = destination.behind_failure(ref)
            hint = "" if behind else "If it is gone, a hook-delete-policy or a TTL removed it: keep it to read its log."
            yield Cause(ref, "HookFailed" if hook else "ResourceFailed", message, hint=hint, causes=behind)


def _awaited(destination: Destination, results: list[Resource], words: str) -> Iterator[Cause]:
    waits: dict[ObjectKey, tuple[ObjectRef, str, Resource]] = {}
    for result in results:
        if result.get("hookPhase") in ("Running", "Terminating"):
            what = "completion" if result.get("hookType") else "healthy"
            waits[ref_of(result).key] = (ref_of(result), what, result)
    # A deletion that it waits for shows only in the message.
    if named := _WAITING.search(words):
        ref = _named_ref(destination.application, results, named[2], named[3], named[4])
        if named[1] == "deletion" or ref.key not in waits:
            waits = {ref.key: (ref, named[1], {})} | {key: waits[key] for key in waits if key != ref.key}
    for ref, what, result in list(waits.values())[:MOST_READ]:
        if what == "completion":
            cause: Cause | None = destination.running_hook_cause(ref, text_at(result, "hookType"))
        elif what == "deletion":
            cause = destination.deletion_cause(ref)
        else:
            # The last wave's results stay Running, so only the one that it names is surely awaited.
            is_named = named is not None and (ref.kind, ref.name) == (named[3], named[4])
            cause = destination.resource_cause(ref, "awaited" if is_named else "", "")
        if cause:
            yield cause


def _named_ref(application: Resource, results: list[Resource], group: str, kind: str, name: str) -> ObjectRef:
    """The message leaves out the namespace."""
    for ref in map(ref_of, results + maps_at(application, "status", "resources")):
        if (ref.group, ref.kind, ref.name) == (group, kind, name):
            return ref
    namespace = text_at(application, "spec", "destination", "namespace")
    return ref_of({"group": group, "kind": kind, "namespace": namespace, "name": name})


def _resource_causes(destination: Destination, explained: set[ObjectKey]) -> Iterator[Cause]:
    application, context = destination.application, destination.context
    entries = [entry for entry in maps_at(application, "status", "resources") if _is_suspect(entry, application)]
    entries = [entry for entry in entries if ref_of(entry).key not in explained]
    entries.sort(key=lambda entry: not map_at(entry, "health"))
    if len(entries) > MOST_READ:
        context.note_gap(f"only {MOST_READ} of the {len(entries)} resources of {ObjectRef.of(application)} were read")
    for entry in entries[:MOST_READ]:
        ref, health = ref_of(entry), map_at(entry, "health")
        live = context.find(ref, quiet=True).resource if destination.is_in_reach else None
        if live is not None and not counts_towards_overall(live):
            continue
        cause = destination.resource_cause(ref, text_at(health, "status"), text_at(health, "message"))
        # What a running sync has not reached yet is no cause.
        if cause and not (cause.reason == "ResourceMissing" and is_syncing(application)):
            yield cause


def _is_suspect(entry: Resource, application: Resource) -> bool:
    if entry.get("hook") is True:
        return False
    if health := text_at(entry, "health", "status"):
        return health != "Healthy"
    # Since version 3, Argo CD keeps each resource's health out of the Application.
    if dig(application, "status", "health", "status") == "Healthy":
        return False
    return text_at(entry, "kind") not in STATELESS_KINDS or entry.get("status") == "OutOfSync"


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


def _how_to_reach(application: Resource) -> str:
    mapping = shell_word(f"{remote_destination(application)}=CONTEXT")
    return f"To follow its resources, name a context that reaches their cluster: --destination {mapping}"


def _outcome(verdict: Verdict) -> str:
    return "succeeded" if verdict.status is Status.HEALTHY else f"failed ({verdict.message})"


def _reported_by_argo(ref: ObjectRef, believed: str, words: str) -> Cause | None:
    if not believed:
        return None
    belief = "waits for it" if believed == "awaited" else f"has it as {believed}"
    hint = "Explain it with access to the cluster that it is in."
    return Cause(ref, "ReportedByArgoCD", with_words(f"Argo CD {belief}", words), hint=hint)

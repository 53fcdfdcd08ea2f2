"""Writes one object once, or tries it dry: server-side apply, and all that must be settled before it."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from healthkit.cluster import ApiError, Cluster, ResourceType
from healthkit.cluster.bodies import as_intent
from healthkit.model.identity import ObjectRef
from healthkit.model.resource import Resource, annotation, dig, int_at, text_at, uid_of
from healthkit.sync.engine.state import Settings
from healthkit.sync.marks import HELD_TTL, OWNER, TTL_FIELD, other_tools, owner_of
from healthkit.sync.planning.directives import has_option
from healthkit.sync.planning.kinds import NAMESPACE, PRECIOUS, kind_of
from healthkit.sync.planning.task import Plan
from healthkit.sync.revisions import FIELD_MANAGER
from healthkit.sync.running import refusals
from healthkit.sync.running.autoscaling import Autoscalers, leaving_replicas
from healthkit.sync.running.deleting import delete_and_wait
from healthkit.sync.running.refusals import RefusedError
from healthkit.sync.running.store import has_record
from healthkit.sync.running.takeover import inherited_entries, takeover_patch

_APP = re.compile(r"([a-z0-9-]+)/([a-z0-9-]+)")


@dataclass(frozen=True)
class WriteOptions:
    force_conflicts: bool = True
    adopt: bool = False


class Writer:
    def __init__(self, plan: Plan, settings: Settings, options: WriteOptions, warn: Callable[[str], None]) -> None:
        self._settings = settings
        self._options = options
        self._warn = warn
        self._autoscalers = Autoscalers(plan.manifests)

    def refuse_if_foreign(self, cluster: Cluster, ref: ObjectRef, live: Resource | None) -> None:
        owner = owner_of(live) if live else ""
        if owner in ("", self._settings.owner):
            return
        # What a deleted app left behind, such as its CRDs, is free to take.
        if (app := _APP.fullmatch(owner)) and not has_record(cluster, app[1], app[2]):
            return
        remedy = f"kubectl annotate {str(ref).lower()} {OWNER}-" + (f" -n {ref.namespace}" if ref.namespace else "")
        raise RefusedError("OwnedByAnotherApp", f"it belongs to the app {owner}; to move it here, run `{remedy}`")

    def will_take_over(self, live: Resource | None) -> bool:
        return bool(live and inherited_entries(live, adopt=self._options.adopt))

    def try_create(self, cluster: Cluster, type: ResourceType, body: Resource) -> Resource | None:
        """Validates an object that will be created anew. The server checks for an old one last of all."""
        try:
            return cluster.create(type, body, dry_run=True, validate=_is_strict(body))
        except ApiError as error:
            if error.reason != "AlreadyExists":
                raise
            return None

    def write(
        self, cluster: Cluster, type: ResourceType, body: Resource, live: Resource | None, *, dry_run: bool
    ) -> Resource:
        """`live` is an earlier read of the object, its metadata at least."""
        ref = ObjectRef.of(body)
        self.refuse_if_foreign(cluster, ref, live)
        try:
            written = self._write(cluster, type, body, live, dry_run)
        except ApiError as error:
            if not (live and refusals.is_immutable(error) and has_option(body, "Force=true")):
                raise
            return self._recreate(cluster, type, body, live, dry_run)
        if not dry_run and annotation(body, HELD_TTL) and dig(written, "spec", TTL_FIELD) is not None:
            # Another manager's TTL would take the result away just the same.
            patch = {"metadata": {"uid": uid_of(written)}, "spec": {TTL_FIELD: None}}
            written = cluster.patch(type, ref.namespace, ref.name, patch)
        if (
            live
            and _keeps_old_pods(written)
            and dig(live, "spec", "template") not in (None, dig(written, "spec", "template"))
        ):
            self._warn(f"{ref} has a new pod template, but its running pods keep the old one until you delete them")
        return written

    def _write(
        self, cluster: Cluster, type: ResourceType, body: Resource, live: Resource | None, dry_run: bool
    ) -> Resource:
        ref = ObjectRef.of(body)
        replacing = has_option(body, "Replace=true")
        scaler = self._autoscalers.scaler_of(cluster, body, live) if live else ""
        if live and (scaler or replacing or (self.will_take_over(live) and not dry_run)):
            live = cluster.get(type, ref.namespace, ref.name)
        if live is None:
            if replacing:
                return cluster.create(type, body, dry_run=dry_run, validate=_is_strict(body))
            return self._apply(cluster, type, body, None, set(), dry_run)

        inherited = inherited_entries(live, adopt=self._options.adopt)
        heirs = {text_at(entry, "manager") for entry in inherited}
        if scaler:
            if int_at(body, "spec", "replicas") not in (None, int_at(live, "spec", "replicas")):
                self._warn(f"{ref} keeps its present replicas, which {scaler} sets")
            body = leaving_replicas(body, live, heirs)
        if replacing:
            return cluster.replace(type, _as_replacement(body, live, type, keep_replicas=bool(scaler)), dry_run=dry_run)
        if not self._options.adopt:
            for tool in set(other_tools(live).values()):
                self._warn(
                    f"{ref} was applied by {tool}: fields that it set stay, even if the manifest drops them;"
                    " --adopt takes them over"
                )
        if inherited and not dry_run:
            cluster.patch(type, ref.namespace, ref.name, takeover_patch(live, inherited))
        return self._apply(cluster, type, body, live, heirs, dry_run)

    def _apply(
        self,
        cluster: Cluster,
        type: ResourceType,
        body: Resource,
        live: Resource | None,
        heirs: set[str],
        dry_run: bool,
    ) -> Resource:
        ref = ObjectRef.of(body)
        try:
            # Unforced first, since only a conflict tells which fields a forced apply takes, and from whom.
            return cluster.apply(type, body, force=False, dry_run=dry_run, validate=_is_strict(body))
        except ApiError as error:
            if refusals.is_undeclared_field(error) and not _is_strict(body):
                return _write_leniently(cluster, type, body, live, dry_run)
            if not (conflicts := refusals.conflicts_in(error)):
                raise
        taken = {manager: fields for manager, fields in conflicts.items() if manager not in {FIELD_MANAGER, *heirs}}
        if taken and not self._options.force_conflicts:
            raise RefusedError(
                "FieldConflict", f"it would take {refusals.say_conflicts(taken)}, and --no-force-conflicts forbids that"
            )
        written = cluster.apply(type, body, force=True, dry_run=dry_run, validate=_is_strict(body))
        if taken:
            self._warn(f"{ref} takes {refusals.say_conflicts(taken)}")
        return written

    def _recreate(
        self, cluster: Cluster, type: ResourceType, body: Resource, live: Resource, dry_run: bool
    ) -> Resource:
        ref = ObjectRef.of(body)
        if kind_of(ref) == NAMESPACE or (kind_of(ref) in PRECIOUS and not self._settings.allows_deleting(ref)):
            raise RefusedError(
                "NeedsConsent",
                f"an immutable field changed, and recreating it destroys data; allow that with --allow-delete {ref}",
            )
        # Nothing is deleted for a replacement that the server would refuse.
        self.try_create(cluster, type, body)
        self._warn(f"{ref} is deleted and created again, since an immutable field changed and it has Force=true")
        if dry_run:
            return body
        delete_and_wait(cluster, type, ref, uid_of(live))
        return self._write(cluster, type, body, None, dry_run=False)


def _is_strict(body: Resource) -> bool:
    return not has_option(body, "Validate=false")


def _write_leniently(
    cluster: Cluster, type: ResourceType, body: Resource, live: Resource | None, dry_run: bool
) -> Resource:
    """Server-side apply refuses an unknown field whatever it is told; a create or a merge patch drops it."""
    if live is None:
        return cluster.create(type, body, dry_run=dry_run, validate=False)
    if dry_run:
        return body
    ref = ObjectRef.of(body)
    return cluster.patch(type, ref.namespace, ref.name, as_intent(body, namespaced=type.namespaced))


def _as_replacement(body: Resource, live: Resource, type: ResourceType, *, keep_replicas: bool) -> Resource:
    replacement = as_intent(body, namespaced=type.namespaced)
    metadata = replacement["metadata"]
    metadata["resourceVersion"] = text_at(live, "metadata", "resourceVersion")
    # Another controller's finalizer is not ours to strip.
    metadata.setdefault("finalizers", dig(live, "metadata", "finalizers"))
    if keep_replicas:
        replacement["spec"] = {**replacement["spec"], "replicas": dig(live, "spec", "replicas")}
    return replacement


def _keeps_old_pods(resource: Resource) -> bool:
    bare = resource.get("kind") in ("ReplicaSet", "ReplicationController")
    return bare or text_at(resource, "spec", "updateStrategy", "type") == "OnDelete"

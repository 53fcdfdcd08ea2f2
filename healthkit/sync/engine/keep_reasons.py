"""The reasons for which a prune or a delete leaves an object in place."""

from collections.abc import Collection, Mapping, Sequence

import msgspec

from healthkit.model.commands import shell_word
from healthkit.model.fields import field_managers
from healthkit.model.identity import FIELD_MANAGER, ObjectKey, ObjectRef, is_built_in
from healthkit.model.resource import Resource, dig, is_terminating, maps_at, text_at, uid_of
from healthkit.sync.engine import dependents
from healthkit.sync.engine.actions import Steps
from healthkit.sync.engine.record import InventoryEntry
from healthkit.sync.marks import managers_of, other_tools, owner_of
from healthkit.sync.options import Settings
from healthkit.sync.planning.directives import keep_marks
from healthkit.sync.planning.kinds import HOLDS_DATA, STATEFUL_SET, kind_of, may_make_claims

IN_USE, MAY_BE_IN_USE = "StillInUse", "MayBeInUse"
OWNS_DATA, MAY_OWN_DATA = "OwnsData", "MayOwnData"
_ANY_CLAIM = ObjectRef("v1", "PersistentVolumeClaim", "", "*")


class KeepReason(msgspec.Struct, frozen=True):
    """Why an object stays. If it is no longer `ours`, it leaves the inventory. `flag` would allow deleting it.

    It `runs_on` if it is at work, and its user may not expect it to stay.
    """

    reason: str
    message: str
    ours: bool = True
    flag: str = ""
    runs_on: bool = False

    @property
    def with_remedy(self) -> str:
        return f"{self.message}; allow that with {self.flag}" if self.flag else self.message


def reason_to_keep(
    entry: InventoryEntry, live: Resource, settings: Settings, uids: Collection[str]
) -> KeepReason | None:
    """`uids` are those of all the objects that are up for removal."""
    ref, owner = entry.object, owner_of(live)
    if owner and owner != settings.owner:
        return KeepReason("OwnedByAnotherApp", f"it now belongs to the app {owner}", ours=False)
    written_by_us = entry.pending and owner and FIELD_MANAGER in managers_of(live)
    if uid_of(live) != entry.uid and not written_by_us:
        return KeepReason("NotOurs", "it is not the object that this app applied", ours=False)
    if not owner:
        return KeepReason("NotOurs", "someone removed our owner annotation from it", ours=False)
    if tools := other_tools(live):
        return KeepReason("OwnedByAnotherTool", f"{' and '.join(sorted(set(tools.values())))} manages it too")
    if keep := _reason_in_controller(ref, live, settings, uids):
        return keep
    if settings.holds_record(ref):
        return KeepReason("HoldsRecord", "it is the app's own namespace, which holds its record")
    if keep := reason_in_marks(keep_marks(live), ref, settings):
        return keep
    if kind_of(ref) in HOLDS_DATA and not settings.allows_deleting(ref):
        return KeepReason("NeedsConsent", "deleting it destroys data", flag=flag_for(ref))
    return None


def reason_in_marks(marks: list[str], ref: ObjectRef, settings: Settings) -> KeepReason | None:
    for mark in marks:
        if not mark.endswith("=confirm"):
            return KeepReason("MarkedToKeep", f"it is marked {mark}")
        if not settings.allows_deleting(ref):
            message = f"it is marked {mark}, so deleting it needs consent"
            return KeepReason("NeedsConsent", message, flag=flag_for(ref))
    return None


def _reason_in_controller(
    ref: ObjectRef, live: Resource, settings: Settings, uids: Collection[str]
) -> KeepReason | None:
    if (controller := _new_controller(live)) is None or controller.get("uid") in uids:
        return None
    message = f"{text_at(controller, 'kind')}/{text_at(controller, 'name')} has become its controller"
    if is_built_in(ref.group):
        return None if is_named(ref, settings) else KeepReason("OwnedByController", message, ours=False)
    # An operator may give a custom resource an owner without taking it over, so only the user can tell.
    if settings.allows_deleting(ref) or keep_marks(live):
        return None
    return KeepReason("OwnedByController", message, flag=flag_for(ref), runs_on=True)


def is_named(ref: ObjectRef, settings: Settings) -> bool:
    """Whether `--allow-delete` has its very kind and name. A pattern may have been meant for other objects."""
    return str(ref).lower() in map(str.lower, settings.allow_delete)


def _new_controller(live: Resource) -> Resource | None:
    """A controller that has adopted it, as an ExternalSecret adopts a Secret. One in our manifest is not new."""
    for owner in maps_at(live, "metadata", "ownerReferences"):
        path = ("metadata", "ownerReferences", (("uid", text_at(owner, "uid")),))
        if owner.get("controller") is True and FIELD_MANAGER not in field_managers(live, path):
            return owner
    return None


def reasons_in_owned_data(going: Mapping[str, ObjectRef], settings: Settings) -> Steps[dict[ObjectKey, KeepReason]]:
    """Kubernetes deletes a claim with its owner, so deleting the owner needs what deleting the claim would."""
    at_stake, keeps = (yield from dependents.data_at_stake(going)), {}
    for ref, why in at_stake.unknown.items():
        if not (settings.allows_deleting(ref) or settings.allows_deleting(_ANY_CLAIM)):
            message = f"we cannot tell whether a claim would be deleted with it, since {why}"
            keeps[ref.key] = KeepReason(MAY_OWN_DATA, message, flag=flag_for(ref), runs_on=True)
    for ref, owned in at_stake.owned.items():
        if keep := _reason_in_owned(ref, owned, settings):
            keeps[ref.key] = keep
    return keeps


def reasons_in_hook_data(hooks: Sequence[Resource], settings: Settings) -> Steps[dict[ObjectKey, KeepReason]]:
    """Hooks are deleted in every sync, so one that we cannot tell about stays only if its spec says that it owns."""
    going = {uid_of(hook): ObjectRef.of(hook) for hook in hooks if _may_own_data(hook)}
    keeps = yield from reasons_in_owned_data(going, settings)
    return {key: keep for key, keep in keeps.items() if keep.reason == OWNS_DATA or key[:2] == STATEFUL_SET}


def _may_own_data(hook: Resource) -> bool:
    ref = ObjectRef.of(hook)
    if is_built_in(ref.group):
        return bool(ref.namespace) and not is_terminating(hook)
    # The claims of a workflow that has ended were its scratch space.
    return not (is_terminating(hook) or dig(hook, "status", "finishedAt") or dig(hook, "status", "completionTime"))


def why_not_replaced(keep: KeepReason) -> str:
    remedy = "remove its hook annotation" + (f", or allow that with {keep.flag}" if keep.flag else "")
    return f"this hook replaces its old object, and {keep.message}; {remedy}"


def _reason_in_owned(ref: ObjectRef, owned: Sequence[Resource], settings: Settings) -> KeepReason | None:
    for data in owned:
        if (keep := reason_in_marks(keep_marks(data), ObjectRef.of(data), settings)) and not keep.flag:
            return KeepReason(OWNS_DATA, f"{ObjectRef.of(data)} would be deleted with it, and {keep.message}")
    if not (refs := [each for each in map(ObjectRef.of, owned) if not settings.allows_deleting(each)]):
        return None
    flags = " ".join(flag_for(each) for each in refs)
    return KeepReason(
        OWNS_DATA, f"{some_names(refs)} would be deleted with it", flag=flags, runs_on=may_make_claims(ref)
    )


def some_names(refs: Sequence[ObjectRef]) -> str:
    return ", ".join(map(str, refs[:5])) + (", ..." if refs[5:] else "")


def flag_for(ref: ObjectRef) -> str:
    return f"--allow-delete {shell_word(str(ref))}"

"""Decides whether an object of the inventory may be deleted."""

from collections.abc import Collection
from dataclasses import dataclass

from healthkit.model.identity import FIELD_MANAGER
from healthkit.model.resource import Resource, uid_of
from healthkit.sync.engine.record import Entry
from healthkit.sync.engine.state import Settings
from healthkit.sync.marks import managers_of, other_tools, owner_of
from healthkit.sync.planning.directives import keep_marks
from healthkit.sync.planning.kinds import PRECIOUS, kind_of


@dataclass(frozen=True)
class Spared:
    """Why an object stays. One that is no longer `ours` leaves the inventory; a `flag` would let it go."""

    reason: str
    message: str
    ours: bool = True
    flag: str = ""


def spare(entry: Entry, live: Resource, settings: Settings, uids_in_use: Collection[str]) -> Spared | None:
    ref, owner = entry.object, owner_of(live)
    if uid_of(live) in uids_in_use:
        return Spared("StillInUse", "the manifests still have it, under another API group", ours=False)
    if owner and owner != settings.owner:
        return Spared("OwnedByAnotherApp", f"it now belongs to the app {owner}", ours=False)
    written_by_us = entry.pending and owner and FIELD_MANAGER in managers_of(live)
    if uid_of(live) != entry.uid and not written_by_us:
        return Spared("NotOurs", "it is not the object that this app applied", ours=False)
    if not owner:
        return Spared("NotOurs", "someone removed our owner annotation from it", ours=False)
    if tools := other_tools(live):
        return Spared("OwnedByAnotherTool", f"{' and '.join(sorted(set(tools.values())))} manages it too")
    if settings.holds_record(ref):
        return Spared("HoldsRecord", "it is the app's own namespace, which holds its record")
    for mark in keep_marks(live):
        if not mark.endswith("=confirm"):
            return Spared("MarkedToKeep", f"it is marked {mark}")
        if not settings.allows_deleting(ref):
            return Spared(
                "NeedsConsent", f"it is marked {mark}, so deleting it needs consent", flag=f"--allow-delete {ref}"
            )
    if kind_of(ref) in PRECIOUS and not settings.allows_deleting(ref):
        return Spared("NeedsConsent", "deleting it destroys data", flag=f"--allow-delete {ref}")
    return None

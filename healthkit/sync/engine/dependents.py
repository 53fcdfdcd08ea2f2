"""Finds what a removal would cost beyond its own objects: data that they own, and objects that need them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

import msgspec

from healthkit.model.conditions import find_condition, is_true
from healthkit.model.identity import ObjectKey, ObjectRef, group_of, is_built_in
from healthkit.model.pods import is_active
from healthkit.model.resource import Resource, int_at, is_terminating, maps_at, text_at, texts_at, uid_of
from healthkit.model.workloads import BUILT_IN_WORKLOADS
from healthkit.sync.engine.actions import Action, Read, Refused, Steps
from healthkit.sync.planning.kinds import CRD, STATEFUL_SET, kind_of, may_make_claims
from healthkit.sync.planning.references import needed_by

_CLAIMS = ("v1", "PersistentVolumeClaim")
_CLUSTER_DATA = (("v1", "PersistentVolume"), ("v1", "Namespace"), (f"{CRD[0]}/v1", CRD[1]))
_WORKLOADS = tuple((each.api_version, each.kind) for each in BUILT_IN_WORKLOADS)


class Lineage(msgspec.Struct):
    """`objects` were listed, and `owners` are their other owners at any depth. An owner that is gone is left out.

    `forbidden` has the kinds that we may not list, and `unreadable` the ownerReferences that we may not follow.
    """

    objects: list[Resource] = msgspec.field(default_factory=list)
    owners: list[Resource] = msgspec.field(default_factory=list)
    forbidden: list[str] = msgspec.field(default_factory=list)
    unreadable: list[Resource] = msgspec.field(default_factory=list)

    def deleted_with(self, going: Collection[str]) -> set[str]:
        """These UIDs, and those of what Kubernetes deletes with them: an object goes once its last owner has."""
        everything = (*self.objects, *self.owners)
        existing = {*going, *map(uid_of, everything), *(text_at(each, "uid") for each in self.unreadable)}
        left = {uid_of(each): owner_uids(each) & existing for each in everything}
        dependents = defaultdict(list)
        for uid, owners in left.items():
            for owner in owners:
                dependents[owner].append(uid)
        deleted, pending = set(going), list(going)
        while pending:
            owner = pending.pop()
            for uid in dependents[owner]:
                left[uid].discard(owner)
                if not left[uid] and uid not in deleted:
                    deleted.add(uid)
                    pending.append(uid)
        return deleted

    def owners_above(self, resources: Sequence[Resource]) -> Iterator[tuple[Resource, set[str]]]:
        """Each resource with the UIDs of its owners at any depth."""
        known = {uid_of(each): each for each in (*self.objects, *self.owners)}
        for resource in resources:
            found: set[str] = set()
            pending = [resource]
            while pending:
                owners = owner_uids(pending.pop()) - found
                found |= owners
                pending += [known[uid] for uid in owners if uid in known]
            yield resource, found


def owner_uids(resource: Resource) -> set[str]:
    return {text_at(owner, "uid") for owner in maps_at(resource, "metadata", "ownerReferences")}


class ListWithOwners(Action[Lineage | Refused]):
    """Lists the objects of each API version and kind. An empty namespace stands for the whole cluster."""

    kinds: Sequence[tuple[str, str]]
    namespace: str


class DeclaredNeeds(msgspec.Struct):
    """`users` has, for each object that is needed, one that needs it. `unknown` is one that gave no answer, and why."""

    users: dict[ObjectRef, ObjectRef] = msgspec.field(default_factory=dict)
    unknown: tuple[ObjectRef, str] | None = None

    def user_of(self, ref: ObjectRef) -> ObjectRef | None:
        """A need takes its user's namespace by default, so that is no guide if either of them is cluster-scoped."""
        for needed, user in self.users.items():
            is_namesake = needed.name == ref.name and kind_of(needed) == kind_of(ref)
            if is_namesake and (not ref.namespace or needed.namespace in ("", ref.namespace)):
                return user
        return None


class FindNeeds(Action[DeclaredNeeds | Refused]):
    """Asks each object's kind for its `needs`. An object that comes without a body is read."""

    objects: Sequence[tuple[ObjectRef, Resource | None]]


class UnreadableDependentsError(Exception):
    """A read has failed, and not for want of a right."""


class DataAtStake(msgspec.Struct):
    """For each object, the claims and the like that would be deleted with it, or why we cannot tell."""

    owned: dict[ObjectRef, list[Resource]] = msgspec.field(default_factory=dict)
    unknown: dict[ObjectRef, str] = msgspec.field(default_factory=dict)


def data_at_stake(going: Mapping[str, ObjectRef]) -> Steps[DataAtStake]:
    """`going` has the objects that would be deleted, by UID."""
    found = DataAtStake()
    for namespace in sorted({ref.namespace for ref in going.values()}):
        # A cluster-scoped object may own things in any namespace.
        lineage = yield from _list((_CLAIMS,) if namespace else (_CLAIMS, *_CLUSTER_DATA), namespace)
        deleted = lineage.deleted_with(going) - going.keys()
        doomed = [each for each in lineage.objects if uid_of(each) in deleted and _outlives_pods(each)]
        for data, owners in lineage.owners_above(doomed):
            for ref in (going[uid] for uid in owners if uid in going and going[uid].namespace == namespace):
                found.owned.setdefault(ref, []).append(data)

        suspects = [ref for ref in going.values() if ref.namespace == namespace and may_make_claims(ref)]
        if _CLAIMS[1] in lineage.forbidden:
            harmless = yield from _retaining_stateful_sets(suspects, namespace)
            why = "this account may not list persistentvolumeclaims" + ("" if namespace else " in all namespaces")
            found.unknown |= {ref: why for ref in suspects if ref.key not in harmless}
        for owner in lineage.unreadable:
            found.unknown |= dict.fromkeys(_may_own(suspects, owner), f"{_name(owner)} owns one and cannot be read")
    return found


def _may_own(suspects: list[ObjectRef], owner: Resource) -> list[ObjectRef]:
    """An operator's objects own others of its own group, or built-in ones."""
    group = group_of(text_at(owner, "apiVersion"))
    return [ref for ref in suspects if not is_built_in(ref.group) and (is_built_in(group) or ref.group == group)]


def _name(owner: Resource) -> str:
    return f"{text_at(owner, 'kind')}/{text_at(owner, 'name')}"


def _outlives_pods(claim: Resource) -> bool:
    """The claim of an ephemeral volume belongs to its pod, and goes whenever that is replaced."""
    owners = [(each.get("apiVersion"), each.get("kind")) for each in maps_at(claim, "metadata", "ownerReferences")]
    return not is_terminating(claim) and ("v1", "Pod") not in owners


def _retaining_stateful_sets(suspects: list[ObjectRef], namespace: str) -> Steps[set[ObjectKey]]:
    """A StatefulSet owns its claims only if its retention policy says so."""
    if not any(kind_of(ref) == STATEFUL_SET for ref in suspects):
        return set()
    lineage = yield from _list((("apps/v1", "StatefulSet"),), namespace)
    return {
        ObjectRef.of(each).key
        for each in lineage.objects
        if text_at(each, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") != "Delete"
    }


def live_users(namespace: str, leaving: Collection[str]) -> Steps[dict[ObjectKey, ObjectRef]]:
    """For each object that is referred to, a workload that does so. It leaves out `leaving` and their dependents."""
    lineage = yield from _list(_WORKLOADS, namespace)
    ending = [uid_of(each) for each in (*lineage.objects, *lineage.owners) if _takes_its_pods(each)]
    ignored = lineage.deleted_with({*leaving, *ending})
    users = [each for each in lineage.objects if uid_of(each) not in ignored and _may_run(each)]
    # Reversed, so that a Deployment is named rather than its pod.
    return dict(references_of(users[::-1]))


def references_of(users: Collection[Resource]) -> Iterator[tuple[ObjectKey, ObjectRef]]:
    return ((key, ObjectRef.of(user)) for user in users for key in needed_by(user))


def declared_needs(objects: Sequence[tuple[ObjectRef, Resource | None]]) -> Steps[DeclaredNeeds]:
    needs = yield from FindNeeds(objects)
    if isinstance(needs, Refused):
        raise UnreadableDependentsError(f"we cannot see what depends on it: {needs.message}")
    return needs


def read_needed(refs: Sequence[ObjectRef]) -> Steps[list[Resource | None]]:
    """One that we may not read counts as absent. An outage must not hide who owns it."""
    lives = (yield from Read(refs)) if refs else []
    for live in lives:
        if isinstance(live, Refused) and live.is_outage:
            raise UnreadableDependentsError(f"we cannot see what depends on it: {live.message}")
    return [None if isinstance(live, Refused) else live for live in lives]


def _takes_its_pods(resource: Resource) -> bool:
    return is_terminating(resource) and "orphan" not in texts_at(resource, "metadata", "finalizers")


def _may_run(workload: Resource) -> bool:
    match workload.get("kind"):
        case "Pod":
            return is_active(workload)
        case "Job":
            return not any(is_true(find_condition(workload, end)) for end in ("Complete", "Failed"))
        case "ReplicaSet":
            # A Deployment keeps the empty ones as its history.
            return bool(int_at(workload, "spec", "replicas")) or not maps_at(workload, "metadata", "ownerReferences")
    return True


def _list(kinds: tuple[tuple[str, str], ...], namespace: str) -> Steps[Lineage]:
    lineage = yield from ListWithOwners(kinds, namespace)
    if isinstance(lineage, Refused):
        raise UnreadableDependentsError(f"we cannot see what depends on it: {lineage.message}")
    return lineage

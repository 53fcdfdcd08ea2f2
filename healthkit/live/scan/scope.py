"""What a scan looks at: which namespaces, objects and types."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from healthkit.checks.evaluator import Evaluator, registry_of
from healthkit.cluster import ResourceType, best_versions
from healthkit.model.errors import HealthkitError
from healthkit.model.identity import ObjectRef, is_built_in
from healthkit.model.selectors import check_label_key, check_selector
from healthkit.model.silence import Silence
from healthkit.model.workloads import BUILT_IN_WORKLOADS, REPLICATION_CONTROLLER, workload_of

if TYPE_CHECKING:
    from healthkit.live.scan.recording import Recorder

GRACE_SECONDS = 300.0

# Without these, finding no problem says nothing.
_WORKLOAD_TYPES = {
    f"{each.kind.lower()}s.{each.group}".rstrip("."): each.kind
    for each in BUILT_IN_WORKLOADS
    if each is not REPLICATION_CONTROLLER
}


@dataclass(frozen=True, kw_only=True)
class Scope:
    """An empty `namespace` is the context's own.

    With `objects`, only they and what they own count, in whatever namespaces they are. `keeps` tells whether a
    namespace is this shard's; it is asked about "" for the cluster-scoped objects. The log and the changes of the
    `problem` whose id starts so are sought first, however many are worse.

    An object's owner is the value of its `owner_label`, or of its namespace's. With `owners`, only theirs count.
    A `recorder` keeps what the scan of a cluster reads, for a snapshot.
    """

    namespace: str = ""
    all_namespaces: bool = False
    selector: str = ""
    objects: frozenset[ObjectRef] | None = None
    keeps: Callable[[str], bool] | None = None
    grace: float = GRACE_SECONDS
    logs: bool = True
    problem: str = ""
    owner_label: str = ""
    owners: tuple[str, ...] = ()
    silences: tuple[Silence, ...] = ()
    recorder: "Recorder | None" = None

    def __post_init__(self) -> None:
        check_selector(self.selector)
        if not self.grace >= 0:
            raise HealthkitError(f"grace must be 0 seconds or more, not {self.grace}")
        if self.owner_label:
            check_label_key(self.owner_label)
        if self.owners and not self.owner_label:
            raise HealthkitError("nothing has an owner until a label is named: set `owner: {label: team}` in --config")
        if "" in self.owners:
            raise HealthkitError("the name of an owner is empty")

    def needs(self, type_name: str) -> bool:
        """Whether a scan that cannot list this type has not looked."""
        kinds = set(_WORKLOAD_TYPES.values())
        if self.objects is not None:
            kinds &= {ref.kind for ref in self.objects if is_built_in(ref.group)}
            kinds |= {"Pod"} if kinds else set()
        return _WORKLOAD_TYPES.get(type_name) in kinds

    def nothing_in(self, place: str) -> HealthkitError:
        namespace = f' in the namespace "{self.namespace}"' if self.namespace and not self.all_namespaces else ""
        selector = f" that match {self.selector}" if self.selector else ""
        return HealthkitError(f"{place} has no objects to scan{namespace}{selector}")

    def namespaces_for(self, type: ResourceType, default: str) -> list[str]:
        """Where to list a type. "" stands for the whole cluster."""
        if self.all_namespaces:
            return [""]
        if self.objects is None:
            return [self.namespace or default] if type.namespaced else []
        if type.namespaced:
            return sorted({ref.namespace for ref in self.objects} - {""})
        return [""] if any((ref.group, ref.kind) == (type.group, type.kind) for ref in self.objects) else []


def can_have_state(api_version: str, kind: str, evaluator: Evaluator) -> bool:
    """Whether a scan lists this kind. A built-in one needs a check, unless it is a workload or a plugin says so."""
    ref, registry = ObjectRef(api_version, kind, "", ""), registry_of(evaluator)
    if (scanned := registry.kinds.of(ref.group_kind).scanned) is not None:
        return scanned
    return not is_built_in(ref.group) or workload_of(ref) is not None or registry.has_check(ref.group_kind)


def scanned_labels(api_version: str, kind: str, evaluator: Evaluator) -> str:
    """The selector for those objects of a kind that a scan takes, though it leaves the kind out. Empty for none."""
    labels = registry_of(evaluator).kinds.of(ObjectRef(api_version, kind, "", "").group_kind).scanned_labels
    return "" if not labels or can_have_state(api_version, kind, evaluator) else labels


def types_with_state(served: Iterable[ResourceType], evaluator: Evaluator) -> list[ResourceType]:
    return [type for type in watchable(served) if can_have_state(type.api_version, type.kind, evaluator)]


def watchable(served: Iterable[ResourceType]) -> list[ResourceType]:
    """Each in its preferred version. The others are computed on request, as metrics and access reviews are."""
    return [type for type in best_versions(served) if {"list", "watch"} <= set(type.verbs)]

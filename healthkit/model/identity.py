"""Names one object, and tells built-in kinds from custom ones."""

from dataclasses import dataclass

from healthkit.model.built_in_kinds import GROUPS, KINDS_BY_GROUP
from healthkit.model.resource import Resource, text_at

# Our own name in an object's managedFields.
FIELD_MANAGER = "healthkit"
CRD_KIND = "CustomResourceDefinition"

# Group, kind, namespace and name: the same object under any API version.
ObjectKey = tuple[str, str, str, str]

CORE_KINDS = frozenset(KINDS_BY_GROUP[""])


def group_of(api_version: str) -> str:
    return api_version.rpartition("/")[0]


def is_built_in(group: str) -> bool:
    return group in GROUPS


def group_kind(resource: Resource) -> str:
    """`apps/Deployment`, or the bare kind for the core group: the name that checks are registered under."""
    group, kind = group_of(text_at(resource, "apiVersion")), text_at(resource, "kind")
    return f"{group}/{kind}" if group else kind


@dataclass(frozen=True, slots=True)
class ObjectRef:
    """Names one object. `namespace` is empty for a cluster-scoped one."""

    api_version: str
    kind: str
    namespace: str
    name: str

    @classmethod
    def of(cls, resource: Resource) -> "ObjectRef":
        metadata = resource.get("metadata")
        return cls(
            text_at(resource, "apiVersion"),
            text_at(resource, "kind"),
            text_at(metadata, "namespace"),
            text_at(metadata, "name"),
        )

    @property
    def group(self) -> str:
        return group_of(self.api_version)

    @property
    def group_kind(self) -> str:
        return f"{group}/{self.kind}" if (group := self.group) else self.kind

    @property
    def key(self) -> ObjectKey:
        """Equal for the same object under any API version."""
        return (self.group, self.kind, self.namespace, self.name)

    def __str__(self) -> str:
        return f"{self.kind}/{self.name}" if self.name else self.kind


def is_definition(resource: Resource) -> bool:
    return resource.get("kind") == CRD_KIND and ObjectRef.of(resource).group == "apiextensions.k8s.io"


def defined_kind(crd: Resource) -> tuple[str, str]:
    return text_at(crd, "spec", "group"), text_at(crd, "spec", "names", "kind")

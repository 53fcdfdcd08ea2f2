"""A type that the API server serves, and where its objects live."""

from dataclasses import dataclass, field
from urllib.parse import quote

from healthkit.cluster.errors import ApiError


@dataclass(frozen=True)
class ResourceType:
    api_version: str
    kind: str
    plural: str
    namespaced: bool
    has_status: bool = field(default=False, compare=False)
    singular: str = field(default="", compare=False)
    verbs: tuple[str, ...] = field(default=(), compare=False)
    short_names: tuple[str, ...] = field(default=(), compare=False)
    categories: tuple[str, ...] = field(default=(), compare=False)

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    @property
    def version(self) -> str:
        return self.api_version.rpartition("/")[2]

    @property
    def full_name(self) -> str:
        return f"{self.plural}.{self.group}" if self.group else self.plural

    def collection_path(self, namespace: str) -> str:
        scope = f"/namespaces/{_segment(namespace)}" if self.namespaced and namespace else ""
        return f"{version_path(self.api_version)}{scope}/{self.plural}"

    def object_path(self, namespace: str, name: str) -> str:
        if self.namespaced and not namespace:
            raise ApiError(400, "BadRequest", f"{self.kind}/{name} needs a namespace")
        return f"{self.collection_path(namespace)}/{_segment(name)}"


def version_path(api_version: str) -> str:
    group, _, version = api_version.rpartition("/")
    return f"/apis/{_segment(group)}/{_segment(version)}" if group else f"/api/{_segment(version)}"


def is_path_segment(name: str) -> bool:
    return name not in ("", ".", "..") and "/" not in name and "%" not in name


def _segment(name: str) -> str:
    # The server decodes a path before routing it, so quoting alone would let "web/status" address something else.
    if not is_path_segment(name):
        raise ApiError(
            400, "BadRequest", f'"{name}" is no valid name: it may not be empty, "." or "..", or hold / or %'
        )
    return quote(name, safe=":", errors="replace")

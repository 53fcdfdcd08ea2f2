"""Reads discovery documents, and finds types in them by the names that kubectl accepts."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from healthkit.cluster.errors import ClusterError, UnknownTypeError
from healthkit.cluster.types import ResourceType
from healthkit.model.resource import maps_at, text_at, texts_at


@dataclass(frozen=True, slots=True)
class Catalog:
    # By group version, in the server's order of preference: core first, and each group's best version first.
    versions: dict[str, list[ResourceType]]
    # Group versions whose types are unknown, with the cause.
    failing: dict[str, str] = field(default_factory=dict)

    @property
    def types(self) -> list[ResourceType]:
        return [each for types in self.versions.values() for each in types]

    def resolve(self, name: str) -> list[ResourceType]:
        resource, _, qualifier = name.lower().partition(".")
        types = self.types
        if found := _named(types, resource, qualifier):
            return [found]
        if members := _best_versions(each for each in types if name.lower() in each.categories):
            return members
        suspects = [each for each in self.failing if not qualifier or _qualifies(each, qualifier, loosely=True)]
        raise self._miss(f'resource type "{name}"', suspects, _suggestion(name, types))

    def preferred(self, group: str, kind: str) -> ResourceType:
        for each in self.types:
            if each.kind == kind and each.group == group:
                return each
        suspects = [each for each in self.failing if each.rpartition("/")[0] == group]
        raise self._miss(f"kind {kind} in {f'the group {group}' if group else 'the core group'}", suspects)

    def _miss(self, what: str, suspects: list[str], suggestion: str = "") -> ClusterError:
        if not suspects:
            return UnknownTypeError(f"the cluster has no {what}{suggestion}")
        causes = "; ".join(f"{each}: {self.failing[each]}" for each in suspects)
        return ClusterError(f"found no {what}, but discovery is incomplete ({causes}){suggestion}", transient=True)


def aggregated_types(api_version: str, version: dict[str, Any]) -> list[ResourceType]:
    return [
        ResourceType(
            api_version,
            text_at(entry, "responseKind", "kind"),
            text_at(entry, "resource"),
            entry.get("scope") == "Namespaced",
            any(each.get("subresource") == "status" for each in maps_at(entry, "subresources")),
            text_at(entry, "singularResource"),
            *_lists(entry),
        )
        for entry in maps_at(version, "resources")
        if text_at(entry, "responseKind", "kind")
    ]


def listed_types(api_version: str, document: dict[str, Any]) -> list[ResourceType]:
    entries = {text_at(entry, "name"): entry for entry in maps_at(document, "resources")}
    return [
        ResourceType(
            api_version,
            text_at(entry, "kind"),
            name,
            entry.get("namespaced") is True,
            f"{name}/status" in entries,
            text_at(entry, "singularName"),
            *_lists(entry),
        )
        for name, entry in entries.items()
        if "/" not in name
    ]


def listed_versions(document: dict[str, Any]) -> list[str]:
    """The group versions in a plain /api or /apis document."""
    names = texts_at(document, "versions")
    for group in maps_at(document, "groups"):
        versions = (group.get("preferredVersion"), *maps_at(group, "versions"))
        names += [text_at(version, "groupVersion") for version in versions]
    return [name for name in dict.fromkeys(names) if name]


def _lists(entry: dict[str, Any]) -> tuple[tuple[str, ...], tuple[str, ...], tuple[str, ...]]:
    return tuple(texts_at(entry, "verbs")), tuple(texts_at(entry, "shortNames")), tuple(texts_at(entry, "categories"))


def _named(types: list[ResourceType], resource: str, qualifier: str) -> ResourceType | None:
    # A full name beats a short one, and a whole group beats its beginning, as in `storageclass.storage`.
    for loosely in (False, True):
        scope = [each for each in types if not qualifier or _qualifies(each.api_version, qualifier, loosely=loosely)]
        for each in scope:
            if resource in (each.plural, each.singular or None, each.kind.lower()):
                return each
        for each in scope:
            if resource in each.short_names:
                return each
    return None


def _qualifies(api_version: str, qualifier: str, *, loosely: bool) -> bool:
    group, _, version = api_version.rpartition("/")
    return qualifier in (group, f"{version}.{group}") or (loosely and group.startswith(qualifier))


def _best_versions(types: Iterable[ResourceType]) -> list[ResourceType]:
    best: dict[str, ResourceType] = {}
    for each in types:
        best.setdefault(each.full_name, each)
    return list(best.values())


def _suggestion(name: str, types: list[ResourceType]) -> str:
    spellings: dict[str, str] = {}
    for each in types:
        for spelling in (each.full_name, each.plural, each.kind.lower(), *each.short_names):
            spellings.setdefault(spelling, each.full_name)
    near = dict.fromkeys(spellings[each] for each in difflib.get_close_matches(name.lower(), spellings, cutoff=0.75))
    return f"; did you mean {' or '.join(near)}?" if near else ""

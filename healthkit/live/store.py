"""The objects that an informer holds: merged from watches and direct reads in any order, and indexed."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from healthkit.diagnosis.selectors import matches_fields, matches_labels
from healthkit.live.reader import Listing, Query, selector_value
from healthkit.model.identity import FIELD_MANAGER
from healthkit.model.resource import Resource, int_at, map_at, maps_at, text_at, uid_of

# A deleted object is remembered for this long, so that a slow read cannot bring it back.
_GONE_SECONDS = 60.0
_LABEL_EQUALITY = re.compile(r"(?:^|,)([\w./-]+=[\w.-]*)(?=,|$)")
_EVENT_SUBJECT = re.compile(r"involvedObject\.name=([^,\\]+)(?=,|$)")
_ANY = ""

Name = tuple[str, str]


@dataclass(frozen=True, slots=True)
class CachedObject:
    """What is known of one name. With `gone` or an `error`, `resource` is its last known state, if there is one."""

    resource: Resource | None
    gone: bool = False
    error: str = ""


@dataclass(slots=True)
class _Entry:
    resource: Resource
    updated: float
    gone: bool = False
    # The resourceVersion at which it was known to be gone. A 404 gives none.
    gone_at: int | None = None


class Store:
    """Not thread-safe. The methods that change it return the objects that changed, in their old and new states.

    `started` is when a read began and `now` when its answer came. They decide where versions cannot be compared.
    """

    def __init__(self) -> None:
        self._entries: dict[Name, _Entry] = {}
        self._index: dict[str, set[Name]] = defaultdict(set)

    def __len__(self) -> int:
        return len(self._entries)

    def select(self, query: Query, *, known_to_match: bool = False) -> list[Resource]:
        """`known_to_match` says that the server chose all the store's objects by this very query."""
        names = self._index.get(_ANY, ()) if known_to_match else self._candidates(query)
        found = (self._entries[name].resource for name in sorted(names))
        return [resource for resource in found if known_to_match or matches(query, resource)]

    def get(self, query: Query) -> CachedObject:
        entry = self._entries.get((query.namespace, query.name))
        return CachedObject(entry.resource, entry.gone) if entry else CachedObject(None, gone=True)

    def put(self, resource: Resource, *, started: float, now: float, deleted: bool = False) -> list[Resource]:
        name, version = _name_of(resource), _version_of(resource)
        old = self._entries.get(name)
        new = _Entry(_trimmed(resource), now, deleted, version if deleted else None)
        if old:
            known = _version_of(old.resource)
            if version is None or known is None:
                # Some aggregated APIs have versions that are no numbers.
                if started < old.updated or (new.resource, deleted) == (old.resource, old.gone):
                    return []
            elif version < known or (version == known and (old.gone or not deleted)):
                return []
            # A late event may tell how an object ended, but cannot bring it back.
            if old.gone and not deleted and _predates_deletion(resource, old):
                new.gone, new.gone_at = True, old.gone_at
            self._unindex(name, old.resource)
        self._entries[name] = new
        if not new.gone:
            for key in index_keys(new.resource):
                self._index[key].add(name)
        return [old.resource, new.resource] if old else [new.resource]

    def merge(
        self, query: Query, listing: Listing, *, started: float, now: float, known_to_match: bool = False
    ) -> list[Resource]:
        """Takes in a direct read. What the query would have found, and did not, is gone."""
        version = int(listing.version) if listing.version.isascii() and listing.version.isdigit() else None
        listed = set(map(_name_of, listing.items))
        changed = []
        for resource in self.select(query, known_to_match=known_to_match):
            name, known = _name_of(resource), _version_of(resource)
            entry = self._entries[name]
            is_newer = started < entry.updated if version is None or known is None else version < known
            if name not in listed and not is_newer:
                entry.gone, entry.gone_at, entry.updated = True, version, now
                self._unindex(name, resource)
                changed.append(resource)
        return changed + [each for item in listing.items for each in self.put(item, started=started, now=now)]

    def forget_deleted(self, now: float) -> None:
        self._entries = {
            name: entry
            for name, entry in self._entries.items()
            if not entry.gone or now - entry.updated < _GONE_SECONDS
        }

    def _candidates(self, query: Query) -> set[Name]:
        return min((self._index.get(key, set()) for key in query_keys(query)), key=len)

    def _unindex(self, name: Name, resource: Resource) -> None:
        for key in index_keys(resource):
            if key in self._index:
                self._index[key].discard(name)
                if not self._index[key]:
                    del self._index[key]


def matches(query: Query, resource: Resource) -> bool:
    namespace, name = _name_of(resource)
    if query.namespace not in ("", namespace) or query.name not in ("", name):
        return False
    return (not query.labels or matches_labels(resource, query.labels)) and (
        not query.fields or matches_fields(resource, query.fields)
    )


def index_keys(resource: Resource) -> Iterator[str]:
    yield _ANY
    yield f"name {text_at(resource, 'metadata', 'name')}"
    yield f"namespace {text_at(resource, 'metadata', 'namespace')}"
    yield from (f"{key}={value}" for key, value in map_at(resource, "metadata", "labels").items())
    if subject := text_at(resource, "involvedObject", "name"):
        yield f"about {selector_value(subject)}"


def query_keys(query: Query) -> list[str]:
    """Index keys that each of the query's objects has. The narrowest is likely to be first."""
    keys = [f"name {query.name}"] if query.name else []
    keys += [f"about {name}" for name in _EVENT_SUBJECT.findall(query.fields)]
    keys += _LABEL_EQUALITY.findall(query.labels)
    return [*keys, f"namespace {query.namespace}" if query.namespace else _ANY]


def _predates_deletion(resource: Resource, deleted: _Entry) -> bool:
    version = _version_of(resource)
    # Under a label selector the same object can leave and come back, so the version decides where there is one.
    if version is not None and deleted.gone_at is not None:
        return version <= deleted.gone_at
    return uid_of(resource) == uid_of(deleted.resource)


def _trimmed(resource: Resource) -> Resource:
    """Drops the field lists of pods, ReplicaSets and Events that others made: half their size, and never read."""
    managed = maps_at(resource, "metadata", "managedFields")
    made_by_others = resource.get("kind") in ("Pod", "ReplicaSet", "Event", "ControllerRevision")
    if not managed or not made_by_others or any(entry.get("manager") == FIELD_MANAGER for entry in managed):
        return resource
    if resource["kind"] != "Event" and not maps_at(resource, "metadata", "ownerReferences"):
        return resource
    metadata = {key: value for key, value in resource["metadata"].items() if key != "managedFields"}
    return {**resource, "metadata": metadata}


def _name_of(resource: Resource) -> Name:
    return text_at(resource, "metadata", "namespace"), text_at(resource, "metadata", "name")


def _version_of(resource: Resource) -> int | None:
    return int_at(resource, "metadata", "resourceVersion")

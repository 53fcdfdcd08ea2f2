"""Compares two reads of one object."""

from healthkit.model.identity import FIELD_MANAGER
from healthkit.model.resource import Resource, dig, int_at, maps_at, text_at, uid_of


def is_older(read: Resource, than: Resource) -> bool:
    """Resource versions order the writes to one kind. Where an API makes them opaque, generations have to do."""
    versions = [int_at(each, "metadata", "resourceVersion") for each in (read, than)]
    if versions[0] is not None and versions[1] is not None:
        return versions[0] < versions[1]
    if uid_of(read) != uid_of(than):
        return text_at(read, "metadata", "creationTimestamp") <= text_at(than, "metadata", "creationTimestamp")
    return (int_at(read, "metadata", "generation") or 0) < (int_at(than, "metadata", "generation") or 0)


def status_written_since(read: Resource, applied: Resource) -> bool:
    return read.get("status") != applied.get("status")


def status_predates_our_write(resource: Resource) -> bool:
    """Whether the status was last written before we last changed the object, by the server's own record."""
    entries = maps_at(resource, "metadata", "managedFields")
    ours = [text_at(entry, "time") for entry in entries if entry.get("manager") == FIELD_MANAGER]
    status = [text_at(entry, "time") for entry in entries if dig(entry, "fieldsV1", "f:status") is not None]
    return bool(ours and status) and max(status) < max(ours)

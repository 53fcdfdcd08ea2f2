"""Whether something was changed lately. What has long been so is taken as meant, however odd it looks."""

from datetime import datetime, timedelta

from healthkit import DiagnosisContext
from healthkit.toolkit import SETTLE_SECONDS, Resource, created, maps_at, parse_time, text_at

from ..changes.edits import writes_to

_RECENT = timedelta(hours=6)


def is_recent(moment: datetime | None, context: DiagnosisContext) -> bool:
    return moment is not None and not context.is_surely_past(moment + _RECENT)


def written_at(resource: Resource, *field: str) -> datetime | None:
    """The last write that may have set that field."""
    writes = (write.time for write in writes_to(resource) if write.fields.has(*field))
    return max(filter(None, (parse_time(created(resource)), *writes)), default=None)


def changed_at(resource: Resource, *field: str, after: Resource | None = None) -> datetime | None:
    """The same, unless it came with the install of the object, or of `after`."""
    # Most objects were never edited, and this tells so without reading their fields.
    entries = (each for each in maps_at(resource, "metadata", "managedFields") if each.get("subresource") != "status")
    if not after and len({created(resource), *(text_at(each, "time") for each in entries)}) == 1:
        return None
    last, installed = written_at(resource, *field), parse_time(created(after or resource))
    return last if last and installed and (last - installed).total_seconds() >= SETTLE_SECONDS else None

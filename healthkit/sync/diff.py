"""Shows how an object would change, without the values of a Secret."""

import difflib

import yaml

from healthkit.live.redaction import is_secret
from healthkit.model.resource import Resource, map_at
from healthkit.sync.apply.validation import content
from healthkit.sync.marks import APP_LABEL, HELD_TTL, OWNER, TTL_FIELD

# The last of these holds a whole copy of the manifest, a Secret's values included.
_HIDDEN = {APP_LABEL, OWNER, HELD_TTL, "kubectl.kubernetes.io/last-applied-configuration"}


class _Dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
    """Writes a file within a ConfigMap line by line, so that the diff shows only the lines that change."""

    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> object:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def diff(live: Resource | None, result: Resource | None, manifest: Resource) -> str:
    """A new object is shown as its manifest, which is shorter than what the server would make of it."""
    if live is not None and result is None:
        return ""
    before = _shown(live) if live else {}
    after = _shown(result if live and result else manifest)
    if is_secret(manifest):
        before, after = _masked(before, after)
        for shown in (before, after):
            _mask_foreign_annotations(shown, manifest)
    if before == after:
        return ""
    lines = difflib.unified_diff(_lines(before), _lines(after), "live", "planned", lineterm="")
    return "\n".join(lines)


def _shown(resource: Resource) -> Resource:
    shown = content(resource)
    metadata = shown["metadata"]
    if (held := str(map_at(metadata, "annotations").get(HELD_TTL))).isdecimal():
        shown["spec"] = {**map_at(shown, "spec"), TTL_FIELD: int(held)}
    for field in ("labels", "annotations"):
        visible = {key: value for key, value in map_at(metadata, field).items() if key not in _HIDDEN}
        metadata.pop(field, None)
        if visible:
            metadata[field] = visible
    return shown


def _masked(before: Resource, after: Resource) -> tuple[Resource, Resource]:
    masked_before, masked_after = dict(before), dict(after)
    for field in ("data", "stringData"):
        old, new = map_at(before, field), map_at(after, field)
        if field in before:
            masked_before[field] = dict.fromkeys(old, "***")
        if field in after:
            masked_after[field] = {key: "***" if old.get(key, new[key]) == new[key] else "*** (changed)" for key in new}
    return masked_before, masked_after


def _mask_foreign_annotations(shown: Resource, manifest: Resource) -> None:
    """Other tools keep their own copies of the manifest in annotations, under names that we cannot know."""
    annotations = map_at(shown, "metadata", "annotations")
    for key in annotations.keys() - map_at(manifest, "metadata", "annotations").keys():
        annotations[key] = "***"


def _lines(resource: Resource) -> list[str]:
    text: str = yaml.dump(resource, Dumper=_Dumper, allow_unicode=True, width=2**16) if resource else ""
    return text.splitlines()

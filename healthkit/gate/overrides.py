"""Flags that stand in for our annotations, for people who cannot edit a vendor's chart."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

from healthkit.model import annotations
from healthkit.model.identity import ObjectRef
from healthkit.model.resource import Resource, annotation, text_at, with_annotations


def selects(pattern: str, kind: str, name: str) -> bool:
    """`KIND` or `KIND/NAME`, the kind in any case, either part with `*` wildcards."""
    kind_pattern, _, name_pattern = pattern.partition("/")
    return fnmatchcase(kind.lower(), kind_pattern.lower()) and fnmatchcase(name, name_pattern or "*")


@dataclass(frozen=True)
class Override:
    """Has the objects that `pattern` selects judged as if they carried the annotation. It is never applied."""

    pattern: str
    annotation: str
    value: str

    def matches(self, resource: Resource) -> bool:
        # A flag for all objects does not undo the skip that one of them asks for.
        if (
            self.pattern == "*"
            and self.annotation == annotations.GATE
            and annotation(resource, annotations.GATE) == "skip"
        ):
            return False
        name = ObjectRef.of(resource).name or text_at(resource, "metadata", "generateName")
        return selects(self.pattern, text_at(resource, "kind"), name)


def overrides_for(
    skip_gate: Iterable[str] = (),
    require_status: Iterable[str] = (),
    timeout_for: Mapping[str, float] | None = None,
    address_optional: bool = False,
) -> list[Override]:
    overrides = [Override(pattern, annotations.GATE, "require-status") for pattern in patterns(require_status)]
    overrides += [Override(pattern, annotations.GATE, "skip") for pattern in patterns(skip_gate)]
    overrides += [
        Override(pattern, annotations.TIMEOUT, f"{seconds:f}".rstrip("0").rstrip(".") + "s")
        for pattern, seconds in (timeout_for or {}).items()
    ]
    if address_optional:
        overrides += [Override(kind, annotations.ADDRESS, "optional") for kind in annotations.ADDRESSED_KINDS]
    return overrides


def patterns(given: Iterable[str]) -> tuple[str, ...]:
    """One pattern is iterable too, letter by letter."""
    return (given,) if isinstance(given, str) else tuple(given)


def overridden(resource: Resource, overrides: Iterable[Override]) -> Resource:
    extra = {each.annotation: each.value for each in overrides if each.matches(resource)}
    return with_annotations(resource, extra) if extra else resource


def unused(overrides: Iterable[Override], resources: list[Resource]) -> list[str]:
    """A warning for each that names an object which is not there: most likely a typo."""
    return [
        f"no object matches {each.pattern}, so {each.annotation}={each.value} is set on nothing"
        for each in overrides
        if "/" in each.pattern and not any(each.matches(resource) for resource in resources)
    ]

"""Tells a misspelt kind from one that is not installed. Both have no objects, so a check would pass over either."""

import re

from healthkit.checks.yaml_node import suggest
from healthkit.model.built_in_kinds import KINDS_BY_GROUP
from healthkit.model.identity import group_of, is_built_in
from healthkit.model.view import View, ViewOfKinds
from healthkit.model.workloads import BUILT_IN_WORKLOADS

API_VERSION = re.compile(r"([a-z0-9][a-z0-9.-]*/)?v[0-9][a-z0-9]*")
KIND = re.compile(r"[A-Za-z][A-Za-z0-9-]*")

# Other groups gain kinds from one release to the next.
_KINDS_BY_GROUP = {group: KINDS_BY_GROUP[group] for group in ("", "apps", "batch")}
_WELL_KNOWN = [(group, kind) for group, kinds in _KINDS_BY_GROUP.items() for kind in kinds]


def known_mistake(api_version: str, kind: str) -> str:
    """What is wrong with this type on any cluster. Empty if it may exist."""
    known = _KINDS_BY_GROUP.get(group_of(api_version))
    if known is None and is_built_in(group_of(api_version)) and kind[0].islower():
        return f"{api_version} has no kind {kind}; spell it as a manifest does"
    if known is None or kind in known:
        return ""
    home = next((each.api_version for each in BUILT_IN_WORKLOADS if each.kind == kind), "")
    return f"{api_version} has no kind {kind}; {f'its apiVersion is {home}' if home else suggest(kind, known)}"


def likely_mistake(api_version: str, kind: str, view: View) -> str:
    """For a type of which no object was found: whether it is not installed, and nearly the name of one that is."""
    group = group_of(api_version)
    if group in _KINDS_BY_GROUP or not isinstance(view, ViewOfKinds) or view.has_kind(api_version, kind):
        return ""
    # Of Kubernetes' own kinds, only Event is in two groups.
    is_unique = is_built_in(group) and kind != "Event"
    for its_group, its_kind in (*view.kinds(), *_WELL_KNOWN):
        if its_group == group and is_nearly(kind.lower(), its_kind.lower()):
            return f"{api_version} has no kind {kind}; did you mean {its_kind}?"
        if its_kind == kind and (is_nearly(group, its_group) or (is_unique and is_built_in(its_group))):
            return f"{api_version} has no kind {kind}; it is in {f'the group {its_group}' if its_group else 'v1'}"
    return ""


def is_nearly(written: str, real: str) -> bool:
    """The same, its plural, or one slip of a key away. A digit is no slip: BucketV2 is not BucketV1."""
    if written in (real, f"{real}es", f"{real[:-1]}ies"):
        return True
    while written and written[0] == real[:1]:
        written, real = written[1:], real[1:]
    while written and written[-1] == real[-1:]:
        written, real = written[:-1], real[:-1]
    is_slip = max(len(written), len(real)) == 1 or (len(written) == 2 and written == real[::-1])
    return is_slip and not (written + real).isdigit()

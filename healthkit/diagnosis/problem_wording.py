"""What a scan's text and the server's page both say of a problem: its subject, its reach and its changes."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from healthkit.model.change import Change
from healthkit.model.identity import ObjectRef
from healthkit.model.phrases import first_names
from healthkit.model.problems import Problem
from healthkit.model.times import format_duration
from healthkit.model.workloads import workload_of

_MOST_NAMED, _MOST_FIELDS = 3, 4
_TEMPLATE = r"^spec\.(jobTemplate\.spec\.)?template\.(spec\.)?"


def subject_of(problem: Problem) -> ObjectRef:
    return problem.workload or problem.root.object


def others_affected(problem: Problem) -> list[ObjectRef]:
    return [ref for ref in problem.affected if ref.key not in (subject_of(problem).key, problem.root.object.key)]


def root_prefix(problem: Problem) -> str:
    """What is said of a pod holds for its workload. Anything else that the workload uses is named first."""
    root = problem.root
    is_named = root.object.key == subject_of(problem).key or root.missing or workload_of(root.object)
    return "" if is_named else f"{root.object}: "


def edits_in(changes: Sequence[Change]) -> list[list[Change]]:
    """The changes of one write, together."""
    edits = defaultdict(list)
    for change in changes:
        edits[change.object, change.time, change.by].append(change)
    return list(edits.values())


def edit_in_words(edit: list[Change], subject: ObjectRef) -> str:
    first = edit[0]
    place = "" if first.object.key == subject.key else f"{first.object} "
    author = f", by {first.by}" if first.by else ""
    return f"{place}{first_names(list(map(_change_in_words, edit)), _MOST_FIELDS)}{author}"


def lead_in_words(change: Change, problem: Problem) -> str:
    """`20s before`. Empty if it is not known when the problem began."""
    if not problem.is_since_exact:
        return ""
    lead = round((problem.since - change.time).total_seconds())
    return f"{format_duration(abs(lead))} {'before' if lead > 0 else 'after it began'}" if lead else "as it began"


def _change_in_words(change: Change) -> str:
    field = re.sub(r"^containers\[([^]]*)\]\.(resources\.)?", r"\1's ", re.sub(_TEMPLATE, "", change.field))
    if field.endswith("*"):
        return "written (which field is not recorded)" if field == "*" else f"something in {field[:-2]}"
    if field.endswith("}"):
        return f"one or more of {field}"
    before, after = (value if value is None else value or "(none)" for value in (change.before, change.after))
    if before and after:
        return f"{field} {before} to {after}"
    return f"{field} set to {after}" if after else f"{field} was {before}" if before else field


def affected_in_words(affected: Sequence[ObjectRef]) -> str:
    """`Deployment/api, Deployment/web in shop`, or `60 Deployments in shop (a, b, c and 57 more)`."""
    namespaces = sorted({ref.namespace for ref in affected} - {""})
    if len(affected) <= _MOST_NAMED:
        if len({ref.namespace for ref in affected}) > 1:
            return ", ".join(f"{ref} in {ref.namespace}" if ref.namespace else str(ref) for ref in affected)
        return ", ".join(map(str, affected)) + "".join(f" in {namespace}" for namespace in namespaces)
    kinds = ", ".join(_several(count, kind) for kind, count in Counter(ref.kind for ref in affected).most_common())
    place = f" in {len(namespaces)} namespaces" if len(namespaces) > 2 else f" in {' and '.join(namespaces)}"
    names = [f"{ref.namespace}/{ref.name}" if len(namespaces) > 1 and ref.namespace else ref.name for ref in affected]
    return f"{kinds}{place if namespaces else ''} ({first_names(names, _MOST_NAMED)})"


def _several(count: int, kind: str) -> str:
    if count == 1:
        return f"1 {kind}"
    if kind.endswith("y") and kind[-2:-1] not in "aeou":
        return f"{count:,} {kind[:-1]}ies"
    return f"{count:,} {kind}{'es' if kind.endswith(('s', 'x', 'ch')) else 's'}"

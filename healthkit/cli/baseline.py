"""Compares a scan with the JSON of an earlier one."""

import json
from collections import defaultdict

import msgspec

from healthkit.manifests.text import PipeLimit, decode, read_manifest_bytes
from healthkit.model import json_types as form
from healthkit.model.errors import InputError
from healthkit.model.identity import ObjectKey, ObjectRef
from healthkit.model.problems import EVERY_TYPE, Problem, Problems
from healthkit.model.verdict import Severity

_REMEDY = "a baseline is what `healthkit scan -o json` printed"
_GZIP = b"\x1f\x8b"


class _Earlier(msgspec.Struct):
    id: str
    cluster: str
    severity: Severity
    reason: str
    affected: list[form.Object]

    @property
    def keys(self) -> set[ObjectKey]:
        return {ObjectRef(it["apiVersion"], it["kind"], it["namespace"], it["name"]).key for it in self.affected}


class Baseline(msgspec.Struct, rename="camel"):
    """What was silenced then is left out, so that it is news when its silence ends."""

    version: int
    scanned: int
    skipped: list[form.Skipped]
    problems: list[_Earlier]
    # None in the JSON of a release that made its ids otherwise.
    too_new: int | None = None


def read_baseline(file: str) -> Baseline:
    if (content := read_manifest_bytes(file, PipeLimit())).startswith(_GZIP):
        raise InputError(f"it is compressed; {_REMEDY}. To get that from a snapshot, add -f", file)
    if not (text := decode(content, file)).strip():
        raise InputError("it is empty; a scan whose output goes to its own baseline empties that first", file)
    try:
        baseline = msgspec.convert(json.loads(text), Baseline)
    except json.JSONDecodeError as error:
        raise InputError(f"not one JSON document ({error.msg}); {_REMEDY}", file, error.lineno) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"not the JSON of a scan ({error}); {_REMEDY}", file) from None
    if baseline.version != 1:
        raise InputError(f"version {baseline.version} of a scan's JSON cannot be read here", file)
    return baseline


def compare(baseline: Baseline, problems: Problems) -> form.Comparison:
    """A problem is worse if it has become critical, or reaches an object that it did not."""
    by_id = {each.id: each for each in baseline.problems}
    by_object = defaultdict(list)
    for earlier in baseline.problems if baseline.too_new is None else ():
        for key in earlier.keys:
            by_object[earlier.cluster, earlier.reason, key].append(earlier)

    def earlier_forms(problem: Problem) -> list[_Earlier]:
        alike = (it for ref in problem.affected for it in by_object.get((problem.cluster, problem.reason, ref.key), ()))
        return list({each.id: each for each in (*alike, by_id.get(problem.id)) if each}.values())

    result: form.Comparison = {"new": [], "worse": [], "resolved": [], "notRead": []}
    lasting: set[str] = set()
    for problem in (*problems, *problems.silenced):
        before = earlier_forms(problem)
        lasting.update(each.id for each in before)
        if problem.silence:
            continue
        has_spread = {ref.key for ref in problem.affected}.difference(*(each.keys for each in before))
        was_critical = any(each.severity is Severity.CRITICAL for each in before)
        if not before:
            result["new"].append(problem.id)
        elif has_spread or (problem.severity is Severity.CRITICAL and not was_critical):
            result["worse"].append(problem.id)
    # What the baseline could not read either was not needed to find its problems.
    unread_then = {(each["cluster"], each["type"]) for each in baseline.skipped if each["type"] != EVERY_TYPE}
    blind = {each.cluster for each in problems.skipped if (each.cluster, each.type) not in unread_then}
    for earlier in baseline.problems:
        if earlier.id not in lasting:
            was_read = not blind & {earlier.cluster, ""} and all(
                _was_judged(earlier.cluster, key, problems) for key in earlier.keys
            )
            result["resolved" if was_read else "notRead"].append(earlier.id)
    return result


def _was_judged(cluster: str, key: ObjectKey, problems: Problems) -> bool:
    """An object that has gone from a place that was scanned counts too."""
    is_there = not problems.places.isdisjoint({(cluster, "*"), (cluster, key[2])})
    return is_there and (cluster, key) not in problems.unjudged

"""Measures the generic check on real CRDs, moved to a group that no check knows.

Which CRDs count, and what a good status looks like, is decided here by simpler rules than the check's own.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from healthkit import Evaluator, InputError, Status
from healthkit.manifests import iter_manifests
from healthkit.model.identity import is_definition
from healthkit.model.resource import Resource, dig, map_at, maps_at
from tests.conformance.measure import Result

_GROUP = "unknown.example.com"
_GUESSES = ("NoStatus", "UnreadStatus")
_READINESS = re.compile(r"(ready|phase|status|state|health|healthy|succeeded|complete|synced)$", re.IGNORECASE)
_CONDITION = re.compile(r"""(.*)\[\?\(\s*@\.type\s*==\s*['"](.+)['"]\s*\)\]""")
_GOOD_VALUES = ("ready", "succeeded", "completed", "complete", "healthy", "available", "running", "active", "true")


def measure_definitions(folder: Path) -> tuple[list[Result], list[Result]]:
    """The verdicts on a new object of each kind, and on one that has a good value in each readiness column."""
    crds = {each.resource["metadata"]["name"]: each.resource for each in iter_manifests([folder])}
    new, ready = [], []
    for name, crd in crds.items():
        if not is_definition(crd):
            continue
        evaluator = Evaluator(definitions=[{**crd, "spec": {**crd["spec"], "group": _GROUP}}])
        version = next(each for each in crd["spec"]["versions"] if each.get("storage"))
        root, kind = map_at(version, "schema", "openAPIV3Schema"), crd["spec"]["names"]["kind"]
        bare = {"apiVersion": f"{_GROUP}/{version['name']}", "kind": kind, "metadata": {"name": "a", "generation": 1}}
        if _has_no_status(root):
            new.append(_result(name, evaluator, [bare], Status.HEALTHY))
        elif columns := list(_readiness_columns(version)):
            new.append(_result(name, evaluator, [bare], Status.PROGRESSING))
            ready.append(_result(name, evaluator, _ready_objects(bare, root, columns), Status.HEALTHY))
    if not new:
        raise InputError("it holds no CRD with a readiness column or without a status", str(folder))
    return new, ready


def _result(name: str, evaluator: Evaluator, objects: list[Resource], expected: Status) -> Result:
    verdicts = [evaluator.evaluate(each) for each in objects]
    right = [verdict for verdict in verdicts if verdict.status is expected and verdict.reason not in _GUESSES]
    return Result(name, "", expected, (right or verdicts)[0], bool(right))


def _has_no_status(root: Resource) -> bool:
    status = dig(root, "properties", "status")
    if status is None:
        return bool(root) and not root.get("x-kubernetes-preserve-unknown-fields")
    return status.get("type") == "object" and set(status) <= {"type", "description", "nullable"}


def _readiness_columns(version: Resource) -> Iterator[Resource]:
    for column in maps_at(version, "additionalPrinterColumns"):
        if column["jsonPath"].startswith(".status.") and _READINESS.search(column["name"]):
            yield column


def _ready_objects(bare: Resource, root: Resource, columns: list[Resource]) -> list[Resource]:
    """One object; or, where an enum has none of the usual good values, one for each of its values."""
    objects = []
    for choice in range(10):
        resource = {**bare, "status": {"observedGeneration": 1}}
        for column in columns:
            _fill(resource, root, column, choice)
        objects.append(resource)
    return objects


def _fill(resource: Resource, root: Resource, column: Resource, choice: int) -> None:
    condition = _CONDITION.match(column["jsonPath"])
    *parents, field = (condition[1] if condition else column["jsonPath"].partition("[")[0]).strip(".").split(".")
    holder, schema = resource, root
    for name in parents:
        holder, schema = holder.setdefault(name, {}), map_at(schema, "properties", name)
    schema = map_at(schema, "properties", field)
    if "[" in column["jsonPath"]:
        holder.setdefault(field, []).append({"type": condition[2] if condition else "Ready", "status": "True"})
    elif values := schema.get("enum"):
        usual = [value for good in _GOOD_VALUES for value in values if str(value).lower() == good]
        holder[field] = usual[0] if usual else values[choice % len(values)]
    else:
        holder[field] = {"boolean": True, "integer": 1, "number": 1}.get(schema.get("type", column["type"]), "Ready")

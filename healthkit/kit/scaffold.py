"""Writes a first check for a kind, and its first cases, from a real object, from its CRD, or from both."""

import re
from pathlib import Path
from typing import Any

from healthkit.checks.definitions import Definitions, lookup_among
from healthkit.checks.entry import Context
from healthkit.checks.lua import LuaScript
from healthkit.checks.rules import read_rules
from healthkit.checks.sources.tree import CHECK_FILES, is_group
from healthkit.kit.cases import TEST_FILE
from healthkit.kit.draft import PLAIN_WORDS, Draft, as_lua, as_rules, draft_for, nested
from healthkit.kit.yaml_out import to_yaml
from healthkit.model.errors import HealthkitError, InputError
from healthkit.model.identity import CORE_KINDS, ObjectRef, defined_kind
from healthkit.model.resource import Resource, dig, int_at, maps_at, text_at
from healthkit.model.times import utc_now
from healthkit.model.verdict import Status

_LEFT_OUT = "(left out)"


def scaffold(resource: Resource | None, crd: Resource | None, root: Path, *, rules: bool = False) -> list[Path]:
    """Returns the files that it wrote. It writes none if any is there already."""
    subject = resource or _object_of(crd or {})
    folder = _folder_for(subject, root)
    draft = draft_for(subject, Definitions(lookup_among([crd] if crd else [])))
    name, code = ("health.yaml", as_rules(draft)) if rules else ("health.lua", as_lua(draft))
    bare = {"apiVersion": subject["apiVersion"], "kind": subject["kind"], "metadata": {"name": "new"}}
    cases: list[dict[str, Any]] = [{"name": "it has no status yet", "input": bare}]
    if crd and draft.path:
        cases.append({"name": "it is ready", "input": {**bare, **nested(draft.path, _good_value(draft))}})
    for case in cases:
        case["healthStatus"] = _answer(name, code, case["input"])
    data = {}
    if resource:
        example = _what_is_read(resource, draft)
        cases.insert(0, {"inputPath": "testdata/example.yaml", "healthStatus": _answer(name, code, example)})
        data[folder / "testdata" / "example.yaml"] = to_yaml(example)
    return _write(folder, {folder / name: code, folder / TEST_FILE: to_yaml({"tests": cases}), **data})


def _write(folder: Path, files: dict[Path, str]) -> list[Path]:
    for path in (*(folder / name for name in CHECK_FILES), *files):
        if path.exists() or path.is_symlink():
            raise InputError("exists already, so nothing was written", str(path))
    try:
        for path, text in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("x", encoding="utf-8", newline="\n") as file:
                file.write(text)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", str(error.filename or folder)) from error
    return list(files)


def _folder_for(resource: Resource, root: Path) -> Path:
    """The names come from a file, so they must not be able to lead out of `root`."""
    ref = ObjectRef.of(resource)
    known_group = is_group(ref.group) and "_" not in ref.group if ref.group else ref.kind in CORE_KINDS
    if not (ref.api_version and known_group and re.fullmatch(r"[A-Za-z][A-Za-z0-9-]*", ref.kind)):
        raise HealthkitError(f"{ref.api_version!r} and {ref.kind!r} are not the apiVersion and kind of a resource")
    return root / ref.group / ref.kind


def _object_of(crd: Resource) -> Resource:
    versions = [each for each in maps_at(crd, "spec", "versions") if each.get("served", True)]
    version = next((each for each in versions if each.get("storage")), versions[-1] if versions else None)
    group, kind = defined_kind(crd)
    if not (group and kind and text_at(version, "name")):
        raise HealthkitError(f"{ObjectRef.of(crd)} needs spec.group, spec.names.kind and a version that is served")
    return {"apiVersion": f"{group}/{text_at(version, 'name')}", "kind": kind}


def _good_value(draft: Draft) -> object:
    if draft.conditions:
        return [{"type": name, "status": "True"} for name in draft.conditions]
    return next((value for value, status in draft.states.items() if status is Status.HEALTHY), 1)


def _what_is_read(resource: Resource, draft: Draft) -> Resource:
    """A case is committed, and any field may hold a secret. So it gets only what the check reads, and no free text."""
    example: Resource = {"apiVersion": resource["apiVersion"], "kind": resource["kind"]}
    example["metadata"] = {"name": text_at(resource, "metadata", "name") or "example"}
    if isinstance(resource.get("status"), dict) and draft.path:
        example["status"] = {}
    for path in filter(None, [("metadata", "generation"), ("status", draft.generation), draft.wanted]):
        _put(example, path, int_at(resource, *path))
    if draft.conditions:
        read = [each for each in maps_at(resource, *draft.path) if each.get("type") in draft.conditions]
        _put(example, draft.path, list(map(_condition_without_text, read)) or None)
    elif draft.wanted:
        _put(example, draft.path, int_at(resource, *draft.path))
    elif draft.path:
        value = dig(resource, *draft.path)
        _put(example, draft.path, value if isinstance(value, str) and value in draft.states else _without_text(value))
    return example


def _condition_without_text(condition: dict[str, Any]) -> dict[str, Any]:
    kept = {
        "type": condition["type"],
        "status": _without_text(condition.get("status")),
        "reason": _without_text(text_at(condition, "reason") or None),
        "message": _LEFT_OUT if condition.get("message") else None,
        "observedGeneration": int_at(condition, "observedGeneration"),
    }
    return {name: value for name, value in kept.items() if value is not None}


def _without_text(value: object) -> object:
    is_plain = value is None or isinstance(value, bool) or (isinstance(value, str) and PLAIN_WORDS.fullmatch(value))
    return value if is_plain or value == "" else _LEFT_OUT


def _put(holder: dict[str, Any], path: tuple[str, ...], value: object) -> None:
    if value is not None:
        for name in path[:-1]:
            holder = holder.setdefault(name, {})
        holder[path[-1]] = value


def _answer(name: str, code: str, resource: Resource) -> dict[str, str]:
    if name.endswith(".lua"):
        verdict = LuaScript(code, name).run(resource, Context(utc_now()))[0]
    else:
        verdict = read_rules(code, name).judge(resource)
    if verdict is None or verdict.reason in ("CheckFailed", "InvalidVerdict"):
        raise HealthkitError(f"the status of {ObjectRef.of(resource)} has a shape that no first draft fits")
    return {"status": str(verdict.status), "message": verdict.message}

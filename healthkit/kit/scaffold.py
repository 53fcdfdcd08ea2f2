"""Writes a first check for a real object, with that object as its first case."""

import re
from pathlib import Path

from healthkit.checks.entry import Context
from healthkit.checks.lua import LuaScript
from healthkit.checks.sources.tree import CHECK_FILES, is_group
from healthkit.kit.cases import TEST_FILE
from healthkit.kit.export import lua_string
from healthkit.kit.yaml_out import to_yaml
from healthkit.model.conditions import conditions_of
from healthkit.model.errors import HealthkitError, InputError
from healthkit.model.identity import CORE_KINDS, ObjectRef, group_kind
from healthkit.model.resource import Resource, map_at, text_at
from healthkit.model.times import utc_now

_SUMMARY_CONDITIONS = ("Ready", "Available", "Succeeded", "Complete", "Healthy")
_STATE_FIELDS = ("phase", "state", "status")
_GOOD_STATES = ("Ready", "Running", "Active", "Available", "Bound", "Succeeded", "Completed", "Healthy")
_NOISE = ("managedFields", "resourceVersion", "selfLink", "uid")
# Each holds a copy of the whole manifest.
_MANIFEST_COPIES = ("kubectl.kubernetes.io/last-applied-configuration", "kapp.k14s.io/original")

_OPENING = """\
-- Health of {kind}. A first draft: compare it with the status that its controller documents.
local status = obj.status
if status == nil then
  return {{ status = "Progressing", reason = "NoStatus", message = "waiting for its controller" }}
end

local generation = obj.metadata and obj.metadata.generation
local function is_stale(part)
  local observed = part.observedGeneration and tonumber(part.observedGeneration)
  return generation and observed and observed < generation
end
local stale = {{ status = "Progressing", reason = "StaleStatus", message = "waiting for its controller to catch up" }}
if is_stale(status) then
  return stale
end

"""
_BY_CONDITION = """\
local wanted = {name}
for _, condition in ipairs(status.conditions or {{}}) do
  if condition.type == wanted then
    if is_stale(condition) then
      return stale
    end
    if condition.status == "True" then
      return {{ status = "Healthy", message = condition.message }}
    end
    -- Return Degraded for the reasons that mean failure, with `terminal = true` if only a change can mend it.
    return {{ status = "Progressing", reason = condition.reason, message = condition.message or "not " .. wanted }}
  end
end
return {{ status = "Progressing", reason = "NoCondition", message = "waiting for the condition " .. wanted }}
"""
_BY_STATE = """\
-- List the states that the controller documents; any other is Progressing.
local statuses = {{
  [{good}] = "Healthy",
  ["Failed"] = "Degraded",
}}
local state = status.{field} or "not reported"
return {{ status = statuses[state] or "Progressing", message = "its {field} is " .. state }}
"""


def scaffold(resource: Resource, root: Path) -> list[Path]:
    """Returns the files that it wrote. It writes none if any is there already."""
    folder = _folder_for(resource, root)
    example, code = _trimmed(resource), _script_for(resource)
    newborn = {"apiVersion": example["apiVersion"], "kind": example["kind"], "metadata": {"name": "new"}}
    cases = [
        {"inputPath": "testdata/example.yaml", "healthStatus": _answer(code, example)},
        {"name": "it has no status yet", "input": newborn, "healthStatus": _answer(code, newborn)},
    ]
    files = {
        folder / "health.lua": code,
        folder / TEST_FILE: to_yaml({"tests": cases}),
        folder / "testdata" / "example.yaml": to_yaml(example),
    }
    for path in (*(folder / name for name in CHECK_FILES), *files):
        if path.exists() or path.is_symlink():
            raise InputError("exists already, so nothing was written", str(path))
    try:
        (folder / "testdata").mkdir(parents=True, exist_ok=True)
        for path, text in files.items():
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


def _trimmed(resource: Resource) -> Resource:
    """A case is committed, so it must hold nothing secret."""
    is_secret = group_kind(resource) == "Secret"
    metadata = {key: value for key, value in map_at(resource, "metadata").items() if key not in _NOISE}
    annotations = {key: value for key, value in map_at(metadata, "annotations").items() if key not in _MANIFEST_COPIES}
    metadata.pop("annotations", None)
    if annotations and not is_secret:
        metadata["annotations"] = annotations
    kept = {key: value for key, value in resource.items() if not (is_secret and key in ("data", "stringData"))}
    return {**kept, "metadata": metadata}


def _script_for(resource: Resource) -> str:
    types = [name for condition in conditions_of(resource) if (name := text_at(condition, "type"))]
    summary = next((name for name in _SUMMARY_CONDITIONS if name in types), None)
    field = next((name for name in _STATE_FIELDS if text_at(resource, "status", name)), None)
    if field and not summary:
        state = text_at(resource, "status", field)
        body = _BY_STATE.format(field=field, good=lua_string(state if state.title() in _GOOD_STATES else "Ready"))
    else:
        body = _BY_CONDITION.format(name=lua_string(summary or next(iter(types), "Ready")))
    return _OPENING.format(kind=group_kind(resource)) + body


def _answer(code: str, resource: Resource) -> dict[str, str]:
    verdict = LuaScript(code, "health.lua")(resource, Context(utc_now()))
    if verdict.reason == "CheckFailed":
        raise HealthkitError(f"the status of {ObjectRef.of(resource)} has a shape that no first draft fits")
    return {"status": str(verdict.status), "message": verdict.message}

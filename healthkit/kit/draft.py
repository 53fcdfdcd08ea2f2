"""Chooses what the first draft of a check reads, and writes the draft as Lua or as rules."""

import re
from dataclasses import dataclass, field
from typing import Any

from healthkit.checks.definitions import Definitions
from healthkit.checks.entry import Context
from healthkit.checks.generic import generic
from healthkit.checks.generic.columns import Column, Form, Rank
from healthkit.checks.generic.schema import NO_SCHEMA, StatusSchema
from healthkit.kit.export import lua_string
from healthkit.kit.yaml_out import to_yaml
from healthkit.model.conditions import conditions_of
from healthkit.model.errors import HealthkitError
from healthkit.model.freshness import generation_field
from healthkit.model.identity import group_kind
from healthkit.model.resource import Resource, dig, map_at, text_at
from healthkit.model.times import utc_now
from healthkit.model.verdict import PASSIVE, UNREAD_STATUS, Status

_SUMMARY_CONDITIONS = ("Ready", "Available", "Succeeded", "Complete", "Healthy")
_STATE_FIELDS = ("phase", "state", "status", "ready")
_USUAL_STATES = ("Ready", "Running", "Succeeded", "Completed", "Failed")
# A state or a reason. Anything longer, or with other characters, may quote a secret.
PLAIN_WORDS = re.compile(r"[A-Za-z][A-Za-z _-]{0,63}|\d{1,4}/\d{1,4}")


@dataclass(frozen=True)
class Draft:
    """Reads what is at `path`: a list with `conditions`, a field with `states`, or a count to compare with `wanted`.

    With no path, the kind has no status.
    """

    kind: str
    generation: str
    path: tuple[str, ...] = ()
    conditions: tuple[str, ...] = ()
    states: dict[str | bool, Status] = field(default_factory=dict)
    wanted: tuple[str, ...] = ()


def draft_for(resource: Resource, definitions: Definitions) -> Draft:
    """The CRD's readiness column decides; without one, what the object or the schema has."""
    schema = definitions.schema_of(resource) or NO_SCHEMA
    status = map_at(resource, "status")
    kind, generation = group_kind(resource), generation_field([*status, *schema.fields]) or "observedGeneration"
    if schema.passive:
        return Draft(kind, generation)
    columns = [each for each in schema.columns if each.text.count("[") == (each.form is Form.CONDITION)]
    if columns and columns[0].form is Form.CONDITION:
        parts = columns if columns[0].rank >= Rank.PART_READY else columns[:1]
        types = tuple(each.condition for each in parts if each.condition and each.path == columns[0].path)
        return Draft(kind, generation, columns[0].path, conditions=types)
    if columns and columns[0].form is Form.COUNT:
        return Draft(kind, generation, columns[0].path, wanted=schema.replicas_path or ("spec", "replicas"))
    if keyed := _condition_in_a_map(schema.columns):
        return Draft(kind, generation, keyed, states={"True": Status.HEALTHY})
    present = [name for condition in conditions_of(resource) if (name := text_at(condition, "type"))]
    summary = next((name for name in _SUMMARY_CONDITIONS if name in present), None)
    named = [name for name in _STATE_FIELDS if isinstance(status.get(name), str | bool) and status[name] != ""]
    named += [name for name in _STATE_FIELDS if text_at(schema.fields, name, "type") in ("string", "boolean")]
    if columns or (named and not summary):
        path = columns[0].path if columns else ("status", named[0])
        return Draft(kind, generation, path, states=_states(resource, path, schema, definitions))
    return Draft(kind, generation, ("status", "conditions"), conditions=(summary or next(iter(present), "Ready"),))


def _condition_in_a_map(columns: tuple[Column, ...]) -> tuple[str, ...]:
    keyed = (each for each in columns if each.condition and "[" not in each.text)
    return next(((*each.path, each.condition, "status") for each in keyed), ())


def _states(
    resource: Resource, path: tuple[str, ...], schema: StatusSchema, definitions: Definitions
) -> dict[str | bool, Status]:
    """What the generic check makes of each value that the field may have."""
    seen = dig(resource, *path)
    if isinstance(seen, bool) or schema.type_of(*path[1:]) == "boolean":
        return {True: Status.HEALTHY}
    usual = ("True", *_USUAL_STATES) if path[-1] == "ready" else _USUAL_STATES
    plain = [seen] if isinstance(seen, str) and PLAIN_WORDS.fullmatch(seen) else []
    states: dict[str | bool, Status] = {}
    for value in schema.status_values(*path[1:]) or (*plain, *usual):
        bare = {"apiVersion": resource["apiVersion"], "kind": resource["kind"], **nested(path, value)}
        verdict = generic(bare, Context(utc_now()), definitions)
        if verdict.status not in (Status.PROGRESSING, Status.UNKNOWN) and verdict.reason != UNREAD_STATUS:
            states[value] = verdict.status
    return states if Status.HEALTHY in states.values() else {**states, "Ready": Status.HEALTHY}


def nested(path: tuple[str, ...], value: object) -> dict[str, Any]:
    return {path[0]: nested(path[1:], value) if path[1:] else value}


_HEADING = "Health of {kind}. A first draft: compare it with the status that its controller documents."
_NO_STATUS = {"status": "Progressing", "reason": "NoStatus", "message": "waiting for its controller"}
_STALE = {"status": "Progressing", "reason": "StaleStatus", "message": "waiting for its controller to catch up"}
_PASSIVE = {"status": "Healthy", "reason": PASSIVE, "message": "its CRD allows no status"}

_LUA_OPENING = """\
local status = obj.status
if status == nil then
  return {no_status}
end

local generation = obj.metadata and obj.metadata.generation
local function is_stale(observed)
  observed = observed and tonumber(observed)
  return generation and observed and observed < generation
end
local stale = {stale}
if is_stale(status.{generation}) then
  return stale
end

"""
_LUA_CONDITIONS = """\
local conditions = {{}}
for _, condition in ipairs({path} or {{}}) do
  conditions[condition.type or ""] = condition
end
local message
for _, wanted in ipairs({{ {types} }}) do
  local condition = conditions[wanted]
  if condition == nil then
    return {{ status = "Progressing", reason = "NoCondition", message = "waiting for the condition " .. wanted }}
  elseif is_stale(condition.observedGeneration) then
    return stale
  elseif condition.status ~= "True" then
    -- Return Degraded for the reasons that mean failure, with `terminal = true` if only a change can mend it.
    return {{ status = "Progressing", reason = condition.reason, message = condition.message or "not " .. wanted }}
  end
  message = condition.message
end
return {{ status = "Healthy", message = message }}
"""
_LUA_STATES = """\
-- List the states that the controller documents; any other is Progressing.
local statuses = {{
{states}
}}
local state = {path}
if state == nil then
  state = "not reported"
end
return {{ status = statuses[state] or "Progressing", message = {prefix} .. tostring(state) }}
"""
_LUA_COUNT = """\
local ready, wanted = {path} or 0, {wanted} or 1
return {{ status = ready >= wanted and "Healthy" or "Progressing", message = ready .. " of " .. wanted .. " ready" }}
"""


def as_lua(draft: Draft) -> str:
    heading = f"-- {_HEADING.format(kind=draft.kind)}\n"
    if not draft.path:
        return f"{heading}return {_lua_table(_PASSIVE)}\n"
    opening = _LUA_OPENING.format(
        no_status=_lua_table(_NO_STATUS), stale=_lua_table(_STALE), generation=draft.generation
    )
    path = _lua_path("status", draft.path[1:])
    if draft.conditions:
        body = _LUA_CONDITIONS.format(path=path, types=", ".join(map(lua_string, draft.conditions)))
    elif draft.wanted:
        body = _LUA_COUNT.format(path=path, wanted=_lua_path("obj", draft.wanted))
    else:
        rows = (f'  [{"true" if key is True else lua_string(str(key))}] = "{to}",' for key, to in draft.states.items())
        body = _LUA_STATES.format(states="\n".join(rows), path=path, prefix=lua_string(f"its {draft.path[-1]} is "))
    return heading + opening + body


def _lua_table(fields: dict[str, str]) -> str:
    return "{ " + ", ".join(f"{name} = {lua_string(text)}" for name, text in fields.items()) + " }"


def _lua_path(code: str, path: tuple[str, ...]) -> str:
    for depth, name in enumerate(path):
        is_name = re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) and name not in ("end", "function", "local", "repeat")
        code = (f"({code} or {{}})" if depth else code) + (f".{name}" if is_name else f"[{lua_string(name)}]")
    return code


def as_rules(draft: Draft) -> str:
    if odd := [name for name in (*draft.path, *draft.conditions, *draft.wanted) if not re.fullmatch(r"[\w./-]+", name)]:
        raise HealthkitError(f"a rule's path cannot name {odd[0]!r}; leave out --rules to get a script")
    rules: list[dict[str, Any]] = [_PASSIVE]
    if draft.path:
        rules = [
            {"when": {"path": ".status", "exists": False}, **_NO_STATUS},
            _stale_rule(f".status.{draft.generation}"),
        ]
        rules += _rules_for(draft, "." + ".".join(draft.path))
    return f"# {_HEADING.format(kind=draft.kind)}\n" + to_yaml({"version": 1, "rules": rules})


def _stale_rule(path: str) -> dict[str, Any]:
    return {"when": {"path": path, "lessThan": "{.metadata.generation}"}, **_STALE}


def _rules_for(draft: Draft, path: str) -> list[dict[str, Any]]:
    rules: list[dict[str, Any]] = []
    for name in draft.conditions:
        at = f'{path}[?(@.type=="{name}")]'
        absent = {"status": "Progressing", "reason": "NoCondition", "message": f"waiting for the condition {name}"}
        untrue = {"status": "Progressing", "reason": f"{{{at}.reason}}", "message": f"not {name}: {{{at}.message}}"}
        rules += [
            {"when": {"path": f"{at}.status", "exists": False}, **absent},
            _stale_rule(f"{at}.observedGeneration"),
            {"when": {"path": f"{at}.status", "notEquals": "True"}, **untrue},
        ]
    if draft.conditions:
        return [*rules, {"status": "Healthy", "message": f"{{{at}.message}}"}]
    if draft.wanted:
        wanted = "." + ".".join(draft.wanted)
        enough = {"path": path, "default": 0, "atLeast": f"{{{wanted}}}"}
        one_of_one = [{"path": wanted, "exists": False}, {"path": path, "atLeast": 1}]
        rules = [{"when": when, "status": "Healthy", "message": "enough are ready"} for when in (enough, one_of_one)]
        return [*rules, {"status": "Progressing", "message": "too few are ready"}]
    message = f"its {draft.path[-1]} is {{{path}}}"
    for status in dict.fromkeys(draft.states.values()):
        values = [value for value, to in draft.states.items() if to is status]
        rules.append({"when": {"path": path, "in": values}, "status": str(status), "message": message})
    unset = {"when": {"path": path, "exists": False}, "status": "Progressing"}
    return [
        *rules,
        {**unset, "message": f"its {draft.path[-1]} is not reported"},
        {"status": "Progressing", "message": message},
    ]

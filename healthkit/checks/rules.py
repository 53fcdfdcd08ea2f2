"""Reads a `health.yaml`, and judges a resource by its rules. Reading is strict: a rule with a typo never matches."""

import operator
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import msgspec

from healthkit.checks.entry import Context
from healthkit.checks.jsonpath import Finder, as_text, compile_path, compile_template, is_reference
from healthkit.checks.yaml_node import Node, suggest
from healthkit.model import file_types
from healthkit.model.errors import InputError
from healthkit.model.resource import Resource
from healthkit.model.times import parse_duration, seconds_since
from healthkit.model.verdict import Severity, Status, Verdict, advice_fault

_TEXTS = ("message", "reason", "hint", "link")
_OLDER_THAN = "olderThan"

# Given the values found and the values wanted.
Comparison = Callable[[list[Any], list[Any]], bool]


def _same(found: object, wanted: object) -> bool:
    # YAML reads a bare True as a boolean, a condition's status is the text "True", and counts come as either type.
    if isinstance(found, bool) or isinstance(wanted, bool):
        return as_text(found).lower() == as_text(wanted).lower()
    return found == wanted or as_text(found) == as_text(wanted)


def _any_same(found: list[Any], wanted: list[Any]) -> bool:
    return any(_same(value, other) for value in found for other in wanted)


def _contains(found: list[Any], wanted: list[Any]) -> bool:
    return any(
        _any_same(value, wanted) if isinstance(value, list) else any(as_text(part) in value for part in wanted)
        for value in found
        if isinstance(value, list | str)
    )


def _numbers(values: list[Any]) -> list[float]:
    numbers = []
    for value in values:
        try:
            numbers.append(float(as_text(value)))
        except ValueError:
            continue
    return numbers


def _ordered(holds: Callable[[float, float], bool]) -> Comparison:
    return lambda found, wanted: any(holds(left, right) for left in _numbers(found) for right in _numbers(wanted))


ORDERINGS = {
    "lessThan": _ordered(operator.lt),
    "atMost": _ordered(operator.le),
    "greaterThan": _ordered(operator.gt),
    "atLeast": _ordered(operator.ge),
}
COMPARISONS: dict[str, Comparison] = {
    "equals": _any_same,
    "notEquals": lambda found, wanted: not _any_same(found, wanted),
    "in": _any_same,
    "notIn": lambda found, wanted: not _any_same(found, wanted),
    "exists": lambda found, wanted: bool(found) is wanted[0],
    "contains": _contains,
    **ORDERINGS,
}


class FieldTest(msgspec.Struct, frozen=True):
    find: Finder
    default: list[Any]
    compare: Comparison
    wanted: Finder

    def holds(self, resource: Resource, context: Context) -> bool:
        return self.compare(self.find(resource) or self.default, self.wanted(resource))


class AgeTest(msgspec.Struct, frozen=True):
    """`olderThan`."""

    find: Finder
    default: list[Any]
    wanted: Finder

    def holds(self, resource: Resource, context: Context) -> bool:
        found = self.find(resource) or self.default
        ages = [age for value in found if (age := seconds_since(value, context._now)) is not None]
        holds = [age > limit for age in ages for limit in _durations(self.wanted(resource))]
        # Time can only make it hold, and only if there is something to compare.
        context.uses_time |= bool(holds) and not any(holds)
        return any(holds)


def _durations(values: list[Any]) -> list[float]:
    durations = []
    for value in values:
        with suppress(ValueError):
            durations.append(parse_duration(as_text(value)))
    return durations


class Rule(msgspec.Struct, frozen=True):
    tests: list[FieldTest | AgeTest]
    # Given the message, reason, hint and link, once their paths are filled in.
    verdict: Callable[..., Verdict]
    texts: dict[str, Callable[[Resource], str]]
    line: int | None


class Rules(msgspec.Struct, frozen=True):
    rules: list[Rule]
    allow_stale: bool
    source: str

    def judge(self, resource: Resource, context: Context) -> Verdict | None:
        """The first rule whose tests all hold decides."""
        for rule in self.rules:
            try:
                if all(test.holds(resource, context) for test in rule.tests):
                    if context._trace:
                        context._trace.place = f"{self.source}:{rule.line}"
                    texts = {name: fill(resource) for name, fill in rule.texts.items()}
                    return rule.verdict(source=self.source, **texts)
            except Exception as error:
                raise InputError(f"the rule failed: {type(error).__name__}", self.source, rule.line) from error
        return None


T = TypeVar("T")


def read_rules(text: str, source: str) -> Rules:
    root = Node.parse(text, source)
    root.expect_version("rules")
    if repeated := root.document.first_repeated_key():
        key, line = repeated
        raise InputError(f"{key!r} is given twice; start each rule and each test with a dash", source, line)
    fields = root.fields(file_types.Rules.__annotations__)
    if "rules" not in fields or not (nodes := fields["rules"].items()):
        raise root.error("there are no rules; list them under `rules`")
    rules = [_rule(node) for node in nodes]
    for rule, following in zip(rules, nodes[1:], strict=False):
        if not rule.tests:
            raise following.error("this rule can never be reached: the one before it has no `when`")
    return Rules(rules, _flag(fields, "allowStale", default=False), source)


def _rule(node: Node) -> Rule:
    fields = node.fields(file_types.Rule.__annotations__)
    if "status" not in fields:
        raise node.error("this rule has no status")
    status = read_status(fields["status"])
    terminal = _flag(fields, "terminal", default=False)
    if terminal and status is not Status.DEGRADED:
        raise fields["terminal"].error("only a Degraded rule can be terminal")
    texts = {name: _compiled(compile_template, fields[name]) for name in _TEXTS if name in fields}
    if "link" in fields and (fault := advice_fault(fields["link"].value, None)):
        raise fields["link"].error(fault)
    if fault := advice_fault("", severity := node.value.get("severity")):
        raise fields["severity"].error(fault)
    tests = _tests(fields["when"]) if "when" in fields else []
    blocking = _flag(fields, "blocking", default=True)
    verdict = partial(Verdict, status, terminal=terminal, blocking=blocking, severity=severity and Severity(severity))
    return Rule(tests, verdict, texts, node.line())


def read_status(node: Node) -> Status:
    if node.value not in list(Status):
        raise node.error(f"unknown status {node.value!r}; {suggest(str(node.value), [str(s) for s in Status])}")
    return Status(node.value)


def _tests(when: Node) -> list[FieldTest | AgeTest]:
    if not when.value:
        raise when.error("`when` is empty; leave it out for a rule that always matches")
    return [test for node in ([when] if isinstance(when.value, dict) else when.items()) for test in _path_tests(node)]


def _path_tests(node: Node) -> list[FieldTest | AgeTest]:
    fields = node.fields(file_types.Test.__annotations__)
    if "path" not in fields:
        raise node.error("this test has no path")
    find = _compiled(compile_path, fields["path"])
    default = _readings(fields["default"]) if "default" in fields else []
    tests: list[FieldTest | AgeTest] = [
        FieldTest(find, default, COMPARISONS[name], _operand(name, operand))
        for name, operand in fields.items()
        if name in COMPARISONS
    ]
    if _OLDER_THAN in fields:
        tests.append(AgeTest(find, default, _operand(_OLDER_THAN, fields[_OLDER_THAN])))
    if not tests:
        raise node.error(f"this test compares nothing; add one of {', '.join(COMPARISONS)}, {_OLDER_THAN}")
    return tests


def _operand(comparison: str, node: Node) -> Finder:
    if comparison == "exists":
        values: list[Any] = [node.expect(bool)]
    elif is_reference(node.value):
        return _compiled(compile_path, node)
    elif isinstance(node.value, str) and node.value.startswith((".spec.", ".status.", ".metadata.")):
        raise node.error(f'to compare with another field, write "{{{node.value}}}"')
    elif comparison in ("in", "notIn"):
        values = [value for item in node.items() for value in _readings(item)]
    elif comparison in ("equals", "notEquals", "contains"):
        values = _readings(node)
    else:
        values = [_scalar(node)]
        if comparison in ORDERINGS and isinstance(node.value, str | bool):
            raise node.error(f'{comparison} takes a number, or a path such as "{{.spec.replicas}}"')
        if comparison == _OLDER_THAN:
            try:
                parse_duration(as_text(node.value))
            except ValueError as error:
                raise node.error(str(error)) from error
    return lambda resource: values


def _readings(node: Node) -> list[Any]:
    """YAML reads a bare `Off` as false and `1.10` as 1.1, but the field may well hold that text."""
    value, written = _scalar(node), node.document.spellings.get(node.steps)
    return [value] if written is None else [value, written]


def _scalar(node: Node) -> object:
    if node.value is None:
        raise node.error("this has no value; to test for a missing field, write `exists: false`")
    if isinstance(node.value, list):
        raise node.error("expected one value; to accept several, write `in`")
    if isinstance(node.value, dict):
        raise node.error('expected one value; a path needs quotes, as in "{.spec.replicas}"')
    return node.value


def _compiled(compile_text: Callable[[str], T], node: Node) -> T:
    try:
        return compile_text(node.expect(str))
    except ValueError as error:
        raise node.error(str(error)) from error


def _flag(fields: dict[str, Node], name: str, *, default: bool) -> bool:
    return fields[name].expect(bool) if name in fields else default

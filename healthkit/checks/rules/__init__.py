"""Judges a resource by an ordered list of JSONPath tests."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from healthkit.checks.rules.jsonpath import Finder, as_text
from healthkit.model.errors import InputError
from healthkit.model.resource import Resource
from healthkit.model.verdict import Status, Verdict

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


@dataclass(frozen=True)
class FieldTest:
    find: Finder
    default: list[Any]
    compare: Comparison
    wanted: Finder

    def holds(self, resource: Resource) -> bool:
        return self.compare(self.find(resource) or self.default, self.wanted(resource))


@dataclass(frozen=True)
class Rule:
    tests: list[FieldTest]
    status: Status
    message: Callable[[Resource], str]
    reason: Callable[[Resource], str]
    terminal: bool
    blocking: bool
    line: Callable[[], int | None]


@dataclass(frozen=True)
class Rules:
    rules: list[Rule]
    allow_stale: bool
    source: str

    def judge(self, resource: Resource) -> Verdict | None:
        """The first rule whose tests all hold decides."""
        for rule in self.rules:
            try:
                if all(test.holds(resource) for test in rule.tests):
                    return Verdict(
                        rule.status,
                        rule.message(resource),
                        reason=rule.reason(resource),
                        terminal=rule.terminal,
                        blocking=rule.blocking,
                        source=self.source,
                    )
            except Exception as error:
                raise InputError(f"the rule failed: {type(error).__name__}", self.source, rule.line()) from error
        return None

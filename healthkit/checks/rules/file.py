"""Reads `health.yaml`. It is strict, because a rule with a typo would simply never match."""

from collections.abc import Callable
from typing import Any, TypeVar

from healthkit.checks.rules import COMPARISONS, ORDERINGS, FieldTest, Rule, Rules
from healthkit.checks.rules.jsonpath import Finder, compile_path, compile_template, is_reference
from healthkit.checks.yaml_node import Node, suggest
from healthkit.manifests.yaml import first_repeated_key
from healthkit.model.errors import InputError
from healthkit.model.verdict import Status

T = TypeVar("T")


def read_rules(text: str, source: str) -> Rules:
    root = Node.parse(text, source)
    if "version" not in root.expect(dict):
        raise root.error("rules must start with `version: 1`")
    if (version := root.value["version"]) != 1 or version is True:
        raise root.error(f"version {version!r} is not one that this healthkit reads; it reads version 1")
    if repeated := first_repeated_key(text):
        key, line = repeated
        raise InputError(f"{key!r} is given twice; start each rule and each test with a dash", source, line)
    fields = root.fields(("version", "allowStale", "rules"))
    if "rules" not in fields or not (nodes := fields["rules"].items()):
        raise root.error("there are no rules; list them under `rules`")
    rules = [_rule(node) for node in nodes]
    for rule, following in zip(rules, nodes[1:], strict=False):
        if not rule.tests:
            raise following.error("this rule can never be reached: the one before it has no `when`")
    return Rules(rules, _flag(fields, "allowStale", default=False), source)


def _rule(node: Node) -> Rule:
    fields = node.fields(("when", "status", "message", "reason", "terminal", "blocking"))
    if "status" not in fields:
        raise node.error("this rule has no status")
    status = read_status(fields["status"])
    terminal = _flag(fields, "terminal", default=False)
    if terminal and status is not Status.DEGRADED:
        raise fields["terminal"].error("only a Degraded rule can be terminal")
    message, reason = (
        _compiled(compile_template, fields[name]) if name in fields else compile_template("")
        for name in ("message", "reason")
    )
    tests = _tests(fields["when"]) if "when" in fields else []
    return Rule(tests, status, message, reason, terminal, _flag(fields, "blocking", default=True), node.line)


def read_status(node: Node) -> Status:
    if node.value not in list(Status):
        raise node.error(f"unknown status {node.value!r}; {suggest(str(node.value), [str(s) for s in Status])}")
    return Status(node.value)


def _tests(when: Node) -> list[FieldTest]:
    if not when.value:
        raise when.error("`when` is empty; leave it out for a rule that always matches")
    return [test for node in ([when] if isinstance(when.value, dict) else when.items()) for test in _path_tests(node)]


def _path_tests(node: Node) -> list[FieldTest]:
    fields = node.fields(("path", "default", *COMPARISONS))
    if "path" not in fields:
        raise node.error("this test has no path")
    find = _compiled(compile_path, fields["path"])
    default = [_scalar(fields["default"])] if "default" in fields else []
    tests = [
        FieldTest(find, default, COMPARISONS[name], _operand(name, operand))
        for name, operand in fields.items()
        if name in COMPARISONS
    ]
    if not tests:
        raise node.error(f"this test compares nothing; add one of {', '.join(COMPARISONS)}")
    return tests


def _operand(comparison: str, node: Node) -> Finder:
    if comparison == "exists":
        values: list[Any] = [node.expect(bool)]
    elif is_reference(node.value):
        return _compiled(compile_path, node)
    elif isinstance(node.value, str) and node.value.startswith((".spec.", ".status.", ".metadata.")):
        raise node.error(f'to compare with another field, write "{{{node.value}}}"')
    elif comparison in ("in", "notIn"):
        values = [_scalar(item) for item in node.items()]
    else:
        values = [_scalar(node)]
        if comparison in ORDERINGS and isinstance(node.value, str | bool):
            raise node.error(f'{comparison} takes a number, or a path such as "{{.spec.replicas}}"')
    return lambda resource: values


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

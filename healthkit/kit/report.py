"""Says how a case failed."""

import json
from itertools import takewhile

from healthkit.kit.bench import Result


def describe_failure(result: Result) -> list[str]:
    """The case, then each field that differs: what was expected, and what the check said."""
    lines = [str(result.case)]
    if result.error or (verdict := result.verdict) is None:
        return [*lines, f"  {result.error}"]
    for name, value in result.differences.items():
        expected, actual = _spelled(name, value), _spelled(name, getattr(verdict, name))
        lines += [f"  {name:<9}expected {expected}", f"  {'':<9}     got {actual}"]
        if name == "message" and (shared := _shared_length(expected, actual)) > 10:
            lines.append(f"{'^':>{21 + shared}}")
    if "message" not in result.differences and verdict.message:
        lines.append(f"  {'message':<9}{_spelled('message', verdict.message)}")
    lines.append(f"  {'check':<9}{verdict.source}")
    if verdict.source == "generic":
        lines.append(f"  {'hint':<9}if this kind has a check, see that `healthkit checks` lists it")
    return lines


def _shared_length(one: str, other: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, one, other)))


def _spelled(name: str, value: object) -> str:
    """Quoted as YAML would take it back, so that blanks show and the value can be pasted into the case."""
    return (str(value) or "no verdict") if name == "status" else json.dumps(value, ensure_ascii=False)

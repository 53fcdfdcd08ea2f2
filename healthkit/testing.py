"""Runs `health_test.yaml` cases under pytest, as `healthkit test` does.

from healthkit.testing import assert_case, load_cases

@pytest.mark.parametrize("case", load_cases("tests"), ids=str)
def test_health(case):
    assert_case(case)
"""

import warnings
from functools import cache
from os import PathLike
from pathlib import Path

from healthkit.checks.broken_plugins import refuse_broken_plugins
from healthkit.checks.evaluator import Evaluator
from healthkit.kit.cases import Case, find_cases
from healthkit.kit.runner import CaseRunner, describe_failure
from healthkit.model.errors import CheckWarning
from healthkit.model.verdict import Verdict

__all__ = ["Case", "assert_case", "load_cases"]


def load_cases(*paths: str | PathLike[str]) -> list[Case]:
    """The cases under these folders or files. Raises `InputError` if one has none, or is malformed."""
    notes: list[str] = []
    cases = [case for path in paths for case in find_cases(Path(path), notes)]
    for note in notes:
        warnings.warn(note, CheckWarning, stacklevel=2)
    return cases


def assert_case(case: Case, evaluator: Evaluator | None = None) -> Verdict:
    """Returns the verdict if it is the expected one, and raises `AssertionError` with the difference if not."""
    __tracebackhide__ = True
    evaluator = evaluator or _default_evaluator()
    refuse_broken_plugins(evaluator)
    runner = CaseRunner(evaluator)
    result = runner.run(case)
    for warning in runner.warnings:
        warnings.warn(warning, CheckWarning, stacklevel=2)
    if not result.passed or result.verdict is None:
        raise AssertionError("\n".join(describe_failure(result)))
    return result.verdict


@cache
def _default_evaluator() -> Evaluator:
    return Evaluator()

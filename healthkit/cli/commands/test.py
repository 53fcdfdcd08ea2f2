"""`healthkit test`."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from healthkit.checks.broken_plugins import refuse_broken_plugins
from healthkit.checks.entry import Level
from healthkit.checks.evaluator import registry_of
from healthkit.cli import exit_codes, options
from healthkit.cli.render import streams
from healthkit.cli.render.summary import Item, ItemState, Summary, command_item, print_summary
from healthkit.cli.render.text import RED, plain
from healthkit.kit.cases import find_cases
from healthkit.kit.runner import CaseResult, CaseRunner, describe_failure, missing_open_libs


@click.command
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(readable=False))
@options.report
@options.checks
def test(paths: tuple[str, ...], output: str, access: options.ClientFlags) -> int:
    """Run the cases in health_test.yaml files. Argo CD's run unchanged.

    PATH is a tree of checks, a group's or a kind's folder, or one health_test.yaml. A case can expect a verdict, causes
    and findings among related objects, or play a lifecycle through the gate.

    \b
    Examples:
      healthkit test customizations/
      healthkit test customizations/acme.example.com/Widget
      healthkit test cases/ -c argocd-cm.yaml

    \b
    Exit codes:
      0  every case passed
      1  a case failed
      2  bad usage, bad input, or no cases
    """
    warnings: list[str] = []
    cases = [case for path in paths for case in find_cases(Path(path), warnings)]
    evaluator = access.evaluator()
    runner, style, results = CaseRunner(evaluator), streams.result_style(), []
    for result in map(runner.run, cases):
        results.append(result)
        if output == "table" and not result.passed:
            heading, *details = map(plain, describe_failure(result))
            streams.print_lines([f"{style.paint('FAIL', RED)} {heading}", *details, ""])
    operators = [entry for entry in registry_of(evaluator).entries() if entry.level is Level.OPERATOR]
    warnings += [*runner.warnings, *missing_open_libs(operators)]
    for warning in warnings:
        streams.warn(warning)
    failed = sum(not result.passed for result in results)
    if not failed and any(result.verdict and result.verdict.source == "generic" for result in results):
        refuse_broken_plugins(evaluator)
    headline = f"{len(cases) - failed} passed, {failed} failed"
    if output == "table":
        streams.print_lines([headline])
    else:
        print_summary(_summary(results, headline, warnings), output)
    return exit_codes.FAILED if failed else exit_codes.OK


def _summary(results: Sequence[CaseResult], headline: str, warnings: Iterable[str]) -> Summary:
    def item(result: CaseResult) -> Item:
        file, name = str(result.case.file), result.case.name
        if result.passed:
            return Item(file, name, ItemState.PASSED)
        message = f"the verdict has another {' and '.join(result.differences)} than expected"
        message = result.error or (message if result.differences else "a step, a cause or a finding is not as expected")
        state = ItemState.ERROR if result.error else ItemState.FAILED
        return Item(file, name, state, message=message, details=describe_failure(result))

    state = ItemState.PASSED if all(result.passed for result in results) else ItemState.FAILED
    return Summary(command_item("test", state, headline), list(map(item, results)), list(warnings))

"""Prints verdicts in the format that `-o` names."""

from collections.abc import Sequence
from itertools import chain

from healthkit.cli.render.streams import print_lines, result_style
from healthkit.cli.render.table import summary_lines, table_lines
from healthkit.model.results import ResourceReport
from healthkit.model.verdict import Status


def print_results(overall: Status, reports: Sequence[ResourceReport], output: str, *, left_out: int = 0) -> None:
    if output == "json":
        from healthkit.cli.render.json import json_lines

        print_lines(json_lines(overall, reports))
    else:
        style = result_style()
        print_lines(chain(table_lines(reports, style), [""], summary_lines(overall, reports, style, left_out)))

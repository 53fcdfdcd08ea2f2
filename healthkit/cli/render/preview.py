"""A dry run for the person who reviews it: what would change, and little else."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile

from healthkit.cli.render.text import BOLD, CYAN, DIM, GREEN, RED, Style, cut, headed, plain, wrap
from healthkit.model.identity import is_built_in
from healthkit.model.report import ResourceReport
from healthkit.model.results import ApplyResult, Progress, Result

_COLOURS = {"+": GREEN, "-": RED, "@": CYAN, "~": DIM}
# The closing lines count or name these.
_NOT_LISTED = (ApplyResult.UNCHANGED, ApplyResult.SKIPPED, ApplyResult.KEPT)
_GENERATED_NAME = "(generated name)"
_MOST_TEXT_LINES, _MOST_CUSTOM_LINES, _LONGEST_LINE = 10, 60, 200
_STARTS_TEXT = re.compile(r"(:|-) \|[-+0-9]*$")


def preview_lines(preview: Result, style: Style) -> Iterator[str]:
    lines: list[str] = []
    deferred: dict[tuple[str, str, str, str], list[str]] = defaultdict(list)
    for report in preview.resources:
        ref, diff = report.object, preview.diffs.get(report.object, "")
        message, why = report.verdict.message, report.not_validated
        if why:
            deferred[report.result, ref.kind, ref.namespace, why].append(ref.name or _GENERATED_NAME)
        if report.result not in _NOT_LISTED and (diff or not why):
            lines += _heading(report.result, str(ref), ref.namespace, message, style)
            lines += (f"    {line}" for line in _diff_lines(report, diff, style))
    for (result, kind, namespace, why), names in deferred.items():
        lines += _heading(result, f"{kind} ({len(names):,})", namespace, f"not validated, since {why}", style)
        lines += (f"    {line}" for line in wrap(", ".join(names), style.room(4)))
    yield from lines
    if lines:
        yield ""


def _heading(result: str, subject: str, namespace: str, message: str, style: Style) -> Iterator[str]:
    where = f" in {namespace}" if namespace else ""
    return headed(f"{result:<12} {style.paint(plain(subject + where), BOLD)}", plain(message), " " * 13, style)


def _diff_lines(report: ResourceReport, diff: str, style: Style) -> Iterator[str]:
    lines = diff.split("\n")[2:]
    if report.result == ApplyResult.WOULD_CREATE:
        lines = [cut(line, _LONGEST_LINE) for line in _folded(lines[1:])]
        if not is_built_in(report.object.group) and len(lines) > _MOST_CUSTOM_LINES + 1:
            lines[_MOST_CUSTOM_LINES:] = [_left_out(0, "the rest")]
    for line in lines:
        yield style.paint(plain(line), _COLOURS.get(line[:1], ""))


def _folded(lines: list[str]) -> Iterator[str]:
    """A new object without what nobody reviews line by line: a CRD's schemas, and the bulk of an embedded file."""
    place = 0
    while place < len(lines):
        line, place = lines[place], place + 1
        yield line
        is_schema = line.endswith(" openAPIV3Schema:")
        if is_schema or _STARTS_TEXT.search(line):
            block = _block_at(lines, place)
            place += len(block)
            shown = 0 if is_schema else _MOST_TEXT_LINES
            if len(block) > shown + 1:
                block[shown:] = [_left_out(_indent(block[0]), f"{len(block) - shown:,} lines")]
            yield from block


def _block_at(lines: list[str], start: int) -> list[str]:
    """The lines from `start` that are indented at least as far as the first one with text."""
    depth = next((_indent(lines[place]) for place in range(start, len(lines)) if lines[place] != "+"), 0)
    return list(takewhile(lambda line: line == "+" or _indent(line) >= max(depth, 1), lines[start:]))


def _indent(line: str) -> int:
    return len(line) - 1 - len(line[1:].lstrip(" "))


def _left_out(indent: int, what: str) -> str:
    return f"~{' ' * indent}({what} left out; -o json has the whole object)"


def grouped_warnings(warnings: Iterable[Progress]) -> Iterator[str]:
    """Of the warnings that differ only in their object, the first is given whole and the others' objects by kind."""
    groups: dict[str, list[Progress]] = defaultdict(list)
    for warning in warnings:
        groups[warning.topic or warning.note].append(warning)
    for first, *others in groups.values():
        by_kind: dict[str, list[str]] = defaultdict(list)
        for ref in filter(None, (each.about for each in others)):
            by_kind[ref.kind].append(ref.name or _GENERATED_NAME)
        kinds = "; ".join(f"{kind} ({len(names):,}): {', '.join(sorted(names))}" for kind, names in by_kind.items())
        yield f"{first.note}. The same goes for {kinds}" if kinds else first.note

"""Prints the end of a wait, a sync, a dry run or a delete: what is stuck, the evidence, and where the time went."""

import heapq
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from healthkit.cli import as_invoked, exit_codes
from healthkit.cli.render.causes import reports_lines, urgency
from healthkit.cli.render.preview import preview_lines
from healthkit.cli.render.streams import REPORT_FORMATS, print_json, print_lines, result_style
from healthkit.cli.render.summary import Summary, of_result, print_summary
from healthkit.cli.render.table import cut_lines
from healthkit.cli.render.text import BOLD, DIM, GREEN, RED, Style, paragraphs, plain, wrap
from healthkit.model.json_forms import result_json
from healthkit.model.report import ResourceReport
from healthkit.model.results import ApplyResult, Phase, Result, Span
from healthkit.model.ruling import Outcome
from healthkit.model.times import format_duration
from healthkit.model.verdict import Status

_INDENT = "  "
_MOST_SHOWN = 10
_ENDINGS = {
    Phase.SUCCEEDED: "succeeded",
    Phase.FAILED: "failed",
    Phase.RUNNING: "was interrupted",
    Phase.TERMINATED: "was terminated",
}
_MOST_STEPS = 20
_TRACK, _NARROW_TRACK = 24, 10


def print_outcome(title: str, result: Result, output: str, *, dry_run: bool = False, code: int | None = None) -> int:
    """Returns the exit code: `code`, or else the usual one for this result. A report fails unless that is 0."""
    code = _exit_code(result) if code is None else code
    if output == "json":
        print_json(result_json(result, dry_run=dry_run))
    elif output in REPORT_FORMATS:
        print_summary(_summary(title, result, code), output)
    else:
        style = result_style()
        print_lines([*(preview_lines(result, style) if dry_run else ()), *outcome_lines(title, result, style)])
    return code


def _exit_code(result: Result) -> int:
    if result.phase is Phase.SUCCEEDED:
        return exit_codes.OK
    if result.phase is Phase.RUNNING:
        return exit_codes.INTERRUPTED
    if result.rollback:
        return exit_codes.INTERRUPTED if result.rollback.phase is Phase.RUNNING else exit_codes.FAILED
    return exit_codes.NOT_YET if result.timed_out else exit_codes.FAILED


def outcome_lines(title: str, result: Result, style: Style) -> Iterator[str]:
    first, *rest = wrap(_headline(title, result), style.room(2))
    yield style.mark(Status.HEALTHY if result.phase is Phase.SUCCEEDED else Status.DEGRADED) + style.paint(first, BOLD)
    yield from (_INDENT + style.paint(line, BOLD) for line in rest)

    unhealthy = [report for report in result.resources if _is_unhealthy(report)]
    shown = heapq.nsmallest(
        _MOST_SHOWN, unhealthy, key=lambda report: (not _is_culprit(report, result), urgency(report))
    )
    if not (shown and _is_culprit(shown[0], result)):
        yield from _indented(as_invoked(result.message), style)
    elif result.step == "Validate":
        yield from _indented("Nothing was changed.", style)
    yield from reports_lines(shown, style, _INDENT)
    if more := len(unhealthy) - len(shown):
        yield from _indented(f"and {more:,} more that are not Healthy; -o json lists them all", style)
    for grace in {report.ruling.outlasted_grace for report in shown if report.ruling}:
        if grace is not None:
            yield from _indented(f"The fault outlasted --grace ({format_duration(grace)}).", style)
    for report in result.resources:
        if report.result == ApplyResult.KEPT:
            yield from _indented(f"kept {report.object}: {report.verdict.message}", style)
    if len(result.timeline) > 1:
        yield ""
        yield from _timeline_lines(result.timeline, style)
    if result.rollback:
        yield ""
        yield from outcome_lines("the rollback", result.rollback, style)


def _summary(title: str, result: Result, code: int) -> Summary:
    details = [as_invoked(result.message)] if result.message else []
    if code == exit_codes.WOULD_CHANGE:
        details.append("Something would change, which --exit-code counts as a failure.")
        result = replace(result, reason=ApplyResult.WOULD_CHANGE)
    if result.rollback:
        details += outcome_lines("the rollback", replace(result.rollback, timeline=()), Style())
    # A diff's own header does not say which object it is of.
    changes = [
        f"# {ref}{f' in {ref.namespace}' if ref.namespace else ''}\n" + diff.rstrip("\n")
        for ref, diff in result.diffs.items()
        if diff
    ]
    return of_result(title, result, code, _headline(title, result), details, changes)


def _headline(title: str, result: Result) -> str:
    ending = "timed out" if result.timed_out and result.phase is Phase.FAILED else _ENDINGS[result.phase]
    where = f" in {result.step}," if result.step else ""
    headline = f"{title} {ending}{where} after {format_duration(result.seconds)}"
    if result.phase is not Phase.SUCCEEDED or not result.resources:
        return headline
    results = Counter(re.sub(r"(?<=.)(?=[A-Z])", " ", report.result).lower() or "passed" for report in result.resources)
    return f"{headline}: " + ", ".join(f"{count:,} {name}" for name, count in results.items())


def _is_unhealthy(report: ResourceReport) -> bool:
    return report.verdict.status is not Status.HEALTHY and report.result != ApplyResult.NOT_REACHED


def _is_culprit(report: ResourceReport, result: Result) -> bool:
    """Whether it ended the command. Its report then says all that the result's message does."""
    if report.result == ApplyResult.REJECTED:
        return report.verdict.reason == result.reason
    return report.ruling is not None and (report.ruling.outcome, report.ruling.reason) == (Outcome.FAIL, result.reason)


def _indented(text: str, style: Style) -> Iterator[str]:
    if text:
        first, *rest = paragraphs(text, style.room(2 * len(_INDENT)))
        yield _INDENT + first
        yield from (2 * _INDENT + line for line in rest)


def _timeline_lines(timeline: Sequence[Span], style: Style) -> Iterator[str]:
    longest = set(heapq.nlargest(_MOST_STEPS, timeline, key=lambda span: (not span.succeeded, span.seconds)))
    spans = [span for span in timeline if span in longest]
    began = min(span.start for span in timeline)
    total = max(span.start + span.seconds for span in timeline) - began or 1.0
    track = _TRACK if (style.width or 80) >= 72 else _NARROW_TRACK
    longest_time = max(len("1m00s"), *(len(format_duration(span.seconds)) for span in spans))
    rows = []
    for span in spans:
        start = min(round((span.start - began) / total * track), track - 1)
        length = min(round((span.start + span.seconds - began) / total * track), track) - start
        bar = ("█" * length or "▏") if style.unicode else ("#" * length or "|")
        drawn = " " * start + style.paint(bar, GREEN if span.succeeded else RED)
        time = format_duration(span.seconds).rjust(longest_time)
        rows.append((plain(span.step), drawn, time, style.paint(plain(span.slowest), DIM)))
    yield from cut_lines(rows, style)
    if shorter := len(timeline) - len(spans):
        yield style.paint(f"  and {shorter:,} shorter step{'s' if shorter > 1 else ''}", DIM)

"""Prints the end of a wait, a sync, a dry run or a delete: what is stuck, the evidence, and where the time went."""

import heapq
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from healthkit.cli import as_invoked, exit_codes
from healthkit.cli.render.board import urgency, without_ages
from healthkit.cli.render.causes import reports_lines
from healthkit.cli.render.json import identity, json_lines
from healthkit.cli.render.streams import REPORT_FORMATS, print_lines, result_style
from healthkit.cli.render.summary import Summary, of_result, print_summary
from healthkit.cli.render.text import (
    BOLD,
    DIM,
    GREEN,
    RED,
    Style,
    cell_width,
    pad,
    plain,
    plain_lines,
    shorten,
    wrap,
)
from healthkit.model.cause import walk_causes
from healthkit.model.report import ResourceReport
from healthkit.model.results import ApplyResult, Phase, Result, Span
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
# How the gate words a failure.
_OBJECT_PREFIX = re.compile(r"^(probably |not gone by the deadline: )?\w+/\S+: ")
_GATE_SUFFIX = re.compile(r" \((still so|gave up) after \S+\)|^and \d+ more$")
_GRACE = re.compile(r"\(still so after (\S+)\)")
_MOST_STEPS = 20
_TRACK, _NARROW_TRACK = 24, 10


def print_outcome(title: str, result: Result, output: str, extra: Mapping[str, object] | None = None) -> int:
    """Returns the exit code."""
    if output == "json":
        print_lines(json_lines(result.status, result.resources, {**_top_level(result), **(extra or {})}))
    elif output in REPORT_FORMATS:
        print_summary(_summary(title, result), output)
    else:
        print_lines(outcome_lines(title, result, result_style()))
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
        _MOST_SHOWN, unhealthy, key=lambda report: (f"{report.object}: " not in result.message, urgency(report))
    )
    yield from _indented(as_invoked(_not_shown_below(result.message, shown)), style)
    yield from reports_lines(shown, style, _INDENT)
    if more := len(unhealthy) - len(shown):
        yield from _indented(f"and {more:,} more that are not Healthy; -o json lists them all", style)
    if outlasted := _GRACE.search(result.message):
        yield from _indented(f"The fault outlasted --grace ({outlasted[1]}).", style)
    for report in result.resources:
        if report.result == ApplyResult.KEPT:
            yield from _indented(f"kept {report.object}: {report.verdict.message}", style)
    if len(result.timeline) > 1:
        yield ""
        yield from _timeline_lines(result.timeline, style)
    if result.rollback:
        yield ""
        yield from outcome_lines("the rollback", result.rollback, style)


def _summary(title: str, result: Result) -> Summary:
    details = [as_invoked(result.message)] if result.message else []
    if result.rollback:
        details += outcome_lines("the rollback", result.rollback, Style())
    # A diff's own header does not say which object it is of.
    changes = [
        f"# {ref}{f' in {ref.namespace}' if ref.namespace else ''}\n" + diff.rstrip("\n")
        for ref, diff in result.diffs.items()
        if diff
    ]
    return of_result(title, result, _headline(title, result), details, changes)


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


def _not_shown_below(message: str, shown: Sequence[ResourceReport]) -> str:
    """The parts of the result's message that the reports beneath it do not repeat."""
    said = without_ages(
        "\n".join(
            f"{report.verdict.status} {report.verdict.message} "
            + " ".join(cause.message for cause in walk_causes(report.causes))
            for report in shown
        )
    )
    # A server's message may have semicolons of its own.
    for report in shown:
        if "; " in report.verdict.message:
            message = message.replace(f"{report.object}: {report.verdict.message}", "")
    unsaid = []
    for clause in filter(None, (part.removeprefix(". ") for part in message.split("; "))):
        gist = _GATE_SUFFIX.sub("", _OBJECT_PREFIX.sub("", clause))
        if not shown or without_ages(gist) not in said:
            unsaid.append(clause)
    return "; ".join(unsaid)


def _indented(text: str, style: Style) -> Iterator[str]:
    if text:
        first, *rest = plain_lines(text) if style.width is None else wrap(text, style.room(2 * len(_INDENT)))
        yield _INDENT + first
        yield from (2 * _INDENT + line for line in rest)


def _top_level(result: Result) -> dict[str, object]:
    timeline = [
        {
            "step": span.step,
            "start": round(span.start, 3),
            "seconds": round(span.seconds, 3),
            "succeeded": span.succeeded,
            "slowest": span.slowest,
        }
        for span in result.timeline
    ]
    return {
        "phase": result.phase,
        "reason": result.reason,
        "message": result.message,
        "warnings": result.warnings,
        **({"deferred": list(map(identity, result.deferred))} if result.deferred else {}),
        **({"timeline": timeline} if timeline else {}),
        **({"rollback": _document(result.rollback)} if result.rollback else {}),
    }


def _document(result: Result) -> object:
    return json.loads("".join(json_lines(result.status, result.resources, _top_level(result))))


def _timeline_lines(timeline: Sequence[Span], style: Style) -> Iterator[str]:
    longest = set(heapq.nlargest(_MOST_STEPS, timeline, key=lambda span: (not span.succeeded, span.seconds)))
    spans = [span for span in timeline if span in longest]
    began = min(span.start for span in timeline)
    total = max(span.start + span.seconds for span in timeline) - began or 1.0
    step_width = max(cell_width(plain(span.step)) for span in spans)
    track = _TRACK if (style.width or 80) >= 72 else _NARROW_TRACK
    for span in spans:
        start = min(round((span.start - began) / total * track), track - 1)
        length = min(round((span.start + span.seconds - began) / total * track), track) - start
        bar = ("█" * length or "▏") if style.unicode else ("#" * length or "|")
        placed = " " * start + style.paint(bar, GREEN if span.succeeded else RED) + " " * (track - start - len(bar))
        slowest = plain(span.slowest)
        if style.width is not None:
            slowest = shorten(slowest, style.width - step_width - track - 13, style.ellipsis)
        step, seconds = pad(plain(span.step), step_width), format_duration(span.seconds)
        yield f"  {step}  {placed} {seconds:>6}  {style.paint(slowest, DIM)}".rstrip()
    if shorter := len(timeline) - len(spans):
        yield style.paint(f"  and {shorter:,} shorter step{'s' if shorter > 1 else ''}", DIM)

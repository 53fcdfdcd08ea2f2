"""The end of a wait, a sync or a delete: what is stuck, the evidence, and where the time went."""

import heapq
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from healthkit.cli import exit_codes
from healthkit.cli.render.board import timeless, urgency
from healthkit.cli.render.causes import report_lines
from healthkit.cli.render.json import identity, json_lines
from healthkit.cli.render.streams import print_lines, result_style
from healthkit.cli.render.style import BOLD, Style
from healthkit.cli.render.text import plain_lines, wrap
from healthkit.cli.render.timeline import timeline_lines
from healthkit.model.cause import walk_causes
from healthkit.model.results import ApplyResult, Phase, ResourceReport, Result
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
_CULPRIT = re.compile(r"^(probably |not gone by the deadline: )?\w+/\S+: ")
_GATES_REMARK = re.compile(r" \((still so|gave up) after \S+\)|^and \d+ more$")
_GRACE = re.compile(r"\(still so after (\S+)\)")


def print_outcome(title: str, result: Result, output: str, extra: Mapping[str, object] | None = None) -> int:
    """Returns the exit code."""
    if output == "json":
        print_lines(json_lines(result.status, result.resources, {**_top_level(result), **(extra or {})}))
    else:
        print_lines(outcome_lines(title, result, result_style()))
    if result.phase is Phase.SUCCEEDED:
        return exit_codes.OK
    if result.phase is Phase.RUNNING:
        return exit_codes.INTERRUPTED
    return exit_codes.NOT_YET if result.timed_out else exit_codes.FAILED


def outcome_lines(title: str, result: Result, style: Style) -> Iterator[str]:
    first, *rest = wrap(_headline(title, result), style.room(2))
    yield style.mark(Status.HEALTHY if result.phase is Phase.SUCCEEDED else Status.DEGRADED) + style.paint(first, BOLD)
    yield from (_INDENT + style.paint(line, BOLD) for line in rest)

    unwell = [report for report in result.resources if _is_unwell(report)]
    shown = heapq.nsmallest(
        _MOST_SHOWN, unwell, key=lambda report: (f"{report.object}: " not in result.message, urgency(report))
    )
    yield from _indented(_still_unsaid(result.message, shown), style)
    for report in shown:
        yield from report_lines(report, style, _INDENT)
    if more := len(unwell) - len(shown):
        yield from _indented(f"and {more:,} more that are not Healthy; -o json lists them all", style)
    if outlasted := _GRACE.search(result.message):
        yield from _indented(f"The fault outlasted --grace ({outlasted[1]}).", style)
    for report in result.resources:
        if report.result == ApplyResult.KEPT:
            yield from _indented(f"kept {report.object}: {report.verdict.message}", style)
    if len(result.timeline) > 1:
        yield ""
        yield from timeline_lines(result.timeline, style)


def _headline(title: str, result: Result) -> str:
    ending = "timed out" if result.timed_out and result.phase is Phase.FAILED else _ENDINGS[result.phase]
    where = f" in {result.step}," if result.step else ""
    headline = f"{title} {ending}{where} after {format_duration(result.seconds)}"
    if result.phase is not Phase.SUCCEEDED or not result.resources:
        return headline
    fates = Counter(re.sub(r"(?<=.)(?=[A-Z])", " ", report.result).lower() or "passed" for report in result.resources)
    return f"{headline}: " + ", ".join(f"{count:,} {fate}" for fate, count in fates.items())


def _is_unwell(report: ResourceReport) -> bool:
    return report.verdict.status is not Status.HEALTHY and report.result != ApplyResult.NOT_REACHED


def _still_unsaid(message: str, shown: Sequence[ResourceReport]) -> str:
    """The message is made to stand alone, so most of it is in the reports that are printed beneath it."""
    said = timeless(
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
        gist = _GATES_REMARK.sub("", _CULPRIT.sub("", clause))
        if not shown or timeless(gist) not in said:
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
    }

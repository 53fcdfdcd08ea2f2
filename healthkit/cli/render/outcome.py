"""The end of a wait, a sync or a delete: what is stuck, the evidence, and where the time went."""

import sys
from collections import Counter
from collections.abc import Iterator, Mapping

from healthkit.cli import exit_codes
from healthkit.cli.render.causes import report_lines
from healthkit.cli.render.json import json_lines
from healthkit.cli.render.streams import print_lines
from healthkit.cli.render.style import Style
from healthkit.cli.render.text import plain, plain_lines
from healthkit.model.times import format_duration
from healthkit.model.verdict import Status
from healthkit.sync.results import Fate, Phase, Result


def print_outcome(title: str, result: Result, output: str, extra: Mapping[str, object] | None = None) -> int:
    """Returns the exit code."""
    if output == "json":
        print_lines(json_lines(result.status, result.resources, {**_top_level(result), **(extra or {})}))
    else:
        print_lines(outcome_lines(title, result, Style.of(sys.stdout)))
    if result.phase is Phase.SUCCEEDED:
        return exit_codes.OK
    if result.phase is Phase.RUNNING:
        return exit_codes.INTERRUPTED
    return exit_codes.NOT_YET if result.timed_out else exit_codes.FAILED


def outcome_lines(title: str, result: Result, style: Style) -> Iterator[str]:
    mark = style.mark(Status.HEALTHY if result.phase is Phase.SUCCEEDED else Status.DEGRADED)
    ending = {Phase.RUNNING: "was interrupted", Phase.TERMINATED: "was terminated"}.get(
        result.phase, result.phase.lower()
    )
    where = f" in {plain(result.step)}," if result.step else ""
    tally = ", ".join(f"{count} {fate}" for fate, count in Counter(r.result for r in result.resources).items() if fate)
    yield f"{mark}{plain(title)} {ending}{where} after {format_duration(result.seconds)}" + (
        f" ({tally})" if tally else ""
    )
    yield from (f"  {line}" for line in plain_lines(result.message) if line)
    for report in result.resources:
        if report.result != Fate.NOT_REACHED and (
            report.verdict.status is not Status.HEALTHY or report.result == Fate.KEPT
        ):
            yield from report_lines(report, style, "  ")
    for span in result.timeline:
        yield f"  {plain(span.step):<20} {format_duration(span.seconds):>7}  {plain(span.slowest)}".rstrip()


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
        **({"timeline": timeline} if timeline else {}),
    }

"""Draws where the time went: a bar for each step, placed by when it began."""

import heapq
from collections.abc import Iterator, Sequence

from healthkit.cli.render.style import DIM, GREEN, RED, Style
from healthkit.cli.render.text import cell_width, pad, plain, shorten
from healthkit.model.results import Span
from healthkit.model.times import format_duration

_MOST_STEPS = 20
_TRACK, _NARROW_TRACK = 24, 10


def timeline_lines(timeline: Sequence[Span], style: Style) -> Iterator[str]:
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

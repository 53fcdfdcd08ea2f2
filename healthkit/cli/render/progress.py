"""Shows a wait or a sync while it goes on, on stderr."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from healthkit.cli.render import streams
from healthkit.cli.render.causes import report_lines
from healthkit.cli.render.style import Style
from healthkit.cli.render.text import plain
from healthkit.model.cause import walk_causes
from healthkit.model.identity import ObjectRef
from healthkit.model.times import format_duration
from healthkit.sync.results import Progress


@contextmanager
def progress_display(title: str) -> Iterator[Callable[[Progress], None]]:
    yield ChangeLog().show


class ChangeLog:
    """A line per change, for logs."""

    def __init__(self) -> None:
        self._style = Style.of(sys.stderr)
        self._started = time.monotonic()
        self._step = ""
        self._shown: dict[ObjectRef, object] = {}

    def show(self, progress: Progress) -> None:
        stamp = f"[{format_duration(time.monotonic() - self._started):>6}] "
        lines = []
        if progress.step != self._step:
            self._step = progress.step
            lines.append(stamp + plain(progress.step))
        for report in progress.resources:
            causes = [(cause.object, cause.reason) for cause in walk_causes(report.causes)]
            state = (report.verdict.status, report.verdict.message, causes)
            if self._shown.get(report.object) != state and report.verdict.reason not in ("Applied", "Created"):
                self._shown[report.object] = state
                lines += [stamp + line for line in report_lines(report, self._style, "  ")]
        if lines:
            streams.print_progress(lines)
        if progress.note:
            (streams.warn if progress.is_warning else streams.note)(progress.note)

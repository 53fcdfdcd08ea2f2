"""Shows a wait, a sync or a delete while it goes on, on stderr."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from healthkit.cli.render.change_log import ChangeLog
from healthkit.cli.render.style import Style
from healthkit.model.results import Progress


@contextmanager
def progress_display(title: str, *, lines_only: bool = False) -> Iterator[Callable[[Progress], None]]:
    style = Style.of(sys.stderr)
    if sys.stderr.isatty() and os.environ.get("TERM") not in ("dumb", "unknown") and not lines_only:
        from healthkit.cli.render.live_table import LiveTable

        with LiveTable(title, style) as table:
            yield table.show
        return

    log, ended = ChangeLog(style), threading.Event()

    def keep_beating() -> None:
        while not ended.wait(1.0):
            log.beat()

    threading.Thread(target=keep_beating, name="healthkit-heartbeat", daemon=True).start()
    try:
        yield log.show
    finally:
        ended.set()
        log.close()

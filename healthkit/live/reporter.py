"""Hands progress to the caller, from any thread, one call at a time."""

import logging
import threading
from collections.abc import Callable
from dataclasses import replace

from healthkit.live.redaction import Redactor
from healthkit.model.results import Progress

OnProgress = Callable[[Progress], None]

_log = logging.getLogger(__name__)


class Reporter:
    def __init__(self, on_progress: OnProgress | None) -> None:
        self.redactor = Redactor(())
        self.warnings: list[str] = []
        self._on_progress = on_progress
        self._lock = threading.RLock()
        self._notes: set[str] = set()
        self._last = Progress(step="", done=0, total=0)

    def show(self, progress: Progress) -> None:
        with self._lock:
            if progress.note:
                progress = replace(progress, note=self.redactor.text(progress.note))
                if progress.note in self._notes:
                    return
                self._notes.add(progress.note)
                if progress.is_warning:
                    self.warnings.append(progress.note)
            # A note, or a quiet moment, leaves the step's resources on show.
            if not progress.resources and progress.step == self._last.step:
                progress = replace(progress, resources=self._last.resources)
            self._last = progress
            try:
                if self._on_progress:
                    self._on_progress(progress)
            except Exception:
                # A broken display must not abandon a sync half way.
                _log.exception("the progress callback failed, and is not called again")
                self._on_progress = None

    def note(self, text: str) -> None:
        self.show(replace(self._last, note=text, is_warning=False))

    def warn(self, text: str) -> None:
        self.show(replace(self._last, note=text, is_warning=True))

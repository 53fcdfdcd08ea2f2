"""What one wait, sync or delete works with: its cluster, deadline, tracker and progress callback."""

import logging
import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Self

from healthkit.checks.evaluator import Evaluator
from healthkit.cluster import Cluster
from healthkit.gate.observation import Observation
from healthkit.gate.rules import Policy
from healthkit.gate.settings import GateFlags
from healthkit.gate.waiting import Look
from healthkit.live.autoscalers import Autoscalers, scaler_kinds
from healthkit.live.clock import Clock
from healthkit.live.judge import Judge
from healthkit.live.looks import Looks
from healthkit.model.errors import HealthkitError
from healthkit.model.identity import ObjectRef
from healthkit.model.results import Phase, Progress, Result
from healthkit.redaction import Redactor

OnProgress = Callable[[Progress], None]

# Even `--timeout 0`, which looks once, must find out what to look at.
LOOKUP_SECONDS = 2.0
_CRD_READ_SECONDS = 1.5

_log = logging.getLogger(__name__)


class Reporter:
    """Hands progress to the caller, from any thread, one call at a time."""

    def __init__(self, on_progress: OnProgress | None) -> None:
        self.redactor = Redactor(())
        self.warnings: list[str] = []
        self._on_progress = on_progress
        self._lock = threading.RLock()
        self._notes: set[str] = set()
        self._last = Progress(step="", done=0, total=0)

    def show(self, progress: Progress) -> None:
        with self._lock:
            progress = self.redactor.result(progress)
            if progress.note:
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
        self.show(replace(self._last, note=text, is_warning=False, about=None, topic=""))

    def warn(self, text: str, about: ObjectRef | None = None, topic: str = "") -> None:
        self.show(replace(self._last, note=text, is_warning=True, about=about, topic=topic))


class Session:
    """The deadline counts from `started`, by default now. Setting `stop` ends the command at a safe point."""

    def __init__(
        self,
        cluster: Cluster,
        evaluator: Evaluator,
        policy: Policy,
        *,
        flags: GateFlags | None = None,
        on_progress: OnProgress | None = None,
        stop: threading.Event | None = None,
        clock: Clock | None = None,
        started: float | None = None,
    ) -> None:
        self.cluster = cluster
        self.policy = policy
        self.flags = flags or GateFlags()
        self.reporter = Reporter(on_progress)
        self.stop = stop or threading.Event()
        self.deferred: dict[ObjectRef, None] = {}
        self.clock = clock or Clock()
        self.started = self.clock.now() if started is None else started
        self.judge = Judge(evaluator, lambda: self.until_deadline(_CRD_READ_SECONDS), self.clock, self.flags)
        self.autoscalers = Autoscalers(scaler_kinds(evaluator), lambda: self.until_deadline(LOOKUP_SECONDS))
        self.looks = Looks(cluster, self.judge, self.clock)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, HealthkitError):
            self.reporter.redactor.error(error)
        self.looks.close()

    def observe(self, cluster: Cluster, look: Look) -> list[Observation]:
        if look.direct:
            observations = self.looks.read(cluster, look.targets)
        else:
            observations = self.looks.observe(cluster, look.targets, look.max_wait)
        return [self._redacted(self.autoscalers.applied_to(seen)) for seen in observations]

    def _redacted(self, seen: Observation) -> Observation:
        """The gate and the record quote it, and may cut what they quote."""
        verdict, causes = self.reporter.redactor.verdict(seen.verdict), self.reporter.redactor.result(seen.causes)
        return (
            seen if verdict is seen.verdict and causes is seen.causes else replace(seen, verdict=verdict, causes=causes)
        )

    def until_deadline(self, at_least: float = 0.0) -> Cluster:
        deadline = max(
            self.started + self.policy.timeout, self.clock.now() + (at_least and at_least + self.cluster.latency)
        )
        return self.cluster.within(self.clock.monotonic_at(deadline), self.stop)

    def finish(self, result: Result) -> Result:
        return replace(
            self.reporter.redactor.result(result),
            seconds=self.clock.now() - self.started,
            warnings=tuple(self.reporter.warnings),
            deferred=tuple(self.deferred),
        )

    def interrupted(self) -> Result:
        return self.finish(
            Result(
                phase=Phase.RUNNING, reason="Interrupted", message="stopped before it began; run the same command again"
            )
        )

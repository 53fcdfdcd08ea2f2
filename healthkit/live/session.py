"""What one command has at hand while it works on a cluster."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

from healthkit.checks.evaluator import Evaluator, registry_of
from healthkit.cluster import Cluster
from healthkit.gate.overrides import Override
from healthkit.gate.rules import Policy
from healthkit.live.clock import Clock
from healthkit.live.judge import Judge
from healthkit.live.observer import Observer
from healthkit.live.reporter import OnProgress, Reporter
from healthkit.model.errors import HealthkitError
from healthkit.model.identity import ObjectRef
from healthkit.model.results import Phase, Result


def refuse_broken_plugins(evaluator: Evaluator) -> None:
    """Without its plugin a kind would fall to the generic check, and could pass on a guess."""
    for name, cause in registry_of(evaluator).broken_plugins.items():
        raise HealthkitError(
            f"plugin {name} failed to load ({cause}); fix it, or leave it out with --disable-plugin {name}"
        )


class Session:
    """The deadline counts from its creation. Setting `stop` ends the command at a safe point."""

    def __init__(
        self,
        cluster: Cluster,
        evaluator: Evaluator,
        policy: Policy,
        *,
        overrides: Sequence[Override] = (),
        on_progress: OnProgress | None = None,
        stop: threading.Event | None = None,
    ) -> None:
        self.cluster = cluster
        self.policy = policy
        self.overrides = overrides
        self.judge = Judge(evaluator, overrides)
        self.reporter = Reporter(on_progress)
        self.stop = stop or threading.Event()
        self.deferred: dict[ObjectRef, None] = {}
        self.clock = Clock()
        self.started = self.clock.now()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if "observer" in self.__dict__:
            self.observer.close()

    @cached_property
    def observer(self) -> Observer:
        return Observer(self.cluster, self.judge)

    def until_deadline(self, at_least: float = 0.0) -> Cluster:
        deadline = max(self.started + self.policy.timeout, self.clock.now() + at_least)
        return self.cluster.within(self.clock.monotonic_at(deadline), self.stop)

    def finish(self, result: Result) -> Result:
        return replace(
            result,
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

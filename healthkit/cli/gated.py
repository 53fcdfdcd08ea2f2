"""Options and set-up that the commands which wait on the gate share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

import click

from healthkit.cli import live, options
from healthkit.cli.render.progress import progress_display
from healthkit.gate.overrides import Override
from healthkit.gate.rules import Policy
from healthkit.model import annotations
from healthkit.model.times import parse_duration

if TYPE_CHECKING:
    from healthkit.live.session import Session


def duration(text: str | float) -> float:
    """An option's type. Click shows the function's name as its placeholder."""
    try:
        return parse_duration(text) if isinstance(text, str) else text
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


@dataclass(frozen=True)
class GateFlags:
    timeout: float = Policy.timeout
    grace: float = Policy.grace
    settle: float = Policy.settle
    skip_gate: tuple[str, ...] = ()
    require_status: tuple[str, ...] = ()
    timeout_for: tuple[str, ...] = ()
    address_optional: bool = False

    def policy(self) -> Policy:
        return Policy(timeout=self.timeout, grace=self.grace, settle=self.settle)

    def overrides(self) -> list[Override]:
        overrides = [Override(pattern, annotations.GATE, "require-status") for pattern in self.require_status]
        overrides += [Override(pattern, annotations.GATE, "skip") for pattern in self.skip_gate]
        for setting in self.timeout_for:
            pattern, _, limit = setting.partition("=")
            try:
                parse_duration(limit)
            except ValueError as error:
                raise click.UsageError(f"--timeout-for takes KIND/NAME=DURATION: {error}") from None
            overrides.append(Override(pattern, annotations.TIMEOUT, limit))
        if self.address_optional:
            overrides += [Override(kind, annotations.ADDRESS, "optional") for kind in annotations.ADDRESSED_KINDS]
        return overrides


gate_flags = live.gathering(
    "gate",
    GateFlags,
    timeout=click.option(
        "--timeout", type=duration, default="15m", show_default=True, help="The deadline, over all retries."
    ),
    grace=click.option(
        "--grace", type=duration, default="2m", show_default=True, help="How long a fault may last without a break."
    ),
    settle=click.option(
        "--settle",
        type=duration,
        default="2s",
        show_default=True,
        help="How long a custom resource that reports no generation gets to react.",
    ),
    skip_gate=click.option(
        "--skip-gate", multiple=True, metavar="KIND/NAME", help="Do not wait for this. Repeatable; * is a wildcard."
    ),
    require_status=click.option(
        "--require-status",
        multiple=True,
        metavar="KIND/NAME",
        help="Never assume that this is healthy without a status. Repeatable.",
    ),
    timeout_for=click.option(
        "--timeout-for", multiple=True, metavar="KIND/NAME=DURATION", help="A shorter deadline for this. Repeatable."
    ),
    address_optional=options.address_optional,
)


@contextmanager
def session_for(access: live.Access, gate: GateFlags, title: str) -> Iterator["Session"]:
    """Connects, and shows progress under `title` until the block ends."""
    from healthkit.live.session import Session

    overrides = gate.overrides()
    # Log lines would tear a table that is redrawn in place.
    verbose = bool(click.get_current_context().meta.get("verbose"))
    with access.connect() as cluster:
        evaluator = access.evaluator(cluster)
        with (
            live.stopping_on_signals() as stop,
            progress_display(title, lines_only=verbose) as show,
            Session(cluster, evaluator, gate.policy(), overrides=overrides, on_progress=show, stop=stop) as session,
        ):
            yield session

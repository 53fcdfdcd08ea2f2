"""The options of the commands that wait at the gate, and their progress display and signals."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import click

from healthkit.cli import options
from healthkit.cli.options import duration_option, grouped
from healthkit.cli.render import streams
from healthkit.cli.render.preview import grouped_warnings
from healthkit.cli.render.progress import progress_display
from healthkit.gate.rules import Policy
from healthkit.model.results import Progress
from healthkit.model.times import parse_duration


def _timeouts(_context: click.Context, _parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, float]:
    try:
        return {setting.partition("=")[0]: parse_duration(setting.partition("=")[2]) for setting in values}
    except ValueError as error:
        raise click.BadParameter(f"--timeout-for takes KIND/NAME=DURATION: {error}") from None


def _gate_arguments(
    timeout: float, grace: float, settle: float | None, stable: float, **others: object
) -> dict[str, object]:
    streams.end_within(timeout)
    return {"policy": Policy(timeout=timeout, grace=grace, settle=settle, stable=stable), **others}


def _choose_progress(_context: click.Context, _parameter: click.Parameter, format: str) -> None:
    if format == "json":
        streams.use_json_lines()


progress = click.option(
    "--progress",
    type=click.Choice(["auto", "json"]),
    default="auto",
    # Before the other flags, whose errors are JSON too.
    is_eager=True,
    expose_value=False,
    callback=_choose_progress,
    help="With json, every line on stderr is one JSON object: progress, a note, a warning or an error.",
)
gate = grouped(
    "gate",
    _gate_arguments,
    timeout=duration_option("--timeout", "15m", "The deadline, over all retries."),
    grace=duration_option("--grace", "2m", "How long a fault may last without a break."),
    settle=duration_option(
        "--settle",
        None,
        "How long a custom resource that reports no generation gets to react. "
        "[default: 15s, or 2s if its CRD declares no status]",
    ),
    stable=duration_option("--stable", "10s", "How long each new container must have been running and ready."),
    skip_gate=click.option(
        "--skip-gate", multiple=True, metavar="KIND/NAME", help="Do not wait for this. Repeatable; * is a wildcard."
    ),
    require_status=click.option(
        "--require-status",
        multiple=True,
        metavar="KIND/NAME",
        help="Never assume that this is healthy without a status. Repeatable; * is a wildcard.",
    ),
    timeout_for=click.option(
        "--timeout-for",
        multiple=True,
        metavar="KIND/NAME=DURATION",
        callback=_timeouts,
        help="A shorter deadline for this. Repeatable.",
    ),
    address_optional=options.address_optional,
)


@contextmanager
def progress_and_signals(title: str, *, group_warnings: bool = False) -> Iterator[dict[str, Any]]:
    """The `on_progress` and `stop` arguments for a call of the Client. Grouped warnings are printed at the end."""
    # Log lines would tear a table that is redrawn in place.
    verbose = bool(click.get_current_context().meta.get("verbose"))
    displays: list[Callable[[Progress], None]] = []
    held_back: list[Progress] = []
    with stopping_on_signals() as stop, ExitStack() as stack:

        def show(progress: Progress) -> None:
            if group_warnings and progress.is_warning:
                held_back.append(progress)
                return
            # Until now the terminal may have been needed for the input, or for a credential plugin's prompt.
            if not displays:
                displays.append(stack.enter_context(progress_display(title, lines_only=verbose)))
            displays[0](progress)

        try:
            yield {"on_progress": show, "stop": stop}
        finally:
            stack.close()
            for warning in grouped_warnings(held_back):
                streams.warn(warning)


@contextmanager
def stopping_on_signals() -> Iterator[threading.Event]:
    """Ctrl-C or SIGTERM sets the event, so that work stops at a safe point. A second one does not wait for that."""
    stop = threading.Event()

    def handle(*_: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()
        streams.end_within(0)

    earlier = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)

"""Finds the command, runs it, and turns whatever ends it into a message and an exit code."""

import logging
import os
import traceback
from collections.abc import Sequence
from contextlib import suppress
from difflib import get_close_matches
from importlib import import_module
from itertools import pairwise

import click

from healthkit.cli import COMMANDS, as_invoked, exit_codes, program_name
from healthkit.cli.render import streams
from healthkit.cli.render.summary import of_error, print_summary
from healthkit.cli.subcommand import CONFIG, Subcommand
from healthkit.model.errors import HealthkitError

_HELP = "Judge the health of Kubernetes resources, say why, and gate a sync on the verdicts."
_EPILOG = """\b
Examples:
  healthkit scan -A
  kubectl get all -o yaml | healthkit check -f -
  healthkit scan --help

\b
Shell completion (for zsh or fish, put its name in place of bash):
  eval "$(_HEALTHKIT_COMPLETE=bash_source healthkit)"
"""


class Root(click.Group):
    """Imports a command when it is asked for, and gives each one `-v` and `--config`."""

    def __init__(self) -> None:
        self.verbosity = 0
        # The command and its format, once it is known that it must print a report for a pipeline.
        self.report: tuple[str, str] | None = None
        self._verbose = click.Option(
            ["-v", "--verbose"],
            count=True,
            is_eager=True,
            expose_value=False,
            callback=self._raise_verbosity,
            help="Log to stderr; -vv logs more.",
        )
        super().__init__(
            "healthkit",
            params=[CONFIG, self._verbose],
            help=_HELP,
            epilog=as_invoked(_EPILOG),
            context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
        )
        click.version_option(None, "--version", package_name="kube-healthkit", message="%(prog)s %(version)s")(self)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, summary = COMMANDS[cmd_name]
        declared: click.Command = getattr(import_module(f"healthkit.cli.commands.{module}"), cmd_name)
        params, help = [*declared.params, CONFIG, self._verbose], as_invoked(declared.help or "")
        return Subcommand(cmd_name, callback=declared.callback, params=params, help=help, short_help=summary)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not args[0].startswith("-") and not ctx.resilient_parsing:
            similar = get_close_matches(args[0], COMMANDS, n=1)
            ctx.fail(f"No such command '{args[0]}'." + (f" Did you mean '{similar[0]}'?" if similar else ""))
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def _raise_verbosity(self, ctx: click.Context, param: click.Parameter, count: int) -> None:
        if count and not ctx.resilient_parsing:
            self.verbosity += count
            ctx.meta["verbose"] = True
            _show_logs(self.verbosity)


def run(args: Sequence[str]) -> int:
    """A command gives its exit code by returning it, or through `ctx.exit`."""
    streams.prepare()
    root = Root()
    try:
        code = _invoke(root, args)
        streams.print_lines(())  # flushes, so that a failure to write is reported
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
    except click.UsageError as error:
        # An unknown flag ends the parsing before any other has been acted on.
        if "--progress=json" in args or ("--progress", "json") in pairwise(args):
            streams.use_json_lines()
        command = error.ctx.command_path if error.ctx else program_name()
        _print_error(root, f"{error.format_message()}\nSee '{command} --help'.")
    except click.ClickException as error:
        _print_error(root, error.format_message())
    except HealthkitError as error:
        _print_error(root, str(error))
    except (KeyboardInterrupt, click.Abort):
        streams.note("interrupted")
        return exit_codes.INTERRUPTED
    except BrokenPipeError:
        streams.discard_output()
        return exit_codes.BROKEN_PIPE
    except MemoryError:
        _print_error(root, "out of memory")
    except Exception as error:
        _report_bug(root, error)
    else:
        return code
    return exit_codes.ERROR


def _invoke(root: Root, args: Sequence[str]) -> int:
    if os.environ.get("_HEALTHKIT_COMPLETE"):
        root.main(args, "healthkit")
    # Not through click's main(), which answers a broken pipe with exit 1: here that means Degraded.
    try:
        with root.make_context(program_name(), list(args)) as ctx:
            code = root.invoke(ctx)
    except click.exceptions.Exit as stop:
        return stop.exit_code
    return code if isinstance(code, int) else exit_codes.OK


def _print_error(root: Root, message: str) -> None:
    streams.error(message)
    # A reporter takes an empty file for a broken one, or for no failure.
    if root.report:
        command, output = root.report
        with suppress(HealthkitError):
            print_summary(of_error(command, as_invoked(message)), output)


def _report_bug(root: Root, error: Exception) -> None:
    if root.verbosity:
        streams.note("".join(traceback.format_exception(error)))
    advice = "" if root.verbosity else "; -v shows the traceback"
    _print_error(root, f"unexpected {type(error).__name__}: {error} (this is a bug in healthkit{advice})")


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        streams.note(self.format(record))


def _show_logs(verbosity: int) -> None:
    logger, handler = logging.getLogger("healthkit"), _StderrHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s.%(msecs)03d %(levelname)s %(name)s: %(message)s", "%H:%M:%S"))
    logger.setLevel(logging.INFO if verbosity == 1 else logging.DEBUG)
    logger.handlers = [handler]

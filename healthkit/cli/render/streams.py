"""Results go to stdout and the rest to stderr, whatever their encoding, and even when nobody reads them."""

import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from itertools import islice
from pathlib import Path
from typing import TextIO

from healthkit.cli.render.text import RED, YELLOW, Style, plain_lines
from healthkit.model.errors import HealthkitError

_LINES_PER_WRITE = 500
_reserved: list[TextIO] = []


def prepare() -> None:
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115
        if isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


@contextmanager
def reserving_stdout() -> Iterator[None]:
    """Sends a stray `print`, such as a plugin's, to stderr, where it cannot spoil the result."""
    _reserved.append(sys.stdout)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        _reserved.pop()


def result_style() -> Style:
    return Style.of(_results())


def print_lines(lines: Iterable[str]) -> None:
    """Prints rendered lines on stdout. A reader that leaves early, as `head` does, changes no exit code."""
    remaining = iter(lines)
    try:
        while batch := list(islice(remaining, _LINES_PER_WRITE)):
            _results().write("\n".join(batch) + "\n")
        _results().flush()
    except OSError as failure:
        _discard(_results())
        if not isinstance(failure, BrokenPipeError):
            raise HealthkitError(f"cannot write the result: {failure.strerror or failure}") from None


def flush() -> None:
    print_lines(())


def print_progress(lines: Iterable[str]) -> None:
    """Prints rendered lines on stderr. Losing them is no reason to stop."""
    try:
        sys.stderr.write("".join(f"{line}\n" for line in lines))
        sys.stderr.flush()
    except OSError:
        _discard(sys.stderr)


def note(text: str) -> None:
    _say("", text)


def warn(text: str) -> None:
    _say(Style.of(sys.stderr).paint("warning:", YELLOW) + " ", text)


def error(text: str) -> None:
    _say(Style.of(sys.stderr).paint("error:", RED) + " ", text)


def discard_output() -> None:
    """After a broken pipe, keeps Python from complaining of it again at exit."""
    _discard(sys.stdout)
    _discard(sys.stderr)


def _results() -> TextIO:
    return _reserved[0] if _reserved else sys.stdout


def _say(label: str, text: str) -> None:
    # Later lines are indented, so that foreign text cannot pass for a message of its own.
    print_progress([label + "\n  ".join(plain_lines(text))])


def _discard(stream: TextIO) -> None:
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
    except OSError:
        pass

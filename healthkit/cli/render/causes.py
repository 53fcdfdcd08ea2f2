"""Draws a verdict and the tree of causes behind it."""

from collections.abc import Iterator, Sequence

from healthkit.cli.render.text import BOLD, CYAN, Style, cell_width, plain, plain_lines, wrap
from healthkit.model.cause import Cause
from healthkit.model.identity import is_built_in
from healthkit.model.results import ResourceReport
from healthkit.model.verdict import NO_STATUS, UNREAD_STATUS

# What starts a cause, and what continues beneath it: while more follow, and for the last.
_BRANCHES = {True: (("├─ ", "│  "), ("└─ ", "   ")), False: (("|- ", "|  "), ("`- ", "   "))}
_HINT = "hint: "


def report_lines(report: ResourceReport, style: Style, indent: str = "") -> Iterator[str]:
    """`Job/migrate  Progressing  0 of 1 completions`, then its causes."""
    name, status = plain(str(report.object)), report.verdict.status
    head = f"{indent}{style.paint(name, BOLD)}  {style.status(status)}"
    used = cell_width(f"{indent}{name}  {status}")
    yield from _headed(head, used, message_of(report), indent + "   ", style)
    yield from cause_lines(report.causes, style, indent, report.object.namespace)


def message_of(report: ResourceReport) -> str:
    message = report.verdict.message.strip()
    if not message and report.verdict.reason == NO_STATUS and not is_built_in(report.object.group):
        return "no status to go on (assumed)"
    assumed = report.assumed or report.verdict.reason == UNREAD_STATUS
    return f"{message} (assumed)".lstrip() if assumed else message


def cause_lines(causes: Sequence[Cause], style: Style, indent: str = "", namespace: str = "") -> Iterator[str]:
    """A cause outside `namespace`, the one of the object above it, names its own."""
    for position, cause in enumerate(causes, start=1):
        branch, stem = _BRANCHES[style.unicode][position == len(causes)]
        beneath = indent + stem
        name = plain(str(cause.object))
        if cause.object.namespace not in ("", namespace):
            name += f" in {plain(cause.object.namespace)}"
        message = ("" if cause.certain else "(a guess) ") + (cause.message or cause.reason)
        yield from _headed(
            indent + branch + style.paint(name, BOLD), cell_width(beneath + name), message, beneath, style
        )
        if cause.hint:
            first, *rest = _wrapped(cause.hint, style.room(len(beneath + _HINT)))
            yield beneath + style.paint(_HINT, CYAN) + first
            yield from (beneath + " " * len(_HINT) + line for line in rest)
        yield from cause_lines(cause.causes, style, beneath, cause.object.namespace or namespace)


def _headed(head: str, used: int, message: str, beneath: str, style: Style) -> Iterator[str]:
    """The message starts beside its head where there is room, and goes on beneath it."""
    first, *rest = plain_lines(message)
    if style.width is not None and used + 2 + cell_width(first) > style.width:
        room = style.width - used - 2
        beside = wrap(first, room)[0] if room >= 24 else ""
        if first[len(beside) : len(beside) + 1] != " ":
            beside = ""
        first, rest = beside, [first[len(beside) :].lstrip(), *rest]
    yield f"{head}  {first}".rstrip()
    if rest:
        yield from ((beneath + line).rstrip() for line in _wrapped("\n".join(rest), style.room(len(beneath))))


def _wrapped(text: str, width: int | None) -> list[str]:
    # A log tail keeps its lines in a pipe too.
    return plain_lines(text) if width is None else wrap(text, width)

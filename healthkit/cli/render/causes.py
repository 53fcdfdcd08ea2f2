"""Draws a verdict and its causes: each root cause first and once, with its hint, then the objects that lead to it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from healthkit.cli import as_invoked
from healthkit.cli.render import streams
from healthkit.cli.render.text import BOLD, CYAN, DIM, Style, headed, labelled, paragraphs, plain
from healthkit.diagnosis.root_cause import RootCause, ends_of
from healthkit.diagnosis.wording import some_of
from healthkit.model.cause import Cause, walk_causes, with_log
from healthkit.model.identity import ObjectRef, is_built_in
from healthkit.model.report import ResourceReport, full_message
from healthkit.model.ruling import Outcome
from healthkit.model.verdict import NO_STATUS, UNREAD_STATUS, Status

# What starts a cause, and what continues beneath it: while more follow, and for the last.
_BRANCHES = {True: (("├─ ", "│  "), ("└─ ", "   ")), False: (("|- ", "|  "), ("`- ", "   "))}
_LOG_LEFT_OUT = "(left out, since the pod's Secrets could not be read to mask them; --logs shows it)"
_MOST_URGENT_FIRST = (
    Status.DEGRADED,
    Status.UNKNOWN,
    Status.MISSING,
    Status.PROGRESSING,
    Status.SUSPENDED,
    Status.HEALTHY,
)

# For each root cause that a command has printed, the object that it was printed under.
RootsShown = dict[tuple[str, str], ObjectRef]


class _Branch(NamedTuple):
    """`alike` are the other ends of the tree that have the same fault."""

    root: RootCause
    alike: list[RootCause]


def is_awaited(report: ResourceReport) -> bool:
    return report.ruling.outcome is not Outcome.PASS if report.ruling else report.verdict.status is not Status.HEALTHY


def urgency(report: ResourceReport) -> tuple[bool, int, bool]:
    """Sorts what needs a look first."""
    return (not report.verdict.terminal, _MOST_URGENT_FIRST.index(report.verdict.status), not report.causes)


def reports_lines(reports: Iterable[ResourceReport], style: Style, indent: str = "") -> Iterator[str]:
    shown: RootsShown = {}
    for report in reports:
        yield from report_lines(report, style, indent, shown)


def report_lines(
    report: ResourceReport, style: Style, indent: str = "", shown: RootsShown | None = None
) -> Iterator[str]:
    """`Job/migrate  Progressing  0 of 1 completions`, then its causes and its findings."""
    name, status = plain(str(report.object)), report.verdict.status
    head = f"{indent}{style.paint(name, BOLD)}  {style.status(status)}"
    yield from headed(head, message_of(report), indent + "   ", style)
    shown = {} if shown is None else shown
    if report.ruling and report.ruling.remark:
        yield from labelled(indent + "   ", "gate: ", CYAN, report.ruling.remark, style)
    yield from advice_and_cause_lines(report, style, indent, shown)
    said = {(cause.object, cause.reason) for cause in walk_causes(report.causes)}
    if findings := [each for each in report.findings if not _is_said(each, said)]:
        yield indent + style.paint("Findings, which do not change the verdict:", BOLD)
        yield from cause_lines(findings, style, indent, top=report.object, shown=shown)


def advice_and_cause_lines(report: ResourceReport, style: Style, indent: str, shown: RootsShown) -> Iterator[str]:
    verdict = report.verdict
    if verdict.status is not Status.HEALTHY:
        # A root cause with no advice of its own may have taken the verdict's.
        causes = list(walk_causes(report.causes))
        if verdict.hint and verdict.hint not in (cause.hint for cause in causes):
            yield from labelled(indent + "   ", "hint: ", CYAN, as_invoked(verdict.hint), style)
        if verdict.link and verdict.link not in (cause.link for cause in causes):
            yield link_line(verdict.link, indent + "   ", style)
    if report.causes:
        yield from cause_lines(report.causes, style, indent, top=report.object, shown=shown)


def _is_said(finding: Cause, said: set[tuple[ObjectRef, str]]) -> bool:
    """True if the causes have told of it, or of the verdict on the same object that it only wraps."""
    return any(each.object == finding.object and (each.object, each.reason) in said for each in walk_causes([finding]))


def message_of(report: ResourceReport) -> str:
    message = as_invoked(full_message(report).strip())
    if not message and report.verdict.reason == NO_STATUS and not is_built_in(report.object.group):
        return "no status to go on (assumed)"
    # A forgotten -n is the likeliest reason, and no other part of the line names the namespace.
    if (report.verdict.source, report.verdict.reason) == ("cluster", "NotFound") and report.object.namespace:
        return f'{message} (namespace "{report.object.namespace}")'
    assumed = report.assumed or report.verdict.reason == UNREAD_STATUS
    return f"{message} (assumed)".lstrip() if assumed else message


def cause_lines(
    causes: Sequence[Cause],
    style: Style,
    indent: str = "",
    namespace: str = "",
    *,
    top: ObjectRef | None = None,
    shown: RootsShown | None = None,
) -> Iterator[str]:
    """The causes of `top`, or of some object in `namespace`. A cause in another namespace names its own.

    A root cause that is in `shown` is only referred to, and the others are added to it.
    """
    if not causes:
        return
    top = top or ObjectRef("", "", namespace, "")
    branches = _branches(top, causes)
    hints: set[str] = set()
    links: set[str] = set()
    shown = {} if shown is None else shown
    before = {(root.key, root.cause.reason) for root, _ in branches} & shown.keys()
    has_fault = any(root.cause.certain and not root.cause.remark for root, _ in branches)
    for position, (root, alike) in enumerate(branches, start=1):
        branch, stem = _BRANCHES[style.unicode][position == len(branches)]
        beneath, cause = indent + stem, root.cause
        is_aside = cause.remark or (has_fault and not root.path[0].certain)
        if not is_aside and (root.key, cause.reason) in before:
            first = shown[root.key, cause.reason]
            where = "above" if first == top else f"as for {_name(first, top)}"
            yield from _line(indent + branch, cause, f"{cause.reason}, {where}", beneath, top, style)
            continue
        if not is_aside:
            shown[root.key, cause.reason] = top
        yield from _line(indent + branch, cause, text_of(cause), beneath, top, style)
        if cause.hint and cause.hint not in hints and not (is_aside and hints):
            hints.add(cause.hint)
            yield from labelled(beneath, "hint: ", CYAN, as_invoked(cause.hint), style)
        if cause.link and cause.link not in links:
            links.add(cause.link)
            yield link_line(cause.link, beneath, style)
        for detail in walk_causes(cause.causes):
            if text_of(detail) != cause.message:
                yield from _line(beneath, detail, text_of(detail), beneath + "  ", top, style, label="see ")
        # Controllers pass an error up, so the objects above a root cause often have its very message.
        said = {cause.message}
        for above in reversed(root.path[:-1]):
            text = "" if above.message in said else above.message
            yield from _line(beneath, above, text, beneath + "  ", top, style, label="via ")
            said.add(above.message)
        if names := list(dict.fromkeys(_name(each.path[0].object, top) for each in alike)):
            also = f"also behind {some_of(names)}"
            yield from (beneath + line for line in paragraphs(also, style.room(len(beneath))))


def _branches(top: ObjectRef, causes: Sequence[Cause]) -> list[_Branch]:
    branches: dict[tuple[object, ...], _Branch] = {}
    for end in ends_of(top, causes):
        fault: tuple[object, ...] = (end.key, end.cause.reason)
        first = branches.get(fault)
        # Two containers of one pod can crash, each in its own way.
        if first and first.root.cause.object == end.cause.object and first.root.cause != end.cause:
            fault = (*fault, end.cause)
        if branches.setdefault(fault, _Branch(end, [])).root.path[0].object != end.path[0].object:
            branches[fault].alike.append(end)
    return list(branches.values())


def text_of(cause: Cause) -> str:
    log = cause.log if cause.secrets_masked or not streams.keeps_logs_back() else cause.log and _LOG_LEFT_OUT
    return with_log(("" if cause.certain else "(a guess) ") + (cause.message or cause.reason), log)


def _name(ref: ObjectRef, top: ObjectRef) -> str:
    return plain(str(ref) if ref.namespace in ("", top.namespace) else f"{ref} in {ref.namespace}")


def _line(
    start: str, cause: Cause, text: str, beneath: str, top: ObjectRef, style: Style, label: str = ""
) -> Iterator[str]:
    name = _name(cause.object, top)
    head = style.paint(label, DIM) + name if label else style.paint(name, BOLD)
    return headed(start + head, text, beneath, style)


def link_line(link: str, indent: str, style: Style) -> str:
    """Never wrapped, so that it can be copied or clicked."""
    return indent + style.paint("link: ", CYAN) + plain(link)

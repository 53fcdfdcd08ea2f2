"""What a command found, as a list of passed and failed items, and its forms for pipelines: JUnit and Markdown."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import msgspec

from healthkit.cli import exit_codes
from healthkit.cli.render.causes import is_awaited, message_of, report_lines
from healthkit.cli.render.streams import print_lines
from healthkit.cli.render.text import Style, cut, first_line, plain, plain_lines
from healthkit.model.cause import walk_causes
from healthkit.model.report import ResourceReport
from healthkit.model.results import DRIFT, ApplyResult, Result
from healthkit.model.verdict import Status
from healthkit.redaction import BY_FORM

_LONGEST_ATTRIBUTE, _LONGEST_TEXT = 1_000, 20_000
# A comment on GitHub holds 65,536 characters. The rest is left for the pipeline's own words.
MOST_BYTES = 60_000
# For the headings of all sections, and their counts of what was left out.
_RESERVED_BYTES = 1_000
_LONGEST_SPAN, _LONGEST_LINE = 300, 1_000
_MOST_DETAIL_BYTES, _MOST_WARNING_BYTES, _MOST_CHANGE_BYTES = 5_000, 8_000, 40_000
_MOST_REMOVAL_BYTES = 10_000
_MOST_LINKS = 5
_WEB_ADDRESS = re.compile(r"https?://[^\s/]\S*", re.IGNORECASE | re.ASCII)
_REMOVALS = (ApplyResult.WOULD_PRUNE, ApplyResult.WOULD_DELETE, ApplyResult.PRUNED, ApplyResult.DELETED)

Block = list[str]


class ItemState(Enum):
    """An error is something that could not be done. Skipped is whatever neither passed nor failed the command."""

    ERROR = "error"
    FAILED = "failure"
    SKIPPED = "skipped"
    PASSED = "passed"


_FOLDED = {ItemState.FAILED: "would change", ItemState.SKIPPED: "neither passed nor failed", ItemState.PASSED: "passed"}


@dataclass(frozen=True)
class Item:
    """`group` is a namespace or a file, and `label` a word such as Degraded. All of it may be foreign text."""

    group: str
    name: str
    state: ItemState
    label: str = ""
    message: str = ""
    reason: str = ""
    details: Sequence[str] = ()
    seconds: float = 0.0
    links: Sequence[str] = ()
    is_progressing: bool = False
    result: str = ""

    @property
    def fails(self) -> bool:
        return self.state in (ItemState.ERROR, ItemState.FAILED)


class Summary(msgspec.Struct, frozen=True):
    """`overall` stands for the command itself, so that a failure of no one object has a place.

    `changes` are the lines of a dry run's diffs."""

    overall: Item
    items: Sequence[Item] = ()
    warnings: Sequence[str] = ()
    changes: Sequence[str] = ()


def command_item(title: str, state: ItemState, headline: str, reason: str = "", details: Sequence[str] = ()) -> Item:
    return Item("healthkit", title, state, message=headline, reason=reason, details=details)


def of_error(command: str, message: str) -> Summary:
    return Summary(command_item(command, ItemState.ERROR, f"{command} could not run", details=[BY_FORM.text(message)]))


def of_check(overall: Status, reports: Sequence[ResourceReport], headline: str) -> Summary:
    def state(status: Status) -> ItemState:
        if exit_codes.for_status(status) == exit_codes.OK:
            return ItemState.PASSED
        # What is worse than the overall status is a hook or an ignored object.
        return ItemState.FAILED if Status.worst([status, overall]) is overall else ItemState.SKIPPED

    items = [_object_item(report, state(report.verdict.status)) for report in reports]
    return Summary(command_item("check", state(overall), headline, overall), items)


def of_result(
    title: str, result: Result, code: int, headline: str, details: Sequence[str], changes: Sequence[str]
) -> Summary:
    """`code` is the command's exit code."""
    has_failed = code not in (exit_codes.OK, exit_codes.WOULD_CHANGE)

    def state(report: ResourceReport) -> ItemState:
        if code == exit_codes.WOULD_CHANGE and report.result in DRIFT:
            return ItemState.FAILED
        if report.result in (ApplyResult.NOT_REACHED, ApplyResult.SKIPPED, ApplyResult.DEFERRED):
            return ItemState.SKIPPED
        if report.verdict.status is Status.HEALTHY:
            return ItemState.PASSED
        return ItemState.FAILED if has_failed and report.verdict.blocking and is_awaited(report) else ItemState.SKIPPED

    ending = ItemState.PASSED if code == exit_codes.OK else ItemState.FAILED
    overall = command_item(title, ending, headline, result.reason, details)
    items = [_object_item(report, state(report)) for report in result.resources]
    return Summary(replace(overall, seconds=result.seconds), items, result.warnings, changes)


def _object_item(report: ResourceReport, state: ItemState) -> Item:
    verdict, ref = report.verdict, report.object
    if report.result in DRIFT:
        # A dry run has judged no health, so the result says it all.
        return Item(
            ref.namespace, str(ref), state, report.result, message_of(report), report.result, result=report.result
        )
    links = [verdict.link, *(cause.link for cause in walk_causes(report.causes))]
    return Item(
        ref.namespace,
        str(ref),
        state,
        label=_label(report, state),
        message=message_of(report),
        reason=verdict.reason or verdict.status,
        details=list(report_lines(report, Style())) if state is ItemState.FAILED else (),
        links=() if state is ItemState.PASSED else links,
        is_progressing=verdict.status is Status.PROGRESSING,
        result=report.result,
    )


def _label(report: ResourceReport, state: ItemState) -> str:
    if not report.result:
        return report.verdict.status
    # Nobody has judged an object that was skipped, not reached, removed or only tried, so it gets no status.
    is_judged = state is ItemState.FAILED or report.result in (ApplyResult.APPLIED, ApplyResult.DELETING)
    return f"{report.verdict.status}, {report.result}" if is_judged else report.result


def print_summary(summary: Summary, output: str) -> None:
    print_lines(junit_lines(summary) if output == "junit" else markdown_lines(summary))


def junit_lines(summary: Summary) -> Iterator[str]:
    """One test suite in ASCII, with a test case for the command and one for each item."""
    items = [summary.overall, *summary.items]
    states = Counter(item.state for item in items)
    totals = {
        "name": _attribute(f"healthkit {summary.overall.name}"),
        "tests": str(len(items)),
        "failures": str(states[ItemState.FAILED]),
        "errors": str(states[ItemState.ERROR]),
        "time": f"{summary.overall.seconds:.3f}",
    }
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals, skipped=str(states[ItemState.SKIPPED]))
    seen: Counter[tuple[str, str]] = Counter()
    for item in items:
        group, name = _attribute(item.group or "cluster"), _attribute(item.name)
        # Reporters merge cases of one name, and a pass could then hide a failure.
        seen[group, name] += 1
        _add_case(suite, item, group, name if seen[group, name] == 1 else f"{name} ({seen[group, name]})")
    if summary.changes:
        SubElement(suite, "system-out").text = _text(summary.changes)
    if summary.warnings:
        SubElement(suite, "system-err").text = _text(f"warning: {warning}" for warning in summary.warnings)
    indent(root)
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield from tostring(root, "us-ascii").decode().split("\n")


def _add_case(suite: Element, item: Item, group: str, name: str) -> None:
    case = SubElement(suite, "testcase", classname=group, name=name, time=f"{item.seconds:.3f}")
    message = ": ".join(filter(None, (item.label, first_line(item.message))))
    if item.fails:
        failure = SubElement(case, item.state.value, message=_attribute(message), type=_attribute(item.reason))
        # GitLab shows the text and not the message, so the text says it all.
        failure.text = _text(item.details if item.label and item.details else [message, *item.details])
    elif item.state is ItemState.SKIPPED:
        SubElement(case, "skipped", message=_attribute(message))
    elif message:
        SubElement(case, "system-out").text = _text([message])


def _attribute(text: str) -> str:
    return _fit(plain(text), _LONGEST_ATTRIBUTE)


def _text(lines: Iterable[str]) -> str:
    return _fit("\n".join(plain_lines("\n".join(lines))), _LONGEST_TEXT)


def _fit(text: str, most: int) -> str:
    """`text` has its control characters spelled out already. XML has no way to write two others either."""
    text = text.replace("\ufffe", "\\ufffe").replace("\uffff", "\\uffff")
    # Jenkins and GitLab would publish the file that such a mark names.
    text = text.replace("[[ATTACHMENT|", "[ [ATTACHMENT|")
    return cut(text, most)


def markdown_lines(summary: Summary) -> Iterator[str]:
    """For a pull-request comment or a job summary, with failures first.

    Foreign text goes only into code spans and fenced blocks. Anywhere else GitHub and GitLab would find links,
    @mentions and issue numbers in it, however it is escaped. Lists stand in for tables, whose parsers disagree about a
    pipe in code. The one exception is a runbook's http or https URL, which is shown whole as a link.
    """
    overall = summary.overall
    page = _Page()
    page.add([f"### {'Failed' if overall.fails else 'Passed'}: {_span(overall.message)}", ""])
    if overall.details:
        page.add(_fenced(overall.details, _MOST_DETAIL_BYTES))
    failed = sorted(filter(_needs_a_block, summary.items), key=lambda item: item.is_progressing)
    page.add_all(map(_failure, failed), len(failed), page.room - (_MOST_WARNING_BYTES if summary.warnings else 0))
    if summary.warnings:
        page.add(["**Warnings**", ""])
        page.add_all(([f"- {_span(each)}"] for each in summary.warnings), len(summary.warnings), _MOST_WARNING_BYTES)
    others = [item for item in summary.items if not _needs_a_block(item)]
    # No diff shows these, and a reviewer must not have to unfold a list to find them.
    for results, title in ((_REMOVALS, "Deletions"), ((ApplyResult.KEPT,), "Not deleted")):
        if items := [item for item in others if item.result in results]:
            page.add([f"**{title}**", ""])
            page.add_all(map(_list_entry, items), len(items), _MOST_REMOVAL_BYTES)
            others = [item for item in others if item.result not in results]
    if summary.changes:
        page.add(_fenced(summary.changes, min(page.room, _MOST_CHANGE_BYTES), "diff"))
    for state, title in _FOLDED.items():
        if items := [item for item in others if item.state is state]:
            page.add([f"<details><summary>{len(items):,} {title}</summary>", ""])
            page.add_all(map(_list_entry, items), len(items))
            page.add(["</details>", ""])
    return iter(page.lines[:-1])


class _Page:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.room = MOST_BYTES - _RESERVED_BYTES

    def add(self, block: Block) -> None:
        self.lines += block
        self.room -= _size(block)

    def add_all(self, blocks: Iterable[Block], count: int, most_bytes: int = MOST_BYTES) -> None:
        """Adds whole blocks while they fit, and counts the rest."""
        floor = max(self.room - most_bytes, 0)
        for block in blocks:
            if self.room - _size(block) < floor:
                break
            self.add(block)
            count -= 1
        if self.lines[-1]:
            self.add([""])
        if count:
            self.add([f"{count:,} more are left out; `-o json` or `-o junit` has them all.", ""])


def _needs_a_block(item: Item) -> bool:
    """Drift is only listed, since a block for each object would leave no room for the deletions and the diffs."""
    return item.fails and item.result not in DRIFT


def _failure(item: Item) -> Block:
    return [_heading(item), "", *_fenced(item.details or [item.message], _MOST_DETAIL_BYTES)]


def _list_entry(item: Item) -> Block:
    return [f"- {_heading(item)} {_span(item.message)}".rstrip()]


def _heading(item: Item) -> str:
    """The label is one of our own words."""
    label = f"**{item.label}** " if item.label else ""
    links = [link for link in dict.fromkeys(item.links) if _WEB_ADDRESS.fullmatch(link) and len(link) <= _LONGEST_LINE]
    place = f" in {_span(item.group)}" if item.group else ""
    return " ".join([label + _span(item.name) + place, *map(_autolink, links[:_MOST_LINKS])])


def _autolink(url: str) -> str:
    """Whatever could end the link is percent-encoded."""
    return f"<{quote(url, safe='%/:?#&=+,;@!$', errors='replace')}>"


def _span(text: str) -> str:
    if not (text := cut(first_line(text), _LONGEST_SPAN)):
        return ""
    ticks, space = _backticks(text, 1), " " if "`" in text else ""
    return f"{ticks}{space}{text}{space}{ticks}"


def _fenced(texts: Sequence[str], most_bytes: int, language: str = "text") -> Block:
    lines = [cut(line, _LONGEST_LINE) for line in plain_lines("\n".join(texts))]
    fence = _backticks("\n".join(lines), 3)
    room = most_bytes - 2 * len(fence)
    for count, line in enumerate(lines):
        if (room := room - _size([line])) < 0:
            lines[count:] = [f"({len(lines) - count:,} more lines)"]
            break
    fence = _backticks("\n".join(lines), 3)
    return [fence + language, *lines, fence, ""]


def _backticks(text: str, least: int) -> str:
    """More than `text` has in a row, so that it cannot end the span or the block."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _size(block: Block) -> int:
    return sum(len(line.encode()) + 1 for line in block)

"""A scan's problems, in words for someone on call."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import pairwise

from healthkit.cli import as_invoked
from healthkit.cli.render.causes import link_line, text_of
from healthkit.cli.render.text import (
    BOLD,
    CYAN,
    DIM,
    RED,
    YELLOW,
    Style,
    cell_width,
    first_line,
    labelled,
    paragraphs,
    plain,
    wrap,
)
from healthkit.diagnosis.problem_wording import (
    affected_in_words,
    edit_in_words,
    edits_in,
    lead_in_words,
    others_affected,
    root_prefix,
    subject_of,
)
from healthkit.diagnosis.wording import counted
from healthkit.model import json_types as form
from healthkit.model.cause import Cause, walk_causes
from healthkit.model.change import Change
from healthkit.model.phrases import first_names
from healthkit.model.problems import EVERY_TYPE, PLUGIN_NOT_LOADED, UNREADABLE, Problem, Problems, Skipped
from healthkit.model.times import format_duration, format_time
from healthkit.model.verdict import Severity, Status

MOST_IN_FULL = 5
_SHORT_ID = 8
_COLOURS = {Severity.CRITICAL: RED, Severity.WARNING: YELLOW}
_MOST_TYPES_NAMED, _MOST_EDITS = 8, 3
_SHORTEST_MESSAGE = 24
_BENEATH = "   "


def scan_lines(
    problems: Problems,
    style: Style,
    now: datetime,
    comparison: form.Comparison | None = None,
    *,
    with_cluster: bool = False,
    full: bool = False,
) -> Iterator[str]:
    is_shortened = False
    for title, group, is_news in _groups(problems, comparison, with_silenced=full):
        if title:
            yield style.paint(title, BOLD)
        if full or (is_news and len(group) <= MOST_IN_FULL):
            for problem in group:
                yield from problem_lines(problem, style, now, with_cluster=with_cluster)
                yield ""
        else:
            is_shortened = True
            yield from (line for problem in group for line in _in_short(problem, style, now, with_cluster))
            yield ""
    if is_shortened:
        yield from labelled("", "hint: ", CYAN, "Add --problem ID to see one in full, or --full for all.", style)
    for text in skipped_in_words(problems.skipped, with_cluster=with_cluster):
        yield from labelled("", "not read: ", YELLOW, text, style)
    if problems.skipped:
        yield ""
    is_clean = not (problems or problems.skipped or problems.too_new or problems.silenced) and problems.scanned
    has_news = comparison["new"] or comparison["worse"] if comparison else problems
    status = Status.DEGRADED if has_news else Status.HEALTHY if is_clean else Status.PROGRESSING
    # Not wrapped, so that the last line is the whole truth.
    yield style.mark(status) + summary(problems, comparison)


def _groups(
    problems: Problems, comparison: form.Comparison | None, *, with_silenced: bool
) -> list[tuple[str, Sequence[Problem], bool]]:
    """Each with its title, and whether it is news."""
    groups: list[tuple[str, Sequence[Problem], bool]] = [("", problems, True)]
    if comparison:
        new, worse = set(comparison["new"]), set(comparison["worse"])
        groups = [
            ("New since the baseline:", [each for each in problems if each.id in new], True),
            ("Worse than in the baseline:", [each for each in problems if each.id in worse], True),
            ("Already in the baseline:", [it for it in problems if it.id not in new and it.id not in worse], False),
        ]
    groups.append(("Silenced:", problems.silenced if with_silenced else (), False))
    return [group for group in groups if group[1]]


def problem_lines(problem: Problem, style: Style, now: datetime, *, with_cluster: bool = False) -> Iterator[str]:
    subject, root = subject_in_words(problem, with_cluster), problem.root
    message, _, rest = _message(problem).partition("\n")
    headline = f"{problem.severity.upper()}  {subject}: {message.rstrip('. ')}{_age(problem, now)}"
    yield from _headline_lines(headline, problem, subject, style)
    if rest:
        yield from (_BENEATH + line for line in paragraphs(rest, style.room(len(_BENEATH))))
    edits = edits_in(problem.changes)
    for edit in edits[:_MOST_EDITS]:
        yield from labelled(_BENEATH, "changed: ", CYAN, _edit_in_words(edit, problem, now), style)
    if root.hint:
        yield from labelled(_BENEATH, "hint: ", CYAN, as_invoked(root.hint), style)
    if edits and (undo := edits[0][0].hint):
        yield from labelled(_BENEATH, "undo: ", CYAN, undo, style)
    if root.link:
        yield link_line(root.link, _BENEATH, style)
    guessed = set(problem.guessed)
    if others := [ref for ref in others_affected(problem) if ref not in guessed]:
        yield from labelled(_BENEATH, "affects: ", CYAN, affected_in_words(others), style)
    if guessed:
        yield from labelled(_BENEATH, "affects (a guess): ", CYAN, affected_in_words(problem.guessed), style)
    for cause in _grounds_for_guess(problem):
        yield from labelled(_BENEATH, "seen: ", CYAN, f"{cause.object}: {text_of(replace(cause, certain=True))}", style)
    if problem.owners:
        yield from labelled(
            _BENEATH, "owners: " if problem.owners[1:] else "owner: ", CYAN, ", ".join(problem.owners), style
        )
    if silence := problem.silence:
        until = f"until {format_time(silence.until)}" if silence.until else "with no end"
        yield from labelled(_BENEATH, "silenced: ", CYAN, f"{until}, {silence.why}" if silence.why else until, style)
    place = "" if root.object.key == subject_of(problem).key else f" of {root.object}"
    yield from labelled(_BENEATH, "reason: ", DIM, f"{root.reason}{place}, id {problem.id[:_SHORT_ID]}", style)


def _grounds_for_guess(problem: Problem) -> Iterator[Cause]:
    """The step from what is certain to a guess. If the root itself is a guess, what is certain is shown too."""
    for sure, guess in pairwise(walk_causes(problem.causes[-1:])):
        if sure.certain and not guess.certain and not guess.remark:
            if sure.object != guess.object and not (problem.root.certain and guess.causes):
                yield sure
            if guess.causes:
                yield guess
            return


def _in_short(problem: Problem, style: Style, now: datetime, with_cluster: bool) -> list[str]:
    """One line, with the message cut to fit. Only a narrow terminal gets more."""
    subject, message = subject_in_words(problem, with_cluster), first_line(_message(problem)).rstrip(". ")
    start = f"{problem.severity.upper():8}  {problem.id[:_SHORT_ID]}  {subject}: "
    others = len(others_affected(problem))
    end = _age(problem, now) + (f", affects {others:,} more" if others else "")
    end += plain(f" [{', '.join(problem.owners)}]") if problem.owners else ""
    if style.width:
        room = max(style.width - cell_width(_BENEATH + start + end), _SHORTEST_MESSAGE)
        message = message if cell_width(message) <= room else wrap(message, room - 3)[0] + "..."
    return _headline_lines(start + message + end, problem, subject, style)


def _headline_lines(headline: str, problem: Problem, subject: str, style: Style) -> list[str]:
    head, *more = wrap(headline, style.room(len(_BENEATH)))
    colours = {problem.id[:_SHORT_ID]: DIM, subject: BOLD, problem.severity.upper(): _COLOURS[problem.severity]}
    for words, colour in colours.items():
        head = head.replace(words, style.paint(words, colour), 1)
    return [head, *(_BENEATH + line for line in more)]


def subject_in_words(problem: Problem, with_cluster: bool = False) -> str:
    return plain(affected_in_words([subject_of(problem)]) + (f" on {problem.cluster}" if with_cluster else ""))


def _message(problem: Problem) -> str:
    return root_prefix(problem) + text_of(problem.root)


def _edit_in_words(edit: list[Change], problem: Problem, now: datetime) -> str:
    ago = f"{format_duration(round((now - edit[0].time).total_seconds()))} ago"
    return f"{edit_in_words(edit, subject_of(problem))}, {lead_in_words(edit[0], problem) or ago}"


def _age(problem: Problem, now: datetime) -> str:
    if problem.root.says_age:
        return ""
    age = format_duration(round((now - problem.since).total_seconds()))
    return f", for {age}" if problem.is_since_exact else f", for up to {age}"


def summary(problems: Problems, comparison: form.Comparison | None = None) -> str:
    counts = Counter(problem.severity for problem in problems)
    tally = ", ".join(f"{counts[severity]:,} {severity}" for severity in Severity if counts[severity])
    objects = f"{problems.scanned:,} object{'' if problems.scanned == 1 else 's'}"
    text = f"{counted(len(problems), 'problem')} ({tally}) in {objects}" if problems else f"no problems in {objects}"
    if not (problems or problems.scanned):
        text = "found no objects to scan"
    if comparison:
        text += f"; {len(comparison['new']):,} new, {len(comparison['worse']):,} worse"
        text += f" and {len(comparison['resolved']):,} resolved since the baseline"
        text += f", {len(comparison['notRead']):,} not known" if comparison["notRead"] else ""
    if problems.silenced:
        text += f"; {len(problems.silenced):,} silenced"
    if problems.too_new:
        text += f"; {problems.too_new:,} {'is' if problems.too_new == 1 else 'are'} too new to judge"
    clusters = sum(each.type == EVERY_TYPE for each in problems.skipped)
    files = [each.type for each in problems.skipped if each.reason == UNREADABLE and each.type != EVERY_TYPE]
    plugins = sum(each.reason == PLUGIN_NOT_LOADED for each in problems.skipped)
    types = len(problems.skipped) - clusters - len(files) - plugins
    by_noun = {"cluster": clusters, "type": types, "plugin": plugins}
    unread = [counted(number, noun) for noun, number in by_noun.items() if number]
    return f"{text}, but {' and '.join(unread + files)} could not be read" if problems.skipped else text


def skipped_in_words(skipped: Sequence[Skipped], *, with_cluster: bool = False) -> Iterator[str]:
    """A line for all the types that failed alike."""
    alike: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for each in skipped:
        alike[each.cluster, each.reason, first_line(each.message)].append(each.type)
    for (cluster, reason, message), types in alike.items():
        if types == [EVERY_TYPE]:
            what = f"the cluster {cluster}".rstrip()
        else:
            what = first_names(types, _MOST_TYPES_NAMED) + (f" in {cluster}" if with_cluster else "")
        yield f"{what} ({reason}: {message})" if message else f"{what} ({reason})"

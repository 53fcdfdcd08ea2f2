"""Seeks what was changed before each problem began, once, and without holding up the scan."""

from __future__ import annotations

import builtins
import logging
import re
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache, partial
from threading import Thread
from typing import Any, NamedTuple

from healthkit.checks.entry import Context
from healthkit.checks.evaluator import Evaluator, earliest_now, kinds_of
from healthkit.checks.snapshot_view import NotInSnapshotError
from healthkit.cluster.limit import Background
from healthkit.diagnosis.context import SETTLE_SECONDS, Reads
from healthkit.diagnosis.controllers import controller_hint
from healthkit.diagnosis.wording import quote
from healthkit.live.clock import Clock
from healthkit.live.scan.scope import can_have_state
from healthkit.live.tracker.tracked import Source, Tracked
from healthkit.model.cause import walk_causes
from healthkit.model.change import Change
from healthkit.model.errors import UnreadableError
from healthkit.model.identity import ObjectRef
from healthkit.model.ownership import created
from healthkit.model.problems import Problem
from healthkit.model.resource import Resource
from healthkit.model.times import parse_time
from healthkit.model.view import View
from healthkit.redaction import BY_FORM
from healthkit.redaction.settings import is_credential, looks_random

# For the problems after these, it reads only the kinds that the scan has listed anyway, and only by name or labels.
_MOST_IN_DEPTH = 50
_MOST_CHANGES, _LONGEST_VALUE, _MOST_FAILURES, _THREADS = 20, 200, 3, 4
_SHORTLY, _RECENTLY = timedelta(hours=1), timedelta(days=1)
# A pod's times are by its node's clock.
_CLOCK_SKEW = timedelta(seconds=2)
# That of a variable or a header, a key of the user's own, or else the field's.
_NAME_OF_VALUE = r"(?:\[([^]]*)\]\.value|(?:^data|\.annotations|\.labels)\.(.+)|([\w-]+))$"

_log = logging.getLogger(__name__)


class _Found(NamedTuple):
    changes: tuple[Change, ...]
    # For a root cause that has no next step of its own.
    hint: str


class ChangeSearch:
    """Knows problems by their keys. Call it from one thread: it reads in others, for one batch at a time.

    `urgency` sorts the problems of a batch.
    """

    def __init__(self, source: Source, clock: Clock, urgency: Callable[[Problem], tuple[object, ...]]) -> None:
        self._source, self._clock, self._urgency = source, clock, urgency
        self._asked: dict[str, tuple[Tracked, int | None]] = {}
        self._waiting: set[str] = set()
        self._answers: deque[tuple[str, _Found]] = deque()
        self._found: dict[str, _Found] = {}
        self._batch: Thread | None = None

    @property
    def has_news(self) -> bool:
        return bool(self._answers) or self._can_start

    def ask(self, key: str, shown: Tracked, generation: int | None) -> None:
        """It seeks again only if the problem is shown by another object, or that has a new spec."""
        if self._asked.get(key) != (shown, generation):
            self._asked[key] = (shown, generation)
            self._waiting.add(key)

    def forget(self, key: str) -> None:
        self._asked.pop(key, None)
        self._found.pop(key, None)
        self._waiting.discard(key)

    def added_to(self, problems: dict[str, Problem], seconds: float) -> dict[str, Problem]:
        """The problems with what has been found. It waits so many `seconds` for a search that starts now."""
        if self._can_start:
            self._batch = self._start(problems)
            self._batch.join(seconds)
        while self._answers:
            key, found = self._answers.popleft()
            if key in self._asked:
                self._found[key] = found
        return {key: _with(problem, self._found.get(key)) for key, problem in problems.items()}

    @property
    def _can_start(self) -> bool:
        return bool(self._waiting) and not (self._batch and self._batch.is_alive())

    def _start(self, problems: dict[str, Problem]) -> Thread:
        keys, self._waiting = sorted(self._waiting, key=lambda key: self._urgency(problems[key])), set()
        evaluator, now = self._source.evaluator, self._clock.utc()
        view = self._source.view(self._asked[keys[0]][0], peers=len(keys))

        @cache
        def is_cheap(api_version: str, kind: str, is_narrow: bool) -> bool:
            return is_narrow and can_have_state(api_version, kind, evaluator)

        in_depth, cheaply = _SharedReads(view), _SharedReads(view, is_cheap)

        def seek(rank: int) -> None:
            reads = in_depth if rank < _MOST_IN_DEPTH else cheaply
            self._answers.append((keys[rank], _seek(problems[keys[rank]], reads, evaluator, now)))

        def seek_all() -> None:
            with ThreadPoolExecutor(_THREADS, "healthkit-changes") as pool:
                pool.map(seek, range(len(keys)))

        return Background("changes", seek_all).thread


def _with(problem: Problem, found: _Found | None) -> Problem:
    if not found or (problem.changes == found.changes and (problem.hint or not found.hint)):
        return problem
    return replace(problem, changes=found.changes, root=replace(problem.root, hint=problem.hint or found.hint))


def _seek(problem: Problem, view: View, evaluator: Evaluator, now: datetime) -> _Found:
    refs = [problem.workload, *(cause.object for cause in walk_causes(problem.causes[:1]) if not cause.context)]
    objects = {ref: it for ref in filter(None, refs) if (it := Reads(view).find(ref).resource)}
    every = (change for it in objects.values() for change in _changes_of(it, evaluator, Context(now, view)))
    installed = parse_time(created(next(iter(objects.values()), {})))
    changes = _nearest_first(dict.fromkeys(every), problem, installed, earliest_now(evaluator, now))[:_MOST_CHANGES]
    root = objects.get(problem.root.object)
    return _Found(tuple(map(_shown, changes)), controller_hint(root, Reads(view)) if root and not problem.hint else "")


def latest_changes(resource: Resource, evaluator: Evaluator, view: View, now: datetime) -> tuple[Change, ...]:
    """Of an object that need have no problem, the newest first."""
    every, installed = _changes_of(resource, evaluator, Context(now, view)), parse_time(created(resource))
    later = (change for change in dict.fromkeys(every) if _came_after(installed, change))
    return tuple(map(_shown, sorted(later, key=lambda change: now - change.time)[:_MOST_CHANGES]))


def _came_after(installed: datetime | None, change: Change) -> bool:
    """What came with the first install, or before it, is no change."""
    settle = timedelta(seconds=SETTLE_SECONDS if change.field == "created" else 0)
    return not installed or change.time >= installed + settle


def _changes_of(resource: Resource, evaluator: Evaluator, context: Context) -> Iterator[Change]:
    """A failure only means less evidence."""
    ref = ObjectRef.of(resource)
    try:
        if changes := kinds_of(evaluator).of(ref.group_kind).changes:
            yield from changes(resource, context)
    except UnreadableError:
        return
    except Exception as error:
        _log.warning("the search for the changes to %s failed: %s", ref, quote(str(error)))


def _nearest_first(
    changes: Iterable[Change], problem: Problem, installed: datetime | None, now: datetime
) -> list[Change]:
    """Those that may have caused it."""

    def is_candidate(change: Change) -> bool:
        if not _came_after(installed, change):
            return False
        is_just_before = problem.since - _SHORTLY <= change.time <= problem.since + _CLOCK_SKEW
        return is_just_before or (not problem.is_since_exact and change.time >= max(problem.since, now - _RECENTLY))

    # A write whose fields are not known may have changed no more than a label.
    return sorted(filter(is_candidate, changes), key=lambda it: (it.field.endswith("*"), now - it.time))


def _shown(change: Change) -> Change:
    """If either value may be secret, both are left out."""
    key = "".join(named.groups("")) if (named := re.search(_NAME_OF_VALUE, change.field)) else ""

    def may_be_secret(value: str) -> bool:
        is_masked = any(BY_FORM.text(text) != text for text in (value, f"{key}={value}", f"{key}: {value}"))
        return is_masked or is_credential(key, value) or (key != "image" and looks_random(value))

    values = (change.before, change.after)
    if change.object.group_kind == "Secret" or any(map(may_be_secret, filter(None, values))):
        return replace(change, before=None, after=None)
    before, after = (value and quote(value, _LONGEST_VALUE) for value in values)
    return replace(change, before=before, after=after)


class _SharedReads:
    """A view that reads each thing once for all problems, and gives up on a kind whose reads keep failing."""

    def __init__(self, view: View, may_read: Callable[[str, str, bool], bool] = lambda *read: True) -> None:
        self._view, self._may_read = view, may_read
        self.events, self.log_tail = view.events, view.log_tail
        self._answers: dict[Hashable, Any] = {}
        self._failures: Counter[str] = Counter()

    def get(self, ref: ObjectRef) -> Resource | None:
        found: Resource | None = self._read(ref.api_version, ref.kind, True, ref, partial(self._view.get, ref))
        return found

    def list(
        self, api_version: str, kind: str, namespace: str = "", *, labels: str = "", fields: str = ""
    ) -> builtins.list[Resource]:
        read = partial(self._view.list, api_version, kind, namespace, labels=labels, fields=fields)
        return [*self._read(api_version, kind, bool(labels), (api_version, kind, namespace, labels, fields), read)]

    def _read(self, api_version: str, kind: str, is_narrow: bool, key: Hashable, read: Callable[[], object]) -> Any:
        if key not in self._answers:
            if self._failures[kind] >= _MOST_FAILURES or not self._may_read(api_version, kind, is_narrow):
                raise UnreadableError(f"no more {kind} objects are read in the search for changes")
            try:
                self._answers[key] = read()
            except UnreadableError as error:
                self._failures[kind] += not isinstance(error, NotInSnapshotError)
                raise
        return self._answers[key]

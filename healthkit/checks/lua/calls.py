"""Answers a script's calls of the module `healthkit`, within limits that the checks which it asks share with it."""

from __future__ import annotations

import math
import re
import time
from collections.abc import Callable
from functools import partial
from itertools import dropwhile
from typing import Any, TypeVar

import msgspec

from healthkit.checks import limits
from healthkit.checks.entry import Context, Entry
from healthkit.checks.evaluator import ask, judge_by
from healthkit.checks.lua.runtime import Reply, StoppedError
from healthkit.checks.lua.transfer import LARGEST_BYTES, UnfitError, flatten, from_lua
from healthkit.checks.spelling import API_VERSION, KIND, known_mistake, likely_mistake
from healthkit.model.conditions import find_condition
from healthkit.model.errors import UnreadableError
from healthkit.model.identity import ObjectKey, ObjectRef
from healthkit.model.resource import Resource
from healthkit.model.selectors import is_selector
from healthkit.model.times import parse_time
from healthkit.model.verdict import READ_FAILED, Status, Verdict
from healthkit.model.view import View

MOST_READS = 100
MOST_VERDICTS = 1000
DEEPEST = 8
SECONDS = 30.0

_NAMESPACE = re.compile(r"([a-z0-9][a-z0-9-]*)?")

T = TypeVar("T")


class Budget(msgspec.Struct):
    """What one object's verdict has left to spend. Once a script is `stopped`, so is each one that waits for it."""

    ends_at: float
    reads: int = MOST_READS
    verdicts: int = MOST_VERDICTS
    stopped: StoppedError | None = None


class Calls:
    """The calls of one run of `entry` on `resource`."""

    def __init__(self, resource: Resource, context: Context, entry: Entry | None) -> None:
        self._resource, self._context, self._entry = resource, context, entry
        self._ref = ObjectRef.of(resource)
        self._budget = context._budget or Budget(time.monotonic() + SECONDS)
        self._room = LARGEST_BYTES
        self._answers: dict[tuple[object, ...], Any] = {}
        self._objects: dict[ObjectKey, Resource] = {}

    def answer(self, name: str, *arguments: str | None) -> Reply:
        """Raises StoppedError if the run must end."""
        began, answered = time.thread_time(), len(self._answers)
        try:
            value = getattr(self, f"_{name}")(*(each and from_lua(each) for each in arguments))
            items, size = flatten({"value": value}, None)
        except UnfitError as error:
            raise StoppedError(f"what hk.{name} found cannot be shown to a script: {error}") from None
        size = size if name in ("get", "list", "events") else 0
        self._room -= size
        if self._room < 0:
            raise StoppedError(f"read more than {LARGEST_BYTES >> 20} MiB of objects; narrow hk.list with labels")
        # A repeated call is the script's own work, so a loop of them runs out of time.
        seconds = time.thread_time() - began if len(self._answers) > answered else 0.0
        return Reply(items, size, seconds)

    def _get(self, api_version: str, kind: str, name: str, namespace: str | None) -> Resource | None:
        ref = ObjectRef(api_version, kind, self._place("get", api_version, kind, namespace), name)
        if name in ("", ".", "..") or "/" in name or "%" in name:
            return None  # the API server accepts no such name
        # Only a list tells a cluster-scoped kind from one whose namespace was left out.
        named = "metadata.name=" + re.sub(r"([\\,=])", r"\\\1", name)

        def read(view: View) -> list[Resource]:
            return list(filter(None, [view.get(ref)])) if ref.namespace else view.list(api_version, kind, fields=named)

        found = self._read(("get", ref), read, (api_version, kind))
        if len(found) > 1:
            raise StoppedError(f"several namespaces have a {kind} named {name}; give hk.get a namespace")
        return found[0] if found else None

    def _list(self, api_version: str, kind: str, labels: str, namespace: str | None) -> list[Resource]:
        place = self._place("list", api_version, kind, namespace)
        if not is_selector(labels):
            raise StoppedError(f'hk.list: "{labels}" is not a label selector, such as "app=web,tier in (a,b)"')
        type = api_version, kind
        return self._read(("list", type, labels, place), lambda view: view.list(*type, place, labels=labels), type)

    def _events(self) -> list[Resource]:
        return self._read(("events",), lambda view: view.events(self._resource))

    def _health(self, *names: str) -> dict[str, object]:
        ref = ObjectRef(*names)
        askers = dict.fromkeys((*self._context._askers, self._ref))
        if circle := list(dropwhile(lambda asker: asker.key != ref.key, askers)):
            path = " > ".join(map(str, [*circle, ref]))
            raise self._limit(f"hk.health goes round in a circle: {path}; hk.next() asks the next check about obj")
        if (other := self._objects.get(ref.key)) is None:
            raise StoppedError("hk.health takes an object that hk.get or hk.list gave")
        if (evaluator := self._context._evaluator) is None:
            raise StoppedError("hk.health has no check to ask here")
        return self._verdict(ref, partial(judge_by, evaluator, other))

    def _next(self) -> dict[str, object]:
        evaluator, chain = self._context._evaluator, self._context._chain
        if evaluator is None or self._entry not in chain[:-1]:
            raise StoppedError("hk.next has no check to ask here")
        rest = chain[chain.index(self._entry) + 1 :]
        return self._verdict(self._ref, partial(ask, evaluator, rest, self._resource))

    def _condition(self, condition_type: str) -> Resource | None:
        return find_condition(self._resource, condition_type)

    def _age(self, timestamp: str) -> int | None:
        moment = parse_time(timestamp)
        return None if moment is None else math.floor(self._context.now.timestamp()) - math.floor(moment.timestamp())

    def _print(self, text: str) -> None:
        assert self._context._trace
        self._context._trace.printed(text)

    def _place(self, call: str, api_version: str, kind: str, namespace: str | None) -> str:
        """The namespace to read in. A misspelt kind is refused, since it would seem to have no objects."""
        if not (API_VERSION.fullmatch(api_version) and KIND.fullmatch(kind)):
            raise StoppedError(f'hk.{call} starts with an apiVersion and a kind, such as "apps/v1", "Deployment"')
        if mistake := known_mistake(api_version, kind):
            raise StoppedError(f"hk.{call}: {mistake}")
        if namespace is not None and not _NAMESPACE.fullmatch(namespace):
            raise StoppedError(f'hk.{call}: "{namespace}" is not the name of a namespace')
        return self._ref.namespace if namespace is None else namespace

    def _read(
        self, question: tuple[object, ...], read: Callable[[View], list[Resource]], type: tuple[str, str] | None = None
    ) -> list[Resource]:
        def first_read() -> list[Resource]:
            self._budget.reads -= 1
            if self._budget.reads < 0:
                raise self._limit(f"made more than {MOST_READS} different reads; one hk.list can replace many gets")
            try:
                found = _in_order(read(self._context.view))
                if type and not found and (mistake := likely_mistake(*type, self._context.view)):
                    raise self._limit(f"hk.{question[0]}: {mistake}")
            except UnreadableError as error:
                raise self._limit(f"cannot read what it needs: {error}", READ_FAILED) from None
            self._objects.update((ObjectRef.of(each).key, each) for each in found)
            return found

        return self._once(question, first_read)

    def _verdict(self, ref: ObjectRef, judge: Callable[[Context], Verdict]) -> dict[str, object]:
        def first_verdict() -> dict[str, object]:
            outer, budget = self._context, self._budget
            budget.verdicts -= 1
            if budget.verdicts < 0:
                raise self._limit(f"asked for more than {MOST_VERDICTS:,} verdicts")
            if len(outer._askers) >= DEEPEST:
                raise self._limit(f"hk.health and hk.next are nested more than {DEEPEST} deep")
            inner = Context(outer._now, outer.view)
            inner._budget, inner._askers, inner._trace = budget, (*outer._askers, self._ref), outer._trace
            verdict = judge(inner)
            outer.uses_time |= inner.uses_time
            is_generic = verdict.source == "generic" and verdict.status is Status.HEALTHY
            outer._passed_by_generic += (ref,) if is_generic else inner._passed_by_generic
            # The script must not get the chance to pass over what could not be looked at.
            if budget.stopped:
                raise budget.stopped
            if verdict.reason in (READ_FAILED, "CheckTimedOut"):
                raise self._limit(verdict.message, verdict.reason)
            return _as_result(verdict)

        return self._once(("verdict", ref.key), first_verdict)

    def _once(self, question: tuple[object, ...], work: Callable[[], T]) -> T:
        """A run gets one answer to each question."""
        if question not in self._answers:
            if not limits.within_deadline():
                raise self._limit(limits.PAST_THE_DEADLINE, "CheckTimedOut")
            if time.monotonic() > self._budget.ends_at:
                raise self._limit(f"waited more than {SECONDS:g}s for what it reads", READ_FAILED)
            self._answers[question] = work()
        answer: T = self._answers[question]
        return answer

    def _limit(self, cause: str, reason: str = "CheckFailed") -> StoppedError:
        self._budget.stopped = StoppedError(cause, reason)
        return self._budget.stopped


def _in_order(resources: list[Resource]) -> list[Resource]:
    """A file and a cluster give the same list."""
    return sorted(resources, key=lambda resource: ObjectRef.of(resource).key)


def _as_result(verdict: Verdict) -> dict[str, object]:
    """A table that a script can return as it is."""
    return {
        "status": verdict.status,
        "message": verdict.message,
        "reason": verdict.reason,
        "terminal": verdict.terminal,
        "blocking": verdict.blocking,
        "hint": verdict.hint or None,
        "link": verdict.link or None,
        "severity": verdict.severity,
        "allowStale": verdict._allow_stale or None,
    }

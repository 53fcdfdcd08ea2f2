"""What a diagnosis is given: one walk from a verdict to its causes, with its reads, its gaps and its bounds."""

from __future__ import annotations

import builtins
import copy
import itertools
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple, TypeVar

import msgspec

from healthkit.checks.entry import Context
from healthkit.checks.evaluator import Evaluator, earliest_now, judge_in, kinds_of
from healthkit.checks.plugins.api import Related, Relation
from healthkit.checks.snapshot_view import NotInSnapshotError, SnapshotView
from healthkit.diagnosis.events import Event, read_events
from healthkit.diagnosis.root_cause import as_cause
from healthkit.diagnosis.wording import quote
from healthkit.model.cause import POD_STOPPED, Cause, as_guesses, not_terminal
from healthkit.model.commands import kubectl
from healthkit.model.errors import HealthkitError, UnreadableError
from healthkit.model.identity import ObjectKey, ObjectRef
from healthkit.model.phrases import first_names
from healthkit.model.resource import Resource, dig
from healthkit.model.times import seconds_since
from healthkit.model.verdict import Status, Verdict
from healthkit.model.view import View, ViewOfClusters, ViewOfMetadata, ViewWithMemory
from healthkit.redaction.output import Output, ViewWithSecrets, masked_output

# An install creates its objects one by one, so what is absent around a younger object is no finding yet.
SETTLE_SECONDS = 10
# The number of objects that are read of one application.
MOST_READ = 100
# A scan that keeps watching seeks each finding again at least this often.
SEEK_AGAIN_SECONDS = 600
_DEEPEST = 16
_MOST_FOLLOWED = 200
_MOST_GAPS_SHOWN = 6

T = TypeVar("T")
Explainer = Callable[[Resource, Verdict, "DiagnosisContext"], Iterable[Cause]]


class Lookup(msgspec.Struct, frozen=True):
    """An object that is there, surely `missing`, or neither when the view cannot tell."""

    resource: Resource | None
    missing: bool


class Maker(NamedTuple):
    resource: Resource
    hint: str


class Reads:
    """Reads from a view, and notes a failure instead of raising.

    A `quiet` read only adds to evidence already in hand, so its failure is not reported.
    """

    def __init__(self, view: View) -> None:
        self.view = view
        # The kubeconfig context, in another cluster than the one that was asked about.
        self.cluster = ""
        self._gaps: dict[str, None] = {}
        self._kinds_not_in_snapshot: dict[str, None] = {}

    @property
    def is_snapshot(self) -> bool:
        """A snapshot cannot tell a kind that has no objects from one that was left out."""
        return isinstance(self.view, SnapshotView) and not self.view.answers_as_a_cluster

    def find(self, ref: ObjectRef, *, quiet: bool = False) -> Lookup:
        def look_up() -> Lookup:
            resource = self._view_of(ref.kind).get(ref)
            return Lookup(resource, missing=resource is None)

        return (self._read(look_up, quiet) if ref.name else None) or Lookup(None, missing=False)

    def list(
        self,
        api_version: str,
        kind: str,
        namespace: str = "",
        *,
        labels: str = "",
        fields: str = "",
        quiet: bool = False,
    ) -> builtins.list[Resource] | None:
        """None when the view cannot tell."""
        view = self._view_of(kind)
        return self._read(lambda: view.list(api_version, kind, namespace, labels=labels, fields=fields), quiet)

    def events(self, resource: Resource, *, quiet: bool = False) -> builtins.list[Event]:
        """Oldest first."""
        return read_events(self._read(lambda: self.view.events(resource), quiet) or [])

    def log_tail(self, pod: Resource, container: str, *, previous: bool = False) -> str:
        return self._read(lambda: self.view.log_tail(pod, container, previous=previous), quiet=False) or ""

    def masked_output(self, pod: Resource, text: str) -> Output:
        """`text` is something that a container of the pod wrote."""
        if not text.strip():
            return Output()
        return (
            self.view.masked_output(pod, text) if isinstance(self.view, ViewWithSecrets) else masked_output(pod, text)
        )

    def note_gap(self, gap: str | UnreadableError) -> None:
        """Tells the user of something that was not looked at."""
        if isinstance(gap, NotInSnapshotError) and not gap.namespace and not self.cluster:
            self._kinds_not_in_snapshot[gap.kind] = None
        else:
            self._gaps[quote(f"in context {self.cluster}, {gap}" if self.cluster else str(gap), 300)] = None

    @property
    def unread(self) -> str:
        """All that was not looked at, in words. Empty if there is nothing."""
        gaps = [*self._gaps]
        if self._kinds_not_in_snapshot:
            *others, last = self._kinds_not_in_snapshot
            gaps.insert(0, str(NotInSnapshotError(f"{', '.join(others)} or {last}" if others else last)))
        return first_names(gaps, _MOST_GAPS_SHOWN, "; ")

    def gaps(self, ref: ObjectRef) -> tuple[Cause, ...]:
        """One remark on all that could not be read."""
        if not self.unread:
            return ()
        message = f"there may be more to it: {self.unread}"
        hint = "The verdict stands. To see further, allow those reads, or add those kinds to the snapshot."
        return (Cause(ref, "Unreadable", message, hint=hint, remark=True),)

    def _view_of(self, kind: str) -> View:
        """Mostly it only matters that a ConfigMap exists. Whoever needs its data asks `view`."""
        view = self.view
        return view.sparing_data() if kind == "ConfigMap" and isinstance(view, ViewOfMetadata) else view

    def _read(self, read: Callable[[], T], quiet: bool) -> T | None:
        try:
            return read()
        except UnreadableError as error:
            if not quiet:
                self.note_gap(error)
            return None


class DiagnosisContext(Reads):
    """What a diagnosis is given besides the resource and its verdict. It reads related objects, and follows them.

    `manifests` is the input of the sync or wait whose gate seeks findings, and None elsewhere.
    """

    view: View

    def __init__(
        self,
        view: View,
        now: datetime,
        evaluator: Evaluator,
        *,
        explain: Explainer,
        explain_by_default: Explainer,
        manifests: Sequence[Resource] | None = None,
    ) -> None:
        super().__init__(view)
        self._now = now
        self.manifests = manifests
        self.kinds = kinds_of(evaluator)
        self._evaluator = evaluator
        self._explain = explain
        self._explain_by_default = explain_by_default
        self._subject: tuple[Resource, Verdict] | None = None
        self._path: tuple[tuple[str, ObjectRef], ...] = ()
        # Shared with the copies that go deeper, as the gaps are.
        self._followed = itertools.count(1)
        self._makers: dict[tuple[str, str], dict[ObjectKey, list[Maker]]] = {}
        # Its own, and then one for each check that it has asked.
        self._contexts = [Context(now)]

    @property
    def now(self) -> datetime:
        return self._contexts[0].now

    @property
    def earliest_now(self) -> datetime:
        """It is `now`, but in an undated dump it is the newest timestamp. What holds only by this is a guess."""
        return earliest_now(self._evaluator, self.now)

    @property
    def _uses_time(self) -> bool:
        return any(each.uses_time for each in self._contexts)

    def _for_check(self) -> Context:
        self._contexts.append(context := Context(self._now, self.view))
        return context

    def judge(self, resource: Resource) -> Verdict:
        """The verdict on a related resource."""
        return judge_in(self._evaluator, resource, self._for_check())

    def follow(self, resource: Resource) -> Cause | None:
        """A related resource's verdict as a cause, with its own causes beneath. None if it is Healthy."""
        verdict = self.judge(resource)
        if verdict.status is Status.HEALTHY:
            return None
        # What is final for a related object need not be for its owner, which may retry or replace it.
        behind = not_terminal(self.causes_of(resource, verdict))
        is_suspended = verdict.status is Status.SUSPENDED
        hint = verdict.hint or ("It does nothing until it is resumed." if is_suspended and not behind else "")
        cause = as_cause(ObjectRef.of(resource), replace(verdict, message=quote(verdict.message)), behind)
        return replace(cause, hint=hint, terminal=False, context=self.cluster)

    def causes_of(self, resource: Resource, verdict: Verdict) -> tuple[Cause, ...]:
        """What the diagnoses of a related resource find behind this verdict."""
        ref = ObjectRef.of(resource)
        if self.path_from(ref):
            return ()
        if len(self._path) >= _DEEPEST or next(self._followed) > _MOST_FOLLOWED:
            self.note_gap("there are too many related objects to follow them all")
            return ()
        deeper = copy.copy(self)
        deeper._path = (*self._path, (self.cluster, ref))
        return deeper._run(self._explain, resource, verdict)

    def default_causes(self) -> builtins.list[Cause]:
        """The search that suits any kind: the workloads that it owns, its last warning, or no controller."""
        return [*self._explain_by_default(*self._subject, self)] if self._subject else []

    def makers_of(self, ref: ObjectRef) -> builtins.list[Maker]:
        """The objects in its namespace that say that they make it."""
        if ref.namespace and (place := (self.cluster, ref.namespace)) not in self._makers:
            self._makers[place] = _makers_in(ref.namespace, self)
        return self._makers.get((self.cluster, ref.namespace), {}).get(ref.key, [])

    def is_new(self, resource: Resource, seconds: float = SETTLE_SECONDS) -> bool:
        """Whether it is younger than that. By default, whether the rest of its app may be yet to come."""
        if self.manifests is not None and seconds <= SETTLE_SECONDS:
            return False
        age = seconds_since(dig(resource, "metadata", "creationTimestamp"), self._now)
        is_new = age is not None and age < seconds
        # Time can only end that, so an answer about an old object stands.
        self._contexts[0].uses_time |= is_new
        return is_new

    def is_past(self, moment: datetime) -> bool:
        """Unlike a look at `now`, this has a finding sought often only while that moment is near."""
        seconds_left = (moment - self._now).total_seconds()
        self._contexts[0].uses_time |= 0 < seconds_left <= SEEK_AGAIN_SECONDS
        return seconds_left <= 0

    def is_surely_past(self, moment: datetime) -> bool:
        """As `is_past`, by `earliest_now`."""
        return self.is_past(moment) and moment <= earliest_now(self._evaluator, self._now)

    @property
    def depth(self) -> int:
        """1 for the object that was asked about, 2 for one that it leads to, and so on."""
        return len(self._path)

    def path_from(self, ref: ObjectRef) -> tuple[ObjectRef, ...]:
        """The objects from `ref` down to the one that is being explained. Empty if the walk did not pass it."""
        for position, (cluster, above) in enumerate(self._path):
            if cluster == self.cluster and above.key == ref.key:
                return tuple(each for _, each in self._path[position:])
        return ()

    def elsewhere(self, destination: str) -> DiagnosisContext | None:
        """The same walk in another cluster. None unless the user has mapped it to a context that answers."""
        view = self.view
        found = self._read(lambda: view.at(destination), quiet=False) if isinstance(view, ViewOfClusters) else None
        if found is None:
            return None
        there = copy.copy(self)
        there.cluster, there.view = found
        return there

    def kubectl(self, verb: str, ref: ObjectRef, *options: str) -> str:
        """A command for a hint, aimed at this cluster."""
        return kubectl(verb, ref, *options, *(("--context", self.cluster) if self.cluster else ()))

    def remembered(self, build: Callable[..., T], *arguments: Hashable) -> T:
        """`build(context, *arguments)`, shared among the diagnoses of many objects until what it read changes."""

        def build_from(view: View) -> T:
            reader = copy.copy(self)
            reader.view = view
            return build(reader, *arguments)

        view = self.view
        return view.remembered((build, arguments), build_from) if isinstance(view, ViewWithMemory) else build_from(view)

    def _run(self, explain: Explainer, resource: Resource, verdict: Verdict) -> tuple[Cause, ...]:
        self._subject = (resource, verdict)
        return tuple(map(self._finished, explain(resource, verdict, self)))

    def _finished(self, cause: Cause) -> Cause:
        """Adds what the walk knows to a cause that a diagnosis gave: its cluster, and who makes what it lacks."""
        if self.cluster and not cause.context:
            cause = replace(cause, context=self.cluster)
        if cause.context != self.cluster:
            return cause
        if cause.causes:
            return replace(cause, causes=tuple(map(self._finished, cause.causes)))
        return _with_maker(cause, self)


def _makers_in(namespace: str, context: DiagnosisContext) -> dict[ObjectKey, list[Maker]]:
    """By the object that each is to make."""
    makers: dict[ObjectKey, list[Maker]] = {}
    for name in dict.fromkeys(kind.kind for kind in context.kinds.all if kind.makes):
        group, _, kind = name.rpartition("/")
        try:
            # A view takes only the group from an API version.
            for maker in context.list(f"{group}/v1".lstrip("/"), kind, namespace, quiet=True) or ():
                for made in related_by(context.kinds.of(name).makes, maker, context):
                    makers.setdefault(made.object.key, []).append(Maker(maker, made.hint))
        except HealthkitError as error:
            context.note_gap(str(error))
    return makers


def related_by(relation: Relation | None, resource: Resource, context: DiagnosisContext) -> list[Related]:
    """What a Kind's `parts`, `needs` or `makes` gives for this resource."""
    related: list[Related] = []
    try:
        for each in relation(resource, context._for_check()) if relation else ():
            related.append(each if isinstance(each, Related) else Related(each))
    except UnreadableError as error:
        context.note_gap(error)
    return related


def _with_maker(cause: Cause, context: DiagnosisContext) -> Cause:
    """A cause about a missing object, with what should make that object beneath it."""
    if cause.missing is None or not (makers := context.makers_of(cause.missing)):
        return cause
    first, behind = ObjectRef.of(makers[0].resource), _without_haste(_followed(makers, context))
    ending = "." if behind else f", and reports no fault: {context.kubectl('describe', first)}."
    hint = makers[0].hint or f"{first} is to write it{ending}"
    return replace(cause, hint=hint, causes=behind if cause.certain else as_guesses(behind))


def _followed(makers: list[Maker], context: DiagnosisContext) -> Iterator[Cause]:
    for maker, _ in makers:
        if cause := context.follow(maker):
            yield replace(cause, urgent=context.judge(maker).status is Status.DEGRADED)


def _without_haste(causes: Iterable[Cause]) -> tuple[Cause, ...]:
    """The object may still come, so nothing beneath it may start the gate's grace period."""
    return tuple(
        replace(
            cause,
            certain=cause.certain and not cause.fault and cause.reason != POD_STOPPED,
            causes=_without_haste(cause.causes),
        )
        for cause in causes
    )

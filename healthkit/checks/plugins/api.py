"""What a plugin is written against: its hooks, and the checks, diagnoses and kinds that they return."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from datetime import datetime
from os import PathLike
from typing import TYPE_CHECKING, Protocol

import pluggy

from healthkit.checks.entry import Context
from healthkit.model.cause import Cause
from healthkit.model.change import Change
from healthkit.model.identity import ObjectRef
from healthkit.model.resource import Resource
from healthkit.model.revision import Revision
from healthkit.model.verdict import Verdict
from healthkit.model.view import View

if TYPE_CHECKING:
    from healthkit.diagnosis.context import DiagnosisContext

hookimpl = pluggy.HookimplMarker("healthkit")
_hookspec = pluggy.HookspecMarker("healthkit")


@dataclass(frozen=True)
class Check:
    """Judges one kind (`group/Kind`, or `Kind` in the core group; wildcards allowed).

    `judge` returns None to let the next check answer. With `allow_stale` its verdict stands even when the status
    describes an older generation.
    """

    kind: str
    judge: Callable[[Resource, Context], Verdict | None]
    _: KW_ONLY
    allow_stale: bool = False


@dataclass(frozen=True)
class Diagnosis:
    """Explains resources of one kind, spelled as for a `Check`: `acme.example.com/Widget`, wildcards allowed.

    From `healthkit_diagnoses`, `explain` is called only for a resource that is not Healthy. From `healthkit_findings`,
    it is called whatever the verdict. With `when`, it is called if that says so.

    Its causes are added to those of other diagnoses, and to those of the search that suits any kind. With
    `replaces_default`, that search is left out.

    A sync or a wait seeks findings at its end, since a critical one holds the gate. `at_gate=False` spares it the
    search for those that are never critical.
    """

    kind: str
    explain: Callable[[Resource, Verdict, "DiagnosisContext"], Iterable[Cause]]
    _: KW_ONLY
    when: Callable[[Resource, Verdict], bool] | None = None
    replaces_default: bool = False
    at_gate: bool = True


@dataclass(frozen=True)
class Related:
    """An object that a resource needs, makes or consists of, and the words for a cause if it does not exist.

    `field` is where the resource refers to it, which the usual hint names. `hint` replaces that hint. With a
    `shortfall`, it stands for objects of which there are too few: that is the message, and its `object` has no name.
    """

    object: ObjectRef
    _: KW_ONLY
    reason: str = ""
    field: str = ""
    hint: str = ""
    shortfall: str = ""


Relation = Callable[[Resource, Context], Iterable[ObjectRef | Related]]


class GateContext(Protocol):
    """What a `gate_verdict` is given besides the resource and its verdict."""

    @property
    def now(self) -> datetime:
        """The moment of the look."""

    @property
    def view(self) -> View:
        """The related objects."""

    @property
    def final(self) -> bool:
        """False in a wave that others follow, which may yet mend what is broken."""

    def get(self, ref: ObjectRef) -> Resource | None:
        """None if it does not exist, or cannot be read."""

    def judge(self, resource: Resource) -> Verdict:
        """The verdict of a related resource's check."""

    def is_skipped(self, resource: Resource) -> bool:
        """Whether an annotation or a flag exempts a related resource from the gate."""


@dataclass(frozen=True)
class Kind:
    """What else is known of one kind, spelled as for a `Check`. Set only the fields that apply.

    Functions of the resource and a `Context`:

    - `parts`: what it is made of, or manages. It passes the gate only when they do. Its causes lead to them, and
      one that fails while the resource is Healthy is a finding. `destination` names their cluster, as
      `--destination` does, if that is another one.
    - `needs`: what must exist and work first. A missing or failing one is its cause. A prune keeps it.
    - `makes`: what it will create in its namespace. A cause that lacks such an object is traced to it.
    - `paused`: whether this manifest asks for a pause in another way than by `spec.suspend` or `spec.paused`.
    - `revision`: what `wait --revision` compares.
    - `changes`: what was changed on it, and on what it uses. A scan shows those from around a problem's start.

    `gate_verdict` gives a wait or a sync another verdict than the check's, or None to keep that one. It is for a
    status that lags behind other objects. With `gate_when`, it is asked only about the resources that this picks.

    `patience` is given the resource, a verdict that is not Healthy or Suspended, the object's age when that state
    began, and the scan's grace period. It says after how many seconds the state is a problem, or None for the usual.

    Plain facts:

    - `owned` is false if the workloads that it owns are not its parts, as for a kind that keeps failed revisions.
    - `hint`: the next step, when its check gives none. `finalizer_hints` are those for a deletion, by finalizer.
    - `reported_by`: the kinds of owner, without their group, that report for it in a scan.
    - `serves`: it takes traffic, so in a scan its failure is critical.
    - `scanned` is false for measurements and reports, which a scan does not list. A built-in kind that has no check is
      listed only if this is true. Where it is false, a scan still takes the objects that match `scanned_labels`, a
      label selector, if it may list them.
    - `must_list`: a `check` or `wait` that names no type has not looked unless it can list this one.
    - `one_problem`: whatever is wrong with such an object is one problem, whose key is its group, kind, namespace and
      name, with spaces between and without the empty ones, as in `Node n1`. A cause elsewhere joins it by that `key`.
    - `one_off`: it does its work once, so a rollback does not start it again, and its pods do not hold its owner.
    - `scales`: the field of its `spec` that names a workload whose replicas it sets, down to zero.
    - `stands_in_for`: the field of its `spec` that names a workload whose template it runs, and keeps at zero.
    - `short_names`: those of its CRD. They name it in a silence, and in a file that lacks the CRD.

    Where several apply to a kind, each field comes from the first that sets it, in the order in which checks are
    asked. `reported_by` and `finalizer_hints` add up, and every `gate_verdict` is asked in turn.
    """

    kind: str
    _: KW_ONLY
    parts: Relation | None = None
    destination: Callable[[Resource, Context], str] | None = None
    needs: Relation | None = None
    makes: Relation | None = None
    paused: Callable[[Resource, Context], bool] | None = None
    revision: Callable[[Resource, Context], Revision] | None = None
    changes: Callable[[Resource, Context], Iterable[Change]] | None = None
    gate_verdict: Callable[[Resource, Verdict, GateContext], Verdict | None] | None = None
    gate_when: Callable[[Resource], bool] | None = None
    patience: Callable[[Resource, Verdict, float, float], float | None] | None = None
    owned: bool | None = None
    hint: str = ""
    finalizer_hints: Mapping[str, str] = field(default_factory=dict)
    reported_by: tuple[str, ...] = ()
    serves: bool = False
    scanned: bool | None = None
    scanned_labels: str = ""
    must_list: bool = False
    one_problem: bool = False
    one_off: bool = False
    scales: str = ""
    stands_in_for: str = ""
    short_names: tuple[str, ...] = ()


@_hookspec
def healthkit_checks() -> Iterable[Check]:  # type: ignore[empty-body]
    """Checks written in Python."""


@_hookspec
def healthkit_customizations() -> Iterable[str | PathLike[str]]:  # type: ignore[empty-body]
    """Folders of `<group>/<Kind>/health.lua` and `health.yaml`."""


@_hookspec
def healthkit_diagnoses() -> Iterable[Diagnosis]:  # type: ignore[empty-body]
    """Ways to find the causes behind a verdict."""


@_hookspec
def healthkit_findings() -> Iterable[Diagnosis]:  # type: ignore[empty-body]
    """Ways to find what is wrong around an object, whatever its verdict."""


@_hookspec
def healthkit_kinds() -> Iterable[Kind]:  # type: ignore[empty-body]
    """What else is known of kinds: their relations, pauses and revisions."""

"""How a plugin says why a resource of its kind is not Healthy."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from healthkit.model.cause import Cause
from healthkit.model.resource import Resource
from healthkit.model.verdict import Verdict
from healthkit.model.view import View


class DiagnosisContext(Protocol):
    """What a diagnosis is given besides the resource and its verdict."""

    @property
    def view(self) -> View:
        """The related objects."""

    @property
    def now(self) -> datetime:
        """The moment of the diagnosis."""

    def judge(self, resource: Resource) -> Verdict:
        """The verdict on a related resource."""

    def follow(self, resource: Resource) -> Cause | None:
        """A related resource's verdict as a cause, with its own causes beneath. None if nothing is wrong with it."""


@dataclass(frozen=True)
class Diagnosis:
    """Explains resources of one kind, spelled as for a `Check`: `acme.example.com/Widget`, wildcards allowed.

    `explain` is called only for a resource that is not Healthy. Its causes are added to the bundled ones.
    """

    kind: str
    explain: Callable[[Resource, Verdict, DiagnosisContext], Iterable[Cause]]

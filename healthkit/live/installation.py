"""An app or a Helm release as a target: the objects that it lists, and how its last operation stands."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from difflib import get_close_matches

from healthkit.cluster import Cluster
from healthkit.diagnosis.wording import some_of
from healthkit.gate.observation import Target
from healthkit.live.reader import read_all
from healthkit.model.errors import HealthkitError
from healthkit.model.identity import ObjectRef, is_built_in
from healthkit.model.report import ResourceReport
from healthkit.model.results import App
from healthkit.model.verdict import Status, Verdict
from healthkit.redaction import Redactor


@dataclass(frozen=True, kw_only=True)
class Installation:
    """`record` is the object that stores it, and `state` the verdict on its last operation.

    Healthy objects prove nothing while `state` is not Healthy: they may be those of the version before.
    `operation` tells one operation from the next. The `optional` targets count only if they exist.
    `app` is None for a Helm release.
    """

    title: str
    record: ObjectRef
    state: Verdict
    operation: str = ""
    is_rollback: bool = False
    targets: tuple[Target, ...] = field(default=(), compare=False)
    optional: frozenset[ObjectRef] = frozenset()
    warnings: tuple[str, ...] = ()
    app: App | None = field(default=None, compare=False)
    redactor: Redactor = field(default_factory=lambda: Redactor(()), compare=False)

    @property
    def is_settled(self) -> bool:
        return self.state.status is Status.HEALTHY

    def state_reports(self) -> list[ResourceReport]:
        """A report on the record, unless all is well with it."""
        return [] if self.is_settled else [ResourceReport(self.record, self.state)]

    def with_state(self, status: Status, reason: str, message: str) -> "Installation":
        return replace(self, state=operation_verdict(status, reason, message))

    def existing_targets(self, cluster: Cluster, warn: Callable[[str], None]) -> list[Target]:
        """Without the optional ones that do not exist. Raises if that leaves nothing to judge."""
        found = read_all(cluster, self.optional, metadata_only=True)
        gone = {ref for ref, live in found.items() if live is None}
        for warning in self.warnings:
            warn(warning)
        one_offs = sorted(str(ref) for ref in gone if ref.kind == "Job" or not is_built_in(ref.group))
        if self.is_settled and one_offs:
            warn(f"left out {some_of(one_offs)}: a Job or the like may be removed once it has finished")
        targets = [target for target in self.targets if target.ref not in gone]
        if self.is_settled and not targets:
            raise HealthkitError(f"{self.title} has no objects to judge")
        return targets


# Reads the installation as it is now. It raises `NoInstallationError` if there is none.
Finder = Callable[[Cluster], Installation]


class NoInstallationError(HealthkitError):
    pass


def not_found(what: str, name: str, namespace: str, names: Iterable[str]) -> NoInstallationError:
    """`names` are those that the namespace does have."""
    others = sorted(set(names) - {"", name})
    if near := get_close_matches(name, others) or [each for each in others if name in each]:
        advice = f"did you mean {' or '.join(near[:3])}?"
    else:
        advice = f"it has {some_of(others)}" if others else "-n names another namespace"
    return NoInstallationError(f'there is no {what} "{name}" in the namespace "{namespace}"; {advice}')


def operation_verdict(status: Status, reason: str, message: str) -> Verdict:
    terminal = status in (Status.DEGRADED, Status.MISSING)
    return Verdict(status, message, reason=reason, terminal=terminal, source="cluster")

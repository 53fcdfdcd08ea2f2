"""A known problem that a scan is not to report."""

import re
from dataclasses import dataclass
from datetime import datetime

from healthkit.model.errors import HealthkitError
from healthkit.model.workloads import BUILT_IN_WORKLOADS

# Without a namespace the kind has its capital, or `shop/web` would pass.
_OBJECT = re.compile(r"([a-z0-9*-]+/[A-Za-z][\w.-]*|[A-Z][\w.-]*|([a-z0-9*-]+/)?\*)/[^/\s?\[]+")
_NAMESPACED = {each.kind for each in BUILT_IN_WORKLOADS} | {
    *("HorizontalPodAutoscaler", "Ingress", "PersistentVolumeClaim", "PodDisruptionBudget", "Service")
}


@dataclass(frozen=True, kw_only=True)
class Silence:
    """`object` is `namespace/Kind/name`, or `Kind/name` for a cluster-scoped one, and `*` stands for any text.

    `reason` is that of the root cause, and `cluster` is the name of a kubeconfig context. What is left out matches
    anything, and without `until` it does not end.
    """

    object: str | None = None
    reason: str | None = None
    cluster: str | None = None
    until: datetime | None = None
    why: str = ""

    def __post_init__(self) -> None:
        if self.object is not None and not _OBJECT.fullmatch(self.object):
            raise HealthkitError(
                f'the object "{self.object}" is not namespace/Kind/name, or Kind/name for a cluster-scoped one'
            )
        if self.object and self.object.partition("/")[0] in _NAMESPACED:
            raise HealthkitError(f'the object "{self.object}" needs its namespace, as in shop/{self.object}')
        if self.reason is not None and not re.fullmatch(r"[^\s*,]+", self.reason):
            raise HealthkitError(f'the reason "{self.reason}" is not one word, such as CrashLoop')
        if self.cluster == "":
            raise HealthkitError("the cluster of a silence is empty")
        if self.reason is None and not (self.object or "").strip("*/"):
            raise HealthkitError("this silence would match every problem; name an object or a reason")
        if self.until and not self.until.tzinfo:
            raise HealthkitError("the end of a silence needs a time zone")

    @property
    def kind(self) -> str:
        """As it is written in `object`."""
        return self.object.split("/")[-2] if self.object else "*"

    @property
    def end(self) -> float:
        """Seconds since the epoch."""
        return self.until.timestamp() if self.until else float("inf")

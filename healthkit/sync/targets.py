"""An object that is being waited for."""

from dataclasses import dataclass

from healthkit.model.identity import ObjectRef
from healthkit.model.resource import Resource


@dataclass(frozen=True, eq=False)
class Target:
    """`uid` pins one incarnation, whose disappearance is then final; `runs_once` marks a hook or a Job.

    `applied` is the server's answer to our write, and `changed` whether that write changed the spec.
    """

    ref: ObjectRef
    manifest: Resource | None = None
    applied: Resource | None = None
    uid: str = ""
    changed: bool = True
    runs_once: bool = False

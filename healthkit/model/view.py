"""Read-only access to the objects around a resource."""

from __future__ import annotations

import builtins
from typing import Protocol

from healthkit.model.identity import ObjectRef
from healthkit.model.resource import Resource


class View(Protocol):
    """A cluster or a snapshot of one. Each method raises `UnreadableError` when it cannot tell.

    The API version only picks the group: objects come in whichever version is there. Don't change what you get.
    """

    def get(self, ref: ObjectRef) -> Resource | None:
        """None only when it is sure that there is no such object. A Secret comes without its values."""

    def list(
        self, api_version: str, kind: str, namespace: str = "", *, labels: str = "", fields: str = ""
    ) -> builtins.list[Resource]:
        """The objects that match the selectors, which are spelled as for kubectl."""

    def events(self, resource: Resource) -> builtins.list[Resource]:
        """The Events about this object, and none about an earlier one of the same name."""

    def log_tail(self, pod: Resource, container: str, *, previous: bool) -> str:
        """The last few lines that the container wrote, in this run or the previous one."""

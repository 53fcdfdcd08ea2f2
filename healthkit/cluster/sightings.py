"""Merges what watches and direct reads say about an object, in whatever order it arrives, and never goes back."""

from dataclasses import dataclass

from healthkit.model.resource import Resource, text_at, uid_of


@dataclass(frozen=True, slots=True)
class Sighting:
    resource: Resource | None
    gone: bool = False  # confirmed absent; `resource` is then its last known state, if any
    error: str = ""  # reads are failing now, so `resource` may be old


class Record:
    """What is known of one name. `started` is when a read began and `now` when news arrived, on one clock."""

    def __init__(self) -> None:
        self._resource: Resource | None = None
        self._gone = False
        self._error = ""
        self._absent_at = -1  # the newest resourceVersion at which the name was free
        self._heard_at = float("-inf")

    @property
    def sighting(self) -> Sighting | None:
        if self._resource is None and not self._gone and not self._error:
            return None
        return Sighting(self._resource, self._gone and not self._error, self._error)

    def saw(self, resource: Resource, *, started: float, now: float, deleted: bool = False) -> None:
        version, known = _version_of(resource), _version_of(self._resource)
        if version is None or known is None:
            # Some aggregated APIs have versions that cannot be compared.
            outdated = self._resource is not None and started < self._heard_at
        else:
            outdated = version < known
        if outdated:
            if started >= self._heard_at:
                self._error = ""
            return
        uid = uid_of(resource)
        # A late event may tell how an object ended, but cannot bring it back.
        ended = (uid and uid == uid_of(self._resource)) or (version is not None and version <= self._absent_at)
        self._gone = deleted or (self._gone and bool(ended))
        self._resource, self._error, self._heard_at = resource, "", now

    def missed(self, list_version: str, *, started: float, now: float) -> None:
        """A read did not find it. A list says as of which resourceVersion; a 404 does not."""
        version, known = _number(list_version), _version_of(self._resource)
        if version is None or known is None:
            if self._resource is not None and started < self._heard_at:
                return
        elif version < known:
            return
        self._absent_at = max(self._absent_at, -1 if version is None else version)
        self._gone, self._error, self._heard_at = True, "", now

    def failed(self, error: str, *, started: float) -> None:
        if started >= self._heard_at:
            self._error = error


def _version_of(resource: Resource | None) -> int | None:
    return _number(text_at(resource, "metadata", "resourceVersion"))


def _number(version: str) -> int | None:
    return int(version) if version.isascii() and version.isdigit() else None

"""Who we are to the server, kept fresh."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from healthkit.cluster.errors import ClusterError
from healthkit.cluster.limit import Limit


@dataclass(frozen=True, slots=True, repr=False, eq=False)
class Credential:
    authorization: str = ""
    certificate: str = ""  # PEM, followed by its key
    renew_at: float = float("inf")  # by time.time(), which goes on while a laptop sleeps


class Credentials:
    """Fetches a credential when there is none or it is due, once for all the threads that need it."""

    def __init__(self, fetch: Callable[[Limit], Credential]) -> None:
        self._fetch = fetch
        self._lock = threading.Lock()
        self._current: Credential | None = None
        self._failure: tuple[float, str] = (float("-inf"), "")

    def current(self, limit: Limit) -> Credential:
        credential = self._current
        if credential is not None and time.time() < credential.renew_at:
            return credential
        return self.replace(credential, limit)

    def replace(self, old: Credential | None, limit: Limit) -> Credential:
        asked_at = time.monotonic()
        limit.acquire(self._lock, "credentials")
        try:
            if self._current is not None and self._current is not old:
                return self._current
            failed_at, cause = self._failure
            if failed_at > asked_at:
                raise ClusterError(cause)
            try:
                fresh = self._fetch(limit)
                if not (fresh.authorization.isascii() and fresh.authorization.isprintable()):
                    raise ClusterError("the token holds a line break or another character that no token may hold")
            except ClusterError as error:
                if not error.transient:
                    self._failure = (time.monotonic(), str(error))
                raise
            self._current = fresh
            return fresh
        finally:
            self._lock.release()

"""A proxy in front of the API server that fails on request.

Each rule takes these options, and applies to the requests that match them all:

    method="PATCH"   one method, or a tuple of them
    path="/pods$"    a regular expression, searched for in the path without its query
    watch=True       only watches; False for all but watches
    write=True       only requests that change something (a dry run does not)
    nth=1            the first matching request to which it applies
    count=1          how many it applies to; None for all, until `heal()`

It returns the Rule, whose `hits` says how often it has applied: assert on that, or a test may pass with no fault.
"""

import re
import threading
from dataclasses import dataclass, field

from . import credentials
from .relay import RelayServer


@dataclass
class Rule:
    action: str
    argument: object = None
    method: str | tuple[str, ...] = ()
    path: str = ""
    watch: bool | None = None
    write: bool | None = None
    nth: int = 1
    count: int | None = 1
    hits: int = field(default=0, init=False)
    _matched: int = field(default=0, init=False)

    def claims(self, request):
        if not (
            (not self.method or request.method in ([self.method] if isinstance(self.method, str) else self.method))
            and re.search(self.path, request.path)
            and self.watch in (None, request.watch)
            and self.write in (None, request.write)
        ):
            return False
        self._matched += 1
        if self._matched < self.nth or self.hits == self.count:
            return False
        self.hits += 1
        return True


class FaultProxy:
    """`kubeconfig` leads through it. `requests` lists all that it has seen, and `watches` those that are open."""

    def __init__(self, control_plane, folder):
        self.requests = []
        self.watches = []
        self.errors = []
        self._rules = []
        self._lock = threading.Lock()
        self._server = RelayServer(self, control_plane)
        self.url = f"https://127.0.0.1:{self._server.server_port}"
        self.kubeconfig = credentials.write_kubeconfig(
            folder / "kubeconfig", self.url, control_plane.authority, control_plane.token
        )

    def fail(self, status, *, retry_after=None, **match):
        """Answers with an error Status, without asking the server."""
        return self._add(Rule("fail", (status, retry_after), **match))

    def expire(self, **match):
        """Answers new watches with 200 and then an ERROR event of code 410, as the server does."""
        return self._add(Rule("expire", watch=True, **match))

    def stall(self, **match):
        """Takes the request and never answers, not even after `heal()`."""
        return self._add(Rule("stall", **match))

    def lose_response(self, **match):
        """Lets the server act on the request, then closes the connection."""
        return self._add(Rule("lose_response", **match))

    def before(self, callback, *, forward=True, **match):
        """Calls `callback(request)` before the server sees the request. With forward=False it never does."""
        return self._add(Rule("before", (callback, forward), **match))

    def after(self, callback, **match):
        """Calls `callback(request)` once the server has answered, before the client hears of it."""
        return self._add(Rule("after", callback, **match))

    def expire_watches(self, path=""):
        """Ends the open watches with an ERROR event of code 410. Like the next two, returns how many there were."""
        return self._interrupt("expire", path)

    def drop_watches(self, path=""):
        """Cuts the open watches' connections in mid-stream."""
        return self._interrupt("drop", path)

    def stall_watches(self, path=""):
        """Leaves the open watches connected and silent for ever, as a half-open socket is."""
        return self._interrupt("stall", path)

    def stall_everything(self):
        rule = self.stall(count=None)
        self.stall_watches()
        return rule

    def heal(self):
        """Forgets every rule."""
        with self._lock:
            self._rules.clear()

    def close(self):
        self._server.close()
        if self.errors:
            raise ExceptionGroup("the proxy or one of its callbacks failed", self.errors)

    def admit(self, request):
        """Logs a request, and returns the rules that apply to it. Rules that answer it take turns, oldest first."""
        with self._lock:
            self.requests.append(request)
            applying, answered = [], False
            for rule in self._rules:
                answers = rule.action not in ("before", "after")
                if not (answers and answered) and rule.claims(request):
                    applying.append(rule)
                    answered |= answers
            return applying

    def _add(self, rule):
        with self._lock:
            self._rules.append(rule)
        return rule

    def _interrupt(self, fault, path):
        watches = [watch for watch in list(self.watches) if re.search(path, watch.path)]
        for watch in watches:
            watch.stream.put(fault)
        return len(watches)

"""One HTTP exchange at a time on one socket, where no read or write outlasts its limit."""

import socket
import ssl
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from urllib3.util import wait_for_read

from healthkit.cluster.limit import Limit
from healthkit.cluster.response import Response

_BUFFER_BYTES = 65536
_Argument = TypeVar("_Argument")
_Result = TypeVar("_Result")


class Wire:
    def __init__(self, connected: socket.socket, certificate: str, server: str) -> None:
        self.certificate = certificate
        self.silence = 0.0
        self.idle_since = 0.0
        self._socket = connected
        self._awaited = f"an answer from {server}"
        self._limit = Limit()

    def exchange(self, request: bytes, limit: Limit, silence: float) -> Response:
        """Sends the request and reads the head of the answer. TimeoutError after `silence` seconds without a byte."""
        self._limit, self.silence = limit, silence
        unsent = memoryview(request)
        # A server that refuses a body as too large hangs up on it, but answers first.
        with suppress(ConnectionError, ssl.SSLEOFError):
            while unsent:
                unsent = unsent[self._patiently(self._socket.send, unsent[:_BUFFER_BYTES]) :]
        return Response(lambda: self._patiently(self._socket.recv, _BUFFER_BYTES))

    def was_dropped(self) -> bool:
        # An idle connection has nothing to say but goodbye.
        return wait_for_read(self._socket, timeout=0)

    def close(self) -> None:
        self._socket.close()

    def _patiently(self, transfer: Callable[[_Argument], _Result], argument: _Argument) -> _Result:
        # A socket timeout starts again with every byte, so it cannot keep a deadline by itself.
        give_up_at = time.monotonic() + self.silence
        while True:
            wait = self._limit.next_wait(self._awaited)
            if wait != self._socket.gettimeout():
                self._socket.settimeout(wait)
            try:
                return transfer(argument)
            except TimeoutError as error:
                # With an errno it is the kernel that gave up on the peer.
                if error.errno or time.monotonic() >= give_up_at:
                    raise

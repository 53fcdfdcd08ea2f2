"""Sends requests over a pool of connections, with our own retries and nobody else's."""

import re
import ssl
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from itertools import count

from healthkit.cluster.auth.access import Access
from healthkit.cluster.auth.credentials import Credential
from healthkit.cluster.dialing import Dialer, describe
from healthkit.cluster.errors import ApiError, ClusterError
from healthkit.cluster.limit import Limit
from healthkit.cluster.messages import Answer, Request
from healthkit.cluster.response import ProtocolError, Response
from healthkit.cluster.retries import delay_before_retry, patience, was_not_processed
from healthkit.cluster.wire import Wire

_IDLE_CONNECTIONS = 32
# Load balancers forget idle connections without a word.
_IDLE_SECONDS = 45.0
_WARNING = re.compile(r'299 \S+ "((?:[^"\\]|\\.)*)"')


class Transport:
    def __init__(self, access: Access) -> None:
        self._dialer = Dialer(access.endpoint)
        self._credentials = access.credentials
        self.server = self._dialer.server
        self._prefix = (self._dialer.url.path or "").rstrip("/")
        headers = (("Host", self._dialer.url.netloc), ("User-Agent", f"healthkit/{_version()}"), *access.headers)
        self._headers = "".join(f"{name}: {value}\r\n" for name, value in headers)
        # On loopback, compressing costs more than it saves.
        self._compress = access.endpoint.compress and not self._dialer.is_local
        self._lock = threading.Lock()
        self._idle: list[Wire] = []
        self._closed = False
        self._warnings: dict[str, bool] = {}

    def send(self, request: Request, limit: Limit) -> bytes:
        """The body of a successful answer."""
        limit = limit.for_call()
        credential = self._credentials.current(limit)
        reauthenticated = may_have_landed = False
        previous: ClusterError | None = None
        for attempt in count(1):
            retry_after = None
            try:
                answer = self._attempt(request, credential, limit, attempt)
            except ClusterError as failure:
                # A retry that the deadline cut short says less than the failure that called for it.
                error = previous if previous and request.repeatable and not limit.remaining else failure
            else:
                if answer.status < 300:
                    return answer.body
                error, retry_after = answer.error(), answer.retry_after
            if isinstance(error, ApiError):
                error.repeated = may_have_landed
                if error.status == 401 and not reauthenticated:
                    credential, reauthenticated = self._credentials.replace(credential, limit), True
                    continue
            delay = delay_before_retry(request, error, retry_after, attempt)
            out_of_attempts = limit.attempts is not None and attempt >= limit.attempts
            if delay is None or out_of_attempts or delay >= limit.remaining or not limit.sleep(delay):
                break
            if limit.before_retry:
                limit.before_retry(error)
            previous, may_have_landed = error, may_have_landed or not was_not_processed(error)
            credential = self._credentials.current(limit)
        raise error

    def stream(self, request: Request, limit: Limit, silence: float) -> Iterator[bytes]:
        """Each line of the answer as soon as it is whole. One attempt: resuming is up to the caller."""
        credential = self._credentials.current(limit)
        wire = self._take(credential, limit)
        with self._guarding(wire):
            response = wire.exchange(self._serialize(request, credential), limit, patience(request, 1))
            if response.status >= 300:
                answer = self._read(response)
                error = answer.error()
                if answer.retry_after:
                    error.details.setdefault("retryAfterSeconds", answer.retry_after)
                raise error
            wire.silence = silence
            pending = b""
            for chunk in response.pieces():
                *lines, pending = (pending + chunk).split(b"\n")
                yield from filter(None, lines)
        self._give_back(wire, response)

    def authenticate(self, limit: Limit) -> None:
        self._credentials.current(limit)

    def drain_warnings(self) -> list[str]:
        with self._lock:
            fresh = [text for text, reported in self._warnings.items() if not reported]
            self._warnings.update(dict.fromkeys(fresh, True))
        return fresh

    def close(self) -> None:
        self._closed = True
        self._drop_idle()

    def _attempt(self, request: Request, credential: Credential, limit: Limit, attempt: int) -> Answer:
        wire = self._take(credential, limit)
        with self._guarding(wire):
            response = wire.exchange(self._serialize(request, credential), limit, patience(request, attempt))
            answer = self._read(response)
        self._give_back(wire, response)
        return answer

    def _serialize(self, request: Request, credential: Credential) -> bytes:
        head = f"{request.method} {self._prefix}{request.target} HTTP/1.1\r\n{self._headers}"
        head += f"Accept: {request.accept}\r\n"
        # Credentials never leave this machine without TLS.
        if credential.authorization and (self._dialer.url.scheme == "https" or self._dialer.is_local):
            head += f"Authorization: {credential.authorization}\r\n"
        if request.large and self._compress:
            head += "Accept-Encoding: gzip\r\n"
        if request.body:
            head += f"Content-Type: {request.content_type}\r\nContent-Length: {len(request.body)}\r\n"
        return f"{head}\r\n".encode() + request.body

    def _read(self, response: Response) -> Answer:
        answer = Answer(response.status, response.read())
        headers = response.headers
        if headers.get("content-encoding") == "gzip":
            answer.body = zlib.decompress(answer.body, wbits=31)
        if headers.get("retry-after", "").isdecimal():
            answer.retry_after = float(headers["retry-after"])
        if "warning" in headers:
            with self._lock:
                for text in _WARNING.findall(headers["warning"]):
                    self._warnings.setdefault(re.sub(r"\\(.)", r"\1", text), False)
        return answer

    @contextmanager
    def _guarding(self, wire: Wire) -> Iterator[None]:
        try:
            yield
        except (OSError, ProtocolError, zlib.error) as error:
            wire.close()
            # Whatever broke this connection has probably broken the idle ones too.
            self._drop_idle()
            if isinstance(error, TimeoutError):
                raise ClusterError(f"timed out waiting for an answer from {self.server}", transient=True) from None
            # In TLS 1.3 a refused client certificate shows only at the first read.
            if isinstance(error, ssl.SSLError) and "alert" in describe(error):
                raise ClusterError(f"TLS with {self.server} failed: {describe(error)}") from None
            raise ClusterError(f"lost the connection to {self.server}: {describe(error)}", transient=True) from None
        except BaseException:
            wire.close()
            raise

    def _take(self, credential: Credential, limit: Limit) -> Wire:
        limit.next_wait(self.server)
        while True:
            with self._lock:
                if not self._idle:
                    break
                wire = self._idle.pop()
            recent = time.monotonic() - wire.idle_since < _IDLE_SECONDS
            if recent and wire.certificate == credential.certificate and not wire.was_dropped():
                return wire
            wire.close()
        return Wire(self._dialer.dial(credential.certificate, limit), credential.certificate, self.server)

    def _give_back(self, wire: Wire, response: Response) -> None:
        wire.idle_since = time.monotonic()
        with self._lock:
            if response.keeps_alive and not self._closed and len(self._idle) < _IDLE_CONNECTIONS:
                self._idle.append(wire)
                return
        wire.close()

    def _drop_idle(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        for wire in idle:
            wire.close()


def _version() -> str:
    try:
        return metadata.version("kube-healthkit")
    except metadata.PackageNotFoundError:
        return "unknown"

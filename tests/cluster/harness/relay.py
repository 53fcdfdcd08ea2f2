"""The HTTP side of the fault proxy: passes each request on, or does to it what the rules say."""

import contextlib
import http.client
import json
import queue
import select
import socket
import ssl
import sys
import threading
import time
from dataclasses import dataclass, field
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from . import credentials

HOP_BY_HOP = ("connection", "content-length", "transfer-encoding", "host")
CONNECTION_ERRORS = (OSError, http.client.HTTPException)


@dataclass(eq=False)
class Request:
    method: str
    path: str
    query: dict
    headers: dict = field(repr=False)
    body: bytes = field(repr=False)
    status: int | None = None  # The answer of the server or of a rule, once there is one.
    at: float = field(default_factory=time.monotonic)
    stream: queue.SimpleQueue = field(default_factory=queue.SimpleQueue, repr=False)  # A watch's lines and faults.

    @property
    def watch(self):
        return self.query.get("watch", "false").lower() not in ("false", "0")

    @property
    def write(self):
        return self.method not in ("GET", "HEAD") and "dryRun" not in self.query


class RelayServer(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, proxy, control_plane):
        super().__init__(("127.0.0.1", 0), _Relay)
        tls = credentials.server_context(control_plane.folder)
        self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.proxy = proxy
        self.upstream_port = urlsplit(control_plane.url).port
        self.upstream_tls = ssl.create_default_context(cadata=control_plane.authority.decode())
        self.closed = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def close(self):
        self.closed.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(error := sys.exception(), CONNECTION_ERRORS):
            self.proxy.errors.append(error)


class _Relay(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, url.path, dict(parse_qsl(url.query)), dict(self.headers), body)
        rules = self.server.proxy.admit(request)
        actions = {rule.action: rule.argument for rule in rules}
        for callback, forward in (rule.argument for rule in rules if rule.action == "before"):
            callback(request)
            if not forward:
                actions["drop"] = None
        if "drop" in actions or self.server.closed.is_set():
            self.close_connection = True
        elif "stall" in actions:
            self._stall()
        elif "fail" in actions:
            request.status, retry_after = actions["fail"]
            headers = [("Content-Type", "application/json")]
            headers += [("Retry-After", str(retry_after))] * (retry_after is not None)
            self._answer(request.status, headers, json.dumps(_status(request.status)).encode())
        elif "expire" in actions:
            request.status = 200
            request.stream.put("expire")
            self._stream(request, [("Content-Type", "application/json")])
        else:
            self._forward(
                request, [rule.argument for rule in rules if rule.action == "after"], "lose_response" in actions
            )

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = relay

    def log_message(self, *_):
        pass

    def _forward(self, request, callbacks, lose_response):
        upstream = http.client.HTTPSConnection("127.0.0.1", self.server.upstream_port, context=self.server.upstream_tls)
        with contextlib.closing(upstream):
            upstream.request(
                request.method, self.path, request.body or None, dict(_end_to_end(request.headers.items()))
            )
            connection, response = upstream.sock, upstream.getresponse()
            request.status = response.status
            streaming = request.watch and response.status == 200
            body = None if streaming else response.read()
            for callback in callbacks:
                callback(request)
            if lose_response:
                self.close_connection = True
            elif streaming:
                reader = threading.Thread(target=_read_lines, args=(response, request.stream), daemon=True)
                reader.start()
                try:
                    self._stream(request, _end_to_end(response.getheaders()))
                finally:
                    with contextlib.suppress(OSError):
                        connection.shutdown(socket.SHUT_RDWR)
                    reader.join()
            else:
                self._answer(response.status, _end_to_end(response.getheaders()), body)

    def _answer(self, status, headers, body=b"", *, chunked=False):
        self.send_response_only(status)
        for name, value in [*headers, ("Transfer-Encoding", "chunked") if chunked else ("Content-Length", len(body))]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def _stream(self, request, headers):
        self.server.proxy.watches.append(request)
        try:
            self._answer(200, headers, chunked=True)
            while isinstance(item := self._next(request.stream), bytes):
                self._chunk(item)
        finally:
            self.server.proxy.watches.remove(request)
        if item == "expire":
            self._chunk(json.dumps({"type": "ERROR", "object": _status(410)}).encode() + b"\n")
        if item in ("expire", "end"):
            self._chunk(b"")
        elif item == "stall":
            self._stall()
        else:
            self.close_connection = True

    def _next(self, stream):
        while not self._is_over(0):
            with contextlib.suppress(queue.Empty):
                return stream.get(timeout=0.1)
        return "drop"

    def _chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def _stall(self):
        while not self._is_over(0.1):
            pass
        self.close_connection = True

    def _is_over(self, patience):
        # A client that awaits an answer sends nothing, so anything to read is its hanging up.
        return self.server.closed.is_set() or bool(select.select([self.connection], [], [], patience)[0])


def _read_lines(response, stream):
    # Not readline(), which takes a broken stream for a finished one.
    partial = b""
    try:
        while data := response.read1():
            whole, newline, partial = (partial + data).rpartition(b"\n")
            if newline:
                stream.put(whole + newline)
        stream.put("end")
    except CONNECTION_ERRORS:
        stream.put("drop")


def _end_to_end(headers):
    return [(name, value) for name, value in headers if name.lower() not in HOP_BY_HOP]


def _status(code):
    phrase = HTTPStatus(code).phrase
    reason = {410: "Expired", 422: "Invalid", 500: "InternalError", 504: "Timeout"}.get(code, phrase.replace(" ", ""))
    message = "too old resource version" if code == 410 else f"injected fault: {phrase}"
    failure = {"status": "Failure", "message": message, "reason": reason, "code": code}
    return {"kind": "Status", "apiVersion": "v1", "metadata": {}, **failure}

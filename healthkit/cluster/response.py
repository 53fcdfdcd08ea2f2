"""Reads an HTTP/1.1 response. http.client costs several times the CPU, and takes a cut-off head for a whole one."""

from collections.abc import Callable, Iterator

from httptools import HttpParserError, HttpParserUpgrade, HttpResponseParser

_HEAD_BYTES = 2**21


class ProtocolError(Exception):
    """The answer is cut short, or is no HTTP."""


class Response:
    """`receive` gives the next bytes, or none at the end. The `on_` methods are the parser's callbacks."""

    def __init__(self, receive: Callable[[], bytes]) -> None:
        self.status = 0
        self.headers: dict[str, str] = {}  # by lower-case name; the values of a repeated one are joined by commas
        self.keeps_alive = False
        self._receive = receive
        self._parser = HttpResponseParser(self)
        self._pieces: list[bytes] = []
        self._complete = False
        received = 0
        while not self.status:
            if received > _HEAD_BYTES:
                raise ProtocolError("the answer has too many headers")
            received += self._feed()

    def read(self) -> bytes:
        return b"".join(self.pieces())

    def pieces(self) -> Iterator[bytes]:
        """The body, each piece as soon as it is here."""
        while True:
            pieces, self._pieces = self._pieces, []
            yield from pieces
            if self._complete:
                # The parser refers to us too, and the collector of cycles may be paused.
                del self._parser
                return
            self._feed()

    def on_message_begin(self) -> None:
        if self._complete:
            raise ProtocolError("a second answer to one request")

    def on_header(self, name: bytes, value: bytes) -> None:
        key, text = name.decode().lower(), value.decode(errors="replace").strip()
        self.headers[key] = f"{self.headers[key]}, {text}" if key in self.headers else text

    def on_headers_complete(self) -> None:
        if (status := self._parser.get_status_code()) < 200:
            self.headers.clear()
        else:
            self.status, self.keeps_alive = status, self._parser.should_keep_alive()

    def on_body(self, piece: bytes) -> None:
        self._pieces.append(piece)

    def on_message_complete(self) -> None:
        self._complete = bool(self.status)

    def _feed(self) -> int:
        data = self._receive()
        if not data:
            # Only a body of no stated length may end with the connection.
            if not self.status or self.headers.keys() & {"content-length", "transfer-encoding"}:
                raise ProtocolError("closed before the answer was complete")
            self._complete = True
        try:
            self._parser.feed_data(data)
        except (HttpParserError, HttpParserUpgrade):
            raise ProtocolError("the answer is no HTTP") from None
        return len(data)

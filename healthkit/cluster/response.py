"""Reads an HTTP/1.1 response. http.client parses headers as an e-mail, which costs as much as the rest of a call."""

from collections.abc import Iterator
from typing import BinaryIO

_LINE_BYTES = 65536
_HEADERS = 1000
_PIECE_BYTES = 2**20


class ProtocolError(Exception):
    """The answer is cut short, or is no HTTP."""


class Response:
    def __init__(self, source: BinaryIO) -> None:
        self._source = source
        self.status = 100
        while self.status < 200:
            version, _, rest = self._line().partition(" ")
            if not version.startswith("HTTP/1.") or not rest[:3].isdecimal():
                raise ProtocolError("the answer is no HTTP")
            self.status = int(rest[:3])
            self.headers = self._headers()
        self._chunked = "chunked" in self.headers.get("transfer-encoding", "").lower()
        self._length = "0" if self.status in (204, 304) else self.headers.get("content-length")
        closing = version == "HTTP/1.0" or "close" in self.headers.get("connection", "").lower()
        self.keeps_alive = not closing and (self._chunked or self._length is not None)

    def read(self) -> bytes:
        return b"".join(self.pieces())

    def pieces(self) -> Iterator[bytes]:
        """The body, each piece as soon as it is here."""
        if self._chunked:
            while size := _size(self._line().partition(";")[0], 16):
                yield from self._exactly(size)
                self._line()
            self._headers()
        elif self._length is not None:
            yield from self._exactly(_size(self._length, 10))
        else:
            yield from iter(self._source.readline, b"")

    def _exactly(self, size: int) -> Iterator[bytes]:
        while size:
            piece = self._source.read(min(size, _PIECE_BYTES))
            if not piece:
                raise ProtocolError("closed in the middle of the answer")
            size -= len(piece)
            yield piece

    def _headers(self) -> dict[str, str]:
        """By lower-case name. A header that is repeated has its values joined by commas."""
        headers: dict[str, str] = {}
        for _count in range(_HEADERS):
            name, _, value = self._line().partition(":")
            if not name:
                return headers
            name, value = name.lower(), value.strip()
            headers[name] = f"{headers[name]}, {value}" if name in headers else value
        raise ProtocolError("the answer has too many headers")

    def _line(self) -> str:
        line = self._source.readline(_LINE_BYTES)
        if not line.endswith(b"\n"):
            raise ProtocolError("the answer is no HTTP" if line else "closed before the answer was complete")
        return line.rstrip(b"\r\n").decode(errors="replace")


def _size(text: str, base: int) -> int:
    try:
        if (size := int(text, base)) >= 0:
            return size
    except ValueError:
        pass
    raise ProtocolError("the answer has an invalid length")

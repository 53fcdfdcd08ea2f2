"""Reads a file as text, however it was saved."""

import codecs
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from healthkit.manifests import limits
from healthkit.model.errors import InputError

STDIN = "<stdin>"

_BOM = "\ufeff"
_CHUNK_BYTES = 2**20
# UTF-32 first: its little-endian mark starts with UTF-16's.
_WIDE_ENCODINGS = {
    "utf-32-le": codecs.BOM_UTF32_LE,
    "utf-32-be": codecs.BOM_UTF32_BE,
    "utf-16-le": codecs.BOM_UTF16_LE,
    "utf-16-be": codecs.BOM_UTF16_BE,
}


def read_text(path: str | Path) -> str:
    """The text of a file or a named pipe, with plain newlines and no byte order marks."""
    file = str(path)
    try:
        with Path(path).open("rb") as stream:
            return decode(_read_bounded(stream, file), file)
    except OSError as error:
        raise unreadable(error, file) from None


def read_stdin() -> str:
    if sys.stdin is None:
        raise InputError("standard input is closed", STDIN)
    # Some parents leave it non-blocking, where a pause in the writing would pass for the end.
    with suppress(OSError, AttributeError):
        os.set_blocking(sys.stdin.fileno(), True)
    try:
        return decode(_read_bounded(sys.stdin.buffer, STDIN), STDIN)
    except OSError as error:
        raise unreadable(error, STDIN) from None


def unreadable(error: OSError, file: str) -> InputError:
    if isinstance(error, FileNotFoundError):
        if "://" in file:
            return InputError("URLs are not fetched; download it first, or pipe it to -f -", file)
        return InputError("a link to nothing" if Path(file).is_symlink() else "no such file or folder", file)
    return InputError(f"cannot be read: {(error.strerror or str(error)).lower()}", file)


def decode(data: bytes | bytearray, file: str) -> str:
    encoding = _encoding_of(data)
    mark = _BOM.encode(encoding)
    # Skipped as bytes: one such character would double the memory that ASCII text takes.
    body = memoryview(data)[len(mark) if data.startswith(mark) else 0 :]
    try:
        text = str(body, encoding)
    except UnicodeDecodeError as error:
        line = str(body[: error.start], encoding, "replace").count("\n") + 1
        raise InputError(f"not valid {encoding[:6].upper()}; save the file as UTF-8", file, line) from None
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if _BOM in text:
        # Files joined with `cat` keep their marks.
        text = text.lstrip(_BOM).replace("\n" + _BOM, "\n")
    return text


def _read_bounded(stream: BinaryIO, file: str) -> bytearray:
    too_large = InputError(f"larger than {limits.MAX_FILE_BYTES // 2**30} GiB; split it into several files", file)
    if _known_size(stream) > limits.MAX_FILE_BYTES:
        raise too_large
    data = bytearray(stream.read(_CHUNK_BYTES))
    if data.startswith((b"\x1f\x8b", b"PK\x03\x04")):
        raise InputError("a compressed file; unpack it first", file)
    if data.startswith(bytes(8)):
        raise InputError("binary data, not text", file)
    # A short read was the end. Asking again would make a terminal wait for a second Ctrl-D.
    more = len(data) == _CHUNK_BYTES
    while more and len(data) <= limits.MAX_FILE_BYTES:
        chunk = stream.read(_CHUNK_BYTES)
        data += chunk
        more = len(chunk) == _CHUNK_BYTES
    if len(data) > limits.MAX_FILE_BYTES:
        raise too_large
    return data


def _known_size(stream: BinaryIO) -> int:
    try:
        return os.fstat(stream.fileno()).st_size
    except OSError:
        return 0


def _encoding_of(data: bytes | bytearray) -> str:
    for encoding, mark in _WIDE_ENCODINGS.items():
        if data.startswith(mark):
            return encoding
    if data.startswith(codecs.BOM_UTF8):
        return "utf-8"
    # Without a mark, the zero bytes of the first characters tell: YAML and JSON start with ASCII.
    match [byte == 0 for byte in data[:4]]:
        case [False, True, True, True]:
            return "utf-32-le"
        case [True, True, True, False]:
            return "utf-32-be"
        case [False, True, *_]:
            return "utf-16-le"
        case [True, False, *_]:
            return "utf-16-be"
        case _:
            return "utf-8"

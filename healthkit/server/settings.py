"""Reads where to listen, the token and the shard."""

import ipaddress
import os
import re
import socket
import zlib
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from typing import Self

from healthkit.live.scan.scope import Scope
from healthkit.manifests.text import read_text
from healthkit.model.errors import HealthkitError, InputError

_LONGEST_TOKEN = 4096


@dataclass(frozen=True)
class Address:
    """`ips` are what `host` resolves to. They are looked up once, so that what was checked is what is bound."""

    host: str
    port: int
    ips: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> Self:
        found = re.fullmatch(r"(?:\[([^\]]+)\]|([^:\[\]]*)):([0-9]{1,5})", text)
        if not found or int(found[3]) > 65535:
            raise HealthkitError(f'cannot listen on "{text}": write HOST:PORT, as in 127.0.0.1:9464 or [::1]:9464')
        host, port = found[1] or found[2], int(found[3])
        try:
            answers = socket.getaddrinfo(host or None, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
        except (OSError, UnicodeError) as error:
            raise HealthkitError(f'cannot listen on "{text}": {error}') from None
        return cls(host, port, tuple(dict.fromkeys(str(answer[4][0]) for answer in answers)))

    @property
    def is_loopback(self) -> bool:
        return all(map(is_loopback, self.ips))


def is_loopback(ip: str) -> bool:
    try:
        return ipaddress.ip_address(ip).is_loopback
    except ValueError:
        return False


def _token_for(address: Address, file: str | os.PathLike[str] | None) -> str:
    """Empty if none is given and none is needed. No error quotes the file's text."""
    if file is None:
        if not address.is_loopback:
            raise HealthkitError(
                f"other machines can reach {address.host}:{address.port}, so it needs a token. "
                "Make one with `openssl rand -hex 32 > token`, and pass --token-file token"
            )
        return ""
    path = os.fspath(file)
    text = read_text(path)
    token = text.strip()
    if not token:
        raise InputError("it holds no token; make one with `openssl rand -hex 32`", path)
    if wrong := re.search(r"[^!-~]", token):
        line = text.count("\n", 0, text.index(token) + wrong.end()) + 1
        raise InputError("expected one token, of ASCII characters without spaces", path, line)
    if len(token) > _LONGEST_TOKEN:
        raise InputError(f"the token is longer than {_LONGEST_TOKEN:,} characters", path)
    return token


@dataclass(frozen=True)
class Shard:
    index: int
    count: int

    @classmethod
    def parse(cls, text: str) -> Self:
        found = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", text)
        if not found or int(found[1]) >= int(found[2]):
            raise HealthkitError(f'"{text}" is no shard: write I/N with I from 0 to N-1, as in 0/3')
        return cls(int(found[1]), int(found[2]))

    def keeps(self, namespace: str) -> bool:
        """Every process agrees. Cluster-scoped objects, whose namespace is "", go to shard 0."""
        return zlib.crc32(namespace.encode()) % self.count == self.index


@dataclass(frozen=True)
class Settings:
    address: Address
    token: str = field(repr=False)
    shard: Shard | None

    @classmethod
    def read(cls, listen: str, token_file: str | os.PathLike[str] | None, shard: str | None) -> Self:
        """Raises HealthkitError if no server can start with these."""
        if not (find_spec("aiohttp") and find_spec("prometheus_client")):
            raise HealthkitError("serve needs the extra `serve`: in a clone, pip install '.[serve]'")
        address = Address.parse(listen)
        return cls(address, _token_for(address, token_file), None if shard is None else Shard.parse(shard))

    def narrowed(self, scope: Scope) -> Scope:
        return replace(scope, keeps=self.shard.keeps) if self.shard and self.shard.count > 1 else scope

"""The client's side of SOCKS5 (RFC 1928 and 1929), for a kubeconfig whose proxy-url is an `ssh -D` tunnel."""

import socket
from urllib.parse import unquote

_NO_LOGIN, _PASSWORD = b"\x00", b"\x02"
_IPV4, _DOMAIN, _IPV6 = 1, 3, 4


def open_tunnel(proxy: socket.socket, host: str, port: int, login: str) -> None:
    """Afterwards the socket leads to the host, whose name the proxy looks up."""
    methods = _NO_LOGIN + (_PASSWORD if login else b"")
    proxy.sendall(b"\x05" + _counted(methods))
    version, method = _receive(proxy, 2)
    if version != 5 or method not in methods:
        raise OSError("the proxy speaks no SOCKS5, or wants another login")
    if method in _PASSWORD:
        user, _, password = login.partition(":")
        proxy.sendall(b"\x01" + _counted(unquote(user).encode()) + _counted(unquote(password).encode()))
        if _receive(proxy, 2)[1]:
            raise OSError("the proxy refused the login")
    proxy.sendall(bytes([5, 1, 0, _DOMAIN]) + _counted(host.encode()) + port.to_bytes(2))
    _, failure, _, address_type = _receive(proxy, 4)
    if failure:
        raise OSError(f"the proxy could not connect (SOCKS5 reply {failure})")
    address_size = {_IPV4: 4, _IPV6: 16}.get(address_type) or _receive(proxy, 1)[0]
    _receive(proxy, address_size + 2)


def _counted(data: bytes) -> bytes:
    return bytes([len(data)]) + data


def _receive(proxy: socket.socket, size: int) -> bytes:
    data = b""
    while len(data) < size:
        if not (more := proxy.recv(size - len(data))):
            raise OSError("the proxy closed the connection")
        data += more
    return data

"""Opens connections to the server: proxies, TLS and socket options."""

import base64
import ipaddress
import queue
import socket
import ssl
import tempfile
import threading
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from urllib.parse import unquote
from urllib.request import getproxies_environment

from urllib3.connection import HTTPConnection, HTTPSConnection, ProxyConfig
from urllib3.exceptions import HTTPError, LocationParseError
from urllib3.util import Url, parse_url

from healthkit.cluster.errors import ClusterError, NotSentError
from healthkit.cluster.limit import Limit

_CONNECT_SECONDS = 10.0
_PORTS = {"https": 443, "http": 80, "socks5": 1080, "socks5h": 1080}
_SOCKS = ("socks5", "socks5h")
_KEEPALIVE = {"TCP_KEEPIDLE": 15, "TCP_KEEPINTVL": 5, "TCP_KEEPCNT": 3}
_SOCKET_OPTIONS: list[tuple[int, int, int | bytes]] = [
    (socket.IPPROTO_TCP, socket.TCP_NODELAY, 1),
    (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1),
    *(
        (socket.IPPROTO_TCP, getattr(socket, name), value)
        for name, value in _KEEPALIVE.items()
        if hasattr(socket, name)
    ),
]


@dataclass(frozen=True, slots=True, repr=False)
class Endpoint:
    url: str
    authority: str = ""  # PEM; empty for the system's
    verify: bool = True
    server_name: str = ""
    proxy: str = ""
    compress: bool = True


class Dialer:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self.url = _parse(endpoint.url, "server", ("https", "http"))
        self.server = self.url._replace(auth=None).url
        self._host = (self.url.host or "").strip("[]")
        self.is_local = _is_loopback(self._host)
        proxy = endpoint.proxy or ("" if self.is_local else proxy_from_environment(self.url))
        self._proxy = _parse(proxy if "://" in proxy else f"http://{proxy}", "proxy", _PORTS) if proxy else None
        self._tls: tuple[str, ssl.SSLContext] | None = None

    def dial(self, certificate: str, limit: Limit) -> socket.socket:
        tls = self._context(certificate) if self.url.scheme == "https" else None
        outcome: queue.SimpleQueue[socket.socket | Exception] = queue.SimpleQueue()

        def connect() -> None:
            try:
                outcome.put(self._open(tls))
            except (OSError, HTTPError, HTTPException, ValueError) as error:
                outcome.put(error)

        # No socket timeout bounds a name look-up, so it runs where we can walk away from it.
        threading.Thread(target=connect, name="healthkit-dial", daemon=True).start()
        while True:
            with suppress(queue.Empty):
                opened = outcome.get(timeout=limit.next_wait(f"a connection to {self.server}"))
                if isinstance(opened, Exception):
                    raise self._explain(opened)
                return opened

    def _open(self, tls: ssl.SSLContext | None) -> socket.socket:
        if self._proxy and self._proxy.scheme in _SOCKS:
            return self._open_through_socks(self._proxy, tls)
        connection = self._connection(tls, self._proxy)
        try:
            connection.connect()
        except BaseException:
            connection.close()
            raise
        opened: socket.socket = connection.sock
        return opened

    def _open_through_socks(self, proxy: Url, tls: ssl.SSLContext | None) -> socket.socket:
        from python_socks import ProxyError, ProxyType
        from python_socks.sync import Proxy

        user, _, password = map(unquote, (proxy.auth or "").partition(":"))
        # As in kubectl, the proxy looks up the server's name.
        tunnel = Proxy(ProxyType.SOCKS5, (proxy.host or "").strip("[]"), _port(proxy), user, password, rdns=True)
        try:
            opened = tunnel.connect(self._host, _port(self.url), _CONNECT_SECONDS)
        except ProxyError as error:
            raise OSError(str(error)) from None
        for option in _SOCKET_OPTIONS:
            opened.setsockopt(*option)
        return tls.wrap_socket(opened, server_hostname=self._endpoint.server_name or self._host) if tls else opened

    def _connection(self, tls: ssl.SSLContext | None, http_proxy: Url | None) -> HTTPConnection:
        first_hop = http_proxy or self.url
        host, port = (first_hop.host or "").strip("[]"), _port(first_hop)
        connection: HTTPConnection
        if tls:
            connection = HTTPSConnection(
                host,
                port,
                timeout=_CONNECT_SECONDS,
                socket_options=_SOCKET_OPTIONS,
                ssl_context=tls,
                server_hostname=self._endpoint.server_name or None,
                proxy=http_proxy,
                proxy_config=ProxyConfig(None, False, None, None) if http_proxy else None,
            )
        else:
            connection = HTTPConnection(host, port, timeout=_CONNECT_SECONDS, socket_options=_SOCKET_OPTIONS)
        if http_proxy:
            login = base64.b64encode(unquote(http_proxy.auth or "").encode()).decode()
            headers = {"Proxy-Authorization": f"Basic {login}"} if login else {}
            connection.set_tunnel(self.url.host or "", _port(self.url), headers, http_proxy.scheme or "http")
        return connection

    def _context(self, certificate: str) -> ssl.SSLContext:
        if self._tls and self._tls[0] == certificate:
            return self._tls[1]
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        # Like Go, trust a listed certificate even if it is no root.
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        if not self._endpoint.verify:
            context.check_hostname = False
            context.verify_mode = ssl.CERT_NONE
        elif self._endpoint.authority:
            try:
                context.load_verify_locations(cadata=self._endpoint.authority.encode("ascii", "ignore").decode())
            except (ssl.SSLError, ValueError):
                raise ClusterError("the certificate authority is no PEM certificate") from None
        else:
            context.load_default_certs()
        if certificate:
            _load_client_certificate(context, certificate)
        self._tls = (certificate, context)
        return context

    def _explain(self, error: BaseException) -> NotSentError:
        while error.__cause__:
            error = error.__cause__
        route = f"{self.server} through the proxy {self._proxy.netloc}" if self._proxy else self.server
        if isinstance(error, ssl.SSLCertVerificationError):
            return NotSentError(f"cannot verify the TLS certificate of {route}: {error.verify_message}")
        if isinstance(error, ssl.SSLError) and not isinstance(error, ssl.SSLEOFError | ssl.SSLZeroReturnError):
            return NotSentError(f"TLS with {route} failed: {describe(error)}")
        return NotSentError(f"cannot reach {route}: {describe(error)}", transient=True)


def describe(error: BaseException) -> str:
    if isinstance(error, TimeoutError):
        return "timed out"
    if isinstance(error, ssl.SSLError) and getattr(error, "reason", None):
        return error.reason.replace("_", " ").lower()
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return text[0].lower() + text[1:200]


def proxy_from_environment(url: Url) -> str:
    """HTTPS_PROXY and NO_PROXY as kubectl reads them, address ranges included."""
    proxies = getproxies_environment()
    host = (url.host or "").strip("[]")
    for exempt in proxies.get("no", "").lower().replace(" ", "").split(","):
        domain = exempt.removesuffix(f":{_port(url)}").lstrip("*.")
        if exempt == "*" or (domain and f".{host}".endswith(f".{domain}")):
            return ""
        with suppress(ValueError):
            if ipaddress.ip_address(host) in ipaddress.ip_network(exempt, strict=False):
                return ""
    return proxies.get(url.scheme or "", "")


def _load_client_certificate(context: ssl.SSLContext, certificate: str) -> None:
    try:
        # The ssl module reads keys from files alone.
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "client.pem")
            file.write_text(certificate, encoding="utf-8")
            # Without a password OpenSSL would prompt for one.
            context.load_cert_chain(file, password="")
    except OSError as error:
        raise ClusterError(f"the client certificate and key cannot be used: {describe(error)}") from None


def _parse(text: str, what: str, schemes: Collection[str]) -> Url:
    try:
        url = parse_url(text)
    except LocationParseError:
        url = Url()
    if url.scheme not in schemes or not url.host:
        # The text is not quoted, since it may hold a password.
        raise ClusterError(f"the {what} address must be a URL of one of these schemes: {', '.join(schemes)}")
    return url


def _port(url: Url) -> int:
    return url.port or _PORTS[url.scheme or "http"]


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"

"""The routes, and who may use them."""

import asyncio
import base64
import hashlib
import hmac
import json
import re
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import lru_cache, partial
from importlib.resources import files
from string import Template

from aiohttp import web
from aiohttp.typedefs import Handler

from healthkit.model import json_types as form
from healthkit.model.errors import HealthkitError
from healthkit.model.json_forms import Json
from healthkit.redaction import BY_FORM
from healthkit.server import metrics
from healthkit.server.answers import BusyError, Evaluations, NewestFirst
from healthkit.server.object_view import object_view
from healthkit.server.openapi import openapi_document
from healthkit.server.overview import overview
from healthkit.server.settings import Address, is_loopback
from healthkit.server.state import State

LARGEST_BODY = 3 * 2**20  # the API server's own limit
_BODY_SECONDS = 10.0
_LONGEST_WAIT_SECONDS, _WAIT_STEP_SECONDS = 20, 0.25
_CHUNK_BYTES = 2**16
_MOST_OVERVIEWS = 32
# They run as one script, in this order.
_SCRIPTS = ("elements.js", "address.js", "cards.js", "overview.js", "object.js", "connection.js")
_OPEN_PATHS = ("/metrics", "/healthz", "/readyz")
_CHALLENGE = {"WWW-Authenticate": 'Bearer realm="healthkit"'}


class Routes:
    def __init__(self, state: State, evaluations: Evaluations, address: Address, token: str) -> None:
        self._state, self._evaluations, self._address = state, evaluations, address
        self._token_digest = _digest(token) if token else b""
        self._page, self._policy = _page_and_policy()
        # Each has a queue of its own, since an object's view runs plugins' code.
        self._lists, self._overviews, self._views = NewestFirst(), NewestFirst(), NewestFirst()
        self._scrapes, collector = NewestFirst(), metrics.Metrics(state)
        self._metrics = lru_cache(1)(lambda revision, second: collector.text())
        self._overview = lru_cache(_MOST_OVERVIEWS)(lambda pairs, revision: _encoded(overview(state, pairs)))

    def application(self) -> web.Application:
        @web.middleware
        async def guarded(request: web.Request, handler: Handler) -> web.StreamResponse:
            try:
                refusal = self._refusal(request)
                return await handler(request) if refusal is None else refusal
            except web.HTTPNotFound:
                return _error(404, "there is no such route; / is the page, and /openapi.json lists the others")
            except web.HTTPMethodNotAllowed as error:
                return _error(405, f"use {' or '.join(sorted(error.allowed_methods))}", Allow=error.headers["Allow"])
            except HealthkitError as error:
                return _error(400, str(error))

        application = web.Application(middlewares=[guarded], client_max_size=LARGEST_BODY)
        application.on_response_prepare.append(self._add_headers)
        application.add_routes(
            [
                web.get("/", self._home),
                web.get("/v1/problems", self._get(self._state.problems, self._lists)),
                web.get("/v1/resources", self._get(self._state.resources, self._lists)),
                web.get("/v1/object", self._get(partial(object_view, self._state), self._views)),
                web.post("/v1/evaluate", self._post(lambda body: self._evaluations.evaluate(body))),
                web.post("/v1/gate", self._post(lambda body: self._evaluations.gate(body))),
                web.get("/openapi.json", self._openapi),
                web.get("/metrics", self._scrape),
                web.get("/healthz", self._alive),
                web.get("/readyz", self._ready),
            ]
        )
        return application

    def _refusal(self, request: web.Request) -> web.Response | None:
        host = request.headers.get("Host", "")
        # Another site can point its own name at 127.0.0.1, and then read the answers as its own.
        if self._address.is_loopback and not self._is_own_name(host):
            return _error(403, "the Host header names another server; use localhost or 127.0.0.1")
        if request.method == "POST" and request.headers.get("Origin", f"//{host}").partition("//")[2] != host:
            return _error(403, "pages of other sites may not send objects here")
        if request.path in _OPEN_PATHS or not self._token_digest:
            return None
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        # Digests have one length, so the time taken tells nothing of the token's either.
        if hmac.compare_digest(_digest(token.strip()), self._token_digest) and scheme.lower() == "bearer":
            return None
        if request.path == "/" and not _wants_json(request):
            # The page holds no data. It asks for the token, and sends it as a header.
            return web.Response(status=401, text=self._page, content_type="text/html", headers=_CHALLENGE)
        return _error(401, "send the token in the header `Authorization: Bearer TOKEN`", **_CHALLENGE)

    def _is_own_name(self, host: str) -> bool:
        """With any port, since a tunnel or `kubectl port-forward` may have another."""
        name = re.sub(r":[0-9]*\Z", "", host).lower().removeprefix("[").removesuffix("]")
        return name in ("localhost", self._address.host.lower()) or is_loopback(name)

    async def _add_headers(self, request: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(
            {
                "Content-Security-Policy": self._policy,
                "X-Content-Type-Options": "nosniff",
                "Referrer-Policy": "no-referrer",
                "Cross-Origin-Resource-Policy": "same-origin",
                "Cache-Control": "no-store",
                "Server": "healthkit",
            }
        )

    async def _home(self, request: web.Request) -> web.StreamResponse:
        """The page, or the page's data. With `Prefer: wait=SECONDS`, it waits for data that the page lacks."""
        if not _wants_json(request):
            return web.Response(text=self._page, content_type="text/html")
        wait = re.fullmatch(r"wait=([0-9]{1,4})", request.headers.get("Prefer", ""))
        deadline = time.monotonic() + min(int(wait[1]) if wait else 0, _LONGEST_WAIT_SECONDS)
        pairs, revision, body, tag = tuple(request.query.items()), None, b"", ""
        while True:
            if revision != (revision := self._state.revision):
                body = await self._overviews.get(pairs, lambda: self._overview(pairs, self._state.revision))
                tag = f'"{hashlib.sha256(body).hexdigest()[:32]}"'
            # A proxy that compresses marks the tag as weak.
            if tag != request.headers.get("If-None-Match", "").removeprefix("W/"):
                return await _send(request, body, {"Content-Type": "application/json", "ETag": tag})
            if time.monotonic() >= deadline:
                return web.Response(status=304, headers={"ETag": tag})
            await asyncio.sleep(_WAIT_STEP_SECONDS)

    def _get(
        self, select: Callable[[list[tuple[str, str]]], Json], queue: NewestFirst
    ) -> Callable[..., Awaitable[web.StreamResponse]]:
        async def handle(request: web.Request) -> web.StreamResponse:
            if not self._state.has_looked:
                reasons = "".join(f"; {each.message}" for each in self._state.monitor.skipped() if each.message)
                return _error(503, f"the first lists are not in yet{reasons}", **{"Retry-After": "1"})
            pairs = list(request.query.items())
            body = await queue.get(request.path_qs, lambda: _encoded(select(pairs)))
            return await _send(request, body, {"Content-Type": "application/json"})

        return handle

    def _post(self, answer: Callable[[bytes], Awaitable[Json]]) -> Callable[..., Awaitable[web.Response]]:
        async def handle(request: web.Request) -> web.Response:
            too_large = _error(413, f"the body is larger than {LARGEST_BODY >> 20} MiB")
            if (request.content_length or 0) > LARGEST_BODY:
                return too_large
            try:
                async with asyncio.timeout(_BODY_SECONDS):
                    body = await request.read()
                return await asyncio.to_thread(_answer, 200, await answer(body))
            except web.HTTPRequestEntityTooLarge:
                return too_large
            except (TimeoutError, ConnectionError):
                return _error(408, f"the body did not arrive within {_BODY_SECONDS:g}s")
            except BusyError as error:
                return _error(503, str(error), **{"Retry-After": "1"})

        return handle

    async def _openapi(self, request: web.Request) -> web.Response:
        return _answer(200, openapi_document())

    async def _scrape(self, request: web.Request) -> web.StreamResponse:
        # Staleness grows with time alone.
        body = await self._scrapes.get("metrics", lambda: self._metrics(self._state.revision, int(time.monotonic())))
        return await _send(request, body, {"Content-Type": metrics.CONTENT_TYPE})

    async def _alive(self, request: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def _ready(self, request: web.Request) -> web.Response:
        if self._state.monitor.is_ready:
            return web.Response(text="ok\n")
        return web.Response(status=503, text="the first lists are not in yet\n")


async def _send(request: web.Request, body: bytes, headers: dict[str, str]) -> web.StreamResponse:
    """In pieces, so that a client that stops reading holds no copy of the whole."""
    response = web.StreamResponse(headers=headers)
    if "gzip" in request.headers.get("Accept-Encoding", ""):
        response.enable_compression(web.ContentCoding.gzip)
    with suppress(ConnectionError):
        await response.prepare(request)
        for start in range(0, 0 if request.method == "HEAD" else len(body), _CHUNK_BYTES):
            await response.write(body[start : start + _CHUNK_BYTES])
    return response


def _page_and_policy() -> tuple[str, str]:
    """One document with its style and script inside, and a policy that allows those two and nothing else."""
    folder = files("healthkit.server") / "page"
    html, style, *scripts = ((folder / name).read_text("utf-8") for name in ("index.html", "style.css", *_SCRIPTS))
    script = "\n".join(scripts)
    style_hash, script_hash = (base64.b64encode(_digest(text)).decode() for text in (style, script))
    policy = (
        f"default-src 'none'; script-src 'sha256-{script_hash}'; style-src 'sha256-{style_hash}'; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    )
    return Template(html).substitute(style=style, script=script), policy


def _wants_json(request: web.Request) -> bool:
    return request.headers.get("Accept") == "application/json"


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="backslashreplace")).digest()


def _encoded(answer: Json) -> bytes:
    """Every document of every route leaves through here."""
    return json.dumps(BY_FORM.result(answer)).encode() + b"\n"


def _error(status: int, message: str, **headers: str) -> web.Response:
    error: form.Error = {"version": 1, "error": message}
    return _answer(status, error, **headers)


def _answer(status: int, answer: Json, **headers: str) -> web.Response:
    return web.Response(status=status, body=_encoded(answer), content_type="application/json", headers=headers)

"""An image registry for the guest. The first part of a repository's name says how it answers:

ok               serves the image
missing          404
private          401
limited          429
slow-SECONDS     the download takes that long
flaky-SECONDS    429 for that long after the first request, then ok
stumble-SECONDS  429 for 5 s, then like slow-SECONDS
"""

import contextlib
import hashlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PORT = 5000
ADDRESS = f"registry.test:{PORT}"  # As the guest knows it.
MANIFEST_TYPE = "application/vnd.oci.image.manifest.v1+json"


@contextlib.contextmanager
def serving(layer):
    with ThreadingHTTPServer(("127.0.0.1", PORT), _Handler) as server:
        server.layer, server.first_asked = layer, {}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path.startswith("/token"):
            self._refuse(401, "UNAUTHORIZED", "authentication required")
            return
        repository, section, reference = self.path.partition("?")[0].removeprefix("/v2/").rsplit("/", 2)
        mode, _, number = repository.partition("/")[0].partition("-")
        seconds = float(number or 0)
        age = time.monotonic() - self.server.first_asked.setdefault(repository, time.monotonic())
        config, manifest = _image(repository, self.server.layer)
        if mode == "missing":
            self._refuse(404, "MANIFEST_UNKNOWN", "manifest unknown")
        elif mode == "private":
            challenge = f'Bearer realm="http://{ADDRESS}/token",service="registry.test"'
            self._refuse(401, "UNAUTHORIZED", "authentication required", {"WWW-Authenticate": challenge})
        elif mode == "limited" or (mode == "flaky" and age < seconds) or (mode == "stumble" and age < 5):
            self._refuse(429, "TOOMANYREQUESTS", "You have reached your pull rate limit.")
        elif section == "manifests":
            self._reply(200, manifest, {"Content-Type": MANIFEST_TYPE, "Docker-Content-Digest": _digest(manifest)})
        elif reference == _digest(config):
            self._reply(200, config, {}, seconds if mode in ("slow", "stumble") else 0)
        else:
            self._reply(200, self.server.layer, {})

    do_HEAD = do_GET

    def log_message(self, *_):
        pass

    def _refuse(self, status, code, message, headers=()):
        body = json.dumps({"errors": [{"code": code, "message": message}]}).encode()
        self._reply(status, body, {"Content-Type": "application/json", **dict(headers)})

    def _reply(self, status, body, headers, seconds=0):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            # A slow download comes byte by byte: containerd cancels a pull that makes no progress.
            pieces = [bytes([each]) for each in body] if seconds else [body]
            with contextlib.suppress(ConnectionError):
                for piece in pieces:
                    time.sleep(seconds / len(pieces))
                    self.wfile.write(piece)


def _image(repository, layer):
    """Each repository has a config of its own, so that the node always has something to download."""
    config = {
        "architecture": "amd64",
        "os": "linux",
        # The same image holds each pod's sandbox open.
        "config": {"Cmd": ["/bin/sleep", "2147483647"], "Env": ["PATH=/bin", f"FROM={repository}"]},
        "rootfs": {"type": "layers", "diff_ids": [_digest(layer)]},
    }
    config = json.dumps(config).encode()
    manifest = {
        "schemaVersion": 2,
        "mediaType": MANIFEST_TYPE,
        "config": _descriptor("config.v1+json", config),
        "layers": [_descriptor("layer.v1.tar", layer)],
    }
    return config, json.dumps(manifest).encode()


def _descriptor(kind, content):
    return {"mediaType": f"application/vnd.oci.image.{kind}", "digest": _digest(content), "size": len(content)}


def _digest(content):
    return f"sha256:{hashlib.sha256(content).hexdigest()}"

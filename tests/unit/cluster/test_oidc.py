"""Against a mock issuer that accepts each refresh token once."""

import base64
import json
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs

import pytest
import yaml

from healthkit.cluster import ClusterError, Limit, connect
from tests.cluster.harness import credentials


def token(expires):
    return f"e30.{base64.urlsafe_b64encode(json.dumps({'exp': expires}).encode()).decode().rstrip('=')}.x"


EXPIRED, FRESH = token(1), token(2**32)


class Issuer(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        assert self.path == "/.well-known/openid-configuration"
        self.answer(200, {"token_endpoint": f"{self.server.url}/token"})

    def do_POST(self):
        (given,) = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())["refresh_token"]
        self.server.answering.wait()
        if given != "s3cret" or self.server.spent:
            return self.answer(400, {"error": "invalid_grant", "error_description": f"{given} is spent"})
        self.server.spent = True
        return self.answer(200, {"access_token": "a", "token_type": "Bearer", **self.server.tokens})

    def answer(self, status, document):
        self.send_response_only(status)
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())


@pytest.fixture
def issuer(tmp_path):
    credentials.generate(tmp_path, "")
    with ThreadingHTTPServer(("127.0.0.1", 0), Issuer) as issuer:
        issuer.socket = credentials.server_context(tmp_path).wrap_socket(issuer.socket, server_side=True)
        issuer.url, issuer.spent, issuer.requests = f"https://127.0.0.1:{issuer.server_port}", False, 0
        issuer.tokens, issuer.answering = {"id_token": FRESH, "refresh_token": "rotated"}, threading.Event()
        issuer.answering.set()
        threading.Thread(target=issuer.serve_forever, args=(0.01,), daemon=True).start()
        yield issuer
        issuer.shutdown()


@pytest.fixture
def oidc(kubeconfig, issuer, tmp_path):
    def write(**changes):
        config = {"idp-issuer-url": f"{issuer.url}/", "idp-certificate-authority": str(tmp_path / "ca.crt")}
        config |= {"client-id": "1e3", "id-token": EXPIRED, "refresh-token": "s3cret"}
        config |= {key.replace("_", "-"): value for key, value in changes.items()}
        return Path(kubeconfig({"auth-provider": {"name": "oidc", "config": config}}))

    return write


@pytest.mark.parametrize("changes", [{}, {"id_token": None}, {"client_secret": "hush"}])
def test_commands_that_start_together_refresh_once_and_store_the_new_tokens(oidc, server, changes):
    file = oidc(**changes)
    file.chmod(0o600)
    expected = json.loads(file.read_text())
    expected["users"][0]["user"]["auth-provider"]["config"] |= {"id-token": FRESH, "refresh-token": "rotated"}
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: connect(kubeconfig=file).close(), range(4)))
    assert [headers["Authorization"] for _, headers in server.requests] == [f"Bearer {FRESH}"] * 4
    assert yaml.safe_load(file.read_text()) == expected
    assert 'client-id: "1e3"' in file.read_text()
    assert file.stat().st_mode & 0o777 == 0o600


def test_a_refresh_token_that_does_not_rotate_is_kept(oidc, issuer):
    del issuer.tokens["refresh_token"]
    connect(kubeconfig=(file := oidc())).close()
    assert "refresh-token: s3cret" in file.read_text()


def test_a_token_with_a_minute_left_is_used_as_it_is(oidc, issuer):
    connect(kubeconfig=oidc(id_token=token(int(time.time()) + 60))).close()
    assert issuer.requests == 0


def test_a_valid_token_works_from_a_kubeconfig_that_is_a_pipe(oidc, server):
    reading, writing = os.pipe()
    with os.fdopen(writing, "wb") as pipe:
        pipe.write(oidc(id_token=FRESH).read_bytes())
    with os.fdopen(reading):
        connect(kubeconfig=f"/dev/fd/{reading}").close()
    assert server.requests[0][1]["Authorization"] == f"Bearer {FRESH}"


def test_an_issuer_that_cannot_be_verified_is_asked_nothing(oidc, issuer):
    with pytest.raises(ClusterError, match=r"did not renew it: .*CERTIFICATE_VERIFY_FAILED") as caught:
        connect(kubeconfig=oidc(idp_certificate_authority=None))
    assert (issuer.requests, caught.value.transient) == (0, False)


def test_a_refusal_is_reported_without_the_token_and_changes_nothing(oidc, issuer):
    issuer.spent = True
    before = (file := oidc()).read_bytes()
    with pytest.raises(ClusterError, match=r"did not renew it: \(invalid_grant\) \*\*\* is spent"):
        connect(kubeconfig=file)
    assert file.read_bytes() == before


def test_the_refresh_token_stays_unspent_if_the_kubeconfig_is_read_only(oidc, issuer, monkeypatch):
    file, real_open = oidc(), Path.open

    # Root ignores a file's mode.
    def read_only(path, mode="r", *arguments, **options):
        if "+" in mode:
            raise OSError(30, "Read-only file system")
        return real_open(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", read_only)
    with pytest.raises(ClusterError, match=r"cannot be written to .*: Read-only"):
        connect(kubeconfig=file)
    assert issuer.requests == 0


@pytest.mark.timeout(20)
def test_a_silent_issuer_ends_at_the_deadline_and_its_late_answer_is_still_stored(oidc, issuer):
    issuer.answering.clear()
    with pytest.raises(ClusterError, match="timed out waiting for the oidc issuer"):
        connect(kubeconfig=(file := oidc()), limit=Limit(time.monotonic() + 0.2))
    issuer.answering.set()
    connect(kubeconfig=file).close()
    assert "refresh-token: rotated" in file.read_text()

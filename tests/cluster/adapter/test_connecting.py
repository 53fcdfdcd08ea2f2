import base64
import json
import select
import socket
import socketserver
import ssl
import threading
import time

import pytest
from kubernetes.config import new_client_from_config

from healthkit.cluster import ApiError, ClusterError, connect
from healthkit.cluster.auth import access
from tests.cluster.adapter.objects import CONFIG_MAPS, config_map
from tests.cluster.harness import credentials


@pytest.fixture
def kubeconfig(control_plane, tmp_path):
    def write(cluster=(), user=()):
        config = json.loads(control_plane.kubeconfig.read_text())
        config["clusters"][0]["cluster"].update(cluster)
        config["users"][0]["user"].update(user)
        (tmp_path / "config").write_text(json.dumps(config))
        return str(tmp_path / "config")

    return write


@pytest.fixture
def serve():
    servers = []

    def start(handle):
        servers.append(socketserver.ThreadingTCPServer(("127.0.0.1", 0), lambda connection, *_: handle(connection)))
        servers[-1].daemon_threads = True
        threading.Thread(target=servers[-1].serve_forever, args=(0.01,), daemon=True).start()
        return servers[-1].server_address[1]

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def relay(connection, url):
    with socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2]))) as upstream:
        other_end = {connection: upstream, upstream: connection}
        while data := (source := select.select(list(other_end), [], [])[0][0]).recv(65536):
            other_end[source].sendall(data)


@pytest.mark.parametrize(
    ("cluster", "user", "cause"),
    [
        ({}, {"token": "s3cret"}, "rejected the credentials: Unauthorized"),
        ({}, {"token": ""}, "rejected the credentials: .*system:anonymous"),
        ({"certificate-authority-data": ""}, {}, "cannot verify the TLS certificate"),
        ({"certificate-authority-data": "bm8="}, {}, "certificate authority is no PEM"),
        ({"tls-server-name": "other.example.com"}, {}, "cannot verify .*other.example.com"),
        ({}, {"client-certificate-data": "bm8=", "client-key-data": "bm8="}, "client certificate and key"),
    ],
)
def test_a_refusal_names_its_cause_and_the_context(kubeconfig, cluster, user, cause):
    with pytest.raises(ClusterError, match=f'{cause}.*context "test"') as caught:
        connect(kubeconfig=kubeconfig(cluster, user))
    assert not caught.value.transient
    assert "s3cret" not in str(caught.value)


@pytest.mark.parametrize(
    "settings",
    [
        {"tls-server-name": "localhost"},
        {"certificate-authority-data": "", "insecure-skip-tls-verify": True},
        {"certificate-authority-data": "", "certificate-authority": "ca.crt"},
    ],
)
@pytest.mark.filterwarnings("error::urllib3.exceptions.InsecureRequestWarning")
def test_each_way_to_trust_the_server_works(control_plane, kubeconfig, tmp_path, settings):
    (tmp_path / "ca.crt").write_bytes(control_plane.authority)
    with connect(kubeconfig=kubeconfig(settings)) as cluster:
        assert cluster.type_of("v1", "ConfigMap") == CONFIG_MAPS


def test_impersonation_limits_what_we_may_do(kubeconfig):
    with connect(kubeconfig=kubeconfig(user={"as": "viewer"})) as cluster, pytest.raises(ApiError, match='"viewer"'):
        cluster.list(CONFIG_MAPS)


def test_proxy_url_tunnels_with_its_login(control_plane, kubeconfig, serve):
    heads = []

    def tunnel(connection):
        heads.append(b"".join(iter(connection.makefile("rb", 0).readline, b"\r\n")).decode())
        connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        relay(connection, control_plane.url)

    connect(kubeconfig=kubeconfig({"proxy-url": f"http://me:p%40ss@127.0.0.1:{serve(tunnel)}"})).close()
    assert heads[0].startswith(f"CONNECT {control_plane.url.removeprefix('https://')} ")
    assert base64.b64encode(b"me:p@ss").decode() in heads[0]


def test_an_https_proxy_may_be_signed_by_the_clusters_authority(control_plane, kubeconfig, serve, namespace):
    def tunnel(connection):
        with credentials.server_context(control_plane.folder).wrap_socket(connection, server_side=True) as secure:
            secure.recv(65536)
            secure.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            relay(secure, control_plane.url)

    with connect(kubeconfig=kubeconfig({"proxy-url": f"https://127.0.0.1:{serve(tunnel)}"})) as cluster:
        version = cluster.create(CONFIG_MAPS, config_map(namespace, a="x" * 500_000))["metadata"]["resourceVersion"]
        with pytest.raises(ClusterError, match="timed out"):
            list(cluster.within(time.monotonic() + 0.3).changes(CONFIG_MAPS, namespace, since=version, seconds=600))


@pytest.mark.parametrize("scheme", ["https", "http"])
def test_a_redirect_to_another_port_is_followed_unless_it_drops_tls(control_plane, kubeconfig, serve, scheme):
    def redirect(connection):
        with credentials.server_context(control_plane.folder).wrap_socket(connection, server_side=True) as secure:
            location = control_plane.url.replace("https", scheme) + secure.recv(65536).split()[1].decode()
            secure.sendall(f"HTTP/1.1 307 X\r\nLocation: {location}\r\nConnection: close\r\n\r\n".encode())

    file = kubeconfig({"server": f"https://127.0.0.1:{serve(redirect)}"})
    if scheme == "http":
        with pytest.raises(ClusterError, match="which has no TLS"):
            connect(kubeconfig=file)
    else:
        with connect(kubeconfig=file) as cluster:
            assert cluster.type_of("v1", "ConfigMap") == CONFIG_MAPS


def test_an_api_client_that_was_made_from_a_kubeconfig_works(kubeconfig):
    with new_client_from_config(kubeconfig()) as client, connect(api_client=client) as cluster:
        assert cluster.type_of("v1", "ConfigMap") == CONFIG_MAPS


@pytest.mark.parametrize("login", ["", "me:p%40ss@"])
def test_proxy_url_tunnels_through_socks5(control_plane, kubeconfig, serve, login):
    heard = []

    def tunnel(connection):
        for answer in [*([b"\5\2", b"\1\0"] if login else [b"\5\0"]), b"\5\0\0\1" + bytes(6)]:
            heard.append(connection.recv(1024))
            connection.sendall(answer)
        relay(connection, control_plane.url)

    connect(kubeconfig=kubeconfig({"proxy-url": f"socks5://{login}127.0.0.1:{serve(tunnel)}"})).close()
    target = b"\5\1\0\1\x7f\0\0\1" + int(control_plane.url.rpartition(":")[2]).to_bytes(2)
    assert heard == ([b"\5\2\0\2", b"\1\2me\4p@ss", target] if login else [b"\5\1\0", target])


@pytest.mark.parametrize("source", ["file", "plugin"])
def test_a_client_certificate_is_presented(control_plane, kubeconfig, serve, source):
    # The test cluster takes tokens alone, so a TLS server that demands a certificate stands in.
    tls = credentials.server_context(control_plane.folder)
    tls.verify_mode = ssl.CERT_REQUIRED
    tls.load_verify_locations(cadata=control_plane.authority.decode())
    subjects = []

    def greet(connection):
        with tls.wrap_socket(connection, server_side=True) as secure:
            subjects.append(secure.getpeercert()["subject"])
            secure.recv(65536)
            secure.sendall(b'HTTP/1.1 200 OK\r\nContent-Length: 16\r\n\r\n{"versions": []}')

    certificate, key = control_plane.folder / "server.crt", control_plane.folder / "server.key"
    output = json.dumps(
        {"status": {"clientCertificateData": certificate.read_text(), "clientKeyData": key.read_text()}}
    )
    user = {
        "file": {
            "client-certificate": str(certificate),
            "client-key-data": base64.b64encode(key.read_bytes()).decode(),
        },
        "plugin": {"token": "", "exec": {"command": "printf", "args": ["%s", output]}},
    }[source]
    connect(kubeconfig=kubeconfig({"server": f"https://127.0.0.1:{serve(greet)}"}, user)).close()
    assert subjects == [((("commonName", "healthkit-test-server"),),)]


def test_a_pod_uses_its_service_account_and_namespace(control_plane, namespace, tmp_path, monkeypatch):
    (tmp_path / "token").write_text(control_plane.token_for(namespace, "default"))
    (tmp_path / "ca.crt").write_bytes(control_plane.authority)
    (tmp_path / "namespace").write_text(namespace)
    monkeypatch.setattr(access, "SERVICE_ACCOUNT", tmp_path)
    monkeypatch.delenv("POD_NAMESPACE", raising=False)
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", control_plane.url.rpartition(":")[2])
    with connect() as cluster, pytest.raises(ApiError, match=f"system:serviceaccount:{namespace}:default"):
        cluster.list(CONFIG_MAPS)
    assert cluster.namespace == namespace

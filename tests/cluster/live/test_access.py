import json
import socket
import sys
import time

import pytest


@pytest.fixture
def kubeconfig(control_plane, tmp_path):
    def write(user=None, server=None):
        config = json.loads(control_plane.kubeconfig.read_text())
        config["users"][0]["user"] = user or config["users"][0]["user"]
        config["clusters"][0]["cluster"]["server"] = server or control_plane.url
        (path := tmp_path / "kubeconfig").write_text(json.dumps(config))
        return path

    return write


def assert_refused(healthkit, words, *arguments):
    began = time.monotonic()
    done = healthkit(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr and len(done.stderr.splitlines()) == 1
    assert time.monotonic() - began < 10


def test_exec_credentials_and_a_named_context_are_used(control_plane, healthkit, kubeconfig, tmp_path):
    version = "client.authentication.k8s.io/v1"
    answer = json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": {"token": control_plane.token}})
    plugin = {"apiVersion": version, "command": sys.executable, "args": ["-c", f"print({answer!r})"]}
    path = kubeconfig(user={"exec": {**plugin, "interactiveMode": "Never"}})
    done = healthkit("check", "ns/default", "--kubeconfig", path, "--context", "test", kubeconfig=tmp_path / "none")
    assert done.returncode == 0, done.stderr
    assert "Namespace/default  Healthy" in done.stdout


def test_an_unreachable_cluster_exits_2(healthkit, kubeconfig):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        path = kubeconfig(server=f"https://127.0.0.1:{closed.getsockname()[1]}")
        assert_refused(healthkit, "refused", "wait", "deploy/web", "--kubeconfig", path)


def test_bad_credentials_exit_2(healthkit, kubeconfig):
    assert_refused(healthkit, "rejected the credentials", "check", "--kubeconfig", kubeconfig(user={"token": "wrong"}))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("explain deploy/web --context absent", 'no context "absent"'),
        ("wait deploymnet/web", "did you mean deployments.apps"),
        ("check deploy -l app=absent", 'no deployments.apps in the namespace "default" match app=absent'),
        ("wait deploy -l app=absent", "no deployments.apps"),
    ],
)
def test_what_the_cluster_does_not_have_exits_2(healthkit, line, words):
    assert_refused(healthkit, words, *line.split())


@pytest.mark.parametrize("command", ["check", "wait"])
def test_a_denial_exits_2_at_once(healthkit, namespace, reader, command):
    assert_refused(healthkit, "forbidden", command, "deploy/web", "-n", namespace, "--kubeconfig", reader("pods"))

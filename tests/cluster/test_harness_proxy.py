import json
import subprocess

import pytest
import urllib3

from tests.cluster.harness import credentials
from tests.cluster.harness.kube import Kube
from tests.manifests import manifest


@pytest.fixture
def client(proxy):
    client = Kube(*credentials.read_kubeconfig(proxy.kubeconfig))
    client.path("v1", "Secret")
    return client


@pytest.fixture
def watch(client, namespace):
    return lambda: iter(client.open("GET", client.path("v1", "Secret", namespace), watch=1))


def test_kubectl_works_through_it(control_plane, proxy, namespace, tmp_path):
    command = [control_plane.bin("kubectl"), "--kubeconfig", proxy.kubeconfig, "--cache-dir", tmp_path]
    assert namespace in subprocess.check_output([*command, "get", "namespace", namespace], text=True)


def test_it_fails_only_the_requests_that_match(proxy, client):
    proxy.fail(429, retry_after=2, method="GET", path="^/version", nth=2, count=2)
    answers = [client.open("GET", path) for path in ("/api", *["/version"] * 4)]
    assert [each.status for each in answers] == [200, 200, 429, 429, 200]
    assert answers[2].headers["Retry-After"] == "2"
    assert [each.status for each in proxy.requests[-5:]] == [200, 200, 429, 429, 200]


def test_a_watch_streams_until_it_expires(kube, proxy, namespace, watch):
    lines = watch()
    kube.apply(manifest("v1", "Secret", "web"), namespace)
    assert json.loads(next(lines))["type"] == "ADDED"
    assert proxy.expire_watches() == 1
    proxy.expire()
    assert [json.loads(line)["object"]["code"] for line in (*lines, *watch())] == [410, 410]


def test_a_dropped_watch_breaks_off(proxy, watch):
    lines = watch()
    proxy.drop_watches()
    with pytest.raises(urllib3.exceptions.ProtocolError):
        next(lines)


def test_stalled_traffic_is_silent_until_healed(kube, proxy, client, namespace):
    response = client.open("GET", client.path("v1", "Secret", namespace), watch=1)
    response.connection.sock.settimeout(0.3)
    proxy.stall_everything()
    kube.apply(manifest("v1", "Secret", "web"), namespace)
    impatient = Kube(*credentials.read_kubeconfig(proxy.kubeconfig), timeout=urllib3.Timeout(connect=30, read=0.3))
    for read in (lambda: next(iter(response)), lambda: impatient.request("GET", "/version")):
        with pytest.raises(urllib3.exceptions.ReadTimeoutError):
            read()
    proxy.heal()
    assert client.get("v1", "Secret", namespace, "web")


@pytest.mark.parametrize("lands", [True, False])
def test_an_unanswered_write_lands_or_not_as_asked(kube, proxy, client, namespace, lands):
    proxy.lose_response(write=True) if lands else proxy.before(lambda _: None, forward=False, write=True)
    with pytest.raises(urllib3.exceptions.ProtocolError):
        client.create(manifest("v1", "Secret", "web"), namespace)
    assert bool(kube.get("v1", "Secret", namespace, "web")) == lands


def test_callbacks_surround_the_nth_write(kube, proxy, client, namespace):
    counts = []
    for add_rule in (proxy.before, proxy.after):
        add_rule(lambda _: counts.append(len(kube.list("v1", "Secret", namespace))), write=True, nth=2)
    client.create([manifest("v1", "Secret", name) for name in "abc"], namespace)
    assert counts == [1, 2]

import time
from types import SimpleNamespace

import pytest

from healthkit.cluster import ApiError, ClusterError, Limit, ResourceType, UnknownTypeError, discovery, retries

PODS = ResourceType("v1", "Pod", "pods", True)
WEB = "/api/v1/namespaces/shop/pods/web"
POD = {"metadata": {"name": "web", "namespace": "shop"}}


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """Pauses take no time, but count."""
    clock = SimpleNamespace(ahead=0.0, monotonic=lambda: time.monotonic() + clock.ahead)
    monkeypatch.setattr(Limit, "sleep", lambda _, seconds: setattr(clock, "ahead", clock.ahead + seconds) or True)
    monkeypatch.setattr(retries, "time", clock)
    monkeypatch.setattr(discovery, "time", clock)
    return clock


def test_an_operation_is_repeated_whole_and_its_requests_are_not(server, cluster):
    for status in (503, 429, 200):
        server.answer(WEB, POD, status)
    attempts = []
    assert cluster.retry(lambda once: attempts.append(1) or once.retry(lambda it: it.get(PODS, "shop", "web")))
    assert len(attempts) == len(server.requests[1:]) == 3


def test_each_kind_of_error_has_its_own_timer(server, cluster):
    for status in [503] * 10 + [409, 200]:
        server.answer(WEB, POD, status)
    seen, notes = [], []
    cluster.retry(lambda once: once.get(PODS, "shop", "web"), lambda _, since: seen.append(since) or True, notes.append)
    assert seen[0] == seen[10] == 0 and seen[9] > 5
    assert notes[0].startswith("waiting: the server answered HTTP 503")


def test_an_operation_that_cannot_be_repeated_in_time_says_so(server, cluster):
    server.answer(WEB, b"", 429, "Retry-After: 3600\r\n")
    with pytest.raises(ApiError) as caught:
        cluster.retry(lambda once: once.get(PODS, "shop", "web"))
    assert caught.value.out_of_time


@pytest.mark.parametrize(("message", "requests"), [("etcdserver: leader changed", 2), ('calling webhook "a"', 1)])
def test_a_dry_run_is_repeated_after_a_500_unless_that_is_its_verdict(server, cluster, message, requests):
    server.answer(WEB, {"kind": "Status", "message": message}, 500)
    server.answer(WEB, b"", 422)
    with pytest.raises(ApiError):
        cluster.apply(PODS, POD, force=True, dry_run=True)
    assert len(server.requests[1:]) == requests


def test_a_write_is_not_sent_again_once_its_guard_objects(server, cluster):
    def guard():
        if server.requests[1:]:
            raise ClusterError("taken over")

    server.answer(WEB, b"", 503)
    with pytest.raises(ClusterError, match="taken over"):
        cluster.limited(Limit(before_write=guard)).apply(PODS, POD, force=True)
    assert len(server.requests[1:]) == 1


@pytest.mark.parametrize("find", [lambda it: it.type_of("v1", "Pod"), lambda it: it.resolve("pods")[0]])
def test_a_long_lived_client_finds_a_kind_that_was_installed_after_it_connected(server, cluster, clock, find):
    server.answer("/apis", {"groups": []})
    server.answer("/api/v1", {"resources": [{"name": "nodes", "kind": "Node"}]})
    with pytest.raises(UnknownTypeError):
        find(cluster)
    server.answers["/api/v1"].clear()
    server.answer("/api/v1", {"resources": [{"name": "pods", "kind": "Pod", "namespaced": True}]})
    clock.ahead += 3
    assert find(cluster) == PODS

import time

import pytest

from healthkit.cluster import ApiError, ClusterError
from tests.cluster.adapter.objects import CONFIG_MAPS, config_map


@pytest.mark.parametrize("status", [429, 500, 502, 503, 504])
def test_a_read_sits_out_a_failure(cluster, proxy, namespace, status):
    fault = proxy.fail(status)
    assert cluster.get(CONFIG_MAPS, namespace, "absent") is None
    assert fault.hits == 1


def test_retry_after_is_honoured_even_for_a_create(cluster, proxy, namespace):
    proxy.fail(429, retry_after=1)
    cluster.create(CONFIG_MAPS, config_map(namespace))
    refused, accepted = proxy.requests[-2:]
    assert (refused.status, accepted.status) == (429, 201)
    assert accepted.at - refused.at >= 1


def test_a_retry_that_would_come_after_the_deadline_is_not_waited_for(cluster, proxy, namespace):
    proxy.fail(429, retry_after=3600)
    with pytest.raises(ApiError) as caught:
        cluster.within(time.monotonic() + 1800).get(CONFIG_MAPS, namespace, "absent")
    assert (caught.value.status, caught.value.transient) == (429, True)


def test_a_500_on_a_write_is_no_outage(cluster, proxy, namespace):
    proxy.fail(500)
    with pytest.raises(ApiError) as caught:
        cluster.apply(CONFIG_MAPS, config_map(namespace), force=True)
    assert (caught.value.status, caught.value.transient) == (500, False)


@pytest.mark.parametrize(
    "fault", [lambda proxy: proxy.lose_response(), lambda proxy: proxy.fail(504, retry_after=1)], ids=["lost", "504"]
)
def test_a_create_that_may_have_landed_is_not_repeated(cluster, proxy, namespace, fault):
    fault(proxy)
    with pytest.raises(ClusterError) as caught:
        cluster.create(CONFIG_MAPS, config_map(namespace))
    assert caught.value.transient
    assert [request.method for request in proxy.requests].count("POST") == 1


def test_writes_that_are_safe_to_repeat_survive_a_lost_answer(cluster, proxy, kube, namespace):
    faults = [proxy.lose_response(method=method) for method in ("PATCH", "DELETE")]
    live = cluster.apply(CONFIG_MAPS, config_map(namespace, a="1"), force=True)
    cluster.delete(CONFIG_MAPS, namespace, "settings", uid=live["metadata"]["uid"], propagation="Background")
    assert kube.get("v1", "ConfigMap", namespace, "settings") is None
    assert [fault.hits for fault in faults] == [1, 1]


def test_a_replace_that_may_have_landed_is_not_repeated(cluster, proxy, kube, namespace):
    live = kube.apply(config_map(namespace, a="1"))
    proxy.lose_response(method="PUT")
    with pytest.raises(ClusterError) as caught:
        cluster.replace(CONFIG_MAPS, {**live, "data": {"a": "2"}})
    assert caught.value.transient
    assert [request.method for request in proxy.requests].count("PUT") == 1


def test_a_read_leaves_a_silent_connection_for_a_new_one(cluster, proxy, namespace, monkeypatch):
    monkeypatch.setattr("healthkit.cluster.transport.READ_SECONDS", 0.5)
    fault = proxy.stall()
    assert cluster.get(CONFIG_MAPS, namespace, "absent") is None
    assert fault.hits == 1

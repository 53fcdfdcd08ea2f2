"""Faults of the API server itself, which need one that no other test uses."""

from contextlib import closing

import pytest

from healthkit.cluster import ClusterError, UnknownTypeError, connect
from healthkit.live.cache import Cache
from healthkit.live.clock import Clock
from healthkit.live.reader import Query
from tests.cluster.adapter.objects import CONFIG_MAPS, config_map
from tests.cluster.harness.control_plane import PrivateControlPlane, running
from tests.cluster.harness.kube import until


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    with running(tmp_path_factory.mktemp("cluster"), controllers=False, node=False) as folder:
        yield PrivateControlPlane(folder)


def test_a_watch_survives_a_restart(private):
    query = Query(CONFIG_MAPS, "kube-system", "settings")

    def latest():
        found = cache.get(cluster, query)
        return (found.resource["metadata"]["resourceVersion"], found.gone, bool(found.error))

    def write(text):
        return private.kube.apply(config_map("kube-system", a=text))["metadata"]["resourceVersion"]

    with connect(kubeconfig=str(private.kubeconfig)) as cluster, closing(Cache(cluster, Clock())) as cache:
        first = write("1")
        assert latest() == (first, False, False)
        cache.follow([query])
        with private.api_server_down():
            until(lambda: latest() == (first, False, True))
        until(lambda: latest() == (first, False, False))
        second = write("2")
        assert until(lambda: latest() == (second, False, False))


def test_the_types_of_a_dead_api_service_are_unknown_not_absent(private):
    def doubt(ask):
        with connect(kubeconfig=str(private.kubeconfig)) as cluster, pytest.raises(ClusterError) as caught:
            ask(cluster)
        return "" if isinstance(caught.value, UnknownTypeError) else str(caught.value)

    spec = {"group": "metrics.example.com", "version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1}
    spec["service"] = {"namespace": "kube-system", "name": "absent"}
    service = {"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "spec": spec}
    private.kube.create({**service, "metadata": {"name": "v1.metrics.example.com"}})
    assert "metrics.example.com/v1" in until(lambda: doubt(lambda cluster: cluster.resolve("gauges")))
    assert "cannot discover" in doubt(lambda cluster: cluster.type_of("metrics.example.com/v1", "Gauge"))

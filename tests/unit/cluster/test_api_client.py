import threading
import time

import pytest
from kubernetes.client import ApiClient, Configuration

from healthkit.cluster import ClusterError, Limit, ResourceType, connect

PODS = ResourceType("v1", "Pod", "pods", True)


def test_its_headers_and_refresh_hook_are_used_and_it_is_left_open(server, monkeypatch):
    config = Configuration(host=server.url, api_key_prefix={"authorization": "Bearer"})
    tokens = iter(["old", "new"])
    config.refresh_api_key_hook = lambda config: config.api_key.update(authorization=next(tokens, "new"))
    client = ApiClient(config, header_name="Impersonate-User", header_value="viewer")
    monkeypatch.setattr(client.rest_client, "close", lambda: pytest.fail("it was closed"))
    server.answer("/api/v1/pods", b"", 401)
    server.answer("/api/v1/pods", {"items": []})
    with connect(api_client=client) as cluster:
        assert cluster.list(PODS) == []
    sent = [(headers["Authorization"], headers["Impersonate-User"]) for _, headers in server.requests]
    assert (sent[0], sent[-1]) == (("Bearer old", "viewer"), ("Bearer new", "viewer"))


def test_a_token_in_its_default_headers_is_sent(server):
    client = ApiClient(Configuration(host=server.url), header_name="authorization", header_value="Bearer mine")
    connect(api_client=client).close()
    assert server.requests[0][1]["Authorization"] == "Bearer mine"


@pytest.mark.parametrize(("no_proxy", "prefix"), [("", "http://127.0.0.1:"), ("127.0.0.1", "/api")])
def test_its_proxy_settings_are_used(server, no_proxy, prefix):
    server.answer(f"{server.url}/api", {"versions": []})
    connect(api_client=ApiClient(Configuration(host=server.url, proxy=server.url, no_proxy=no_proxy))).close()
    assert server.requests[0][0].startswith(prefix)


@pytest.mark.timeout(10)
def test_a_hook_that_hangs_or_fails_is_an_error(server):
    config, released = Configuration(host=server.url), threading.Event()
    config.refresh_api_key_hook = lambda _: released.wait()
    with pytest.raises(ClusterError, match="timed out waiting for credentials"):
        connect(api_client=ApiClient(config), limit=Limit(time.monotonic() + 0.1))
    released.set()
    config.refresh_api_key_hook = lambda _: 1 / 0
    with pytest.raises(ClusterError, match="gives no credentials: division by zero"):
        connect(api_client=ApiClient(config))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"api_client": Configuration()}, "must be a kubernetes.client.ApiClient, not a Configuration"),
        ({"api_client": ApiClient(), "context": "prod"}, "leave out kubeconfig and context"),
    ],
)
def test_a_wrong_argument_is_named(options, cause):
    with pytest.raises(ClusterError, match=cause):
        connect(**options)

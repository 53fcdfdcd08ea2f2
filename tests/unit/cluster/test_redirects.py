import pytest

from healthkit.cluster import ClusterError, ResourceType, connect

PODS = ResourceType("v1", "Pod", "pods", True)
WEB = "/api/v1/namespaces/shop/pods/web"
POD = {"metadata": {"name": "web", "namespace": "shop"}}


@pytest.fixture
def cluster(kubeconfig):
    with connect(kubeconfig=kubeconfig({"token": "s3cret", "as": "viewer"})) as connected:
        yield connected


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirected_dry_run_keeps_its_body_credentials_and_query(server, cluster, status):
    server.answer(WEB, b"", status, f"Location: /moved{WEB}\r\n")
    server.answer(f"/moved{WEB}", POD)
    cluster.apply(PODS, POD, force=True, dry_run=True)
    first, second = server.requests[-2:]
    assert second == (f"/moved{first[0]}", first[1])
    assert "dryRun=All" in second[0] and second[1]["Authorization"] == "Bearer s3cret"


def test_connecting_and_watching_follow_a_redirect(server, kubeconfig):
    for path in ("/api", "/api/v1/pods"):
        server.answer(f"/old{path}", b"", 307, f"Location: {server.url}{path}\r\n")
    server.answer("/api/v1/pods", b'{"type": "ADDED", "object": {"metadata": {}}}\n')
    with connect(kubeconfig=kubeconfig(server=f"{server.url}/old")) as cluster:
        assert [change for change, _ in cluster.changes(PODS, "", since="1", seconds=5)] == ["ADDED"]


def test_another_host_gets_no_credentials_and_its_refusal_says_so(server, cluster):
    server.answer(WEB, b"", 307, f"Location: {server.url.replace('127.0.0.1', 'localhost')}/moved\r\n")
    server.answer("/moved", POD)
    server.answer("/moved", b"", 403)
    assert cluster.get(PODS, "shop", "web")
    with pytest.raises(ClusterError, match=r"redirects to localhost:\d+; credentials are not sent"):
        cluster.get(PODS, "shop", "web")
    sent = {name for target, headers in server.requests if target == "/moved" for name in headers}
    assert "Accept" in sent and not sent & {"Authorization", "Impersonate-User"}


@pytest.mark.parametrize(
    ("status", "location", "cause"),
    [
        (302, "/login", "not the object"),
        (303, WEB, "not the object"),
        (307, WEB, "more than 10 times"),
        (307, "ftp://127.0.0.1/", "must be a URL"),
        (307, "http://[", "no URL"),
    ],
)
def test_a_write_that_is_redirected_nowhere_useful_fails(server, cluster, status, location, cause):
    server.answer(WEB, b"", status, f"Location: {location}\r\n")
    with pytest.raises(ClusterError, match=cause):
        cluster.delete(PODS, "shop", "web", uid="1")

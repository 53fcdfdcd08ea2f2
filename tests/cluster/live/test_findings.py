import json
import socket

import pytest

from healthkit import Client, HealthkitError
from healthkit.model.cause import walk_causes
from tests.cluster.diagnosis.objects import pod_spec, thing, workload

REMOTE = "https://edge.example.com:6443"


def test_explain_shows_a_mistyped_selector_and_still_exits_0(kube, namespace, healthkit, ask, tmp_path):
    kube.apply(workload("Deployment", pod_spec("1.0")), namespace)
    kube.until(lambda: kube.list("v1", "Pod", namespace))
    kube.apply(thing("v1", "Service", "web", spec={"selector": {"app": "wbe"}, "ports": [{"port": 80}]}), namespace)
    code, entries = ask("explain", "svc/web")
    (finding,) = entries["Service/web"]["findings"]
    assert (code, entries["Service/web"]["causes"], finding["reason"]) == (0, [], "SelectsNoPod")

    kinds = ("Service", "Pod")
    dump = [{"apiVersion": "v1", "kind": kind, **each} for kind in kinds for each in kube.list("v1", kind, namespace)]
    (path := tmp_path / "dump.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": dump}))
    done = healthkit("explain", "svc/web", "-f", path)
    assert (done.returncode, "has app=web, not app=wbe" in done.stdout) == (0, True)


@pytest.fixture
def two_contexts(control_plane, kube, namespace, tmp_path):
    """An Application with a remote destination. Makes a kubeconfig whose context `edge` has the given server."""
    api_version = kube.install_crd("argoproj.io", "Application", status_subresource=False, version="v1alpha1")
    entry = {"group": "apps", "version": "v1", "kind": "Deployment", "namespace": namespace, "name": "web"}
    status = {"health": {"status": "Progressing"}, "sync": {"status": "Synced"}, "resources": [entry]}
    spec = {"destination": {"server": REMOTE, "namespace": namespace}}
    kube.apply(thing(api_version, "Application", "shop", spec=spec, status=status), namespace)

    def write(server):
        config = json.loads(control_plane.kubeconfig.read_text())
        config["clusters"].append({"name": "edge", "cluster": {**config["clusters"][0]["cluster"], "server": server}})
        config["contexts"].append({"name": "edge", "context": {**config["contexts"][0]["context"], "cluster": "edge"}})
        (path := tmp_path / "kubeconfig").write_text(json.dumps(config))
        return path

    return write


def test_a_mapped_destination_is_followed_down_to_the_pod(control_plane, kube, namespace, healthkit, two_contexts):
    path, target = two_contexts(control_plane.url), "application.argoproj.io/shop"
    kube.apply(workload("Deployment", pod_spec("missing")), namespace)
    mapped = ("--destination", f"{REMOTE}/=edge", "--kubeconfig", path, "-n", namespace)
    done = healthkit("wait", target, "--grace", "1s", "--timeout", "60s", *mapped)
    assert done.returncode == 1, done.stdout + done.stderr
    assert "cannot pull image" in done.stdout and '(in context "edge")' in done.stdout
    assert "cannot pull image" in healthkit("check", target, *mapped).stdout
    assert 'context \\"edge\\"' in healthkit("scan", "-o", "json", *mapped).stdout
    with Client(kubeconfig=path, namespace=namespace, destinations={"another": "edge"}) as client:
        assert [cause.reason for cause in client.explain(target).causes] == ["RemoteCluster"]


def test_a_destination_that_is_down_or_misspelt_is_said_to_be(namespace, two_contexts):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        access = {"kubeconfig": two_contexts(f"https://127.0.0.1:{closed.getsockname()[1]}"), "namespace": namespace}
        with Client(**access, destinations={REMOTE: "edge"}) as client:
            report = client.explain("application.argoproj.io/shop")
    assert report.verdict.status == "Progressing"
    assert any('cannot reach context "edge"' in cause.message for cause in walk_causes(report.causes))
    with pytest.raises(HealthkitError, match='no context "egde"'), Client(**access, destinations={"a": "egde"}) as bad:
        bad.explain("application.argoproj.io/shop")

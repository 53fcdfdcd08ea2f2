import os
import subprocess
import sys

import pytest

from tests.cluster.harness import binaries, credentials
from tests.cluster.harness.control_plane import REPOSITORY, PrivateControlPlane, running
from tests.cluster.harness.kube import Kube, KubeError
from tests.manifests import manifest, pod_spec


def test_a_service_account_has_only_its_own_rights(control_plane, namespace):
    limited = Kube(*credentials.read_kubeconfig(control_plane.kubeconfig_for(namespace, "default")))
    with pytest.raises(KubeError, match=f"403.*system:serviceaccount:{namespace}:default"):
        limited.list("v1", "Pod", namespace)


def test_a_custom_kind_can_be_installed_twice_and_used(kube, namespace):
    for _ in range(2):
        api_version = kube.install_crd("harness.example.com", "Policy")
    kube.apply(manifest(api_version, "Policy", "web"), namespace)
    assert kube.patch_status(api_version, "Policy", namespace, "web", {"ok": True})["status"] == {"ok": True}


def test_the_audit_log_lists_only_healthkits_writes(control_plane, namespace):
    admin = Kube(*credentials.read_kubeconfig(control_plane.kubeconfig), user_agent="healthkit/0")
    path = admin.path("v1", "ConfigMap", namespace)
    admin.request("POST", path, manifest("v1", "ConfigMap", "web"), dryRun="All")
    admin.create(manifest("v1", "ConfigMap", "web"), namespace)
    Kube(*credentials.read_kubeconfig(control_plane.kubeconfig)).delete("v1", "ConfigMap", namespace, "web")
    admin.delete("v1", "ConfigMap", namespace, "web")
    assert [(each.verb, each.name, each.dry_run, each.code) for each in control_plane.writes(namespace)] == [
        ("create", "web", True, 201),
        ("create", "web", False, 201),
        ("delete", "web", False, 404),
    ]


def test_the_api_server_dials_a_webhook_only_through_the_tunnel(control_plane, kube, namespace):
    address = kube.apply(manifest("v1", "Service", "web", spec={"ports": [{"port": 443}]}), namespace)["spec"][
        "clusterIP"
    ]
    assert address.startswith("127.")
    webhook = {
        "name": "web.example.com",
        "clientConfig": {"service": {"namespace": namespace, "name": "web"}},
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["secrets"], "operations": ["CREATE"]}],
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
    }
    type = ("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration")
    kube.apply(manifest(*type, namespace, webhooks=[webhook]))

    def refusal():
        try:
            kube.request("POST", kube.path("v1", "Secret", namespace), manifest("v1", "Secret", "web"), dryRun="All")
        except KubeError as error:
            return str(error)

    assert "failed calling webhook" in kube.until(refusal)
    kube.delete(*type, "", namespace)
    assert f"refused {address}:443" in (control_plane.folder / "egress.log").read_text()


def test_a_cluster_that_cannot_start_shows_its_log(tmp_path, monkeypatch):
    programs = tmp_path.joinpath(*binaries.path("etcd").parts[-4:-1])
    programs.mkdir(parents=True)
    for name, script in (("etcd", "echo the disk is full; exit 3"), ("kube-apiserver", "exec sleep 60")):
        (programs / name).write_text(f"#!/bin/sh\n{script}\n")
        (programs / name).chmod(0o755)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with pytest.raises(RuntimeError, match="etcd exited with 3:\nthe disk is full"), running(tmp_path / "cluster"):
        pass


def test_a_cluster_outlives_its_api_server_but_not_its_last_user(kube, tmp_path):
    script = "import sys, pathlib; from tests.cluster.harness.control_plane import running\n"
    script += "with running(pathlib.Path(sys.argv[1]), controllers=False): print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, tmp_path], cwd=REPOSITORY, **pipes) as user:
        assert user.stdout.readline()
        plane = PrivateControlPlane(tmp_path)
        plane.kube.create_namespace("shop")
        plane.restart_api_server()
        plane.kube.apply(manifest("v1", "Pod", "web", spec=pod_spec(nodeName="simulated")), "shop")
        kube.until(lambda: plane.kube.get("v1", "Pod", "shop", "web")["status"]["phase"] == "Running")
        children = [int(path.read_text()) for path in tmp_path.glob("*.pid")]
        user.kill()
    kube.until(lambda: not plane.kubeconfig.exists())
    assert len(children) == 3
    for pid in children:
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)

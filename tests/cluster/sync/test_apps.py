"""`healthkit apps`."""

import json

from healthkit import Client
from healthkit.sync import Policy
from tests.manifests import config_map, job, manifest


def test_each_app_has_its_last_sync_and_its_live_health(control_plane, kube, namespace, healthkit):
    with Client(kubeconfig=control_plane.kubeconfig, namespace=namespace) as client:
        client.sync("shop", [config_map("settings"), job("seed", wave=1)], policy=Policy(timeout=60))
        client.sync("blog", [config_map("posts"), config_map("theme")])
        kube.delete("batch/v1", "Job", namespace, "seed")
        kube.delete("v1", "ConfigMap", namespace, "theme")
        damaged = config_map("healthkit.wiki")
        damaged["metadata"]["labels"] = {"healthkit/record": "wiki"}
        kube.create(damaged, namespace)
        everywhere = [app.name for app in client.apps(all_namespaces=True) if app.namespace == namespace]
    assert everywhere == ["blog", "shop", "wiki"]

    blog, shop, wiki = json.loads(healthkit("apps", "-n", namespace, "-o", "json").stdout)["apps"]
    assert (blog["status"], blog["lastSync"]["phase"]) == ("Missing", "Succeeded")
    assert [each["name"] for each in blog["unhealthy"]] == ["theme"]
    assert shop["status"] == "Healthy"
    assert [span["step"] for span in shop["lastSync"]["timeline"]] == ["Validate", "Sync, wave 0", "Sync, wave 1"]
    assert (wiki["status"], wiki["lastSync"]) == ("Unknown", None)
    assert "is damaged" in wiki["message"]
    rows = healthkit("apps", "-n", namespace).stdout.splitlines()
    assert rows[1].split()[:5] == [namespace, "blog", "Missing", "sync", "Succeeded"]


def test_a_one_off_that_was_cleaned_up_is_not_missed(control_plane, kube, namespace):
    api_version = kube.install_crd("jobset.x-k8s.io", "JobSet", version="v1alpha2")
    with Client(kubeconfig=control_plane.kubeconfig, namespace=namespace) as client:
        client.sync("shop", [config_map("settings"), manifest(api_version, "JobSet", "seed")], skip_gate=["JobSet"])
        kube.delete(api_version, "JobSet", namespace, "seed")
        assert [app.status for app in client.apps()] == ["Healthy"]
        assert client.scan() == []
        waited = client.wait(app="shop", policy=Policy(timeout=10))
    assert waited.phase == "Succeeded"
    assert waited.warnings == ("left out JobSet/seed: a Job or the like may be removed once it has finished",)

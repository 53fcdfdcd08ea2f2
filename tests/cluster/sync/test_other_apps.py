"""What one app must not do to another, or to a stranger."""

from tests.cluster.sync.applying import CRD, changes, crd, results, widget
from tests.cluster.sync.stage import until_running
from tests.manifests import config_map, job, manifest


def test_a_namespace_that_holds_another_apps_object_stays_despite_consent(app, kube, unique):
    home = manifest("v1", "Namespace", unique)
    app.sync([home, config_map("mine", namespace=unique), config_map("stays")]).succeeded()
    app.named("other").sync([config_map("theirs", namespace=unique)]).succeeded()
    ending = app.sync([config_map("stays")], "--prune", "--allow-delete", "Namespace").succeeded()
    assert results(ending) == {"stays": "Applied", unique: "Kept", "mine": "Pruned"}
    assert "would take ConfigMap/theirs" in ending.resource("Namespace", unique)["message"]
    assert "deletionTimestamp" not in kube.get("v1", "Namespace", "", unique)["metadata"]


def test_a_crd_with_a_strangers_object_stays_despite_consent(app, kube, unique):
    group = f"{unique}.example.com"
    ending = app.sync([crd(group), widget(group, "mine", {})], "--settle", "0s").succeeded()
    assert [each["name"] for each in ending["deferred"]] == ["mine"]
    kube.create(widget(group, "theirs", {}), app.namespace)
    ending = app.run("delete", "--allow-delete", "CustomResourceDefinition").succeeded()
    assert results(ending) == {f"widgets.{group}": "Kept", "mine": "Deleted"}
    assert kube.get(f"{group}/v1", "Widget", app.namespace, "theirs")
    kube.delete(*CRD, "", f"widgets.{group}")


def test_an_object_that_another_app_took_after_validation_is_refused(app, kube):
    sync = app.start([job("migrate", "hold", hook="PreSync"), config_map("shared", {"from": "shop"})])
    until_running(kube, app.namespace, "migrate")
    app.named("other").sync([config_map("shared", {"from": "other"})]).succeeded()
    kube.release(app.namespace, "migrate")
    assert sync.wait()["reason"] == "OwnedByAnotherApp"
    assert kube.get("v1", "ConfigMap", app.namespace, "shared")["data"] == {"from": "other"}


def test_a_custom_resource_that_is_a_hook_is_deleted_before_its_operator(app, kube, control_plane):
    gadget = manifest(kube.install_crd("waves.example.com", "Widget"), "Widget", "gadget", hook="PostSync")
    app.sync([config_map("operator"), gadget], "--settle", "0s").succeeded()
    app.run("delete").succeeded()
    assert changes(control_plane, app.namespace, "delete") == ["widgets/gadget", "configmaps/operator"]

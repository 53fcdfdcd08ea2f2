import pytest

from tests.cluster.sync.applying import CRD, changes, claim, crd, widget
from tests.manifests import OPTIONS, config_map, deployment, job

KEEP = {"helm.sh/resource-policy": "keep"}


def uid(kube, app, api_version, kind, name):
    return kube.get(api_version, kind, app.namespace, name)["metadata"]["uid"]


def test_an_immutable_field_is_named_and_only_force_recreates(app, kube, control_plane):
    app.sync([job("seed"), job("same"), job("migrate", hook="PreSync")]).succeeded()
    old = uid(kube, app, "batch/v1", "Job", "seed")

    # The hook changes just as much, but it is created anew anyway.
    refused = app.sync([job("seed", "2.0"), job("migrate", "2.0", hook="PreSync")])
    assert [each["reason"] for each in refused["resources"]] == ["ImmutableField", "NotReached"]
    assert "spec.template" in refused["message"] and "Force=true" in refused["message"]
    assert len(refused["message"]) < 300

    forced = app.sync([job("seed", "2.0", options="Force=true"), job("same", options="Force=true")]).succeeded()
    assert forced.warned("Job/seed is deleted and created again")
    assert uid(kube, app, "batch/v1", "Job", "seed") != old
    assert changes(control_plane, app.namespace, "delete") == ["jobs/seed"]


def test_force_deletes_neither_a_claim_without_consent_nor_anything_for_an_invalid_replacement(app, kube):
    kube.create([claim("data"), deployment("web", spec={"replicas": 0})], app.namespace)
    old = uid(kube, app, "v1", "PersistentVolumeClaim", "data")
    changed = claim("data", {"accessModes": ["ReadWriteMany"]}, options="Force=true")
    broken = deployment("web", spec={"selector": {"matchLabels": {"app": "other"}}}, options="Force=true")

    refused = app.sync([changed, broken])
    assert [each["reason"] for each in refused["resources"]] == ["NeedsConsent", "Invalid"]
    assert uid(kube, app, "v1", "PersistentVolumeClaim", "data") == old

    app.sync([changed], "--allow-delete", "PersistentVolumeClaim/data").succeeded()
    assert uid(kube, app, "v1", "PersistentVolumeClaim", "data") != old


def test_replace_drops_the_fields_of_others_but_not_their_finalizers(app, kube):
    theirs = config_map("settings", {"theirs": "1"})
    theirs["metadata"]["finalizers"] = ["example.com/hold"]
    old = kube.create(theirs, app.namespace)["metadata"]["uid"]
    app.sync([config_map(name, {"ours": "1"}, options="Replace=true") for name in ("settings", "new")]).succeeded()
    live = kube.get("v1", "ConfigMap", app.namespace, "settings")
    assert live["data"] == kube.get("v1", "ConfigMap", app.namespace, "new")["data"] == {"ours": "1"}
    assert (live["metadata"]["uid"], live["metadata"]["finalizers"]) == (old, ["example.com/hold"])


def test_validate_false_drops_an_unknown_field_on_create_and_on_update(app, kube):
    for data in ({"a": "1", "b": "1"}, {"a": "2"}):
        options = {"merged": "Validate=false", "replaced": "Validate=false,Replace=true"}
        app.sync([config_map(name, data, options=options[name], colour="red") for name in options]).succeeded()
        assert [kube.get("v1", "ConfigMap", app.namespace, name)["data"] for name in options] == [data, data]


def frozen(name, value, options="Force=true", **steering):
    return config_map(name, {"key": value}, immutable=True, options=options, **steering)


def test_force_spares_what_is_marked_to_keep_and_a_crd_that_has_objects(app, kube, control_plane, unique):
    group = f"{unique}.example.com"
    definition = crd(group)
    kube.create([frozen("live", "old", annotations=KEEP), frozen("manifest", "old"), definition], app.namespace)
    kube.create(frozen("confirm", "old"), app.namespace)
    kube.install_crd(group, "Widget", status_subresource=False)
    kube.create(widget(group, "theirs", {}), app.namespace)
    definition["spec"]["scope"], definition["metadata"]["annotations"] = "Cluster", {OPTIONS: "Force=true"}
    confirm = frozen("confirm", "new", "Force=true,Delete=confirm")
    changed = [frozen("live", "new"), frozen("manifest", "new", "Force=true,Prune=false"), confirm, definition]

    refused = app.sync(changed, "--allow-delete", "CustomResourceDefinition")
    reasons = [each["reason"] for each in refused["resources"]]
    assert reasons == ["MarkedToKeep", "MarkedToKeep", "NeedsConsent", "HoldsKeptObject"]
    assert changes(control_plane, app.namespace, "delete") == []

    kube.delete(f"{group}/v1", "Widget", app.namespace, "theirs")
    app.sync([confirm, definition], "--allow-delete", "*").succeeded()
    assert kube.get(*CRD, "", f"widgets.{group}")["spec"]["scope"] == "Cluster"
    kube.delete(*CRD, "", f"widgets.{group}")


@pytest.mark.parametrize(("added", "value"), [(KEEP, "old"), ({"example.com/seen": "yes"}, "new")])
def test_force_judges_an_object_again_that_is_written_just_before_the_delete(app, kube, proxy, added, value):
    where = ("v1", "ConfigMap", app.namespace, "settings")
    kube.create(frozen("settings", "old"), app.namespace)
    edit = proxy.before(lambda _: kube.patch(*where, {"metadata": {"annotations": added}}), method="DELETE")
    ending = app.sync([frozen("settings", "new")], kubeconfig=proxy.kubeconfig)
    assert (edit.hits, ending.code, kube.get(*where)["data"]) == (1, int(value == "old"), {"key": value})

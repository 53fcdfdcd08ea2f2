"""Changes that server-side apply alone refuses: a field that no longer fits, and a new API version."""

import pytest

from tests.cluster.sync.applying import CRD, changes, crd, results, run_tool
from tests.manifests import manifest, pod_spec, workload

OPEN = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}


def idle(kind, name, *, pod=None, container=None, **spec):
    made = workload(kind, name, pod=pod, spec={"replicas": 0, **spec})
    made["spec"]["template"]["spec"]["containers"][0].update(container or {})
    return made


def defined(group, **versions):
    """A CRD with a version for each schema of the spec. The last is stored, and None is not served."""
    definition = crd(group)
    definition["spec"]["versions"] = [
        {
            "name": name,
            "served": spec is not None,
            "storage": name == list(versions)[-1],
            "subresources": {"status": {}},
            "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec or OPEN, "status": OPEN}}},
        }
        for name, spec in versions.items()
    ]
    return definition


def widget(api_version, name, **spec):
    return manifest(api_version, "Widget", name, spec=spec, annotations={"healthkit/gate": "skip"})


def fields(**properties):
    return {"type": "object", "properties": properties}


@pytest.fixture
def group(kube, unique):
    yield f"{unique}.example.com"
    kube.delete(*CRD, "", f"widgets.{unique}.example.com")


def test_a_default_that_no_longer_fits_is_removed_in_place(app, kube, control_plane):
    # Server-side apply refuses a repeated name, so that one is written by a merge patch.
    repeats = {"env": [{"name": "A", "value": "1"}] * 2}
    before = [
        idle("Deployment", "web"),
        idle("StatefulSet", "db"),
        idle("Deployment", "cache", pod={"volumes": [{"name": "data"}]}),
        idle("Deployment", "merged", container=repeats),
    ]
    after = [
        idle("Deployment", "web", strategy={"type": "Recreate"}),
        idle("StatefulSet", "db", updateStrategy={"type": "OnDelete"}),
        idle("Deployment", "cache", pod={"volumes": [{"name": "data", "configMap": {"name": "seed"}}]}),
        idle("Deployment", "merged", container=repeats, strategy={"type": "Recreate"}),
    ]
    app.sync(before).succeeded()
    written = changes(control_plane, app.namespace)

    dry = app.sync(after, "--dry-run").succeeded()
    assert set(results(dry).values()) == {"WouldChange"}
    assert sum("-    rollingUpdate:" in each["diff"] for each in dry["diffs"]) == 3
    assert changes(control_plane, app.namespace) == written

    app.sync(after, "--no-force-conflicts").succeeded()
    web, db, cache, merged = (
        kube.get("apps/v1", each["kind"], app.namespace, each["metadata"]["name"]) for each in after
    )
    assert (web["spec"]["strategy"], db["spec"]["updateStrategy"]) == ({"type": "Recreate"}, {"type": "OnDelete"})
    assert merged["spec"]["strategy"] == {"type": "Recreate"}
    assert set(cache["spec"]["template"]["spec"]["volumes"][0]) == {"configMap", "name"}
    assert changes(control_plane, app.namespace, "delete") == []


def test_another_managers_field_that_no_longer_fits_is_a_conflict(app, kube, control_plane, tmp_path):
    old = {"livenessProbe": {"httpGet": {"port": 80}, "periodSeconds": 7}, "env": [{"name": "IP", "value": "a"}]}
    source = {"fieldRef": {"fieldPath": "status.podIP"}}
    new = {"livenessProbe": {"tcpSocket": {"port": 80}}, "env": [{"name": "IP", "valueFrom": source}]}
    given = idle("Deployment", "web", container=old)
    run_tool(control_plane, tmp_path, "kubectl", "create", "--validate=false", "-n", app.namespace, "-f-", given=given)
    plan = [idle("Deployment", "web", container=new, strategy={"type": "Recreate"})]

    assert app.sync(plan, "--no-force-conflicts")["reason"] == "FieldConflict"
    assert app.sync(plan).succeeded().warned("rollingUpdate", "from kubectl-create")
    spec = kube.get("apps/v1", "Deployment", app.namespace, "web")["spec"]
    (container,) = spec["template"]["spec"]["containers"]
    assert (spec["strategy"], list(container["env"][0])) == ({"type": "Recreate"}, ["name", "valueFrom"])
    assert ("httpGet" in container["livenessProbe"], container["livenessProbe"]["periodSeconds"]) == (False, 7)


def test_a_manifest_that_is_invalid_by_itself_is_refused_with_nothing_written(app, control_plane):
    app.sync([idle("Deployment", "web")]).succeeded()
    written = changes(control_plane, app.namespace)
    refused = app.sync([idle("Deployment", "web", minReadySeconds=700)])
    assert (refused["reason"], "progressDeadlineSeconds" in refused["message"]) == ("Invalid", True)
    assert changes(control_plane, app.namespace) == written


def test_a_custom_resources_default_that_breaks_a_rule_is_removed(app, kube, group):
    strategy = fields(type={"type": "string"}, surge={"type": "integer"}) | {
        "default": {"type": "Rolling", "surge": 1},
        "x-kubernetes-validations": [{"rule": "self.type == 'Rolling' || !has(self.surge)"}],
    }
    definition = defined(group, v1=fields(strategy=strategy))
    app.sync([definition, widget(f"{group}/v1", "one")]).succeeded()
    app.sync([definition, widget(f"{group}/v1", "one", strategy={"type": "Recreate"})]).succeeded()
    assert kube.get(f"{group}/v1", "Widget", app.namespace, "one")["spec"] == {"strategy": {"type": "Recreate"}}


@pytest.mark.parametrize("crd_in_the_same_sync", [True, False])
def test_a_custom_resource_moves_to_a_version_with_a_new_default(app, kube, group, crd_in_the_same_sync):
    size, old, new = {"type": "integer"}, f"{group}/v1beta1", f"{group}/v1"
    first = defined(group, v1beta1=fields(size=size, note=size))
    second = defined(
        group, v1beta1=fields(size=size, note=size), v1=fields(size=size, note=size, mode=size | {"default": 3})
    )
    app.sync([first, widget(old, "one", size=1)]).succeeded()
    kube.apply(manifest(old, "Widget", "one", spec={"note": 5}), app.namespace, manager="operator")
    kube.patch_status(old, "Widget", app.namespace, "one", {"seen": True})
    plan = [second, widget(new, "one", size=2)]
    if not crd_in_the_same_sync:
        app.sync([second]).succeeded()
        assert "+  size: 2" in app.sync(plan, "--dry-run").succeeded()["diffs"][0]["diff"]

    app.sync(plan, "--no-force-conflicts").succeeded()
    live = kube.get(new, "Widget", app.namespace, "one")
    assert live["spec"] == {"size": 2, "note": 5, "mode": 3}
    owned = {entry["manager"]: entry["fieldsV1"] for entry in live["metadata"]["managedFields"]}
    assert owned["operator"] == {"f:spec": {"f:note": {}}}


@pytest.mark.parametrize("served_before", [("v1beta1",), ("v1beta1", "v1")])
def test_one_sync_stops_serving_a_version_and_prunes_an_object_applied_at_it(app, kube, group, served_before):
    old, new = f"{group}/v1beta1", f"{group}/v1"
    first = defined(group, **dict.fromkeys(served_before, OPEN))
    app.sync([first, widget(old, "kept"), widget(old, "dropped")]).succeeded()
    ending = app.sync([defined(group, v1beta1=None, v1=OPEN), widget(new, "kept")], "--prune").succeeded()
    assert results(ending)["dropped"] == "Pruned"
    assert [each["metadata"]["name"] for each in kube.list(new, "Widget", app.namespace)] == ["kept"]


def test_a_service_account_that_the_manifest_drops_or_changes_does_not_come_back(app, kube, namespace):
    def manifests(name, old_name, scheduled):
        template = {"spec": pod_spec(restartPolicy="Never", **scheduled)}
        schedule = {"schedule": "0 0 1 1 *", "jobTemplate": {"spec": {"template": template}}}
        return [
            idle("Deployment", "name", pod=name),
            idle("StatefulSet", "old-name", pod=old_name),
            manifest("batch/v1", "CronJob", "scheduled", spec=schedule),
        ]

    def accounts():
        specs = [kube.list("apps/v1", kind, namespace)[0]["spec"] for kind in ("Deployment", "StatefulSet")]
        specs.append(kube.list("batch/v1", "CronJob", namespace)[0]["spec"]["jobTemplate"]["spec"])
        return [each["template"]["spec"].get("serviceAccountName") for each in specs]

    app.sync(manifests({"serviceAccountName": "a"}, {"serviceAccount": "a"}, {"serviceAccountName": "a"})).succeeded()
    for _ in range(2):
        app.sync(manifests({}, {"serviceAccount": "b"}, {})).succeeded()
        assert accounts() == [None, "b", None]
    app.sync(manifests({"serviceAccountName": "c"}, {}, {"serviceAccount": "c"})).succeeded()
    assert accounts() == ["c", None, "c"]

import re

import pytest

from tests.cluster.harness.kube import KubeError
from tests.cluster.sync.applying import CRD, RBAC, WEBHOOKS, changes, crd, dead_webhook, results, widget
from tests.manifests import config_map, deployment, job, manifest, pod_spec, secret

TEXT = {"type": "string"}


def deferred(ending):
    return dict(re.findall(r"deferred: (\S+) is validated when it is applied; (.*)", ending.stderr))


def refuses(kube, namespace, resource):
    try:
        kube.request("POST", kube.path(resource["apiVersion"], resource["kind"], namespace), resource, dryRun="All")
    except KubeError:
        return True
    return False


def pod(name, spec, **steering):
    return manifest("v1", "Pod", name, spec=pod_spec(**spec), **steering)


def test_invalid_manifests_in_the_last_wave_change_nothing_and_are_all_named(app, control_plane, unique):
    ending = app.sync(
        [
            job("migrate", hook="PreSync"),
            config_map("first"),
            deployment("negative", spec={"replicas": -1}, wave=9),
            deployment("typo", spec={"replicass": 1}, wave=9),
            job("smoke", pod={"restartPolicy": "Always"}, hook="PostSync"),
            widget(f"{unique}.example.com", "unknown", {}, wave=9),
            config_map("homeless", namespace=unique, wave=9),
        ]
    )
    assert (ending.code, ending["phase"]) == (1, "Failed")
    assert [each["reason"] for each in ending["resources"]] == [
        *("NotReached", "NotReached", "Invalid", "Invalid", "Invalid", "UnknownKind", "NamespaceNotFound")
    ]
    assert "Validate=false" in ending.resource("Deployment", "typo")["message"]
    assert changes(control_plane, app.namespace) == []


def test_what_needs_something_from_the_same_plan_is_deferred_and_listed(app, kube, unique):
    ending = app.sync(
        [
            manifest("v1", "Namespace", unique),
            config_map("elsewhere", namespace=unique),
            manifest("v1", "ServiceAccount", "runner"),
            pod("with-account", {"serviceAccountName": "runner"}),
            manifest("scheduling.k8s.io/v1", "PriorityClass", unique, value=7),
            pod("with-priority", {"priorityClassName": unique}),
            manifest("node.k8s.io/v1", "RuntimeClass", unique, handler="runc"),
            pod("with-runtime", {"runtimeClassName": unique}),
        ]
    ).succeeded()
    assert deferred(ending) == {
        "ConfigMap/elsewhere": f"it needs Namespace/{unique}",
        "Pod/with-account": "it needs ServiceAccount/runner",
        "Pod/with-priority": f"it needs PriorityClass/{unique}",
        "Pod/with-runtime": f"it needs RuntimeClass/{unique}",
    }
    assert kube.get("v1", "Pod", app.namespace, "with-priority")["spec"]["priority"] == 7


def test_a_prerequisite_of_another_name_defers_nothing(app, control_plane):
    ending = app.sync([manifest("v1", "ServiceAccount", "run"), pod("web", {"serviceAccountName": "run-as"})])
    assert results(ending) == {"run": "NotReached", "web": "Rejected"}
    assert changes(control_plane, app.namespace) == []


def test_a_crd_its_object_and_a_sync_hook_arrive_together_and_the_crd_can_grow(app, kube, control_plane, unique):
    group = f"{unique}.example.com"
    first = [widget(group, "a", {"size": "S"}), crd(group, size={**TEXT, "enum": ["S"]}), job("seed", hook="Sync")]
    assert list(deferred(app.sync(first, "--settle", "0s").succeeded())) == ["Widget/a"]
    assert changes(control_plane, app.namespace, "create") == ["jobs/seed"]

    grown = crd(group, size={**TEXT, "enum": ["S", "XL"]}, colour=TEXT)
    second = [grown, widget(group, "a", {"size": "XL"}), widget(group, "b", {"colour": "red"})]
    assert set(deferred(app.sync(second, "--settle", "0s").succeeded())) == {"Widget/a", "Widget/b"}
    assert [each["spec"] for each in kube.list(f"{group}/v1", "Widget", app.namespace)] == [
        {"size": "XL"},
        {"colour": "red"},
    ]

    wrong = app.sync([grown, widget(group, "a", {"size": "XXL"})])
    assert (wrong["reason"], deferred(wrong)) == ("Invalid", {})
    kube.delete(*CRD, "", f"widgets.{group}")


def test_a_quota_defers_only_when_the_plan_raises_it(app, kube):
    def quota(secrets):
        return manifest("v1", "ResourceQuota", "limits", spec={"hard": {"secrets": secrets}}, wave=-1)

    kube.apply(quota("0"), app.namespace)
    kube.until(lambda: kube.get("v1", "ResourceQuota", app.namespace, "limits")["status"]["used"], timeout=60)
    kube.until(lambda: refuses(kube, app.namespace, secret("login")))
    assert results(app.sync([quota("0"), secret("login")]))["login"] == "Rejected"
    assert deferred(app.sync([quota("1"), secret("login")]).succeeded()) == {
        "Secret/login": "it needs ResourceQuota/limits"
    }


def test_a_binding_to_a_new_role_is_deferred_for_a_user_who_is_no_admin(app, kube, control_plane):
    def binding(name, kind, role):
        reference = {"apiGroup": "rbac.authorization.k8s.io", "kind": kind, "name": role}
        subjects = [{"kind": "ServiceAccount", "name": "default", "namespace": app.namespace}]
        return manifest(RBAC, "RoleBinding", name, roleRef=reference, subjects=subjects)

    def role(name, groups, resources, verbs):
        return manifest(RBAC, "Role", name, rules=[{"apiGroups": groups, "resources": resources, "verbs": verbs}])

    deployer = role("deployer", ["*"], ["*"], ["get", "list", "watch", "create", "update", "patch", "delete"])
    kube.apply([deployer, binding("deployer", "Role", "deployer")], app.namespace)
    plan = [role("reader", [""], ["pods"], ["get"]), binding("reader", "Role", "reader")]
    ending = app.sync(plan, kubeconfig=control_plane.kubeconfig_for(app.namespace, "default")).succeeded()
    assert deferred(ending) == {"RoleBinding/reader": "it needs Role/reader"}


@pytest.fixture
def blocked(app, kube):
    kube.apply(dead_webhook(app.namespace))
    kube.until(lambda: refuses(kube, app.namespace, secret("probe")))
    yield
    kube.delete(*WEBHOOKS, "", app.namespace)


def test_a_webhook_that_cannot_be_reached_is_tried_until_it_is_out_of_the_way(app, kube, blocked):
    sync = app.start([secret("login")])
    kube.until(lambda: "cannot be written yet" in sync.stderr)
    kube.delete(*WEBHOOKS, "", app.namespace)
    assert deferred(sync.wait().succeeded()) == {"Secret/login": "a webhook cannot be reached yet"}


def test_many_objects_behind_a_dead_webhook_share_one_grace_period(app, blocked):
    # One period for every eight of them would pass the deadline.
    ending = app.sync([secret(f"s{number}") for number in range(104)], "--grace", "1s")
    assert (ending.code, ending["reason"]) == (1, "WebhookUnreachable")
    assert "dead.example.com" in ending["message"]


def test_a_kind_that_a_controller_installs_is_awaited_when_the_manifest_says_so(app, kube, unique):
    group = f"{unique}.example.com"
    sync = app.start([widget(group, "a", {}, options="SkipDryRunOnMissingResource=true")], "--settle", "0s")
    kube.until(lambda: "deferred: Widget/a" in sync.stderr)
    kube.apply(crd(group))
    assert results(sync.wait().succeeded()) == {"a": "Applied"}
    kube.delete(*CRD, "", f"widgets.{group}")


def test_a_rejected_destination_namespace_is_a_failed_sync(app, unique):
    home = manifest("v1", "Namespace", unique)
    home["metadata"]["labels"] = {"team": "not a label"}
    ending = app.named(namespace=unique).sync([home, config_map("settings")])
    assert (ending.code, ending["reason"]) == (1, "Invalid")
    assert [each["result"] for each in ending["resources"]] == ["Rejected", "NotReached"]

import json
from pathlib import Path

from tests.cluster.sync.applying import CRD, RBAC, WEBHOOKS, changes, run_tool

CHART = Path(__file__).with_name("chart")


def test_a_rendered_chart_is_installed_upgraded_and_deleted(
    healthkit, kube, control_plane, namespace, unique, tmp_path
):
    home, group = unique, f"{unique}.example.com"

    def piped(command, *flags, values=""):
        template = ("template", unique, CHART, "-n", home, "--set", f"secondNamespace={namespace}{values}")
        rendered = run_tool(control_plane, tmp_path, "helm", *template)
        gate = ("--address-optional", "--settle", "0s", "--timeout", "60s")
        done = healthkit(command, "gateway", "-n", home, "-f", "-", "-o", "json", *gate, *flags, input=rendered)
        assert done.returncode == 0, done.stderr + done.stdout
        return {f"{each['kind']}/{each['name']}": each["result"] for each in json.loads(done.stdout)["resources"]}

    def hooks_left():
        accounts = kube.list("v1", "ServiceAccount", home, fields="metadata.name=certgen")
        roles = kube.list(RBAC, "ClusterRole", fields=f"metadata.name={unique}-certgen")
        return accounts + roles + kube.list("batch/v1", "Job", home, fields="metadata.name!=migrate")

    installed = piped("sync", "--create-namespace")
    assert installed.pop("Pod/test-connection") == "Skipped"
    assert set(installed.values()) == {"Applied"}
    assert changes(control_plane, home, "create")[1:] == [
        *("serviceaccounts/certgen", "jobs/certgen-create", "jobs/migrate"),
        *("serviceaccounts/certgen", "jobs/certgen-patch"),
    ]
    assert kube.get(RBAC, "Role", namespace, f"{unique}:leader-election")
    assert hooks_left() == []

    # The part of the patch Job, whose container does not really run.
    kube.patch(*WEBHOOKS, "", unique, [{"op": "add", "path": "/webhooks/0/clientConfig/caBundle", "value": "Y2E="}])
    piped("sync", "--prune", values=",certgenTag=2.0,retries=3")
    assert kube.get(f"{group}/v1", "Route", home, "default")["spec"] == {"host": "shop.example.com", "retries": 3}
    assert kube.get(*WEBHOOKS, "", unique)["webhooks"][0]["clientConfig"]["caBundle"] == "Y2E="
    (container,) = kube.get("batch/v1", "Job", home, "migrate")["spec"]["template"]["spec"]["containers"]
    assert container["image"].endswith(":2.0")
    assert changes(control_plane, home, "create").count("jobs/certgen-create") == 2
    assert hooks_left() == []

    deleted = piped("delete")
    assert deleted.pop(f"CustomResourceDefinition/routes.{group}") == "Kept"
    assert list(deleted.values()) == ["Deleted"] * 6
    assert kube.list(f"{group}/v1", "Route", home) == kube.list("v1", "Pod", home) == []
    assert kube.get(*WEBHOOKS, "", unique) is kube.get(RBAC, "Role", namespace, f"{unique}:leader-election") is None
    assert kube.delete(*CRD, "", f"routes.{group}")

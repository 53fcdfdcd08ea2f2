import json

from tests.cluster.live.widgets import GROUP, add_widget, readiness
from tests.manifests import config_map, deployment, job, manifest, workload


def statuses(entries):
    return {name: entry["status"] for name, entry in entries.items()}


def add_web(kube, namespace, tag, state):
    kube.apply(deployment("web", tag), namespace)
    kube.until(lambda: state in str(kube.list("v1", "Pod", namespace)[0]["status"]["containerStatuses"][0]["state"]))


def test_types_and_names_are_kubectls(kube, namespace, ask):
    idle = {"spec": {"replicas": 0}}
    for each in (deployment("api", **idle), deployment("web", **idle), workload("StatefulSet", "db", **idle)):
        kube.apply(each, namespace)
    kube.until(lambda: len(kube.list("apps/v1", "ReplicaSet", namespace)) == 2)
    workloads = ["Deployment/api", "Deployment/web", "StatefulSet/db"]
    assert list(ask("check", "statefulsets.apps/db", "Deployment/web")[1]) == ["StatefulSet/db", "Deployment/web"]
    assert list(ask("check", "deploy", "web", "api")[1]) == ["Deployment/web", "Deployment/api"]
    assert list(ask("check", "deploy,sts")[1]) == list(ask("check")[1]) == workloads
    assert {name.partition("/")[0] for name in ask("check", "all")[1]} == {"Deployment", "ReplicaSet", "StatefulSet"}


def test_a_selector_finds_a_custom_kind_in_every_namespace(kube, namespace, unique, ask):
    add_widget(kube, namespace, "here", ready=True, labels={"team": unique})
    add_widget(kube, namespace, "unlabelled")
    add_widget(kube, kube.create_namespace(unique), "there", labels={"team": unique})
    code, entries = ask("check", f"livewidgets.{GROUP}", "-A", "-l", f"team={unique}")
    assert (code, statuses(entries)) == (3, {"LiveWidget/here": "Healthy", "LiveWidget/there": "Progressing"})


def test_an_absent_counterpart_is_missing_and_an_unreadable_one_is_not(kube, namespace, ask, reader):
    kube.apply(config_map("here"), namespace)
    manifests = [config_map("here"), config_map("absent"), deployment("web"), job("test-", hook="PostSync")]
    manifests.append(manifest("uninstalled.example.com/v1", "Gadget", "one"))
    code, entries = ask("check", "--live", "-f", "-", input=json.dumps(manifests), kubeconfig=reader("configmaps"))
    assert code == 1
    assert statuses(entries) == {
        "ConfigMap/here": "Healthy",
        "ConfigMap/absent": "Missing",
        "Deployment/web": "Unknown",
        "Gadget/one": "Missing",
    }


def test_a_cause_is_named_and_hidden_pods_leave_the_verdict_standing(kube, namespace, ask, reader):
    add_web(kube, namespace, "missing", "Pull")
    code, entries = ask("check", "deploy")
    assert (code, entries["Deployment/web"]["causes"][0]["reason"]) == (3, "ImagePullFailed")

    code, entries = ask("check", "deploy,sts", kubeconfig=reader("deployments", "replicasets"))
    assert (code, statuses(entries)) == (1, {"Deployment/web": "Progressing", "StatefulSet/": "Unknown"})
    assert "cannot list pods" in entries["Deployment/web"]["causes"][-1]["message"]


def test_hidden_events_are_said_to_be_hidden(kube, namespace, ask, reader):
    add_web(kube, namespace, "unready", "running")
    code, entries = ask("explain", "deploy/web", kubeconfig=reader("deployments", "replicasets", "pods"))
    assert code == 3
    assert "cannot list events" in entries["Deployment/web"]["causes"][-1]["message"]


def test_every_unhealthy_object_gets_its_causes_in_few_requests(kube, namespace, healthkit, proxy):
    spec = {"ingressClassName": "absent", "rules": [{}]}
    for number in range(60):
        kube.create(manifest("networking.k8s.io/v1", "Ingress", f"i{number}", spec=spec), namespace)
    done = healthkit("check", "ing", "-n", namespace, "-o", "json", kubeconfig=proxy.kubeconfig)
    reasons = [each["causes"][0]["reason"] for each in json.loads(done.stdout)["resources"]]
    assert reasons == ["IngressClassNotFound"] * 60
    assert len(proxy.requests) < 30


def test_a_kind_without_a_status_subresource_is_not_stale(kube, namespace, ask):
    api_version = kube.install_crd(GROUP, "LiveGizmo", status_subresource=False)
    kube.apply(manifest(api_version, "LiveGizmo", "one"), namespace)
    kube.patch(api_version, "LiveGizmo", namespace, "one", {"status": {"observedGeneration": 1, **readiness(True)}})
    assert ask("check", "livegizmo/one")[0] == ask("wait", "livegizmo/one", "--timeout", "10s")[0] == 0


def test_the_live_argocd_cm_decides(kube, namespace, ask, healthkit):
    add_widget(kube, namespace, ready=True)
    absent = healthkit("check", "livewidget/one", "--argocd-cm", namespace)
    assert absent.returncode == 2 and "there is no ConfigMap/argocd-cm" in absent.stderr
    script = 'return {status = "Degraded", message = "says the operator"}'
    kube.apply(config_map("argocd-cm", {f"resource.customizations.health.{GROUP}_LiveWidget": script}), namespace)
    code, entries = ask("check", "livewidget/one", "--argocd-cm", namespace)
    assert (code, entries["LiveWidget/one"]["message"]) == (1, "says the operator")


def test_explain_says_what_a_healthy_application_waits_for(kube, namespace, healthkit):
    api_version = kube.install_crd("argoproj.io", "Application", status_subresource=False, version="v1alpha1")
    operation = {"phase": "Running", "message": "waiting for completion of hook batch/Job/migrate"}
    status = {"health": {"status": "Healthy"}, "sync": {"status": "Synced"}, "operationState": operation}
    spec = {"destination": {"name": "in-cluster", "namespace": namespace}}
    kube.apply(manifest(api_version, "Application", "shop", spec=spec, status=status), namespace)
    tree = healthkit("explain", "application/shop", "-n", namespace).stdout
    assert tree.startswith("Application/shop  ")
    assert "─ Job/migrate  Argo CD waits for this hook, which no longer exists" in tree


def test_new_scaffolds_a_check_from_a_live_object(kube, namespace, healthkit, tmp_path):
    add_widget(kube, namespace, ready=True)
    assert healthkit("new", "livewidget/one", "-n", namespace, "--dir", tmp_path).returncode == 0
    assert healthkit("test", tmp_path / GROUP / "LiveWidget").returncode == 0


def test_explain_says_where_it_looked_and_logs_who_judged(healthkit, unique):
    said = healthkit("explain", f"deploy/{unique}", "-vv").stderr
    assert "-n names another" in said and f"Deployment/{unique} is Missing according to cluster" in said

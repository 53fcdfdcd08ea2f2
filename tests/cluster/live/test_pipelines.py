"""`--app`, `--helm-release` and `--revision`, with the real Helm and statuses that the tests write."""

import base64
import gzip
import json
import subprocess
import threading

import pytest

from healthkit import Client, HealthkitError
from healthkit.cluster.auth.kubeconfig import pem_in
from healthkit.sync import Policy
from tests.gitops import NEW, OLD, application, kustomization, operation
from tests.manifests import config_map, deployment, job, manifest, secret

ONCE, PATIENT = Policy(timeout=0), Policy(timeout=60)
HELM_HOOK = {"helm.sh/hook": "pre-upgrade"}


@pytest.fixture
def client(control_plane, namespace):
    with Client(kubeconfig=control_plane.kubeconfig, namespace=namespace) as client:
        yield client


@pytest.fixture
def helm(control_plane, namespace, tmp_path):
    """Starts Helm on the release `shop`. With `objects`, it is given a chart of them."""
    started = []

    def helm(verb, *flags, objects=None, driver="secret"):
        chart = tmp_path / f"chart-{len(started)}"
        (chart / "templates").mkdir(parents=True)
        (chart / "Chart.yaml").write_text("{apiVersion: v2, name: shop, version: 1.0.0}")
        for number, each in enumerate(objects or ()):
            (chart / "templates" / f"{number}.yaml").write_text(
                each if isinstance(each, str) else json.dumps(each, indent=1)
            )
        command = [control_plane.bin("helm"), verb, "shop", *([chart] if objects else []), "-n", namespace, *flags]
        environment = {"HOME": str(tmp_path), "KUBECONFIG": str(control_plane.kubeconfig), "HELM_DRIVER": driver}
        started.append(subprocess.Popen(command, env=environment))
        return started[-1]

    yield helm
    for process in started:
        process.kill()
        process.wait()


def statuses(reports):
    return {str(report.object): report.verdict.status for report in reports}


def once_it_shows(text, action):
    """An `on_progress` that acts once, when a report's message has this text."""
    done = []

    def on_progress(progress):
        if not done and any(text in report.verdict.message for report in progress.resources):
            done.append(action())

    return on_progress


@pytest.mark.parametrize("driver", ["secret", "configmap"])
def test_a_release_is_its_latest_revision_without_hooks(kube, namespace, unique, client, helm, driver):
    role = manifest("rbac.authorization.k8s.io/v1", "ClusterRole", unique)
    elsewhere = config_map("elsewhere", namespace=kube.create_namespace(unique))
    objects = [deployment("web"), role, elsewhere, config_map("hook", annotations=HELM_HOOK)]
    assert helm("install", objects=[config_map("old")], driver=driver).wait() == 0
    assert helm("upgrade", objects=objects, driver=driver).wait() == 0
    result = client.wait(helm_release="shop", policy=PATIENT)
    assert result.phase == "Succeeded"
    assert set(statuses(result.resources)) == {"Deployment/web", f"ClusterRole/{unique}", "ConfigMap/elsewhere"}

    kube.delete("v1", "ConfigMap", unique, "elsewhere")
    assert statuses(client.check(helm_release="shop"))["ConfigMap/elsewhere"] == "Missing"
    assert [str(*problem.affected) for problem in client.scan(helm_release="shop")] == ["ConfigMap/elsewhere"]
    with pytest.raises(HealthkitError, match=r'no Helm release "shpo" .* did you mean shop\?'):
        client.check(helm_release="shpo")

    assert helm("uninstall", "--keep-history", driver=driver).wait() == 0
    assert client.wait(helm_release="shop", policy=PATIENT).reason == "ReleaseUninstalled"
    assert client.check(helm_release="shop").status == "Missing"
    assert [problem.reason for problem in client.scan(helm_release="shop")] == ["ReleaseUninstalled"]


@pytest.mark.parametrize(("exit_code", "reason"), [(0, "Succeeded"), (1, "ReleaseFailed")])
def test_a_pending_upgrade_is_waited_out(kube, namespace, client, helm, exit_code, reason):
    assert helm("install", objects=[config_map("settings")]).wait() == 0
    helm("upgrade", objects=[config_map("settings"), job("migrate", "hold", annotations=HELM_HOOK)])
    kube.until(lambda: kube.get("batch/v1", "Job", namespace, "migrate"))
    assert client.check(helm_release="shop").status == "Progressing"
    assert client.wait(helm_release="shop", policy=ONCE).timed_out
    assert client.scan(helm_release="shop") == []
    assert "ReleasePending" in [problem.reason for problem in client.scan(helm_release="shop", grace=0)]

    finish_hook = once_it_shows("pending-upgrade", lambda: kube.release(namespace, "migrate", exit_code))
    result = client.wait(helm_release="shop", policy=PATIENT, on_progress=finish_hook)
    assert result.reason == reason
    assert statuses(result.resources).get("Job/migrate") == ("Degraded" if exit_code else None)
    assert ("ReleaseFailed" in [problem.reason for problem in client.scan(helm_release="shop")]) == bool(exit_code)


def test_a_rollback_during_the_wait_is_no_success(client, helm):
    assert helm("install", objects=[config_map("settings")]).wait() == 0
    assert helm("upgrade", objects=[config_map("settings"), deployment("web", pod={"secret": "absent"})]).wait() == 0
    roll_back = once_it_shows("", lambda: helm("rollback").wait())
    assert client.wait(helm_release="shop", policy=PATIENT, on_progress=roll_back).reason == "Superseded"


def test_only_one_revision_is_read_and_its_values_are_not_printed(namespace, healthkit, proxy, helm):
    assert helm("install", objects=[config_map("settings")]).wait() == 0
    refused = manifest("v1", "Service", "web", spec={"type": "{{ .Values.token }} correct-horse"})
    assert helm("upgrade", "--set", "token=battery-staple", objects=[secret("login"), refused]).wait() == 1
    for command in ("check", "wait", "scan"):
        done = healthkit(command, "--helm-release", "shop", "-n", namespace, "-o", "json", kubeconfig=proxy.kubeconfig)
        assert (done.returncode, "Unsupported value" in done.stdout) == (1, True)
        assert [word for word in ("horse", "staple") if word in done.stdout + done.stderr] == []
    paths = {request.path.partition("?")[0] for request in proxy.requests}
    assert {path.rpartition("/")[2] for path in paths if "sh.helm" in path} == {"sh.helm.release.v1.shop.v2"}


def test_a_release_has_its_secrets_masked_in_logs_and_may_hold_a_template_as_text(client, helm):
    text = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: text}\ndata:\n  a: see {{`{{ .Values.a }}`}}\n"
    login = secret("login", {"password": "connection refused"})
    assert helm("install", objects=[text, login, job("seed", "crash")]).wait() == 0
    waited = client.wait(helm_release="shop", policy=PATIENT)
    for found in (waited.resources, client.check(helm_release="shop"), client.scan(helm_release="shop")):
        assert "cannot connect to the database: ***" in repr(found)
        assert "connection refused" not in repr(found)


@pytest.mark.parametrize("command", ["check", "wait", "scan"])
def test_a_release_that_may_not_be_read_is_not_judged_by_its_objects(namespace, healthkit, reader, helm, command):
    assert helm("install", objects=[config_map("settings")]).wait() == 0
    done = healthkit(command, "--helm-release", "shop", "-n", namespace, kubeconfig=reader("configmaps"))
    assert (done.returncode, "-l app.kubernetes.io/instance=shop" in done.stderr) == (2, True)


def test_helms_variables_choose_the_release_unless_arguments_do(
    control_plane, kube, namespace, helm, tmp_path, monkeypatch
):
    assert helm("install", objects=[config_map("settings")]).wait() == 0
    config = json.loads(control_plane.kubeconfig.read_text())
    (cluster,), (context,) = config["clusters"], config["contexts"]
    config["contexts"].append({"name": "prod", "context": context["context"] | {"namespace": namespace}})
    (two := tmp_path / "two").write_text(json.dumps(config))
    (authority := tmp_path / "ca").write_text(pem_in(cluster["cluster"], "certificate-authority", ""))
    server = {"HELM_KUBEAPISERVER": control_plane.url, "HELM_KUBETOKEN": control_plane.token}
    server |= {"HELM_NAMESPACE": namespace}

    def found(variables, **arguments):
        with monkeypatch.context() as patch, Client(**arguments) as client:
            for name, value in variables.items():
                patch.setenv(name, str(value))
            try:
                assert client.wait(helm_release="shop", policy=PATIENT).phase == "Succeeded"
                assert client.scan(helm_release="shop") == []
                return str(client.check(helm_release="shop")[0].object)
            except HealthkitError as error:
                return str(error)

    there = "ConfigMap/settings"
    assert found({"HELM_NAMESPACE": namespace}, kubeconfig=two) == there
    assert found({"HELM_KUBECONTEXT": "prod"}, kubeconfig=two) == there
    assert found(server | {"HELM_KUBECAFILE": authority}) == there
    assert found(server | {"HELM_KUBEINSECURE_SKIP_TLS_VERIFY": "true"}, kubeconfig=two) == there
    assert "there is no" in found({"HELM_NAMESPACE": namespace}, kubeconfig=two, namespace="default")
    assert "there is no" in found({"HELM_KUBECONTEXT": "prod"}, kubeconfig=two, context=context["name"])
    assert "there is no" in found({"HELM_DRIVER": "configmap"}, kubeconfig=two, context="prod")
    assert "HELM_DRIVER" in found({"HELM_DRIVER": "sql"}, kubeconfig=two, context="prod")
    assert "RBAC forbids" in found({"HELM_KUBEASUSER": "nobody"}, kubeconfig=two, context="prod")
    assert "cannot verify" in found({"HELM_KUBETLS_SERVER_NAME": "other.example.com"}, kubeconfig=two)


def store_release(kube, home, **release):
    data = gzip.compress(json.dumps({"name": "shop", "info": {"status": "deployed"}, **release}).encode())
    stored = secret("sh.helm.release.v1.shop.v1", {"release": base64.b64encode(data).decode()})
    stored["metadata"]["labels"] = {"owner": "helm", "name": "shop", "version": "1"}
    kube.apply(stored, home)


def test_a_release_may_be_stored_in_another_namespace_than_its_objects(kube, namespace, unique, client):
    kube.apply(config_map("settings"), kube.create_namespace(unique))
    store_release(kube, namespace, namespace=unique, manifest=json.dumps(config_map("settings")))
    (report,) = client.check(helm_release="shop")
    assert (report.object.namespace, report.verdict.status) == (unique, "Healthy")


def test_a_releases_one_off_that_is_gone_is_missing_since_it_may_have_failed(kube, namespace, client):
    seed = manifest(kube.install_crd("jobset.x-k8s.io", "JobSet", version="v1alpha2"), "JobSet", "seed")
    kube.apply(config_map("settings"), namespace)
    store_release(kube, namespace, manifest="\n---\n".join(map(json.dumps, [config_map("settings"), seed])))
    assert statuses(client.check(helm_release="shop")) == {"ConfigMap/settings": "Healthy", "JobSet/seed": "Missing"}
    assert client.wait(helm_release="shop", policy=PATIENT, skip_gate=["JobSet/seed"]).phase == "Succeeded"


def test_a_release_past_a_limit_is_refused_and_parsing_keeps_the_deadline(kube, namespace, client):
    one = f"---\n{json.dumps(config_map('settings'))}\n"
    store_release(kube, namespace, manifest=one + "#" * 60 * 2**20)
    with pytest.raises(HealthkitError, match=r"shop\.v1 unpacks to more than 16 MiB"):
        client.wait(helm_release="shop", policy=PATIENT)
    store_release(kube, namespace, manifest=one * 10_001)
    with pytest.raises(HealthkitError, match="more than 10,000 objects"):
        client.wait(helm_release="shop", policy=PATIENT)
    for limit, objects in {
        "500 kinds": [{**config_map("a"), "kind": f"Kind{n}"} for n in range(501)],
        "10,000 secret values": [secret("a", {f"key{n}": f"value-{n}" for n in range(10_001)})],
        "2 MiB of secret values": [secret("a", {f"key{n}": f"{n}-" * 20_000 for n in range(70)})],
    }.items():
        store_release(kube, namespace, manifest="\n---\n".join(map(json.dumps, objects)))
        with pytest.raises(HealthkitError, match=f"more than {limit}"):
            client.wait(helm_release="shop", policy=PATIENT)
    store_release(kube, namespace, manifest="data: [" + "a," * 7 * 2**20 + "]")
    with pytest.raises(HealthkitError, match="timed out"):
        client.wait(helm_release="shop", policy=ONCE)


def test_an_app_is_its_inventory_without_hooks_and_finished_jobs(kube, namespace, client):
    objects = [job("migrate", hook="PreSync"), job("seed"), config_map("settings")]
    assert client.sync("shop", objects).phase == "Succeeded"
    kube.delete("batch/v1", "Job", namespace, "seed")
    result = client.wait(app="shop", policy=PATIENT)
    assert (result.phase, statuses(result.resources)) == ("Succeeded", {"ConfigMap/settings": "Healthy"})
    assert "left out Job/seed" in result.warnings[0]
    kube.delete("v1", "ConfigMap", namespace, "settings")
    assert client.check(app="shop").status == "Missing"
    with pytest.raises(HealthkitError, match=r"did you mean shop\?"):
        client.wait(app="shops")
    with pytest.raises(HealthkitError, match="says which live objects are meant"):
        client.check("deploy", app="shop")


@pytest.mark.parametrize(("exit_code", "reason"), [(0, "Succeeded"), (1, "SyncFailed")])
def test_an_app_does_not_pass_on_the_objects_of_the_sync_before(kube, namespace, client, exit_code, reason):
    assert client.sync("shop", [config_map("settings")]).phase == "Succeeded"
    objects = [job("migrate", "hold", hook="PreSync"), config_map("settings"), config_map("later", wave=1)]
    syncing = threading.Thread(target=client.sync, args=("shop", objects), kwargs={"policy": PATIENT})
    syncing.start()
    kube.until(lambda: kube.get("batch/v1", "Job", namespace, "migrate"))
    assert client.check(app="shop").status == "Progressing"
    finish_hook = once_it_shows("unfinished", lambda: kube.release(namespace, "migrate", exit_code))
    result = client.wait(app="shop", policy=PATIENT, on_progress=finish_hook)
    syncing.join()
    assert (result.reason, "ConfigMap/later" in statuses(result.resources)) == (reason, not exit_code)


def test_a_wait_follows_argo_cd_and_flux_to_the_revision(kube, namespace, client, healthkit):
    kube.install_crd("argoproj.io", "Application", status_subresource=False, version="v1alpha1")
    api_version = kube.install_crd("kustomize.toolkit.fluxcd.io", "Kustomization")

    def write(app, flux):
        kube.apply([app, flux], namespace)
        kube.patch_status(api_version, "Kustomization", namespace, "shop", flux["status"])

    write(application(OLD), kustomization(OLD, OLD))
    targets = ("application/shop", "kustomization/shop")
    assert client.wait(*targets, policy=PATIENT).phase == "Succeeded"
    done = healthkit("wait", *targets, "-n", namespace, "--revision", NEW[:7], "--timeout", "0")
    assert (done.returncode, f"it is at main@sha1:{OLD[:12]}" in done.stdout) == (3, True)

    write(application(OLD, operationState=operation(OLD, "Failed")), kustomization(OLD, OLD, ready=False))
    deployed = application(NEW, operationState=operation(NEW)), kustomization(NEW, NEW)
    deploy = once_it_shows("waiting for revision", lambda: write(*deployed))
    result = client.wait(*targets, revision=NEW, policy=Policy(timeout=60, grace=0), on_progress=deploy)
    assert result.phase == "Succeeded", result.message


@pytest.mark.parametrize("has_autoscaler", [True, False])
def test_manifests_pass_at_zero_replicas_only_if_an_autoscaler_can_go_there(kube, namespace, client, has_autoscaler):
    web = deployment("web", spec={"replicas": 1}, pod={"secret": "absent"})
    kube.apply(web, namespace)
    if has_autoscaler:
        target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
        spec = {"scaleTargetRef": target, "maxReplicas": 3}
        autoscaler = manifest("autoscaling/v2", "HorizontalPodAutoscaler", "keda-hpa-web", spec=spec)
        owner = {"apiVersion": "keda.example.com/v1", "kind": "ScaledObject", "name": "web", "uid": "1"}
        autoscaler["metadata"]["ownerReferences"] = [owner]
        kube.apply(autoscaler, namespace)
    path = kube.path("apps/v1", "Deployment", namespace, "web") + "/scale"
    scale = once_it_shows(
        "", lambda: kube.request("PATCH", path, {"spec": {"replicas": 0}}, "application/merge-patch+json")
    )
    result = client.wait(files=[web], policy=PATIENT, on_progress=scale)
    kube.request("DELETE", kube.path("autoscaling/v2", "HorizontalPodAutoscaler", namespace))
    assert result.reason == ("Succeeded" if has_autoscaler else "Superseded")

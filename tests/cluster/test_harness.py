import json
import os
import subprocess
import sys
import time

import pytest
import urllib3

from tests.cluster.harness import binaries, credentials
from tests.cluster.harness.control_plane import REPOSITORY, PrivateControlPlane, running
from tests.cluster.harness.kube import Kube, KubeError


def container(tag="1.0", name="main", **fields):
    return {"name": name, "image": f"example.com/shop/web:{tag}", **fields}


def resource(api_version, kind, name="web", **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **fields}


def pod(tag="1.0", **spec):
    return resource("v1", "Pod", spec={"containers": [container(tag)], **spec})


def job(tag, policy="Never", **spec):
    return resource("batch/v1", "Job", spec={"template": {"spec": pod(tag, restartPolicy=policy)["spec"]}, **spec})


def workload(kind, tag="1.0"):
    template = {"metadata": {"labels": {"app": "web"}}, "spec": pod(tag)["spec"]}
    return resource("apps/v1", kind, spec={"selector": {"matchLabels": {"app": "web"}}, "template": template})


def true_conditions(status):
    return {each["type"] for each in status.get("conditions", []) if each["status"] == "True"}


@pytest.fixture
def status_when(kube, namespace):
    def wait(predicate, api_version="v1", kind="Pod"):
        def check():
            status = kube.get(api_version, kind, namespace, "web")["status"]
            return predicate(status) and status

        return kube.until(check)

    return wait


@pytest.fixture
def event(kube, namespace):
    return lambda reason: kube.until(lambda: kube.list("v1", "Event", namespace, fields=f"reason={reason}")[0])


class TestNode:
    @pytest.mark.parametrize("kind", ["Deployment", "StatefulSet", "DaemonSet"])
    def test_a_workload_rolls_out_a_new_image(self, kube, namespace, kind):
        def ready_images():
            statuses = [each["status"]["containerStatuses"][0] for each in kube.list("v1", "Pod", namespace)]
            return [each["ready"] and each["image"] for each in statuses]

        for tag in ("1.0", "2.0"):
            kube.apply(workload(kind, tag), namespace)
            kube.until(lambda tag=tag: ready_images() == [container(tag)["image"]])

    @pytest.mark.parametrize(
        ("tag", "policy", "outcome"),
        [("1.0", "Never", "Complete"), ("exit-3", "Never", "Failed"), ("crash", "OnFailure", "Failed")],
    )
    def test_the_job_controller_sees_the_outcome(self, kube, namespace, status_when, tag, policy, outcome):
        kube.apply(job(tag, policy, backoffLimit=0), namespace)
        status_when(lambda status: outcome in true_conditions(status), "batch/v1", "Job")

    def test_a_held_job_runs_until_released(self, kube, namespace, status_when):
        kube.apply(job("hold"), namespace)
        kube.until(lambda: kube.list("v1", "Pod", namespace)[0]["status"]["phase"] == "Running")
        kube.release(namespace, "web", exit_code=7)
        status = kube.until(lambda: kube.list("v1", "Pod", namespace, fields="status.phase=Failed")[0]["status"])
        assert status["containerStatuses"][0]["state"]["terminated"]["exitCode"] == 7

    def test_a_held_deployment_becomes_ready_when_released(self, kube, namespace, status_when):
        kube.apply(workload("Deployment", "hold"), namespace)
        kube.release(namespace, "web")
        status_when(lambda status: status["readyReplicas"] == 1, "apps/v1", "Deployment")

    def test_a_sleeper_is_ready_only_afterwards(self, kube, namespace, status_when):
        start = time.monotonic()
        kube.apply(pod("sleep-0.5"), namespace)
        status_when(lambda status: "Ready" in true_conditions(status))
        assert time.monotonic() - start >= 0.5

    @pytest.mark.parametrize(
        ("tag", "reason", "event_reason"),
        [("missing", "ImagePullBackOff", "BackOff"), ("{{ tag }}", "InvalidImageName", "InspectFailed")],
    )
    def test_a_bad_image_waits_until_replaced(self, kube, namespace, status_when, event, tag, reason, event_reason):
        kube.apply(pod(tag), namespace)
        status = status_when(lambda status: status["containerStatuses"][0]["state"]["waiting"]["reason"] == reason)
        assert status["phase"] == "Pending"
        assert tag in event(event_reason)["message"]
        with pytest.raises(KubeError, match="is waiting to start"):
            kube.log(namespace, "web")
        kube.apply(pod(), namespace)
        assert status_when(lambda status: "Ready" in true_conditions(status))["observedGeneration"] == 2

    @pytest.mark.parametrize(
        ("tag", "code", "reason", "line"), [("crash", 1, "Error", "fatal: "), ("oom", 137, "OOMKilled", "loading")]
    )
    def test_a_crash_loops_and_leaves_a_log(self, kube, namespace, status_when, tag, code, reason, line):
        kube.apply(pod(tag), namespace)
        (status,) = status_when(lambda status: status["containerStatuses"][0]["restartCount"])["containerStatuses"]
        assert status["state"]["waiting"]["reason"] == "CrashLoopBackOff"
        assert status["lastState"]["terminated"].items() >= {"exitCode": code, "reason": reason}.items()
        assert kube.log(namespace, "web", previous="true", tailLines=1).startswith(line)

    def test_a_failing_probe_is_counted_on_one_event(self, kube, namespace, status_when, event):
        kube.apply(pod("unready"), namespace)
        kube.until(lambda: event("Unhealthy")["count"] >= 2)
        assert "Ready" not in true_conditions(status_when(lambda status: status["phase"] == "Running"))

    def test_init_containers_go_first_and_sidecars_stay(self, kube, namespace, status_when):
        kube.apply(
            pod(initContainers=[container(name="side", restartPolicy="Always"), container("hold", "init")]), namespace
        )
        status = status_when(lambda status: status["initContainerStatuses"][1]["state"]["running"])
        assert status["containerStatuses"][0]["state"] == {"waiting": {"reason": "PodInitializing"}}
        assert "Initialized" not in true_conditions(status)
        kube.release(namespace, "web")
        status = status_when(lambda status: "Ready" in true_conditions(status))
        assert [list(each["state"]) for each in status["initContainerStatuses"]] == [["running"], ["terminated"]]

    def test_a_variable_waits_for_its_secret_and_key(self, kube, namespace, status_when):
        def waits_with(message):
            waiting = {"reason": "CreateContainerConfigError", "message": message}
            status_when(lambda status: status["containerStatuses"][0]["state"]["waiting"] == waiting)

        variable = {"name": "USER", "valueFrom": {"secretKeyRef": {"name": "login", "key": "user"}}}
        kube.apply(pod(containers=[container(env=[variable])]), namespace)
        waits_with('secret "login" not found')
        kube.apply(resource("v1", "Secret", "login"), namespace)
        waits_with(f"couldn't find key user in Secret {namespace}/login")
        kube.apply(resource("v1", "Secret", "login", stringData={"user": "shop"}), namespace)
        status_when(lambda status: "Ready" in true_conditions(status))

    def test_a_volume_waits_for_its_config_map(self, kube, namespace, status_when, event):
        mounting = container(volumeMounts=[{"name": "etc", "mountPath": "/etc/web"}])
        kube.apply(pod(containers=[mounting], volumes=[{"name": "etc", "configMap": {"name": "web"}}]), namespace)
        assert (
            event("FailedMount")["message"] == 'MountVolume.SetUp failed for volume "etc" : configmap "web" not found'
        )
        status_when(lambda status: status["containerStatuses"][0]["state"]["waiting"]["reason"] == "ContainerCreating")
        kube.apply(resource("v1", "ConfigMap"), namespace)
        status_when(lambda status: "Ready" in true_conditions(status))

    @pytest.mark.parametrize("mode", ["Immediate", "WaitForFirstConsumer"])
    def test_a_claim_gets_a_volume(self, kube, namespace, unique, status_when, event, mode):
        options = {"provisioner": "example.com/simulated", "volumeBindingMode": mode}
        kube.apply(resource("storage.k8s.io/v1", "StorageClass", unique, **options))
        spec = {"storageClassName": unique, "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": 1}}}
        kube.apply(resource("v1", "PersistentVolumeClaim", spec=spec), namespace)
        if mode == "WaitForFirstConsumer":
            event(mode)
            kube.apply(pod(volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": "web"}}]), namespace)
        status_when(lambda status: status["phase"] == "Bound", "v1", "PersistentVolumeClaim")


class TestControlPlane:
    def test_a_service_account_has_only_its_own_rights(self, control_plane, namespace):
        limited = Kube(*credentials.read_kubeconfig(control_plane.kubeconfig_for(namespace, "default")))
        with pytest.raises(KubeError, match=f"403.*system:serviceaccount:{namespace}:default"):
            limited.list("v1", "Pod", namespace)

    def test_a_custom_kind_can_be_installed_twice_and_used(self, kube, namespace):
        for _ in range(2):
            api_version = kube.install_crd("harness.example.com", "Policy")
        kube.apply(resource(api_version, "Policy"), namespace)
        assert kube.patch_status(api_version, "Policy", namespace, "web", {"ok": True})["status"] == {"ok": True}

    def test_the_audit_log_lists_only_healthkits_writes(self, control_plane, namespace):
        admin = Kube(*credentials.read_kubeconfig(control_plane.kubeconfig), user_agent="healthkit/0")
        path = admin.path("v1", "ConfigMap", namespace)
        admin.request("POST", path, resource("v1", "ConfigMap"), dryRun="All")
        admin.create(resource("v1", "ConfigMap"), namespace)
        Kube(*credentials.read_kubeconfig(control_plane.kubeconfig)).delete("v1", "ConfigMap", namespace, "web")
        admin.delete("v1", "ConfigMap", namespace, "web")
        assert [(each.verb, each.name, each.dry_run, each.code) for each in control_plane.writes(namespace)] == [
            ("create", "web", True, 201),
            ("create", "web", False, 201),
            ("delete", "web", False, 404),
        ]

    def test_the_api_server_dials_a_webhook_only_through_the_tunnel(self, control_plane, kube, namespace):
        address = kube.apply(resource("v1", "Service", spec={"ports": [{"port": 443}]}), namespace)["spec"]["clusterIP"]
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
        kube.apply(resource(*type, namespace, webhooks=[webhook]))

        def refusal():
            try:
                kube.request("POST", kube.path("v1", "Secret", namespace), resource("v1", "Secret"), dryRun="All")
            except KubeError as error:
                return str(error)

        assert "failed calling webhook" in kube.until(refusal)
        kube.delete(*type, "", namespace)
        assert f"refused {address}:443" in (control_plane.folder / "egress.log").read_text()

    def test_a_cluster_that_cannot_start_shows_its_log(self, tmp_path, monkeypatch):
        programs = tmp_path.joinpath(*binaries.path("etcd").parts[-4:-1])
        programs.mkdir(parents=True)
        for name, script in (("etcd", "echo the disk is full; exit 3"), ("kube-apiserver", "exec sleep 60")):
            (programs / name).write_text(f"#!/bin/sh\n{script}\n")
            (programs / name).chmod(0o755)
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
        with pytest.raises(RuntimeError, match="etcd exited with 3:\nthe disk is full"), running(tmp_path / "cluster"):
            pass

    def test_a_cluster_outlives_its_api_server_but_not_its_last_user(self, kube, tmp_path):
        script = "import sys, pathlib; from tests.cluster.harness.control_plane import running\n"
        script += "with running(pathlib.Path(sys.argv[1]), controllers=False): print(flush=True); input()"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-c", script, tmp_path], cwd=REPOSITORY, **pipes) as user:
            assert user.stdout.readline()
            plane = PrivateControlPlane(tmp_path)
            plane.kube.create_namespace("shop")
            plane.restart_api_server()
            plane.kube.apply(pod(nodeName="simulated"), "shop")
            kube.until(lambda: plane.kube.get("v1", "Pod", "shop", "web")["status"]["phase"] == "Running")
            children = [int(path.read_text()) for path in tmp_path.glob("*.pid")]
            user.kill()
        kube.until(lambda: not plane.kubeconfig.exists())
        assert len(children) == 3
        for pid in children:
            with pytest.raises(ProcessLookupError):
                os.kill(pid, 0)


class TestProxy:
    @pytest.fixture
    def client(self, proxy, namespace):
        client = Kube(*credentials.read_kubeconfig(proxy.kubeconfig))
        client.path("v1", "Secret")
        return client

    @pytest.fixture
    def watch(self, client, namespace):
        return lambda: iter(client.open("GET", client.path("v1", "Secret", namespace), watch=1))

    def test_kubectl_works_through_it(self, control_plane, proxy, namespace, tmp_path):
        command = [control_plane.bin("kubectl"), "--kubeconfig", proxy.kubeconfig, "--cache-dir", tmp_path]
        assert namespace in subprocess.check_output([*command, "get", "namespace", namespace], text=True)

    def test_it_fails_only_the_requests_that_match(self, proxy, client):
        proxy.fail(429, retry_after=2, method="GET", path="^/version", nth=2, count=2)
        answers = [client.open("GET", path) for path in ("/api", *["/version"] * 4)]
        assert [each.status for each in answers] == [200, 200, 429, 429, 200]
        assert answers[2].headers["Retry-After"] == "2"
        assert [each.status for each in proxy.requests[-5:]] == [200, 200, 429, 429, 200]

    def test_a_watch_streams_until_it_expires(self, kube, proxy, namespace, watch):
        lines = watch()
        kube.apply(resource("v1", "Secret"), namespace)
        assert json.loads(next(lines))["type"] == "ADDED"
        assert proxy.expire_watches() == 1
        proxy.expire()
        assert [json.loads(line)["object"]["code"] for line in (*lines, *watch())] == [410, 410]

    def test_a_dropped_watch_breaks_off(self, proxy, watch):
        lines = watch()
        proxy.drop_watches()
        with pytest.raises(urllib3.exceptions.ProtocolError):
            next(lines)

    def test_stalled_traffic_is_silent_until_healed(self, kube, proxy, client, namespace):
        response = client.open("GET", client.path("v1", "Secret", namespace), watch=1)
        response.connection.sock.settimeout(0.3)
        proxy.stall_everything()
        kube.apply(resource("v1", "Secret"), namespace)
        impatient = Kube(*credentials.read_kubeconfig(proxy.kubeconfig), timeout=urllib3.Timeout(connect=30, read=0.3))
        for read in (lambda: next(iter(response)), lambda: impatient.request("GET", "/version")):
            with pytest.raises(urllib3.exceptions.ReadTimeoutError):
                read()
        proxy.heal()
        assert client.get("v1", "Secret", namespace, "web")

    @pytest.mark.parametrize("lands", [True, False])
    def test_an_unanswered_write_lands_or_not_as_asked(self, kube, proxy, client, namespace, lands):
        proxy.lose_response(write=True) if lands else proxy.before(lambda _: None, forward=False, write=True)
        with pytest.raises(urllib3.exceptions.ProtocolError):
            client.create(resource("v1", "Secret"), namespace)
        assert bool(kube.get("v1", "Secret", namespace, "web")) == lands

    def test_callbacks_surround_the_nth_write(self, kube, proxy, client, namespace):
        counts = []
        for add_rule in (proxy.before, proxy.after):
            add_rule(lambda _: counts.append(len(kube.list("v1", "Secret", namespace))), write=True, nth=2)
        client.create([resource("v1", "Secret", name) for name in "abc"], namespace)
        assert counts == [1, 2]

import base64
import gzip
import json
import os
import stat
import time
from datetime import UTC, datetime, timedelta
from unittest import mock

import pytest

from healthkit import Client, HealthkitError, InputError
from healthkit.model.json_forms import scan_json
from healthkit.sync import Policy
from tests.cluster.harness.kube import until
from tests.cluster.live.test_scan import GROUP, add_stalled_widget
from tests.manifests import config_map, deployment, manifest, pod_spec, secret
from tests.unit.checks.support import install_plugin

IN_SECRET, IN_VARIABLE, IN_URL = "p7 Pod/5&value", "v4riable-Secret", "u9Url7pw"


def ended_pod(kube, namespace, name, last_words, **spec):
    """No scheduler takes it, so it stays as it is."""
    kube.apply(
        manifest("v1", "Pod", name, spec=pod_spec(schedulerName="none", restartPolicy="Never", **spec)), namespace
    )
    state = {"terminated": {"exitCode": 1, "reason": "Error", "message": last_words}}
    container = {"name": "main", "image": "a", "imageID": "", "ready": False, "restartCount": 0, "state": state}
    kube.patch_status("v1", "Pod", namespace, name, {"phase": "Failed", "containerStatuses": [container]})


@pytest.fixture
def client(healthkit, namespace):
    with Client(kubeconfig=healthkit.kubeconfig, namespace=namespace) as client:
        yield client


def verdicts(reports):
    return {str(each.object): each.verdict.status for each in reports}


def read_a_week_later(file):
    later = time.time() + 7 * 86400

    class Later(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.fromtimestamp(later, tz)

    os.utime(file, (later, later))
    with mock.patch("healthkit.model.times.datetime", Later), mock.patch("time.time", return_value=later):
        return Client.snapshot(file).scan()


def test_a_snapshot_gives_the_same_problems_later_and_holds_no_credential(kube, namespace, client, tmp_path):
    leaky = deployment("leaky")
    variables = {"DB_PASSWORD": IN_VARIABLE, "DB_URL": f"postgres://shop:{IN_URL}@example.com/shop"}
    container = leaky["spec"]["template"]["spec"]["containers"][0]
    container["env"] = [{"name": name, "value": value} for name, value in variables.items()]
    leaky["metadata"]["annotations"] = {"example.com/copy": json.dumps(leaky)}
    assert (
        client.sync("shop", [leaky, config_map("kept"), config_map("lost")], policy=Policy(stable=0)).phase
        == "Succeeded"
    )
    kube.delete("v1", "ConfigMap", namespace, "lost")
    kube.apply([secret("login", {"value": IN_SECRET}), deployment("typo", "missing")], namespace)
    kube.apply(deployment("needy", pod={"secret": "absent"}), namespace)
    kube.apply(manifest("v1", "Pod", "crashed", spec=pod_spec("crash", restartPolicy="Never")), namespace)
    ended_pod(kube, namespace, "talker", f"login {IN_SECRET} failed", secret="login")
    add_stalled_widget(kube, namespace)
    until(lambda: len(client.scan()) == 6)

    def save_while_nothing_changes():
        file = tmp_path / f"{time.monotonic_ns()}.tar.gz"
        return (file, live) if len(live := client.save_snapshot(file)) == 6 else None

    file, live = until(save_while_nothing_changes)
    assert any(each.root.log for each in live if each.root.object.name == "crashed")
    assert scan_json(read_a_week_later(file)) == scan_json(live)
    # No timestamp says when the ConfigMap went.
    an_hour_on = Client.snapshot(file, now=datetime.now(UTC) + timedelta(hours=1)).scan()
    lost = [[each.since for each in found if each.root.object.name == "lost"] for found in (live, an_hour_on)]
    assert lost[0] == lost[1] != []
    saved = gzip.decompress(file.read_bytes()).decode()
    values = (IN_SECRET, base64.b64encode(IN_SECRET.encode()).decode(), IN_VARIABLE, IN_URL)
    assert [each for each in values if each in saved] == []
    assert ("login *** failed" in saved, stat.S_IMODE(file.stat().st_mode)) == (True, 0o600)


def test_a_snapshot_holds_no_secrets_value_that_another_object_repeats(kube, namespace, client, tmp_path):
    values = {route: f"x9{route}Q7z" for route in ("argument", "variable", "annotation", "message")}
    ordinary = {"host": "example.com", "password": "exist"}
    web = deployment("web", pod={"secret": "absent"}, annotations={"note": values["annotation"]})
    container = web["spec"]["template"]["spec"]["containers"][0]
    container["args"] = ["-k", values["argument"], "example.com"]
    container["env"] = [{"name": "SEED", "value": values["variable"]}]
    kube.apply([secret("unused", values | ordinary), web], namespace)
    add_stalled_widget(kube, namespace)
    stalled = {"type": "Stalled", "status": "True", "reason": "Login", "message": f"{values['message']} is refused"}
    kube.patch_status(f"{GROUP}/v1", "LiveWidget", namespace, "one", {"conditions": [stalled]})
    until(lambda: {each.reason for each in client.scan()} == {"Login", "SecretNotFound"})
    live = client.save_snapshot(file := tmp_path / "snapshot.tar.gz")
    saved = gzip.decompress(file.read_bytes()).decode()
    assert [each for each in values.values() if each in saved] == []
    assert ("*** is refused" in saved, '["-k","***","example.com"]' in saved) == (True, True)
    assert [each.id for each in Client.snapshot(file).scan()] == [each.id for each in live]


def test_a_snapshot_keeps_what_could_not_be_read(kube, namespace, reader, tmp_path):
    kube.apply(manifest("v1", "Pod", "crashed", spec=pod_spec("crash", restartPolicy="Never")), namespace)
    kubeconfig = reader("pods", "deployments", "replicasets", "statefulsets", "daemonsets", "jobs", "cronjobs")
    with Client(kubeconfig=kubeconfig, namespace=namespace) as client:
        until(lambda: kube.get("v1", "Pod", namespace, "crashed")["status"].get("phase") == "Failed")
        live = client.save_snapshot(tmp_path / "snapshot.tar.gz")
    assert (len(live), "Forbidden" in {each.reason for each in live.skipped}) == (1, True)
    assert scan_json(read_a_week_later(tmp_path / "snapshot.tar.gz")) == scan_json(live)


def test_check_refuses_a_snapshot_that_could_not_list_the_workloads(kube, namespace, healthkit, reader, tmp_path):
    ended_pod(kube, namespace, "one", "no")
    with Client(kubeconfig=reader("pods"), namespace=namespace) as client:
        client.save_snapshot(file := tmp_path / "snapshot.tar.gz")
    refused = healthkit("check", "-f", file)
    assert (refused.returncode, "RBAC forbids listing" in refused.stderr) == (2, True)


@pytest.mark.parametrize("selection", [{}, {"app": "shop"}])
def test_what_a_snapshot_could_not_read_is_unknown(namespace, healthkit, client, reader, tmp_path, selection):
    service = manifest("v1", "Service", "web", spec={"ports": [{"port": 80}]})
    client.sync("shop", [deployment("web", spec={"replicas": 0}), service], policy=Policy(stable=0))
    workloads = ("pods", "deployments", "replicasets", "statefulsets", "daemonsets", "jobs", "cronjobs")
    others = ("persistentvolumeclaims", "ingresses", "horizontalpodautoscalers", "configmaps", "leases")
    expected = {"Deployment/web": "Healthy", "Service/web" if selection else "Service": "Unknown"}
    kubeconfig = reader(*workloads, *others)
    with Client(kubeconfig=kubeconfig, namespace=namespace) as limited:
        until(lambda: healthkit("check", "deploy", kubeconfig=kubeconfig).returncode == 0)
        assert verdicts(limited.check(**selection)) == expected
        limited.save_snapshot(file := tmp_path / "snapshot.tar.gz", **selection)
    for saved in (Client.snapshot(file), Client.snapshot(file, namespace=namespace)):
        assert verdicts(reports := saved.check(brief=True)) == verdicts(saved.check("deploy", "svc")) == expected
        assert reports.status == "Unknown"


def test_a_snapshot_says_if_it_could_not_seek_the_values_of_secrets(kube, namespace, healthkit, reader, tmp_path):
    ended_pod(kube, namespace, "one", "no")
    kubeconfig = reader("pods", "deployments", "replicasets", "statefulsets", "daemonsets", "jobs", "cronjobs")
    saved = healthkit("snapshot", tmp_path / "snapshot.tar.gz", "-n", namespace, kubeconfig=kubeconfig)
    assert (saved.returncode, "Secrets cannot be listed" in saved.stderr) == (0, True)


def test_a_snapshot_knows_that_a_kind_had_no_objects(kube, namespace, client, tmp_path):
    kube.apply(manifest("v1", "Service", "web", spec={"selector": {"app": "web"}, "ports": [{"port": 80}]}), namespace)
    until(client.scan, timeout=60)
    live = client.save_snapshot(tmp_path / "snapshot.tar.gz")
    assert (len(live), scan_json(read_a_week_later(tmp_path / "snapshot.tar.gz"))) == (1, scan_json(live))


def test_a_snapshot_keeps_its_selection(kube, namespace, healthkit, tmp_path):
    for name in ("one", "other"):
        ended_pod(kube, namespace, name, "no")
    kube.patch("v1", "Pod", namespace, "one", {"metadata": {"labels": {"team": "a"}}})
    file = tmp_path / "snapshot.tar.gz"
    saved = healthkit("snapshot", file, "-n", namespace, "-l", "team=a")
    assert (saved.returncode, "1 problem in 1 object" in saved.stderr) == (0, True)
    assert [each.affected[0].name for each in Client.snapshot(file).scan()] == ["one"]
    assert verdicts(Client.snapshot(file).check(brief=True)) == {"Pod/one": "Degraded"}
    assert verdicts(Client.snapshot(file).check("pod/other")) == {"Pod/other": "Degraded"}
    assert healthkit("check", "-f", file, "-n", "other").returncode == 2


def test_a_snapshot_of_an_app_says_nothing_of_another_namespace(client, tmp_path):
    client.sync("shop", [deployment("web")], policy=Policy(stable=0))
    live = client.save_snapshot(file := tmp_path / "snapshot.tar.gz", app="shop")
    assert scan_json(read_a_week_later(file)) == scan_json(live)
    with pytest.raises(HealthkitError, match="no objects to scan"):
        Client.snapshot(file).scan(namespace="other")


@pytest.mark.parametrize("selection", [{}, {"app": "shop"}])
def test_check_judges_in_a_snapshot_what_it_judges_live(kube, namespace, client, tmp_path, selection):
    client.sync("shop", [deployment("web"), config_map("lost")], policy=Policy(stable=0))
    kube.delete("v1", "ConfigMap", namespace, "lost")
    client.save_snapshot(file := tmp_path / "snapshot.tar.gz", **selection)
    expected = {"Deployment/web": "Healthy"} | ({"ConfigMap/lost": "Missing"} if selection else {})
    assert verdicts(Client.snapshot(file).check(brief=True)) == verdicts(client.check(**selection)) == expected


def test_it_replaces_no_file_and_leaves_none_when_it_fails(healthkit, namespace, unique, tmp_path):
    (kept := tmp_path / "kept.tar.gz").write_text("evidence")
    assert (healthkit("snapshot", kept, "-n", namespace).returncode, kept.read_text()) == (2, "evidence")
    assert healthkit("snapshot", tmp_path / "new.tar.gz", "-n", unique).returncode == 2
    assert list(tmp_path.iterdir()) == [kept]


def test_a_snapshot_that_is_cut_short_is_refused(kube, namespace, client, tmp_path):
    ended_pod(kube, namespace, "one", "no")
    client.save_snapshot(file := tmp_path / "snapshot.tar.gz")
    os.truncate(file, file.stat().st_size - 200)
    with pytest.raises(InputError, match="cut short"):
        Client.snapshot(file).scan()


def test_a_reader_who_lacks_a_plugin_that_the_scan_used_is_told(kube, namespace, client, tmp_path):
    def notes_on(file):
        notes = []
        Client.snapshot(file, on_note=notes.append).scan()
        return notes

    kube.apply(deployment("web"), namespace)
    with pytest.MonkeyPatch.context() as patch:
        install_plugin(patch, tmp_path, "acme", "@hookimpl\ndef healthkit_checks(): return []")
        client.save_snapshot(file := tmp_path / "incident.tar.gz")
        assert notes_on(file) == []
    assert notes_on(file) == ["the snapshot was saved with the plugin acme; without it, problems may be missed"]


def test_a_reader_who_lacks_the_users_own_checks_is_told(kube, namespace, healthkit, tmp_path):
    ended_pod(kube, namespace, "one", "no")
    (folder := tmp_path / "checks/example.com/Widget").mkdir(parents=True)
    (folder / "health.lua").write_text('return { status = "Healthy" }')
    checks, file = ("-c", tmp_path / "checks"), tmp_path / "snapshot.tar.gz"
    healthkit("snapshot", file, "-n", namespace, *checks)
    told = ["checks for example.com/Widget" in healthkit("scan", "-f", file, *given).stderr for given in ((), checks)]
    assert told == [True, False]

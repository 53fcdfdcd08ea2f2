"""History and rollback, as a user meets them."""

import base64
import json
import random
from signal import SIGINT, SIGKILL

import pytest

from healthkit import HealthkitError
from healthkit.sync import Phase, Policy
from tests.cluster.sync.releases import BROKEN, live_release, phases, settings, stored_parts
from tests.cluster.sync.runners import (
    RECORD,
    hasten_lapse,
    jobs_created,
    names,
    signal_at,
    start_held,
)
from tests.cluster.sync.stage import until_said
from tests.manifests import config_map, deployment, job, manifest, secret

PASSWORDS = {1: "first-horse-battery", 2: "second-staple-zebra"}
QUICK = Policy(timeout=60, grace=0, stable=0)
AUTOMATIC = ("--rollback-on-failure", "--grace", "0s")


def release(number, tag):
    return [
        job("migrate", hook="PreSync"),
        secret("login", {"password": PASSWORDS[number]}),
        deployment("web", tag, pod={"secret": "login"}),
        config_map(f"only-in-{number}"),
    ]


def assert_first_release_serves(kube, control_plane, namespace):
    web = kube.get("apps/v1", "Deployment", namespace, "web")
    assert web["spec"]["template"]["spec"]["containers"][0]["image"] == "example.com/app:1.0"
    assert [web["status"][key] for key in ("replicas", "updatedReplicas", "availableReplicas")] == [1, 1, 1]
    assert base64.b64decode(kube.get("v1", "Secret", namespace, "login")["data"]["password"]).decode() == PASSWORDS[1]
    assert [name for name in names(kube, namespace) if name.startswith("only-in")] == ["only-in-1"]
    assert jobs_created(control_plane, namespace) == ["migrate", "migrate"]


def assert_no_password(*texts):
    for password in PASSWORDS.values():
        assert not [text for text in texts if password in text or base64.b64encode(password.encode()).decode() in text]


def test_a_crashing_release_is_rolled_back(app, client, healthkit, kube, control_plane, namespace):
    first = client.sync("shop", release(1, "1.0"), rollback_on_failure=True, revision="v1", policy=QUICK)
    assert any("nothing to go back to" in warning for warning in first.warnings)

    ending = app.sync(release(2, "crash"), *AUTOMATIC, "--prune", "--revision", "v2")
    assert (ending.code, ending["phase"], ending["rollback"]["phase"]) == (1, "Failed", "Succeeded")
    assert "Deployment/web" in ending["message"]
    assert_first_release_serves(kube, control_plane, namespace)

    listed = healthkit("history", "shop", "-n", namespace, "-o", "json").stdout
    assert [
        (each["number"], each["revision"], each["phase"], each["rollbackOf"])
        for each in json.loads(listed)["revisions"]
    ] == [
        (1, "v1", "Succeeded", None),
        (2, "v2", "Failed", None),
        (3, "v1", "Succeeded", 1),
    ]
    assert_no_password(ending.stdout, ending.stderr, listed, json.dumps(kube.get("v1", "ConfigMap", namespace, RECORD)))
    status = client.status("shop")
    assert (status.command, status.phase, status.reason) == ("rollback", "Succeeded", "SyncFailed")
    assert "was rolled back: Deployment/web" in status.message
    by_label = healthkit("rollback", "shop", "v1", "-n", namespace)
    assert by_label.returncode == 2 and "NUMBER column of `history`" in by_label.stderr
    assert "history of shop would be removed" in client.delete("shop", dry_run=True).warnings[0]
    assert client.delete("shop").phase is Phase.SUCCEEDED
    assert stored_parts(kube, namespace) == []


def test_killed_in_mid_rollback_an_app_of_5_mb_is_rolled_back_by_the_same_command(
    app, client, proxy, kube, control_plane, namespace
):
    chance = random.Random(1)
    bulk = [config_map(f"bulk{n}", {"blob": base64.b64encode(chance.randbytes(630_000)).decode()}) for n in range(6)]
    client.sync("shop", release(1, "1.0") + bulk, history=2, policy=QUICK)
    assert len(stored_parts(kube, namespace)) == 4
    v2 = release(2, "crash") + bulk

    def start():
        return app.start(v2, *AUTOMATIC, kubeconfig=proxy.kubeconfig)

    assert signal_at(proxy, "after", SIGKILL, start, path="/secrets/login$", nth=2).code == -SIGKILL
    hasten_lapse(kube, namespace)
    assert phases(client)[-1] == (3, Phase.RUNNING, 1)
    ending = app.sync(v2, *AUTOMATIC)
    assert (ending.code, ending["phase"], ending["rollback"]["phase"]) == (1, "Failed", "Succeeded")
    assert "Deployment/web" in ending["message"]
    assert_first_release_serves(kube, control_plane, namespace)
    assert_no_password(ending.stdout, ending.stderr)


@pytest.mark.parametrize("finisher", ["sync", "rollback"])
def test_killed_between_the_failure_and_the_rollback(app, client, proxy, kube, control_plane, namespace, finisher):
    client.sync("shop", [settings(1)], history=5)
    v2 = [settings(2), config_map("new"), BROKEN]
    started = []

    def kill_once_the_failure_is_saved(request):
        if started and started[0].process.poll() is None and phases(client)[-1] == (2, Phase.FAILED, None):
            started[0].process.kill()

    proxy.after(kill_once_the_failure_is_saved, method="PUT", path=f"/configmaps/{RECORD}$", count=None)
    started.append(app.start(v2, *AUTOMATIC, kubeconfig=proxy.kubeconfig))
    assert started[0].wait().code == -SIGKILL
    hasten_lapse(kube, namespace)
    assert live_release(kube, namespace) == "2"

    if finisher == "sync":
        ending = app.sync(v2, *AUTOMATIC)
        assert (ending.code, ending["rollback"]["phase"]) == (1, "Succeeded")
    else:
        app.run("rollback").succeeded()
    assert (live_release(kube, namespace), names(kube, namespace)) == ("1", ["settings"])
    assert jobs_created(control_plane, namespace) == ["broken"]
    assert phases(client)[1:] == [(2, Phase.FAILED, None), (3, Phase.SUCCEEDED, 1)]


def test_a_rollback_prunes_only_what_later_revisions_created_and_runs_only_rollback_hooks(
    client, kube, control_plane, namespace
):
    kube.create(config_map("theirs"), namespace)
    created = kube.get("v1", "ConfigMap", namespace, "theirs")["metadata"]["creationTimestamp"]
    client.sync("shop", [config_map("unpruned")])
    undo = job("undo", annotations={"helm.sh/hook": "post-rollback"})
    client.sync("shop", [settings(1), undo, job("seed"), config_map("note", hook="PostSync")], history=5)
    kube.delete("batch/v1", "Job", namespace, "seed")
    kube.delete("v1", "ConfigMap", namespace, "note")
    # The server's times count whole seconds.
    kube.until(
        lambda: (
            kube.request("POST", kube.path("v1", "ConfigMap", namespace), config_map("now"), dryRun="All")["metadata"][
                "creationTimestamp"
            ]
            > created
        )
    )
    client.sync(
        "shop", [settings(2), config_map("new"), config_map("theirs"), config_map("kept", options="Prune=false")]
    )

    result = client.rollback("shop")
    assert (result.phase, live_release(kube, namespace)) == (Phase.SUCCEEDED, "1")
    assert names(kube, namespace) == ["kept", "settings", "theirs", "unpruned"]
    assert jobs_created(control_plane, namespace) == ["seed", "undo"]


def test_a_rollback_leaves_replicas_to_an_autoscaler_that_it_does_not_prune(client, kube, namespace):
    web = deployment("web", spec={"replicas": 1}, annotations={"healthkit/gate": "skip"})
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    spec = {"scaleTargetRef": target, "maxReplicas": 5}
    autoscaler = manifest(
        "autoscaling/v2", "HorizontalPodAutoscaler", "web", spec=spec, annotations={"healthkit/gate": "skip"}
    )
    client.sync("shop", [web, autoscaler])
    client.sync("shop", [web, settings(1)], history=5)
    client.sync("shop", [web, settings(2)])
    kube.patch("apps/v1", "Deployment", namespace, "web", {"spec": {"replicas": 3}})
    assert client.rollback("shop").phase is Phase.SUCCEEDED
    assert kube.get("apps/v1", "Deployment", namespace, "web")["spec"]["replicas"] == 3


def test_a_rollback_masks_the_secrets_of_the_revision_that_it_leaves(client, kube, namespace):
    """The simulated node's crashing container logs `cannot connect to the database`."""
    hook = secret("token", hook="PreSync")
    client.sync(
        "shop", [hook, deployment("web", "crash", pod={"secret": "token"})], history=5, skip_gate=["Deployment"]
    )
    client.sync("shop", [secret("login", {"password": "cannot connect to the database"})])
    result = client.rollback("shop", policy=QUICK)
    assert result.phase is Phase.FAILED
    assert "fatal: ***" in str(result) and "to the database" not in str(result)


def test_a_rollback_waits_for_a_running_hook_with_a_deadline_of_its_own(app, client, kube, namespace):
    client.sync("shop", [settings(1)], history=5)
    v2 = [settings(2), job("migrate", "hold", hook="Sync")]
    started = start_held(app, kube, v2, "--rollback-on-failure", "--timeout-for", "Job/migrate=3s")
    until_said(kube, started, "a hook of an earlier sync, is still running")
    assert live_release(kube, namespace) == "2"
    kube.release(namespace, "migrate")
    ending = started.wait()
    assert (ending.code, ending["rollback"]["phase"], live_release(kube, namespace)) == (1, "Succeeded", "1")


def test_a_rollback_kills_no_running_job_unless_it_is_named(client, kube, namespace):
    client.sync("shop", [settings(1)], history=5)
    migrate = job("migrate", "hold", pod={"secret": "login"})
    v2 = [settings(2), secret("login"), config_map("new"), migrate, job("stuck", "missing")]
    client.sync("shop", v2, skip_gate=["Job"])
    kube.until(lambda: "Running" in [pod["status"]["phase"] for pod in kube.list("v1", "Pod", namespace)])
    foretold = client.rollback("shop", dry_run=True)
    assert {each.object.name for each in foretold.resources if each.result == "Kept"} == {"migrate", "login"}

    result = client.rollback("shop")
    assert (result.phase, names(kube, namespace)) == (Phase.SUCCEEDED, ["settings"])
    assert [each["metadata"]["name"] for each in kube.list("batch/v1", "Job", namespace)] == ["migrate"]
    assert kube.get("v1", "Secret", namespace, "login")
    assert any("--allow-delete Job/migrate" in warning for warning in result.warnings)

    assert client.rollback("shop", 1, allow_delete=["Job/migrate"]).phase is Phase.SUCCEEDED
    assert (kube.list("batch/v1", "Job", namespace), kube.get("v1", "Secret", namespace, "login")) == ([], None)


def test_no_rollback_follows_ctrl_c_or_a_failed_validation_but_one_can_be_asked_for(app, client, kube, namespace):
    client.sync("shop", [settings(1)], history=5)
    invalid = client.sync("shop", [settings(2), config_map("Bad_Name")], rollback_on_failure=True)
    assert (invalid.step, invalid.rollback, len(phases(client))) == ("Validate", None, 1)

    started = app.start([settings(2), deployment("web", "unready")], "--rollback-on-failure")
    kube.until(lambda: kube.get("apps/v1", "Deployment", namespace, "web"))
    started.process.send_signal(SIGINT)
    ending = started.wait()
    assert (ending.code, live_release(kube, namespace)) == (130, "2")
    assert ending.warned("not rolled back", "interrupted")

    result = client.rollback("shop")
    assert any("revision 2 was interrupted" in warning for warning in result.warnings)
    assert (live_release(kube, namespace), kube.get("apps/v1", "Deployment", namespace, "web")) == ("1", None)
    assert phases(client)[1:] == [(2, Phase.TERMINATED, None), (3, Phase.SUCCEEDED, 1)]


def test_what_cannot_be_gone_back_to_is_refused_and_changes_nothing(client, kube, control_plane, namespace):
    def refused(words, call, *arguments, **flags):
        before = kube.get("v1", "ConfigMap", namespace, RECORD)
        with pytest.raises(HealthkitError, match=words):
            call("shop", *arguments, **flags)
        assert kube.get("v1", "ConfigMap", namespace, RECORD) == before

    client.sync("shop", [settings(0)], history=0)
    refused("keeps no history", client.rollback)
    client.sync("shop", [settings(1)], history=5)
    refused("no good revision before 1", client.rollback)
    (part,) = stored_parts(kube, namespace)
    client.sync("shop", [settings(2), BROKEN], policy=QUICK)
    refused("has no revision 7", client.rollback, 7)
    refused("Job/broken may never have run", client.rollback, 2)

    kube.delete("v1", "Secret", namespace, part)
    refused(f"revision 1 of shop is incomplete .Secret/{part} is missing", client.rollback)
    kube.create(secret(part, {"part": "something else"}), namespace)
    refused("revision 1 of shop is damaged", client.rollback)
    refused("revision 1 of shop is damaged", client.sync, [settings(3)], rollback_on_failure=True)
    assert live_release(kube, namespace) == "2"


def test_old_and_orphaned_parts_are_swept_and_no_other_secret(app, client, proxy, kube, namespace):
    def start():
        return app.start([settings(0)], "--history", "2", kubeconfig=proxy.kubeconfig)

    signal_at(proxy, "after", SIGKILL, start, path="/secrets$")
    hasten_lapse(kube, namespace)
    bystander = secret("backup", type="healthkit/revision")
    bystander["metadata"]["labels"] = {"healthkit/history": "shop"}
    kube.create(bystander, namespace)
    for number in (1, 2, 3):
        client.sync("shop", [settings(number)])
    assert [each.number for each in client.history("shop")] == [3, 4]
    assert [name.partition("-")[0] for name in stored_parts(kube, namespace)] == [
        "backup",
        f"{RECORD}.3",
        f"{RECORD}.4",
    ]

    client.sync("shop", [settings(4)], history=0)
    assert (client.history("shop"), stored_parts(kube, namespace)) == ([], ["backup"])
    assert kube.get("v1", "ConfigMap", namespace, RECORD)["data"]["version"] == "1"

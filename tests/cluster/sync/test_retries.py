from tests.cluster.sync.stage import live, story, until_running, until_said
from tests.manifests import config_map, job, manifest, secret


def test_after_all_retries_fail_presync_resources_still_exist_and_sync_fail_ran_once(app, kube, control_plane):
    login = secret("login", hook="PreSync", wave=-1, policy="BeforeHookCreation")
    migrate, seed = job("migrate", hook="PreSync"), job("seed", "exit-1", hook="Sync")
    ending = app.sync([login, migrate, seed, config_map("notice", hook="SyncFail")], "--retry", "1")
    assert (ending.code, ending["reason"]) == (1, "BackoffLimitExceeded")
    assert story(control_plane, app.namespace) == ["+login", "+migrate", "+seed", "-seed", "+seed", "+notice"]
    assert all(live(kube, app.namespace, each) for each in (login, migrate, seed))
    assert [each["status"] for each in ending["resources"]] == ["Healthy", "Healthy", "Degraded", "Healthy"]
    assert ending.warned("retry 1 of 1 in 2s")


def test_a_retry_reruns_only_the_hook_that_failed_and_can_succeed(app, kube, control_plane):
    hooks = [job("needy", hook="PreSync", pod={"secret": "login"}), job("slow", "hold", hook="PreSync")]
    hooks[0]["spec"]["template"]["spec"]["initContainers"] = [{"name": "wait", "image": "example.com/app:hold"}]
    sync = app.start([*hooks, config_map("notice", hook="SyncFail")], "--retry", "3", "--grace", "0s")
    until_running(kube, app.namespace, "slow")
    kube.release(app.namespace, "needy")
    until_said(kube, sync, "retry 1 of 3")
    kube.apply(secret("login"), app.namespace)
    kube.release(app.namespace, "needy")
    kube.release(app.namespace, "slow")
    assert sync.wait().succeeded()["phase"] == "Succeeded"
    assert story(control_plane, app.namespace) == ["+needy", "+slow", "-needy", "+needy"]


def test_the_deadline_covers_all_retries_and_sync_fail_has_time_of_its_own(app, kube):
    paused = job("paused", spec={"suspend": True})
    ending = app.sync([paused, job("notify", hook="SyncFail")], "--retry", "100", "--timeout", "4s")
    assert (ending.code, ending["phase"], ending["reason"]) == (3, "Failed", "DeadlineExceeded")
    assert not ending.warned("retry")
    assert ending.resource("Job", "notify")["status"] == "Healthy"


def test_a_retry_does_not_pass_on_the_status_from_before_the_first_attempt(app, kube):
    api_version = kube.install_crd("waves.example.com", "Relic", status_subresource=False)
    kube.apply(manifest(api_version, "Relic", "old", status={"phase": "Ready"}), app.namespace)
    flags = ("--require-status", "Relic/old", "--timeout-for", "Relic/old=0.5s", "--retry", "1")
    ending = app.sync([manifest(api_version, "Relic", "old", spec={"size": 2})], *flags)
    assert ending.code == 3
    assert "waiting for its controller to write a status" in ending["message"]
    assert ending.warned("retry 1 of 1")

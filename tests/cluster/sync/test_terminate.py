from healthkit.sync import sync
from tests.cluster.sync.runners import HELD, RECORD, kill, lease, names, start_held, stored_operation
from tests.manifests import config_map

WITH_SYNC_FAIL = [*HELD, config_map("failed", hook="SyncFail")]


def assert_nothing_runs(kube, namespace):
    assert names(kube, namespace, "Job") == []
    assert kube.list("v1", "Pod", namespace) == []
    assert lease(kube, namespace) is None


def test_a_live_runner_kills_its_hook_runs_no_other_and_exits_1(app, kube, namespace):
    runner = start_held(app, kube, WITH_SYNC_FAIL, "--retry", "3")
    assert app.run("terminate").succeeded()["phase"] == "Terminated"
    ending = runner.wait()
    assert (ending.code, ending["phase"], ending["reason"]) == (1, "Terminated", "Terminated")
    assert_nothing_runs(kube, namespace)
    assert names(kube, namespace) == []


def test_the_sync_of_a_dead_runner_is_ended_for_it_and_the_next_starts_afresh(app, kube, namespace):
    kill(start_held(app, kube, WITH_SYNC_FAIL), kube, namespace)
    assert app.run("terminate").succeeded()["phase"] == "Terminated"
    assert stored_operation(kube, namespace)["phase"] == "Terminated"
    assert_nothing_runs(kube, namespace)

    again = app.start(WITH_SYNC_FAIL)
    kube.release(namespace, "migrate")
    again.wait().succeeded()
    assert names(kube, namespace) == ["settings"]


def test_a_hook_that_an_ended_sync_left_running_is_killed(app, kube, namespace):
    manifests = [*HELD, {**HELD[0], "metadata": {**HELD[0]["metadata"], "name": "doomed"}}]
    runner = start_held(app, kube, manifests)
    kube.until(lambda: len(kube.list("v1", "Pod", namespace, fields="status.phase=Running")) == 2)
    kube.release(namespace, "doomed", exit_code=1)
    assert "Job/migrate is left running" in runner.wait().stderr
    assert "Job/migrate had not finished, and was deleted" in app.run("terminate").succeeded()["warnings"]
    assert names(kube, namespace, "Job") == ["doomed"]
    assert stored_operation(kube, namespace)["phase"] == "Failed"


def test_a_hook_that_cannot_be_killed_exits_1_and_can_be_tried_again(app, proxy, kube, namespace):
    kill(start_held(app, kube), kube, namespace)
    proxy.fail(403, method="DELETE", path="/jobs/")
    ending = app.run("terminate", kubeconfig=proxy.kubeconfig)
    assert (ending.code, ending["reason"]) == (1, "HookNotKilled")
    app.run("terminate").succeeded()
    assert_nothing_runs(kube, namespace)


def test_no_wave_begins_after_the_request(app, proxy, kube, namespace):
    def request_termination(_):
        annotations = {"healthkit/terminate": stored_operation(kube, namespace)["id"]}
        kube.patch("v1", "ConfigMap", namespace, RECORD, {"metadata": {"annotations": annotations}})

    proxy.after(request_termination, path="/configmaps/first$", write=True)
    ending = app.sync([config_map("first"), config_map("second", wave=1)], kubeconfig=proxy.kubeconfig)
    assert ending["phase"] == "Terminated"
    assert names(kube, namespace) == ["first"]


def test_with_nothing_running_nothing_changes(app, kube, control_plane, namespace):
    sync("shop", config_map("settings"), namespace=namespace, kubeconfig=control_plane.kubeconfig)
    record = kube.get("v1", "ConfigMap", namespace, RECORD)
    assert app.run("terminate").succeeded()["reason"] == "NotRunning"
    assert kube.get("v1", "ConfigMap", namespace, RECORD) == record


def test_an_unknown_app_is_bad_usage(app, control_plane, namespace):
    for started in [app.start([], command=command) for command in ("terminate", "status", "delete")]:
        ending = started.wait()
        assert ending.code == 2
        assert f'there is no app "shop" in the namespace "{namespace}"' in ending.stderr
    assert control_plane.writes(namespace) == []

import pytest

from tests.cluster.sync.stage import live, story, until_running
from tests.manifests import config_map, job

NO_TTL = {"ttlSecondsAfterFinished": 0}


@pytest.mark.parametrize("hook", ["Sync", None], ids=["hook", "ordinary"])
def test_jobs_with_a_ttl_of_zero_give_their_true_results_and_are_cleaned_up(app, kube, control_plane, hook):
    good, bad = job("good", hook=hook, spec=NO_TTL), job("bad", "exit-7", hook=hook, wave=1, spec=NO_TTL)
    ending = app.sync([good, bad])
    assert (ending.code, ending["reason"]) == (1, "BackoffLimitExceeded")
    assert [each["status"] for each in ending["resources"]] == ["Healthy", "Degraded"]
    assert "code 7" in ending["message"]
    kube.until(lambda: not kube.list("batch/v1", "Job", app.namespace))
    assert story(control_plane, app.namespace) == ["+good", "+bad"]


def test_a_running_hook_has_its_ttl_held_back_and_no_finalizer(app, kube):
    migrate = job("migrate", "hold", hook="PreSync", spec=NO_TTL)
    sync = app.start([migrate])
    running = kube.until(lambda: live(kube, app.namespace, migrate))
    assert "ttlSecondsAfterFinished" not in running["spec"]
    assert "finalizers" not in running["metadata"]
    kube.release(app.namespace, "migrate")
    sync.wait().succeeded()
    kube.until(lambda: not live(kube, app.namespace, migrate))


@pytest.mark.parametrize("propagation", ["Background", "Foreground"])
def test_a_hook_deleted_in_mid_run_ends_the_sync_at_once(app, kube, control_plane, propagation):
    sync = app.start([job("migrate", "hold", hook="PreSync"), config_map("settings")])
    until_running(kube, app.namespace, "migrate")
    kube.delete("batch/v1", "Job", app.namespace, "migrate", propagation=propagation)
    ending = sync.wait()
    assert (ending.code, ending["reason"]) == (1, "OutcomeUnknown")
    assert ending["message"].startswith("Job/migrate")
    assert story(control_plane, app.namespace) == ["+migrate"]


def test_a_sync_fail_hook_deleted_in_mid_run_ends_it_at_once_too(app, kube):
    sync = app.start([job("migrate", "exit-1", hook="PreSync"), job("notify", "hold", hook="SyncFail")])
    until_running(kube, app.namespace, "notify")
    kube.delete("batch/v1", "Job", app.namespace, "notify")
    ending = sync.wait()
    assert (ending.code, ending["reason"]) == (1, "BackoffLimitExceeded")
    assert ending.resource("Job", "notify")["reason"] == "OutcomeUnknown"
    assert ending.warned("Job/notify: it was deleted before it finished")


def test_a_hook_that_failed_is_reported_so_although_it_passed_as_sync_fail(app, kube):
    sync = app.start([job("both", "hold", hook="PreSync,SyncFail")])
    first = kube.until(lambda: kube.list("v1", "Pod", app.namespace)[0]["metadata"]["name"])
    kube.release(app.namespace, first, exit_code=1)
    (second,) = kube.until(
        lambda: {each["metadata"]["name"] for each in kube.list("v1", "Pod", app.namespace)} - {first}
    )
    kube.release(app.namespace, second)
    ending = sync.wait()
    assert (ending.code, ending.resource("Job", "both")["status"]) == (1, "Degraded")

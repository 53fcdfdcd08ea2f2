import pytest

from tests.unit.diagnosis.scenes import (
    IMAGE,
    CountingView,
    ago,
    causes,
    crashing,
    event,
    exited,
    found,
    is_stuck,
    pod,
    running,
    thing,
    waiting,
    workload,
)

MOUNTS = {
    "containers": [{"name": "app", "volumeMounts": [{"name": "login"}]}],
    "volumes": [{"name": "login", "secret": {"secretName": "db-login"}}],
}
NO_SECRET = 'MountVolume.SetUp failed for volume "login" : secret "db-login" not found'
OTHER_SECRET = thing("v1", "Secret", "other")


@pytest.mark.parametrize(
    ("state", "status"),
    [
        (exited(), {}),
        (running(1), {"restartCount": 1, "lastState": exited()}),
        (exited(), {"restartCount": 1, "lastState": exited()}),
        (waiting("CrashLoopBackOff"), {"restartCount": 1, "lastState": exited()}),
        (waiting("ContainerCreating"), {"restartCount": 1, "lastState": exited()}),
        (running(1), {"restartCount": 2, "lastState": exited(), "ready": True}),
        (running(200), {"restartCount": 5, "lastState": exited(lasted=200)}),
        (waiting("RunContainerError"), {"restartCount": 2, "lastState": exited(128, reason="StartError")}),
        (exited(0, reason="Completed"), {"restartCount": 2}),
    ],
)
def test_a_crash_loop_is_reported_at_every_point_of_its_cycle(state, status):
    owner = workload("ReplicaSet")
    assert found(owner, pod(state, owner=owner, **status)) == ["Pod/web-0 CrashLoop"]


@pytest.mark.parametrize(
    ("since", "restarts", "lasted"),
    [(60, 4, 2), (5, 9, 86400), (5, 1, 200)],
    ids=["outlived its last run", "after a day", "one crash"],
)
def test_a_container_that_starts_slowly_after_a_crash_is_not_in_a_loop(since, restarts, lasted):
    assert found(pod(running(since), restartCount=restarts, lastState=exited(lasted=lasted))) == ["Pod/web-0 NotReady"]


def test_a_container_that_is_meant_to_end_may():
    done = pod(exited(0), spec={"restartPolicy": "OnFailure"})
    assert found(done) == []
    starting = pod(waiting("PodInitializing"))
    starting["status"]["initContainerStatuses"] = [{"name": "setup", "state": exited(0)}]
    assert found(starting) == []
    starting["status"]["initContainerStatuses"][0]["state"] = exited(2)
    assert 'init container "setup" exited with code 2' in causes(starting)[0].message


def test_a_log_tail_is_short_and_from_the_run_that_crashed():
    view = CountingView([], log="".join(f"line {number} {'x' * 5000}\n" for number in range(50)))
    (cause,) = causes(crashing(), view=view)
    assert "line 49" in cause.log and "line 44" not in cause.log
    assert len(cause.log) < 1200
    assert ("log", True) in view.reads


def test_a_liveness_probe_that_kills_is_named():
    victim = crashing()
    probe = event(victim, "Unhealthy", "Liveness probe failed: connection refused", count=6)
    kill = event(victim, "Killing", "Container app failed liveness probe, will be restarted", type="Normal")
    assert "Liveness probe failed: connection refused (Unhealthy ×6" in causes(victim, probe, kill)[0].message


def test_a_probe_failure_of_an_earlier_run_is_not_quoted():
    restarted = pod(running(10), restartCount=1)
    assert found(restarted, event(restarted, "Unhealthy", "Readiness probe failed", age=60)) == ["Pod/web-0 NotReady"]


@pytest.mark.parametrize("reason", ["ErrImagePull", "ImagePullBackOff"])
def test_a_failed_pull_quotes_the_registry_whichever_way_the_status_swings(reason):
    stuck = pod(waiting(reason, "Back-off pulling image"), spec={"imagePullSecrets": [{"name": "registry"}]})
    attempt = event(stuck, "Failed", f'Failed to pull image "{IMAGE}": 401 Unauthorized')
    (cause,) = causes(stuck, attempt, OTHER_SECRET)
    assert (cause.reason, cause.terminal) == ("ImagePullFailed", False)
    assert "401 Unauthorized" in cause.message and 'Secret "registry" does not exist' in cause.message


def test_an_invalid_image_is_not_terminal_once_it_has_been_edited():
    assert causes(pod(waiting("InvalidImageName")))[0].terminal
    assert not causes(pod(waiting("InvalidImageName"), image="Not An Image"))[0].terminal


def test_a_missing_secret_reads_with_its_events_count():
    stuck = pod(waiting("ContainerCreating"), spec=MOUNTS)
    (cause,) = causes(stuck, event(stuck, "FailedMount", NO_SECRET, count=9, firstTimestamp=ago(121)))
    assert cause.message == 'cannot start: Secret "db-login" does not exist (FailedMount ×9, for 2m)'
    assert cause.certain


def test_a_mount_failure_that_no_longer_holds_is_ignored():
    starting = pod(waiting("ContainerCreating"), spec=MOUNTS)
    failure = event(starting, "FailedMount", NO_SECRET, age=9)
    assert is_stuck(starting, failure)
    assert found(starting, failure, thing("v1", "Secret", "db-login")) == []
    assert found(starting, failure, event(starting, "Pulling", "Pulling", type="Normal")) == ["Pod/web-0 PullingImage"]
    assert found(starting, event(starting, "FailedMount", NO_SECRET, uid="an-earlier-pod")) == []


def test_a_dump_without_secrets_does_not_prove_one_missing():
    starting = pod(waiting("ContainerCreating"), spec=MOUNTS)
    assert found(starting) == []
    assert found(starting, thing("v1", "Secret", "other", metadata={"namespace": "elsewhere"})) == []
    assert found(starting, OTHER_SECRET) == ["Pod/web-0 SecretNotFound"]


@pytest.mark.parametrize(
    "spec",
    [
        {"volumes": MOUNTS["volumes"]},
        MOUNTS | {"volumes": [{"name": "login", "secret": {"secretName": "db-login", "optional": True}}]},
        {"containers": [{"name": "app", "envFrom": [{"secretRef": {"name": "db-login"}}]}]},
    ],
    ids=["not mounted", "optional", "not needed yet"],
)
def test_a_secret_that_the_kubelet_is_not_waiting_for_is_no_reason_to_give_up(spec):
    assert not is_stuck(pod(waiting("ContainerCreating"), spec=spec), OTHER_SECRET)


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ("container has runAsNonRoot and image will run as root", "ContainerConfigError"),
        ("failed to sync secret cache: timed out waiting for the condition", "ContainerNotStarted"),
    ],
)
def test_a_wrong_configuration_is_told_from_a_slow_node(message, reason):
    assert found(pod(waiting("CreateContainerConfigError", message))) == [f"Pod/web-0 {reason}"]


@pytest.mark.parametrize(
    ("said", "reason"), [("FailedAttachVolume", "MountFailed"), ("FailedCreatePodSandBox", "SandboxFailed")]
)
def test_trouble_on_the_node_is_quoted(said, reason):
    starting = pod(waiting("ContainerCreating"))
    (cause,) = causes(starting, event(starting, said, "no room"))
    assert (cause.reason, cause.message) == (reason, f"cannot start: no room ({said})")


def test_a_closed_readiness_gate_is_named():
    held = pod(running(60), ready=True, spec={"readinessGates": [{"conditionType": "example.com/registered"}]})
    held["status"]["conditions"][0]["status"] = "False"
    assert 'readiness gate "example.com/registered"' in causes(held)[0].message


@pytest.mark.parametrize(
    ("said", "reason"), [("FailedMapVolume", "MountFailed"), ("FailedPrepareDynamicResources", "DeviceNotPrepared")]
)
def test_a_block_volume_or_a_device_that_is_not_ready_is_named(said, reason):
    starting = pod(waiting("ContainerCreating"))
    assert found(starting, event(starting, said, "no driver")) == [f"Pod/web-0 {reason}"]


def test_an_old_kill_by_a_probe_is_not_blamed_for_a_later_crash():
    victim = crashing()
    kill = event(victim, "Killing", "Container app failed liveness probe, will be restarted", type="Normal", age=5000)
    assert causes(victim, kill)[0].message.startswith('container "app" exited with code 1')


@pytest.mark.parametrize(("last", "reason"), [("Pulling", "PullingImage"), ("BackOff", "ImagePullFailed")])
def test_the_newest_event_tells_whether_a_failed_pull_is_being_tried_again(last, reason):
    stuck = pod(waiting("ImagePullBackOff"))
    said = {"Failed": "Failed to pull", "Pulling": "Pulling", "BackOff": "Back-off pulling"}
    events = [event(stuck, each, f'{said[each]} image "{IMAGE}"', age=1 if each == last else 9) for each in said]
    assert found(stuck, *events) == [f"Pod/web-0 {reason}"]

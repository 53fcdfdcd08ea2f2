"""Containers with no readiness probe, which are Ready between their crashes."""

import pytest

from tests.cluster.sync.stage import live
from tests.manifests import config_map, workload

LATER = config_map("later", wave=1)


def without_probe(kind, tag):
    return workload(kind, "web", tag, pod={"probe": False})


@pytest.mark.parametrize(
    ("kind", "tag", "reason"),
    [
        ("Deployment", "crash-after-0.5", "CrashLoop"),
        ("StatefulSet", "oom-after-0.5", "OOMKilled"),
    ],
)
def test_a_crash_loop_fails_the_sync(app, kube, kind, tag, reason):
    ending = app.sync([without_probe(kind, tag), LATER], "--grace", "1s")
    assert (ending.code, ending["reason"]) == (1, reason), ending.stderr
    assert ending.resource(kind, "web")["causes"][0]["object"]["kind"] == "Pod"
    assert not live(kube, app.namespace, LATER)


def test_a_pod_that_crashes_twice_passes_in_its_third_run(app, kube):
    app.sync([without_probe("Deployment", "crash-after-0.3-times-2"), LATER]).succeeded()
    (pod,) = kube.list("v1", "Pod", app.namespace)
    (status,) = pod["status"]["containerStatuses"]
    assert (status["restartCount"], status["ready"]) == (2, True)
    assert live(kube, app.namespace, LATER)["metadata"]["creationTimestamp"] > status["state"]["running"]["startedAt"]

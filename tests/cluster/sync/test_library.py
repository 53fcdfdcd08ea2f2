import copy
import gc
import json
import os
import subprocess
import sys
import threading
import warnings
from pathlib import Path

import pytest
import yaml

from healthkit import HealthkitError
from healthkit.sync import Phase, sync
from tests.cluster.sync.runners import HELD, jobs_created, lease, names
from tests.manifests import config_map, deployment, job

EXAMPLES = Path(__file__).parents[3] / "examples/library"


@pytest.fixture
def sync_shop(control_plane, namespace):
    def run(manifests, **options):
        return sync("shop", manifests, namespace=namespace, kubeconfig=control_plane.kubeconfig, **options)

    return run


@pytest.fixture
def example(control_plane, tmp_path):
    def run(script, *arguments, manifests):
        (tmp_path / "app.json").write_text(json.dumps(manifests))
        tools = Path(control_plane.bin("kubectl")).parent
        environment = {
            "HOME": str(tmp_path),
            "KUBECONFIG": str(control_plane.kubeconfig),
            "PATH": str(tools),
            "GRACE": "2",
        }
        command = [sys.executable, EXAMPLES / script, *arguments, tmp_path / "app.json"]
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=90)

    return run


def test_the_example_sync_reports_its_progress(example, namespace):
    ended = example("run_sync.py", "shop", namespace, manifests=[deployment("web", wave=1), config_map("settings")])
    assert ended.returncode == 0, ended.stderr
    lines = ended.stdout.splitlines()
    assert lines.index("Sync, wave 0: ConfigMap/settings is Healthy") < lines.index(
        "Sync, wave 1: Deployment/web is Healthy"
    )
    assert lines[-1].startswith("Succeeded")


def test_the_example_engine_passes_a_wave_and_stops_at_one_that_fails(example, kube, namespace):
    manifests = [config_map("never", hook="PostSync"), job("check-", "exit-1", hook="Sync", wave=1), deployment("web")]
    ended = example("own_engine.py", namespace, manifests=manifests)
    assert ended.returncode == 1
    passed, failed = ended.stdout.splitlines()
    assert passed == "Sync, wave 0: pass"
    assert failed.startswith("Sync, wave 1: fail BackoffLimitExceeded Job/check-")
    assert kube.get("v1", "ConfigMap", namespace, "never") is None


def test_the_example_engine_fails_a_crash_loop_with_its_cause(example, namespace):
    ended = example("own_engine.py", namespace, manifests=[deployment("web", "crash", pod={"probe": False})])
    assert ended.returncode == 1
    assert ended.stdout.startswith("Sync, wave 0: fail CrashLoop Deployment/web: ")
    assert "Pod/web-" in ended.stdout and "exited with code 1" in ended.stdout


def test_a_sync_leaves_no_thread_or_socket_and_the_callers_dicts_as_they_were(sync_shop):
    manifests = [job("migrate-", hook="PreSync", spec={"ttlSecondsAfterFinished": 9}), *map(deployment, "ab")]
    untouched, threads = copy.deepcopy(manifests), set(threading.enumerate())
    gc.collect()
    descriptors = set(os.listdir("/dev/fd"))  # noqa: PTH208
    with warnings.catch_warnings(record=True, action="always", category=ResourceWarning) as unclosed:
        result = sync_shop(manifests)
        assert set(threading.enumerate()) <= threads
        assert len(os.listdir("/dev/fd")) <= len(descriptors)  # noqa: PTH208
    assert result.phase is Phase.SUCCEEDED
    assert unclosed == []
    assert manifests == untouched


def test_stop_ends_a_sync_so_that_the_next_call_resumes(sync_shop, kube, control_plane, namespace):
    stop = threading.Event()
    stopped = sync_shop(HELD, stop=stop, on_progress=lambda now: now.resources and stop.set())
    assert (stopped.phase, stopped.reason, lease(kube, namespace)) == (Phase.RUNNING, "Interrupted", None)
    kube.release(namespace, "migrate")
    assert sync_shop(HELD).phase is Phase.SUCCEEDED
    assert jobs_created(control_plane, namespace) == ["migrate"]


def test_a_callback_that_raises_does_not_abandon_the_sync(sync_shop, kube, namespace, caplog):
    assert sync_shop(config_map("settings"), on_progress=lambda _: 1 / 0).phase is Phase.SUCCEEDED
    assert names(kube, namespace) == ["settings"]
    assert "ZeroDivisionError" in caplog.text


def test_what_a_yaml_loader_gives_is_taken_as_kubernetes_would(sync_shop, kube, namespace):
    item = "{apiVersion: v1, kind: ConfigMap, metadata: {name: dates}, data: {day: 2024-05-01, 80: http}}"
    sync_shop(yaml.safe_load_all(f"---\n---\n{{apiVersion: v1, kind: List, items: [{item}]}}"))
    assert kube.get("v1", "ConfigMap", namespace, "dates")["data"] == {"day": "2024-05-01", "80": "http"}


@pytest.mark.parametrize(
    ("manifests", "cause"),
    [([], "no objects"), ({"apiVersion": "v1"}, "no `kind`"), (config_map("raw", {"key": b"value"}), "type bytes")],
)
def test_bad_input_raises_and_changes_nothing(sync_shop, control_plane, namespace, manifests, cause):
    with pytest.raises(HealthkitError, match=cause):
        sync_shop(manifests)
    assert control_plane.writes(namespace) == []

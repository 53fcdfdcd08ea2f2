"""Commands whose input never ends, or whose output nobody reads."""

import json
import os
import subprocess
from contextlib import suppress
from signal import SIGTERM

import pytest

from tests.cluster.sync.runners import HELD, lease, names, stored_operation
from tests.manifests import config_map


@pytest.fixture
def full_pipe():
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    with suppress(BlockingIOError):
        while True:
            os.write(writing, bytes(4096))
    os.set_blocking(writing, True)
    yield writing
    os.close(reading)
    os.close(writing)


@pytest.fixture
def start(healthkit, namespace, tmp_path):
    def start(manifests, timeout, **streams):
        (path := tmp_path / "app.json").write_text(json.dumps(manifests))
        return healthkit.start("sync", "shop", "-n", namespace, "-f", path, "--timeout", timeout, "-v", **streams)

    return start


def test_a_sync_succeeds_although_nobody_reads_stderr(start, full_pipe, kube, namespace):
    process = start([config_map("settings")], "10m", stderr=full_pipe)
    assert ("succeeded" in process.communicate(timeout=60)[0], process.returncode) == (True, 0)
    assert (names(kube, namespace), lease(kube, namespace)) == (["settings"], None)


def test_the_deadline_ends_a_sync_whose_output_nobody_reads(start, full_pipe, kube, namespace):
    assert start(HELD, "3s", stdout=full_pipe, stderr=full_pipe).wait(60) == 3
    assert lease(kube, namespace) is None


def test_sigterm_ends_a_sync_whose_output_nobody_reads(start, full_pipe, kube, namespace):
    process = start(HELD, "10m", stdout=full_pipe, stderr=full_pipe)
    kube.until(lambda: stored_operation(kube, namespace), timeout=60)
    process.send_signal(SIGTERM)
    assert (process.wait(60), lease(kube, namespace)) == (130, None)


def test_the_deadline_ends_a_sync_whose_stdin_stays_open(healthkit, control_plane, namespace):
    process = healthkit.start("sync", "shop", "-n", namespace, "-f", "-", "--timeout", "0.5s", stdin=subprocess.PIPE)
    with process.stdin:
        print(json.dumps(config_map("settings")), file=process.stdin, flush=True)
        assert process.wait(60) == 2
    assert "<stdin>: still open" in process.stderr.read()
    assert control_plane.writes(namespace) == []

"""Plays many scenarios at once on one guest. Each test reports how its own scenario ended."""

import contextlib
import functools
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.cluster.conftest import WORKLOADS
from tests.cluster.harness.command_line import CommandLine
from tests.cluster.harness.control_plane import ControlPlane, running
from tests.cluster.harness.kube import until
from tests.replay.recording import RECORDINGS

from . import disk, guest, registry
from .recorder import Recorder
from .scene import WAIT_SECONDS, Scene


def pytest_addoption(parser):
    parser.addoption("--at-once", type=int, metavar="N", help="play at most this many scenarios at a time")
    parser.addoption("--record", action="store_true", help="save each scenario that passes, for the replay tests")
    parser.addoption("--record-to", type=Path, default=RECORDINGS, metavar="FOLDER", help="where --record saves")


@pytest.fixture(scope="session")
def control_plane(tmp_path_factory):
    # The guest can reach whatever this process can, and its kubelet asks for no credentials.
    if Path("/proc/net/route").read_text().splitlines()[1:]:
        pytest.exit("these tests need a network namespace with only loopback: run scripts/test-node", 2)
    with running(tmp_path_factory.getbasetemp() / "cluster", node=False, heartbeats=True) as folder:
        yield ControlPlane(folder)
    # Every process is killed when pytest ends, so let the supervisor remove etcd's data first.
    until(lambda: not (folder / "kubeconfig").exists())


@pytest.fixture(scope="session")
def node(control_plane):
    files = disk.folder()
    with registry.serving((files / "layer.tar").read_bytes()), guest.booted(files, control_plane) as booted:
        yield booted


@pytest.fixture(scope="session")
def outcome(request, control_plane, node, tmp_path_factory):
    """Gives a scenario's future. The first call for a group starts all the selected scenarios of that group."""
    options, base, kube = request.config.option, tmp_path_factory.getbasetemp(), control_plane.kube
    selected = [item.callspec.params["scenario"] for item in request.session.items if "outcome" in item.fixturenames]
    recorder = options.record and Recorder(control_plane.client())

    def play(scenario):
        name, folder = scenario.name, base / scenario.name
        folder.mkdir()
        kube.create_namespace(name)
        scene = Scene(name, control_plane, node, healthkit, folder, recording=options.record)
        try:
            scenario.play(scene)
            if recorder and (RECORDINGS / f"{name}.jsonl.gz").exists():
                options.record_to.mkdir(parents=True, exist_ok=True)
                recorder.save(name, scene.began, options.record_to)
        finally:
            for api_version, kind in WORKLOADS:
                kube.request("DELETE", kube.path(api_version, kind, name), {"propagationPolicy": "Background"})

    @functools.cache
    def start(group):
        until(lambda: time.sleep(0.5) or not kube.list("v1", "Pod"), WAIT_SECONDS)
        pool = ThreadPoolExecutor(min(group.at_once, options.at_once or group.at_once))
        stack.callback(pool.shutdown, wait=False, cancel_futures=True)
        return {each: pool.submit(play, each) for each in selected if each.group == group}

    with contextlib.ExitStack() as stack:
        healthkit = CommandLine(control_plane.kubeconfig, tmp_path_factory.mktemp("home"))
        stack.callback(healthkit.close)
        if recorder:
            stack.callback(recorder.close)
        yield lambda scenario: start(scenario.group)[scenario]

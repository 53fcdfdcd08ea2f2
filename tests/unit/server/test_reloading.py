import contextlib
import shutil
import threading

import pytest

from healthkit import Evaluator
from healthkit.server import reloading
from tests.cluster.harness.kube import until

KEY = "resource.customizations.health.example.com_"


@contextlib.contextmanager
def following(path):
    """Yields the files, and a function that gives a Widget's status by the checks in use."""
    files, stop = reloading.CheckFiles([path], lambda: Evaluator([path])), threading.Event()
    used = [Evaluator([path])]
    thread = threading.Thread(target=files.follow, args=(used[0], used.append, lambda note: None, stop))
    thread.start()
    try:
        yield files, lambda: used[-1].evaluate({"apiVersion": "example.com/v1", "kind": "Widget"}).status
    finally:
        stop.set()
        thread.join()


@pytest.fixture(autouse=True)
def quickly(monkeypatch):
    monkeypatch.setattr(reloading, "_POLL_SECONDS", 0.01)
    monkeypatch.setattr(reloading, "_SETTLE_SECONDS", 0.02)


def mount(folder, version, files):
    """As the kubelet updates a ConfigMap's volume: it writes a new folder, and swaps the link `..data`."""
    (folder / f"..{version}").mkdir()
    for name, text in files.items():
        (folder / f"..{version}" / name).write_text(text)
    (folder / "..next").symlink_to(f"..{version}")
    (folder / "..next").rename(folder / "..data")
    for name in files:
        if not (folder / name).is_symlink():
            (folder / name).symlink_to(f"..data/{name}")


@pytest.mark.filterwarnings("ignore::healthkit.model.errors.CheckWarning")
def test_a_mounted_config_map_reloads_unless_the_edit_breaks_one_of_its_scripts(tmp_path):
    def edit(version, code):
        mount(tmp_path, version, {f"{KEY}Widget": code, f"{KEY}Sound": "return {}", f"{KEY}LongBroken": "return ("})

    edit(1, 'return {status = "Degraded" }')
    with following(tmp_path) as (files, status):
        edit(2, 'return {status = "Suspended"}')
        until(lambda: status() == "Suspended")
        edit(3, "return (")
        assert "example.com_Widget" in until(lambda: files.error)
        assert status() == "Suspended"


def test_a_folder_that_goes_and_comes_back_loses_no_checks_meanwhile(tmp_path):
    folder = tmp_path / "checks" / "example.com" / "Widget"
    folder.mkdir(parents=True)
    (folder / "health.lua").write_text('return {status = "Degraded"}')
    with following(tmp_path / "checks") as (files, status):
        shutil.rmtree(tmp_path / "checks")
        until(lambda: "no such file" in files.error)
        assert status() == "Degraded"
        folder.mkdir(parents=True)
        (folder / "health.lua").write_text('return {status = "Suspended"}')
        until(lambda: (status(), files.error) == ("Suspended", ""))

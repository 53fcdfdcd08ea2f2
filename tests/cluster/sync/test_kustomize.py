import json
import os
from pathlib import Path

from tests.cluster.sync.applying import results
from tests.manifests import config_map


def test_an_overlay_is_built_by_kubectl_and_a_broken_one_changes_nothing(app, control_plane, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(control_plane.bin('kubectl')).parent}:{os.environ['PATH']}")
    base, overlay = tmp_path / "base", tmp_path / "my overlay"
    for folder, text in {base: "resources: [a.json]", overlay: "resources: [../base]\nnamePrefix: prod-"}.items():
        folder.mkdir()
        (folder / "kustomization.yaml").write_text(text)
    (base / "a.json").write_text(json.dumps(config_map("settings")))
    ending = app.sync([config_map("extra")], "-k", overlay, "--prune").succeeded()
    assert list(results(ending)) == ["extra", "prod-settings"]

    written = control_plane.writes(app.namespace)
    for text, cause in [("resources: [gone.json]", "gone.json"), ("resources: []\nnamePrefix: a", "no objects")]:
        (base / "kustomization.yaml").write_text(text)
        ending = app.sync([config_map("extra")], "-k", overlay, "--prune")
        assert (ending.code, cause in ending.stderr) == (2, True), ending.stderr
    assert control_plane.writes(app.namespace) == written

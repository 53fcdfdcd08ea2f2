import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from healthkit import Evaluator
from healthkit.kit.yaml_out import to_yaml
from healthkit.manifests.yaml import load_documents
from tests.unit.checks.support import WIDGET, resource, write

NASTY = 'a"]] .. error("x") --\n\\ é: {y}'


@pytest.fixture
def new(cli, tmp_path):
    def scaffold(*objects):
        return cli("new", "-f", write(tmp_path, {"in.json": json.dumps(objects)}) / "in.json")

    return scaffold


@pytest.mark.parametrize(
    ("status", "expected"),
    [
        (None, "Progressing"),
        ({"conditions": [{"type": "Ready", "status": "True", "observedGeneration": 1}]}, "Healthy"),
        ({"conditions": [{"type": "Ready", "status": "False", "message": NASTY}]}, "Progressing"),
        ({"conditions": [{"type": NASTY, "status": "True"}]}, "Healthy"),
        ({"phase": "running", "observedGeneration": 1}, "Healthy"),
        ({"state": NASTY}, "Progressing"),
        ({"phase": "Failed"}, "Degraded"),
    ],
)
def test_the_scaffold_fits_the_object_and_passes_its_own_cases_without_a_warning(new, cli, status, expected):
    widget = resource(metadata={"name": "w", "generation": 1}, status=status)
    assert new(widget).code == 0
    result = cli("test", "customizations")
    assert (result.out, result.err) == ("2 passed, 0 failed\n", "")
    assert Evaluator(["customizations"]).evaluate(widget).status == expected


def test_a_case_keeps_no_secret_and_no_bookkeeping(new, tmp_path):
    metadata = {"name": "s", "managedFields": [{"manager": "hunter2"}], "annotations": {"copy": "hunter2"}}
    assert new(resource("Secret", metadata=metadata, data={"a": "hunter2"}, stringData={"a": "hunter2"})).code == 0
    annotations = {"kubectl.kubernetes.io/last-applied-configuration": "hunter2", "team": "shop"}
    assert new(resource(metadata={"annotations": annotations})).code == 0
    written = "".join(path.read_text() for path in (tmp_path / "customizations").rglob("*.yaml"))
    assert "hunter2" not in written
    assert "team: shop" in written


@pytest.mark.parametrize("name", ["health.lua", "health.yaml", "health_test.yaml", "testdata/example.yaml"])
def test_nothing_is_written_if_a_file_is_there_already(new, tmp_path, name):
    folder = write(tmp_path / "customizations" / WIDGET, {name: "mine"})
    result = new(resource())
    assert (result.code, "exists already" in result.err) == (2, True)
    assert [path.read_text() for path in folder.rglob("*") if path.is_file()] == ["mine"]


@pytest.mark.parametrize("kind", ["../Widget", "a/../../b.io/Widget", "acme.example.com/..", "_.io/Widget", "Widget"])
def test_a_name_that_is_no_kind_cannot_choose_the_folder(new, tmp_path, kind):
    assert new(resource(kind)).code == 2
    assert [path.name for path in tmp_path.iterdir()] == ["in.json"]


def test_objects_of_several_kinds_are_refused(new):
    assert f"the input has 2: {WIDGET}, Pod" in new(resource(), resource("Pod")).err


@settings(max_examples=200)
@given(st.text() | st.sampled_from(["y", "N", "1e3", "0o10", "089", "=", "<<", "~", "a\n b \n", "a\x85b", "a\n...\nb"]))
def test_any_text_survives_being_written_as_yaml(text):
    assert load_documents(to_yaml({"k": text, text: 1}), "out.yaml") == [{"k": text, text: 1}]

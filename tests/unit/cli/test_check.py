import json
import os
from pathlib import Path

import pytest

from healthkit.cli import main

DUMP = str(Path(__file__).parents[3] / "examples" / "dump.yaml")
ECHO = "return {status = obj.spec.status, message = obj.spec.message}"


def widget(status, message="", **metadata):
    spec = {"status": status, "message": message}
    return {"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "w", **metadata}, "spec": spec}


def script_folder(folder, code):
    (folder / "example.com" / "Widget").mkdir(parents=True)
    (folder / "example.com" / "Widget" / "health.lua").write_text(code)
    return str(folder)


@pytest.fixture
def check(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("HEALTHKIT_CUSTOMIZATIONS", script_folder(tmp_path / "echo", ECHO))

    def check(objects, *args):
        (tmp_path / "objects.json").write_text(json.dumps(objects))
        with pytest.raises(SystemExit) as stop:
            main(["check", "-f", str(tmp_path / "objects.json"), *args])
        return stop.value.code, *capsys.readouterr()

    return check


def entries(result):
    return json.loads(result[1])["resources"]


@pytest.mark.parametrize(
    ("status", "code"),
    [("Healthy", 0), ("Suspended", 0), ("Progressing", 3), ("Missing", 1), ("Degraded", 1), ("Unknown", 1)],
)
def test_the_worst_status_sets_the_exit_code(check, status, code):
    result = check([widget("Healthy"), widget(status)], "-o", "json")
    assert (result[0], json.loads(result[1])["status"]) == (code, status)


@pytest.mark.parametrize("annotation", [{"helm.sh/hook": "test"}, {"argocd.argoproj.io/ignore-healthcheck": "true"}])
def test_hooks_and_ignored_objects_are_shown_but_not_counted(check, annotation):
    code, out, _ = check([widget("Healthy"), widget("Degraded", annotations=annotation)])
    assert code == 0
    assert "Healthy: 2 objects (1 Degraded, 1 Healthy); 1 not counted" in out


def test_json_has_exactly_the_documented_keys(check, tmp_path):
    document = json.loads(check([widget("Healthy", "fine", namespace="shop")], "-o", "json")[1])
    assert document == {
        "version": 1,
        "status": "Healthy",
        "resources": [
            {"apiVersion": "example.com/v1", "kind": "Widget", "namespace": "shop", "name": "w", "status": "Healthy"}
            | {"reason": "", "message": "fine", "terminal": False, "blocking": True, "causes": []}
            | {"hint": "", "link": "", "severity": None}
            | {"source": str(tmp_path / "echo/example.com/Widget/health.lua")}
        ],
    }


def test_the_example_dump_follows_earlier_files_in_order(check):
    found = [(entry["name"], entry["status"]) for entry in entries(check([widget("Healthy")], "-f", DUMP, "-ojson"))]
    assert found[:3] == [("w", "Healthy"), ("web", "Healthy"), ("cart", "Progressing")]
    assert found[-2:] == [("migrate", "Degraded"), ("report", "Suspended")]


def test_a_pipe_gets_one_plain_line_for_each_object(check):
    out = check([widget("Degraded", "[red]a\nb\x1b[2J\u202e", name="x\ud800"), widget("Healthy", namespace="shop")])[1]
    assert out.splitlines()[:3] == [
        "NAMESPACE  NAME            STATUS    MESSAGE",
        r"-          Widget/x\ud800  Degraded  [red]a\nb\x1b[2J\u202e",
        "shop       Widget/w        Healthy",
    ]


def test_the_namespace_flag_is_only_a_default_for_namespaced_kinds(check):
    objects = [widget("Healthy"), widget("Healthy", namespace="own"), {"apiVersion": "v1", "kind": "Namespace"}]
    assert [entry["namespace"] for entry in entries(check(objects, "-n", "shop", "-ojson"))] == ["shop", "own", ""]


@pytest.mark.parametrize(("api_version", "kind"), [("networking.k8s.io/v1", "Ingress"), ("v1", "Service")])
def test_address_optional_settles_what_has_no_address(check, api_version, kind):
    objects = [{"apiVersion": api_version, "kind": kind, "spec": {"type": "LoadBalancer"}}]
    assert (check(objects)[0], check(objects, "--address-optional")[0]) == (3, 0)


def test_a_flag_outranks_the_paths_in_the_environment(check, tmp_path, monkeypatch):
    one, two, flag = (script_folder(tmp_path / n, f"return {{status='Healthy', message='{n}'}}") for n in "123")
    monkeypatch.setenv("HEALTHKIT_CUSTOMIZATIONS", os.pathsep.join([one, "", two]))
    assert entries(check([widget("Healthy")], "-ojson"))[0]["message"] == "2"
    assert entries(check([widget("Healthy")], "-ojson", "-c", flag))[0]["message"] == "3"


def test_a_plugin_warning_goes_to_stderr_once(check, recwarn):
    code, _, err = check([widget("Healthy")], "--disable-plugin", "absent")
    assert (code, len(err.splitlines()), len(recwarn)) == (0, 1, 0)
    assert err.startswith("warning: there is no plugin absent")


def test_skipped_files_are_listed_on_stderr(check, tmp_path):
    code, _, err = check([widget("Healthy")], "-f", str(tmp_path / "echo"))
    assert code == 0
    assert err == f"skipped {tmp_path}/echo/example.com/Widget/health.lua: not a YAML or JSON file\n"


def test_no_objects_is_an_error(check, tmp_path):
    assert check([]) == (2, "", f"error: no objects in {tmp_path}/objects.json\n")


def test_bad_input_prints_no_partial_result(check, tmp_path):
    message = f"error: {tmp_path}/objects.json:1: item 2: the object has no `kind`\n"
    assert check([widget("Healthy"), {}], "-o", "json") == (2, "", message)


def test_every_public_fixture_gets_a_verdict(check, corpus):
    code, out, _ = check([], "-f", str(corpus / "argo-cd"), "-o", "json")
    assert code == 1
    assert len(json.loads(out)["resources"]) >= len((corpus / "argo-cd/expected.tsv").read_text().splitlines()) - 1


def test_the_check_of_any_kind_can_heed_address_optional(check, tmp_path):
    script = tmp_path / "acme.example.com" / "Tunnel" / "health.lua"
    script.parent.mkdir(parents=True)
    script.write_text('return {status = (obj.metadata.annotations or {})["healthkit/address"] and "Healthy" or nil}')
    objects = [{"apiVersion": "acme.example.com/v1", "kind": "Tunnel", "metadata": {"name": "t"}}]
    assert [check(objects, "-c", str(script), *flag)[0] for flag in ([], ["--address-optional"])] == [3, 0]


@pytest.mark.parametrize(
    ("group", "kind"), [("resource.k8s.io", "DeviceTaintRule"), ("storagemigration.k8s.io", "StorageVersionMigration")]
)
def test_a_newer_cluster_scoped_kind_gets_no_namespace(check, group, kind):
    (entry,) = entries(check([{"apiVersion": f"{group}/v1beta1", "kind": kind}], "-n", "shop", "-ojson"))
    assert entry["namespace"] == ""

import json

import pytest
import yaml

from healthkit import Evaluator, InputError, Status
from healthkit.checks.evaluator import registry_of
from healthkit.checks.patterns import matches, overlap
from healthkit.model.errors import CheckWarning
from tests.unit.checks.support import WIDGET, config_map, resource, says, write

KEY = "resource.customizations.health.acme.example.com_Widget"
BOTH_STYLES = """\
kind: ConfigMap
metadata: {name: argocd-cm}
data:
  resource.customizations.health.acme.example.com_Widget: |
    local hs = {}
    return obj.nope.nope
  resource.customizations: |
    acme.example.com/Gadget:
      health.lua: |
        local hs = {}
        if if
"""


def message_from(customization, kind=WIDGET):
    return Evaluator([customization]).evaluate(resource(kind)).message


@pytest.mark.parametrize("part", ["", "acme.example.com", WIDGET, f"{WIDGET}/health.lua"])
def test_any_part_of_a_tree_can_be_named(tmp_path, part):
    assert message_from(write(tmp_path, {f"{WIDGET}/health.lua": says("mine")}) / part) == "mine"


def test_a_kinds_folder_works_from_inside_it(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {f"{WIDGET}/health.lua": says("mine")}) / WIDGET)
    assert message_from(".") == message_from("health.lua") == "mine"


def test_a_core_kind_has_no_group_folder_even_in_a_tree_with_a_dotted_name(tmp_path):
    tree = write(tmp_path / "my.checks", {"Service/health.lua": says("core"), f"{WIDGET}/health.lua": says("")})
    assert message_from(tree, "Service") == "core"


def test_a_groups_service_is_not_taken_for_the_core_one(tmp_path):
    group = write(tmp_path / "serving.example.com", {"Service/health.lua": says("mine")})
    assert message_from(group, "serving.example.com/Service") == "mine"
    assert message_from(group, "Service") != "mine"


def test_argo_cds_actions_and_fixtures_beside_a_check_are_left_alone(tmp_path):
    names = (f"{WIDGET}/actions/discovery.lua", f"{WIDGET}/testdata/health.yaml", "other.io/Thing/actions/x/action.lua")
    assert message_from(write(tmp_path, {**dict.fromkeys(names, "?"), f"{WIDGET}/health.lua": says("mine")})) == "mine"


def test_a_link_that_loops_ends_the_walk(tmp_path):
    (write(tmp_path, {f"{WIDGET}/health.lua": says("mine")}) / "again").symlink_to(tmp_path)
    assert message_from(tmp_path) == "mine"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("README.md", "no checks here"),
        ("acme.example.com/Widget.lua", "would never run"),
        (f"{WIDGET}/Health.lua", "would never run"),
        (f"{WIDGET}/health.yml", "would never run"),
        (f"{WIDGET}/health.lua.txt", "would never run"),
        ("Widget/health.lua", "move this to <group>/Widget/health.lua"),
        ("acme.example.com/health.lua", "not named for a kind"),
        ("widgets/health.lua", "not named for a kind"),
        ("core/Service/health.lua", "'core' is not an API group"),
        ("apps/v1/Deployment/health.lua", "too deep"),
    ],
)
def test_a_check_that_could_never_run_is_refused(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        Evaluator([write(tmp_path, {name: says("")})])


def test_a_kind_in_lower_case_is_allowed_with_a_warning(tmp_path):
    write(tmp_path, {"acme.example.com/widget/health.lua": says("mine")})
    with pytest.warns(CheckWarning, match="only objects with `kind: widget`"):
        assert message_from(tmp_path, "acme.example.com/widget") == "mine"


def test_a_tree_with_the_folders_of_argo_cds_own_loads_without_a_warning(tmp_path, corpus):
    folders = [path.relative_to(corpus / "argo-cd") for path in corpus.glob("argo-cd/*/*") if path.is_dir()]
    registry = registry_of(Evaluator([write(tmp_path, {folder / "health.lua": says("") for folder in folders})]))
    assert registry.warnings == []
    assert sum(entry.skips_stale_rule for entry in registry.entries()) == len(folders) > 200


def test_two_checks_in_one_folder_are_refused(tmp_path):
    with pytest.raises(InputError, match="keep one"):
        Evaluator([write(tmp_path, {f"{WIDGET}/health.lua": "", f"{WIDGET}/health.yaml": ""})])


def test_a_path_that_is_not_there_is_refused(tmp_path):
    with pytest.raises(InputError, match="no such file or folder"):
        Evaluator([tmp_path / "nope"])


def test_a_syntax_error_in_a_tree_is_refused_with_file_and_line(tmp_path):
    with pytest.raises(InputError) as raised:
        Evaluator([write(tmp_path, {f"{WIDGET}/health.lua": "local hs = {}\nif if"})])
    assert (raised.value.file, raised.value.line) == (str(tmp_path / WIDGET / "health.lua"), 2)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_script_saved_on_windows_reads_like_a_clean_one(tmp_path, encoding):
    script = write(tmp_path, {f"{WIDGET}/health.lua": ""}) / WIDGET / "health.lua"
    script.write_text("-- note\n" + says("prêt"), encoding=encoding, newline="\r\n")
    assert message_from(tmp_path) == "prêt"


@pytest.mark.parametrize(
    "saved",
    [
        yaml.safe_dump,
        json.dumps,
        lambda cm: json.dumps({"kind": "List", "items": [resource(), cm]}),
        lambda cm: yaml.safe_dump_all([None, resource("Secret"), cm]),
    ],
)
def test_an_argocd_cm_is_found_however_it_was_saved(tmp_path, saved):
    assert message_from(write(tmp_path, {"cm.yaml": saved(config_map({KEY: says("mine")}))}) / "cm.yaml") == "mine"


def test_an_argocd_cm_can_come_from_a_cluster_or_a_volume(tmp_path):
    data = {KEY: says("mine"), "url": "https://example.com"}
    assert message_from(config_map(data)) == message_from(write(tmp_path, data)) == "mine"


def test_a_split_key_beats_the_legacy_map_and_all_misses_core_kinds():
    legacy = {kind: {"health.lua": says("legacy")} for kind in (WIDGET, "*.example.com/{Gadget,Gizmo}")}
    cm = config_map(
        {
            KEY: says("split"),
            "resource.customizations": yaml.safe_dump(legacy),
            "resource.customizations.health.all": says("all"),
            "resource.customizations.health.Secret": says("core"),
            "resource.customizations.actions.apps_Deployment": "discovery.lua: nonsense",
        }
    )
    kinds = (WIDGET, "a.example.com/Gizmo", "apps/Deployment", "Secret")
    assert [message_from(cm, kind) for kind in kinds] == ["split", "legacy", "all", "core"]
    assert message_from(cm, "ConfigMap") != "all"


def test_one_broken_script_in_an_argocd_cm_costs_only_its_kind_and_errors_give_the_files_line(tmp_path):
    path = write(tmp_path, {"cm.yaml": BOTH_STYLES}) / "cm.yaml"
    with pytest.warns(CheckWarning, match=r"cm\.yaml:11: .* every acme\.example\.com/Gadget is Unknown"):
        evaluator = Evaluator([path])
    assert evaluator.evaluate(resource("acme.example.com/Gadget")).status is Status.UNKNOWN
    assert evaluator.evaluate(resource()).message.startswith(f"{path}:6: ")
    assert evaluator.evaluate(resource("acme.example.com/Other")).status is Status.HEALTHY


def test_an_argocd_cm_file_in_which_nothing_compiles_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"cm\.yaml:6: Lua syntax error"):
        Evaluator([write(tmp_path, {"cm.yaml": BOTH_STYLES.replace("obj.nope.nope", "if")}) / "cm.yaml"])


@pytest.mark.parametrize(
    ("data", "warning"),
    [
        ({"url": "x"}, "has no health scripts"),
        ({"resource.customization.health.Pod": "x"}, "is not read"),
        ({"resource.customizations.health.acme.example.com.Widget": "x"}, "must end in <group>_<Kind>"),
        ({"resource.customizations.health.apps_v1_Deployment": "x"}, "without the version"),
        ({"resource.customizations": "Pod: {health: x}"}, "did you mean health.lua"),
        ({"resource.customizations": "'a/{b': {health.lua: x}"}, "bracket without its partner"),
        ({"resource.customizations.health.acme.example.com_widget": says("")}, "start with a capital"),
        ({"resource.customizations.health.Deployment": says("")}, "Deployment is not in the core group"),
    ],
)
def test_what_an_argocd_cm_would_silently_lose_is_a_warning(data, warning):
    with pytest.warns(CheckWarning) as caught:
        Evaluator([config_map(data)])
    assert warning in str(caught[0].message)


def test_a_folded_script_is_located_by_its_key_since_its_lines_are_not_the_files(tmp_path):
    path = write(tmp_path, {"cm.yaml": f"data:\n  {KEY}: >\n    a = 1\n    b = 2\n\n    error('x')\n"}) / "cm.yaml"
    assert Evaluator([path]).evaluate(resource()).message == f"{path}[{KEY}]:2: x"


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("kind: Deployment", "cm.yaml: holds no ConfigMap"),
        ("data:\n  resource.customizations: |\n    Pod: {}\n    Job: return 1\n", "cm.yaml:4: the script for Job"),
        ("data:\n  resource.customizations: |\n    Pod: {}\n    a: b: c\n", "cm.yaml:4: not valid YAML"),
        ("data:\n  resource.customizations:\n    Pod: {}\n", "is not text"),
    ],
)
def test_a_malformed_argocd_cm_is_refused(tmp_path, text, error):
    with pytest.raises(InputError, match=error):
        Evaluator([write(tmp_path, {"cm.yaml": text}) / "cm.yaml"])


@pytest.mark.parametrize(
    ("pattern", "fits"),
    [
        ("*", True),
        ("*.com/*", True),
        ("acme*Widget", True),
        ("*/W?dget", True),
        ("*/[U-X]idget", True),
        ("*/[!W]idget", False),
        ("*/{Gad,{Wi,Bu}d}get", True),
        ("acme.example.com/widget", False),
        ("Widget", False),
    ],
)
def test_wildcards_match_as_in_argo_cd(pattern, fits):
    assert matches(pattern, WIDGET) is fits


def test_wildcards_overlap_only_if_some_kind_could_match_both():
    assert overlap("*.a.io/*", "x.a.io/*")
    assert overlap("*/Bucket", "*.a.io/*")
    assert not overlap("*.a.io/*", "*.b.io/*")
    assert not overlap("a.io/*Set", "a.io/*Pool")

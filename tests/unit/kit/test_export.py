import re
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from healthkit import Context, Evaluator
from healthkit.checks.entry import Level, LuaEntry
from healthkit.checks.evaluator import ask
from healthkit.checks.lua import LuaScript
from healthkit.checks.sources.tree import bundled
from healthkit.kit.export import standalone_script
from healthkit.manifests.yaml import load_documents
from healthkit.model.freshness import OTHER_GENERATION_FIELDS
from healthkit.model.identity import group_kind
from healthkit.testing import load_cases
from tests.unit.checks.support import WIDGET, resource, says, write

CONTEXT = Context(datetime(2030, 1, 1, tzinfo=UTC))


def config_map_in(result):
    (config_map,) = load_documents(result.out, "exported")
    return config_map


def legacy_in(result):
    return load_documents(config_map_in(result)["data"]["resource.customizations"], "legacy")[0]


def test_the_bundled_checks_fit_a_config_map_and_read_back_with_the_same_verdicts(cli, tmp_path):
    result = cli("export")
    assert all(re.fullmatch(r"[-._a-zA-Z0-9]{1,253}", key) for key in config_map_in(result)["data"])
    ours = Evaluator(clock=lambda: CONTEXT.now)
    again = Evaluator([write(tmp_path, {"cm.yaml": result.out}) / "cm.yaml"], clock=lambda: CONTEXT.now)
    compared = 0
    for case in load_cases(bundled().root):
        verdict, exported = ours.evaluate(case.resource()), again.evaluate(case.resource())
        if verdict.source.endswith(".lua"):
            assert "cm.yaml" in exported.source, group_kind(case.resource())
            assert exported == replace(verdict, source=exported.source), str(case)
            compared += 1
    assert compared > 10


def test_an_operators_script_is_exported_as_written_with_open_libs_where_needed(cli, tmp_path):
    shouting = 'return {status = "Healthy", message = string.upper("é")}\n'
    write(tmp_path, {f"mine/{WIDGET}/health.lua": shouting, "mine/Service/health.lua": says("plain")})
    assert config_map_in(cli("export", "-c", "mine"))["data"] == {
        "resource.customizations.health.Service": says("plain"),
        "resource.customizations.useOpenLibs.acme.example.com_Widget": "true",
        "resource.customizations.health.acme.example.com_Widget": shouting,
    }


def test_whichever_wildcard_argo_cd_picks_gives_our_answer(cli, tmp_path):
    write(
        tmp_path,
        {"mine/_.example.com/_/health.lua": says("short"), "mine/_.a-b.example.com/_/health.lua": says("long")},
    )
    legacy = legacy_in(cli("export", "-c", "mine"))
    short, long = (LuaScript(legacy[key]["health.lua"], key) for key in ("*.example.com/*", "*.a-b.example.com/*"))
    both = resource("x.a-b.example.com/Thing")
    assert short(both, CONTEXT).message == long(both, CONTEXT).message == "long"
    assert short(resource("x.aXb.example.com/Thing"), CONTEXT).message == "short"


def test_a_script_that_defers_carries_the_next_one_along(cli, tmp_path):
    write(tmp_path, {"mine/batch/Job/health.lua": "return {defer = true}"})
    data = config_map_in(cli("export", "batch/Job", "-c", "mine", "--bundled"))["data"]
    job = resource("batch/Job", status={"conditions": [{"type": "Failed", "status": "True"}]})
    assert LuaScript(data["resource.customizations.health.batch_Job"], "")(job, CONTEXT).status == "Degraded"


def test_a_script_that_defers_to_nothing_goes_by_the_ready_condition_and_says_so(cli, tmp_path):
    write(tmp_path, {f"mine/{WIDGET}/health.lua": "return {defer = true}"})
    result = cli("export", "-c", "mine")
    script = LuaScript(config_map_in(result)["data"]["resource.customizations.health.acme.example.com_Widget"], "")
    widgets = [resource(status={"conditions": [{"type": "Ready", "status": said}]}) for said in ("True", "False")]
    assert [script(widget, CONTEXT).status for widget in widgets] == ["Healthy", "Progressing"]
    assert f"go by the Ready condition: {WIDGET}" in result.err


def test_a_wildcard_brings_the_exact_kinds_under_it(cli, tmp_path):
    write(tmp_path, {"mine/_.example.com/_/health.lua": says(""), f"mine/{WIDGET}/health.lua": says("")})
    data = config_map_in(cli("export", "other.example.com", "-c", "mine"))["data"]
    assert "resource.customizations.health.acme.example.com_Widget" in data


def test_what_cannot_be_exported_is_named_on_stderr(cli, tmp_path):
    write(tmp_path, {"mine/batch/Job/health.yaml": "{version: 1, rules: [{status: Healthy}]}"})
    result = cli("export", "batch", "Ingress", "-c", "mine", "--bundled")
    assert "rules: batch/Job" in result.err
    assert "Python: batch/CronJob" in result.err
    assert "resource.customizations.health.batch_Job" not in config_map_in(result)["data"]


@pytest.mark.parametrize(("kind", "words"), [("Pod", "no Lua check to export"), ("*", "a ConfigMap holds 1024")])
def test_an_export_that_is_empty_or_too_large_is_refused(cli, tmp_path, kind, words):
    write(tmp_path, {f"mine/a.io/{name}/health.lua": f"--{'x' * 600_000}\n{says('')}" for name in "AB"})
    result = cli("export", kind, "-c", "mine")
    assert (result.code, result.out, words in result.err) == (2, "", True)


@cache
def echoing_script():
    entry = LuaEntry(WIDGET, Level.OPERATOR, "echo", LuaScript("return obj.answer -- even Suspended", "echo"))
    entry.level, entry.skips_stale_rule = Level.BUNDLED, False
    return entry, LuaScript(standalone_script([entry], WIDGET), "echo")


def some_of(**fields):
    return st.fixed_dictionaries({}, optional=fields)


GENERATIONS = st.sampled_from([0, 1, 2, 3, "1", "3", "5d8f", 1.5, None, True, {}])
CONDITIONS = some_of(
    type=st.sampled_from(["Ready", "Available", "Programmed", "Other"]), observedGeneration=GENERATIONS
)


@settings(max_examples=400)
@given(
    status=st.sampled_from(["Healthy", "Degraded", "Suspended", "Progressing"]),
    extras=some_of(message=st.just("words"), allowStale=st.booleans()),
    generation=GENERATIONS,
    annotations=st.dictionaries(
        st.sampled_from(["a/paused", "crossplane.io/paused"]), st.sampled_from(["true", "false"])
    ),
    spec=some_of(suspend=st.booleans(), paused=st.sampled_from([True, "true"])),
    observed=some_of(observedGeneration=GENERATIONS, conditions=st.lists(CONDITIONS, max_size=4)),
)
def test_the_exported_rule_for_stale_statuses_is_the_evaluators(
    status, extras, generation, annotations, spec, observed
):
    entry, exported = echoing_script()
    metadata = {"generation": generation, "annotations": annotations}
    widget = resource(metadata=metadata, spec=spec, status=observed, answer={"status": status, **extras})
    assert exported(widget, CONTEXT) == ask(Evaluator(), [entry], widget, CONTEXT)


@pytest.mark.parametrize("field", sorted(OTHER_GENERATION_FIELDS))
def test_the_exported_rule_knows_the_other_names_of_observed_generation(field):
    _, exported = echoing_script()
    widget = resource(metadata={"generation": 2}, status={field: 1}, answer={"status": "Healthy"})
    assert exported(widget, CONTEXT).reason == "StaleStatus"


@pytest.mark.parametrize(("folder", "warned"), [("_.example.com/_", True), (WIDGET, False)])
def test_an_export_that_would_replace_the_shared_key_says_so(cli, tmp_path, folder, warned):
    write(tmp_path / "mine", {f"{folder}/health.lua": says("")})
    assert ("ignoreDifferences" in cli("export", "-c", "mine").err) is warned

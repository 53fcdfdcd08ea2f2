import threading
from functools import partial

import pytest

from healthkit import Client, Evaluator, HealthkitError, Status
from healthkit.checks.evaluator import registry_of
from healthkit.checks.plugins import time_limit
from healthkit.cli.root import run
from healthkit.model.errors import CheckWarning
from healthkit.testing import assert_case, load_cases
from tests.unit.checks.support import WIDGET, install_plugin, resource, says, stale, write


@pytest.fixture
def install(monkeypatch, tmp_path):
    return partial(install_plugin, monkeypatch, tmp_path)


def judging(body, kind=WIDGET, options=""):
    """The body is on line 3."""
    check = f"Check({kind!r}, judge, {options})"
    return f"def judge(resource, context):\n    {body}\n@hookimpl\ndef healthkit_checks(): return [{check}]\n"


def shipping(install, files):
    module = install("acme", "@hookimpl\ndef healthkit_customizations(): return [Path(__file__).parent / 'checks']")
    return write(module.parent / "checks", files)


def test_a_plugin_ranks_below_the_operator_and_above_the_bundled_checks(install, tmp_path):
    install("acme", judging("return Verdict(Status.HEALTHY, source='forged')", "batch/*"))
    evaluator = Evaluator([write(tmp_path / "mine", {"batch/CronJob/health.lua": says("mine")})])
    assert evaluator.evaluate(resource("batch/Job")).source == "acme"
    assert evaluator.evaluate(resource("batch/CronJob")).message == "mine"


def test_a_kind_without_its_group_is_a_warning(install):
    install("acme", judging("return None", "Widget"))
    with pytest.warns(CheckWarning, match="acme: Widget is not in the core group"):
        Evaluator()


@pytest.mark.parametrize(("hook", "given"), [("diagnoses", "Diagnosis('Widget', print)"), ("kinds", "Kind('Widget')")])
def test_so_is_a_diagnosis_or_a_kind_without_its_group(install, hook, given):
    install("acme", f"@hookimpl\ndef healthkit_{hook}(): return [{given}]")
    with pytest.warns(CheckWarning, match="acme: Widget is not in the core group, so its .* is never used"):
        Evaluator()


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("@hookimpl\ndef healthkit_kinds(): [Kind('Pod')]", "healthkit_kinds returned None"),
        ("def healthkit_diagnosis(): return []", "healthkit_diagnosis is not a hook.* name it healthkit_diagnoses"),
    ],
)
def test_a_hook_that_lacks_its_return_or_is_misspelt_and_unmarked_is_a_warning(install, source, words):
    install("acme", judging("return Verdict(Status.HEALTHY)") + source)
    with pytest.warns(CheckWarning, match=f"acme: {words}"):
        assert Evaluator().evaluate(resource()).source == "acme"


def test_a_helper_an_empty_list_and_an_optional_or_renamed_hook_are_no_fault(install):
    later = "@hookimpl(optionalhook=True)\ndef healthkit_later(): ..."
    later += "\n@hookimpl(specname='healthkit_kinds')\ndef healthkit_kinds_2(): return []"
    install("acme", f"def healthkit_version(): ...\n@hookimpl\ndef healthkit_checks(): return []\n{later}")
    assert registry_of(Evaluator()).warnings == []


def test_none_lets_the_next_check_answer(install):
    install("acme", judging("return None"))
    assert Evaluator().evaluate(resource()).source == "generic"


def test_equal_plugins_go_by_name_with_a_warning(install):
    for name in ("beta", "alpha", "gamma"):
        install(name, judging("return Verdict(Status.HEALTHY)"))
    with pytest.warns(CheckWarning, match=f"alpha, beta, gamma all check {WIDGET}; alpha is asked first"):
        assert Evaluator().evaluate(resource()).source == "alpha"


@pytest.mark.parametrize(
    ("said", "spec", "status", "reason"),
    [
        ("HEALTHY", {}, "Progressing", "StaleStatus"),
        ("DEGRADED", {}, "Progressing", "StaleStatus"),
        ("SUSPENDED", {}, "Progressing", "StaleStatus"),
        ("SUSPENDED", {"suspend": True}, "Suspended", "Own"),
        ("PROGRESSING", {}, "Progressing", "Own"),
        ("UNKNOWN", {}, "Unknown", "Own"),
    ],
)
def test_a_settled_verdict_on_a_stale_status_becomes_progressing(install, said, spec, status, reason):
    install("acme", judging(f"return Verdict(Status.{said}, reason='Own', terminal=True)"))
    verdict = Evaluator().evaluate(stale(spec=spec))
    assert (verdict.status, verdict.reason, verdict.terminal, verdict.source) == (status, reason, False, "acme")


def test_a_stale_failure_is_kept_as_context(install):
    install("acme", judging("return Verdict(Status.DEGRADED, 'bad image')"))
    assert Evaluator().evaluate(stale()).message.endswith("the status describes 2 (it was Degraded: bad image)")


def test_a_check_can_opt_out_of_staleness(install):
    install("acme", judging("return Verdict(Status.HEALTHY)", options="allow_stale=True"))
    assert Evaluator().evaluate(stale()).status is Status.HEALTHY


@pytest.mark.parametrize(
    ("name", "text", "status"),
    [
        ("health.lua", says(""), "Progressing"),
        ("health.lua", says("", more="allowStale = true"), "Healthy"),
        ("health.yaml", "{version: 1, rules: [{status: Healthy}]}", "Progressing"),
        ("health.yaml", "{version: 1, allowStale: true, rules: [{status: Healthy}]}", "Healthy"),
    ],
)
def test_a_plugins_lua_and_rules_are_held_to_staleness_unless_they_opt_out(install, name, text, status):
    shipping(install, {f"{WIDGET}/{name}": text})
    assert Evaluator().evaluate(stale()).status == status


@pytest.mark.parametrize(("name", "text"), [("health.lua", "\nif if"), ("health.yaml", "version: 1\nrulez: []")])
def test_a_plugins_broken_file_makes_its_kind_unknown_with_the_line(install, name, text):
    folder = shipping(install, {f"{WIDGET}/{name}": text})
    verdict = Evaluator().evaluate(resource())
    assert verdict.status is Status.UNKNOWN
    assert verdict.message.startswith(f"{folder / WIDGET / name}:2: ")


@pytest.mark.parametrize(
    ("body", "words", "line"),
    [
        ("return resource['nope']", "raised KeyError: 'nope'", 3),
        ("raise SystemExit(4)", "raised SystemExit: 4", 3),
        ("import json; json.loads('{')", "raised JSONDecodeError", 3),
        ("return judge(resource, context)", "raised RecursionError", 3),
        ("return 'Healthy'", "returned str, not Verdict or None", 2),
        ("return Verdict('Fine')", "returned a Verdict whose status is none of Healthy", 2),
        ("return Verdict(Status.HEALTHY, None)", "message is NoneType, not str", 2),
        ("return Verdict(Status.DEGRADED, hint=3)", "hint is int, not str", 2),
        ("return Verdict(Status.DEGRADED, link='wiki/db')", "link must be a URL", 2),
        ("return Verdict(Status.DEGRADED, severity='high')", 'severity must be "critical" or "warning"', 2),
        ("return Verdict(Status.DEGRADED, terminal='no')", "terminal is str, not bool", 2),
    ],
)
def test_a_faulty_check_gives_unknown_naming_the_plugin_and_the_line(install, body, words, line):
    module = install("acme", judging(body))
    verdict = Evaluator().evaluate(stale())
    assert (verdict.status, verdict.source) == (Status.UNKNOWN, "acme")
    assert verdict.message.startswith(f"the acme check for {WIDGET} ")
    assert words in verdict.message
    assert verdict.message.endswith(f"({module}:{line})")


def test_a_status_spelled_as_text_is_accepted(install):
    install("acme", judging("return Verdict('Degraded', terminal=True)"))
    verdict = Evaluator().evaluate(resource())
    assert verdict.status is Status.DEGRADED
    assert verdict.terminal


def test_a_check_cannot_change_the_callers_object(install):
    install("acme", judging("resource['spec']['list'].clear(); return Verdict(Status.HEALTHY)"))
    widget = resource(spec={"list": [1]})
    assert Evaluator().evaluate(widget).status is Status.HEALTHY
    assert widget["spec"] == {"list": [1]}


def test_a_runaway_check_is_stopped_and_other_objects_are_still_judged(install, monkeypatch):
    module = install("acme", judging("while 'spec' in resource: pass\n    return Verdict(Status.HEALTHY)"))
    monkeypatch.setattr(time_limit, "SECONDS", 0.5)
    evaluator = Evaluator()
    verdict = evaluator.evaluate(resource(spec={}))
    assert verdict.reason == "CheckTimedOut"
    assert verdict.message.endswith(f"ran out of time ({module}:3)")
    for worker in set(threading.enumerate()) - set(time_limit._idle):
        if worker.name == "healthkit-check":
            worker.join(10)
            assert not worker.is_alive()
    assert evaluator.evaluate(resource()).status is Status.HEALTHY


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import no_such_module", "ModuleNotFoundError"),
        ("raise SystemExit('bye')", "SystemExit: bye"),
        ("def healthkit_checks(): return []", "implements no hook"),
        ("def healthkit_checks(): ...\n@hookimpl\ndef healthkit_diagnoses(): ...", "healthkit_checks would never be"),
        ("@hookimpl\ndef healthkit_check(): return []", "unknown hook 'healthkit_check'; the hooks are healthkit_"),
        ("@hookimpl\ndef healthkit_checks(): return 1 / 0", "ZeroDivisionError"),
        ("@hookimpl\ndef healthkit_checks(): return Check('Pod', print)", "returned Check, not a list"),
        ("@hookimpl\ndef healthkit_checks(): return [print]", "in a list, builtin_function_or_method, not Check"),
        (
            "@hookimpl\ndef healthkit_checks(): return [Check('Pod', None)]",
            "a Check for Pod whose judge is NoneType, not a function",
        ),
        ("@hookimpl\ndef healthkit_checks(): return [Check('apps/v1/Deployment', print)]", "without the version"),
        ("@hookimpl\ndef healthkit_customizations(): return [Path(__file__ + 'x')]", "no such file or folder"),
        ("@hookimpl\ndef healthkit_diagnoses(): return [3]", "in a list, int, not Diagnosis"),
    ],
)
def test_a_broken_plugin_is_named_and_the_rest_still_work(install, source, cause):
    install("broken", source)
    install("sound", judging("return Verdict(Status.HEALTHY)"))
    with pytest.warns(CheckWarning, match="plugin broken failed to load"):
        evaluator = Evaluator()
    assert cause in registry_of(evaluator).broken_plugins["broken"]
    assert evaluator.evaluate(resource()).source == "sound"


def test_a_disabled_plugin_is_not_even_imported(install):
    install("broken", "raise ValueError")
    registry = registry_of(Evaluator(disable_plugins=["broken"]))
    assert (registry.broken_plugins, registry.warnings) == ({}, [])


def test_the_built_in_plugin_can_be_disabled_like_any_other():
    assert Evaluator(disable_plugins=["kubernetes"]).evaluate(resource("Pod")).source == "generic"


@pytest.mark.parametrize(
    ("kind", "status", "expected"),
    [
        ("apps/Deployment", {}, "Unknown"),
        ("apps/ReplicaSet", {"replicas": 2}, "Unknown"),
        ("Service", {"loadBalancer": {}}, "Unknown"),
        ("apps/ReplicaSet", {"replicas": 2, "readyReplicas": 2}, "Healthy"),
        ("ConfigMap", None, "Healthy"),
    ],
)
def test_without_the_built_in_plugin_its_kinds_do_not_pass_on_silence(kind, status, expected):
    assert Evaluator(disable_plugins=["kubernetes"]).evaluate(resource(kind, status=status)).status == expected


def test_disabling_a_plugin_that_is_not_there_is_a_warning():
    with pytest.warns(CheckWarning, match="no plugin acne to disable; the plugins are: .*flux, .*kubernetes"):
        Evaluator(disable_plugins=["acne"])


def test_the_registry_hands_on_a_plugins_diagnoses(install):
    install("acme", "@hookimpl\ndef healthkit_diagnoses(): yield Diagnosis('acme.example.com/*', print)")
    assert [
        each.diagnosis.kind
        for each in registry_of(Evaluator()).diagnoses_for("acme.example.com/Widget")
        if not each.is_bundled
    ] == ["acme.example.com/*"]


def test_a_plugin_that_fails_to_load_is_told_its_own_line_and_not_a_librarys(install):
    module = install("broken", "import json\njson.loads('{')")
    line = module.read_text().splitlines().index("json.loads('{')") + 1
    with pytest.warns(CheckWarning, match="JSONDecodeError"):
        assert registry_of(Evaluator()).broken_plugins["broken"].endswith(f"({module}:{line})")


@pytest.mark.filterwarnings("ignore:plugin broken failed to load")
def test_a_check_does_not_pass_on_a_guess_while_a_plugin_is_broken(install):
    install("broken", "raise ValueError")
    ready = resource() | {"status": {"conditions": [{"type": "Ready", "status": "True"}]}}
    for brief in (True, False):
        with pytest.raises(HealthkitError, match="--disable-plugin broken"):
            Client.snapshot(ready).check(brief=brief)
    assert Client.snapshot({"apiVersion": "v1", "kind": "ConfigMap"}).check().status is Status.HEALTHY


@pytest.mark.filterwarnings("ignore:plugin broken failed to load")
def test_a_case_does_not_pass_on_a_guess_while_a_plugin_is_broken(install, tmp_path, capsys):
    install("broken", "raise ValueError")
    (file := tmp_path / "health_test.yaml").write_text(
        "tests: [{input: {apiVersion: acme.example.com/v1, kind: Gadget}, healthStatus: {status: Healthy}}]"
    )
    assert (run(["test", str(file)]), "--disable-plugin broken" in capsys.readouterr().err) == (2, True)
    with pytest.raises(HealthkitError, match="plugin broken failed to load"):
        assert_case(*load_cases(file), Evaluator())

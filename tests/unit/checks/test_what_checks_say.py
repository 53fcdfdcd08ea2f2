"""Hints, links and severities, related objects and the clock, in each form of check."""

import json

import pytest

from healthkit import Client, Evaluator, InputError, Severity, Status, Verdict
from healthkit.checks.evaluator import context_of, judge_in
from healthkit.model.errors import CheckWarning
from healthkit.model.view import NO_VIEW
from tests.unit.checks.support import WIDGET, install_plugin, resource, says, write

LUA = 'return {status = "Degraded", Hint = "Ask " .. obj.spec.owner, link = "https://wiki/" .. obj.spec.owner, %s}'
RULES = "version: 1\nrules:\n- status: Degraded\n  hint: Ask {.spec.owner}\n  link: https://wiki/{.spec.owner}\n  %s"
PLUGIN = f"""
def judge(resource, context):
    %s
@hookimpl
def healthkit_checks(): return [Check({WIDGET!r}, judge)]
"""
ADVISES = """owner = resource["spec"]["owner"]
    return Verdict("Degraded", hint=f"Ask {owner}", link=f"https://wiki/{owner}", severity="warning")"""
READS = """found = context.view.get(ObjectRef("v1", resource["spec"]["kind"], "shop", "settings"))
    return Verdict("Healthy", str(found.get("data"))) if found else Verdict("Degraded", reason="Absent")"""


@pytest.fixture
def plugin(monkeypatch, tmp_path):
    def evaluator_with(body):
        install_plugin(monkeypatch, tmp_path, "acme", PLUGIN % body)
        return Evaluator()

    return evaluator_with


@pytest.fixture(params=["lua", "rules", "plugin"])
def advising(request, tmp_path, plugin):
    if request.param == "plugin":
        return plugin(ADVISES)
    files = {"lua": ("health.lua", LUA % 'severity = "warning"'), "rules": ("health.yaml", RULES % "severity: warning")}
    name, text = files[request.param]
    return Evaluator([write(tmp_path, {f"{WIDGET}/{name}": text})])


def test_a_check_gives_a_hint_a_link_and_a_severity(advising):
    verdict = advising.evaluate(resource(spec={"owner": "zoë"}))
    assert (verdict.status, verdict.hint, verdict.link) == (Status.DEGRADED, "Ask zoë", "https://wiki/zoë")
    assert verdict.severity is Severity.WARNING


def test_a_credential_in_a_hint_or_a_link_is_masked(advising):
    verdict = advising.evaluate(resource(spec={"owner": "?url=postgres://app:hunter2hunter2@db"}))
    assert (verdict.hint[:4], verdict.link[:13]) == ("Ask ", "https://wiki/")
    assert "hunter2" not in repr(verdict)


@pytest.mark.parametrize("brief", [True, False])
def test_a_secrets_value_in_a_hint_or_a_link_is_masked(advising, brief):
    objects = [resource(spec={"owner": "Tr0ub4dor3x"}), resource("Secret", stringData={"password": "Tr0ub4dor3x"})]
    reports = Client.snapshot(objects, evaluator=advising).check(brief=brief)
    assert reports[0].verdict.hint.startswith("Ask ")
    assert "Tr0ub4dor3x" not in repr(list(reports))


@pytest.mark.parametrize(
    "more",
    [
        *(f'{key} = "true"' for key in ("terminal", "defer", "allowStale")),
        *(f"{key} = {{}}" for key in ("message", "reason", "hint", "link", "severity", "terminal")),
        *("blocking = 0", "hint = 3", 'severity = "Error"', "severity = 1", 'link = "javascript:alert(1)"'),
    ],
)
def test_a_value_from_lua_that_does_not_fit_its_key_is_named_once_and_the_status_stands(tmp_path, more):
    evaluator = Evaluator([write(tmp_path, {f"{WIDGET}/health.lua": says("", "Degraded", more)})])
    with pytest.warns(CheckWarning, match=f"health.lua: .* is ignored: {more.split()[0]} must be") as caught:
        verdicts = {evaluator.evaluate(resource()) for _ in range(2)}
    assert verdicts == {Verdict(Status.DEGRADED, source=str(tmp_path / WIDGET / "health.lua"))}
    assert len(caught) == 1


@pytest.mark.parametrize("key", ["message", "reason", "hint", "link", "severity", "terminal", "blocking"])
def test_a_value_from_a_rule_or_a_plugin_that_does_not_fit_its_key_is_refused(tmp_path, plugin, key):
    value = '"true"' if key in ("terminal", "blocking") else "1"
    verdict = plugin(f"return Verdict('Degraded', {key}={value})").evaluate(resource())
    assert (verdict.reason, f"whose {key} is" in verdict.message) == ("InvalidVerdict", True)
    rules = f"version: 1\nrules:\n- status: Degraded\n  {key}: {value}"
    with pytest.raises(InputError, match=f"health.yaml:4: {key} must be"):
        Evaluator([write(tmp_path / "tree", {f"{WIDGET}/health.yaml": rules})])


def test_a_severity_from_lua_may_be_in_any_case(tmp_path):
    script = says("", "Degraded", 'severity = "Warning"')
    assert Evaluator([write(tmp_path, {f"{WIDGET}/health.lua": script})]).evaluate(resource()).severity == "warning"


@pytest.mark.filterwarnings("error")
def test_false_and_empty_text_from_lua_mean_no_value(tmp_path):
    script = says("", more='hint = false, link = "", severity = ""')
    verdict = Evaluator([write(tmp_path, {f"{WIDGET}/health.lua": script})]).evaluate(resource())
    assert (verdict.status, verdict.hint, verdict.link, verdict.severity) == (Status.HEALTHY, "", "", None)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("severity: high", "severity must be"),
        ("severity: [critical]", "severity must be"),
        ("link: '{.status.url}'", "link must be a URL"),
        ("hint: [a]", "hint must be text"),
    ],
)
def test_a_bad_value_in_a_rule_is_refused_with_its_line(tmp_path, line, cause):
    write(tmp_path, {f"{WIDGET}/health.yaml": f"version: 1\nrules:\n- status: Degraded\n  {line}"})
    with pytest.raises(InputError, match=f"health.yaml:4: {cause}"):
        Evaluator([tmp_path])


def settings(kind, name="settings"):
    return resource(kind, metadata={"name": name, "namespace": "shop"}, data={"a": "Yg=="})


@pytest.mark.parametrize("brief", [True, False])
@pytest.mark.parametrize(
    ("others", "status", "reason"),
    [
        ([settings("ConfigMap")], "Healthy", ""),
        ([settings("ConfigMap", "other")], "Degraded", "Absent"),
        ([], "Unknown", "ReadFailed"),
    ],
)
def test_offline_a_check_reads_the_input(plugin, others, status, reason, brief):
    client = Client.snapshot([resource(spec={"kind": "ConfigMap"}), *others], evaluator=plugin(READS))
    verdict = client.check(brief=brief)[0].verdict
    assert (verdict.status, verdict.reason) == (status, reason)


def test_the_related_objects_are_all_that_exists_and_a_secret_has_no_values(plugin):
    evaluator, related = plugin(READS), [settings("ConfigMap"), settings("Secret")]
    assert evaluator.evaluate(resource(spec={"kind": "ConfigMap"}), related=related).message == "{'a': 'Yg=='}"
    assert evaluator.evaluate(resource(spec={"kind": "Secret"}), related=related).message == "None"
    assert evaluator.evaluate(resource(spec={"kind": "Service"}), related=related).reason == "Absent"
    assert evaluator.evaluate(resource(spec={"kind": "ConfigMap"}), related=[]).reason == "Absent"


def test_with_nothing_to_read_a_check_that_reads_is_unknown(plugin):
    verdict = plugin(READS).evaluate(resource(spec={"kind": "ConfigMap"}))
    assert (verdict.status, verdict.reason, verdict.source) == (Status.UNKNOWN, "ReadFailed", "acme")


CEL = json.dumps([{"apiVersion": "acme.example.com/v1", "current": "timestamp(1) > timestamp(0)"}])


@pytest.mark.parametrize(
    ("name", "text", "uses_time"),
    [
        (f"{WIDGET}/health.lua", says("os"), False),
        (f"{WIDGET}/health.lua", f"local _ = os.time() {says('')}", True),
        (f"{WIDGET}/health.lua", f"local _ = require('os').time() {says('')}", True),
        (f"{WIDGET}/health.yaml", "{version: 1, rules: [{status: Healthy}]}", False),
        ("flux.yaml", CEL, False),
    ],
)
def test_only_a_check_that_can_reach_the_clock_uses_the_time(tmp_path, name, text, uses_time):
    evaluator = Evaluator([write(tmp_path, {name: text})])
    context = context_of(evaluator, NO_VIEW)
    assert (judge_in(evaluator, resource(), context).status, context.uses_time) == (Status.HEALTHY, uses_time)


@pytest.mark.parametrize(("body", "uses_time"), [("pass", False), ("context.now", True)])
def test_a_plugin_uses_the_time_when_it_reads_it(plugin, body, uses_time):
    evaluator = plugin(f"{body}; return Verdict('Healthy')")
    context = context_of(evaluator, NO_VIEW)
    assert (judge_in(evaluator, resource(), context).status, context.uses_time) == (Status.HEALTHY, uses_time)

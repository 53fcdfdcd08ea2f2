"""`check --trace`, and what `test` learns from a trace."""

import json

import pytest

from tests.unit.checks.support import WIDGET, resource, write

SCRIPT = """\
local hk = require("healthkit")
print("looking for", obj.spec.config, nil)
hk.get("v1", "ConfigMap", obj.spec.config)
hk.list("v1", "ConfigMap", {app = "web"})
local verdict = hk.next()
return {
  status = verdict.status,
  message = "amended",
}
"""
RULES = """\
version: 1
rules:
  - {when: {path: .spec.config, equals: other}, status: Healthy}
  - {status: Degraded, reason: Broken, message: it broke}
"""


def check(cli, tmp_path, checks, objects, *flags):
    write(tmp_path, {**checks, "dump.json": json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})})
    trees = [flag for tree in sorted({name.partition("/")[0] for name in checks}) for flag in ("-c", tree)]
    return cli("check", "-f", "dump.json", *trees, *flags)


def test_it_shows_each_check_its_reads_and_the_line_that_answered(cli, tmp_path):
    checks = {f"a/{WIDGET}/health.yaml": RULES, f"b/{WIDGET}/health.lua": "return {defer = true}"}
    checks[f"c/{WIDGET}/health.lua"] = SCRIPT
    objects = [resource(spec={"config": "gone"}), resource("ConfigMap")]
    traced, plain = check(cli, tmp_path, checks, objects, "--trace"), check(cli, tmp_path, checks, objects)
    assert (traced.out, traced.code, plain.err) == (plain.out, plain.code, "")
    assert traced.err.replace(f"/{WIDGET}", "").splitlines()[:11] == [
        "Widget/w",
        "  asked c/health.lua",
        "    print: looking for gone nil",
        "    read each ConfigMap with metadata.name=gone: 0 found",
        "    read each ConfigMap with app=web: 0 found",
        "    asked b/health.lua",
        "      b/health.lua:1: leaves it to the next check",
        "    asked a/health.yaml",
        "      a/health.yaml:4: Degraded (Broken): it broke",
        "    c/health.lua:6: Degraded: amended",
        "  verdict: Degraded: amended",
    ]


def test_what_is_printed_is_masked_plain_and_bounded(cli, tmp_path):
    code = 'print(obj.spec.text, "postgres://app:s3cr3t-word@db/shop", "\\27[2J\\nverdict: Healthy")\n'
    code += "for i = 1, 300 do print(i) end"
    secret = resource("Secret", stringData={"password": "kD93-xq7Lm2p"})
    objects = [resource(spec={"text": "kD93-xq7Lm2p"}), secret]
    for flags in ([], ["-o", "json"]):
        result = check(cli, tmp_path, {f"a/{WIDGET}/health.lua": code}, objects, "--trace", *flags)
        assert "postgres://app:" in result.err
        assert not any(
            text in result.err + result.out for text in ("kD93", "s3cr3t", "\x1b", "\n  verdict: Healthy\n  ")
        )
        assert "print: 199\n    print: (only the first 200 are shown)\n" in result.err
        assert "print" not in result.out


def test_a_traced_loop_still_ends(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("healthkit.checks.limits.SECONDS", 0.05)
    result = check(cli, tmp_path, {f"a/{WIDGET}/health.lua": "\nwhile true do end"}, [resource()], "--trace")
    assert f"verdict: Unknown (CheckTimedOut): a/{WIDGET}/health.lua:2: timed out" in result.err


def test_an_unknown_key_in_a_result_is_a_warning_in_test(cli, tmp_path):
    case = {"input": resource(), "healthStatus": {"status": "Degraded", "message": "broken"}}
    code = '\nreturn {status = "Degraded", Message = "broken", allowStale = true, hnit = "Ask."}'
    write(tmp_path / "a" / WIDGET, {"health.lua": code, "health_test.yaml": json.dumps({"tests": [case]})})
    result = cli("test", "a")
    warning = f"warning: a/{WIDGET}/health.lua:2: the result has the unknown key 'hnit'; did you mean hint?\n"
    assert (result.code, result.err) == (0, warning)


def test_a_value_that_does_not_fit_its_key_is_one_warning_and_has_its_line_in_a_trace(cli, tmp_path):
    case = {"input": resource(), "healthStatus": {"status": "Degraded"}}
    code = '\nreturn {status = "Degraded", terminal = "true"}'
    write(tmp_path / "a" / WIDGET, {"health.lua": code, "health_test.yaml": json.dumps({"tests": [case]})})
    fault = "a value in the result is ignored: terminal must be true or false, without quotes"
    assert cli("test", "a").err == f"warning: a/{WIDGET}/health.lua: {fault}\n"
    traced = check(cli, tmp_path, {f"a/{WIDGET}/health.lua": code}, [resource()], "--trace")
    assert f"warning: a/{WIDGET}/health.lua:2: {fault}\n" in traced.err


@pytest.mark.parametrize(
    ("code", "place"),
    [
        ('local phases = require("phases")\nreturn {status = phases.status()}', f"a/{WIDGET}/health.lua:2"),
        ('local function status()\nreturn "Healthy"\nend\nreturn {status = status()}', f"a/{WIDGET}/health.lua:4"),
        ('return require("phases").verdict()', "a/_lib/phases.lua:3"),
    ],
)
def test_the_line_that_answered_is_the_return_of_the_whole_result(cli, tmp_path, code, place):
    module = (
        'return {\nstatus = function() return "Healthy" end,\nverdict = function() return {status = "Healthy"} end}'
    )
    result = check(
        cli, tmp_path, {f"a/{WIDGET}/health.lua": code, "a/_lib/phases.lua": module}, [resource()], "--trace"
    )
    assert f"    {place}: Healthy" in result.err

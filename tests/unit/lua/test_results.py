import pytest

from healthkit import Status, Verdict
from healthkit.checks.lua import LuaScript
from healthkit.checks.lua.result import LONGEST_MESSAGE
from healthkit.model.errors import InputError


def test_every_field_is_read_in_any_case(context):
    code = """return {}, {STATUS = "Degraded", Message = "m", reasoN = "R", Terminal = true, BLOCKING = false,
        allowStale = true}"""
    expected = Verdict(Status.DEGRADED, "m", reason="R", terminal=True, blocking=False, source="s")
    assert LuaScript(code, "s").run({}, context) == (expected, True)


def test_only_degraded_is_terminal(judge):
    assert not judge('return {status = "Progressing", terminal = true}').terminal


def test_a_script_that_defers_still_has_an_answer_for_argo_cd(context):
    script = LuaScript('return {defer = true, status = "Healthy"}', "s")
    assert script.run({}, context) == (None, False)
    assert script({}, context).status == "Healthy"
    assert LuaScript("return {defer = true}", "s").run({}, context) == (None, False)


@pytest.mark.parametrize(
    "code", ["", "return nil", "return {}", 'return setmetatable({}, {__index = {status = "Healthy"}})']
)
def test_no_answer_holds_a_wave(judge, code):
    verdict = judge(code)
    assert (verdict.status, verdict.reason) == ("Progressing", "NoVerdict")
    assert "health.lua" in verdict.message


@pytest.mark.parametrize("result", ['"Healthy"', "false", '{status = "healthy"}', "{status = {}}", '{message = "m"}'])
def test_nonsense_is_unknown(judge, result):
    verdict = judge(f"return {result}")
    assert (verdict.status, verdict.reason) == ("Unknown", "InvalidVerdict")


@pytest.mark.parametrize(("message", "shown"), [("3", "3"), ("false", ""), (r'"é\255\226\130"', "é\ufffd\ufffd\ufffd")])
def test_an_odd_message_keeps_its_status(judge, message, shown):
    verdict = judge(f'return {{status = "Degraded", message = {message}}}')
    assert (verdict.status, verdict.message) == ("Degraded", shown)


@pytest.mark.parametrize("code", ['return {status = "Healthy", message = ("é"):rep(1e6)}', 'error(("x"):rep(1e6))'])
def test_a_long_message_is_cut(judge, code):
    message = judge(code).message
    assert message.endswith("…")
    assert len(message) < LONGEST_MESSAGE + 100


@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        ("local x = obj.status.phase", "attempt to index field 'status' (a nil value)"),
        ("table.insert(nil, 1)", "bad argument #1 to insert (table expected, got nil)"),
        ('table.sort({1, "a"})', "attempt to compare string with number"),
        ('error("mine", 0)', "mine"),
        ("error({})", "raised a table as an error"),
        ("error()", "raised an error without a message"),
    ],
)
def test_an_error_names_the_line_in_its_file(context, failure, cause):
    verdict = LuaScript(f"\n{failure}", "cm.yaml", first_line=10)({}, context)
    assert verdict == Verdict(Status.UNKNOWN, f"cm.yaml:11: {cause}", reason="CheckFailed", source="cm.yaml")


@pytest.mark.parametrize("fault", ["if then", 'x = "open', "goto nowhere\n\n", "\x1bLua"])
def test_a_syntax_error_names_the_line_in_its_file(context, fault):
    script = LuaScript(f"\n{fault}", "cm.yaml", first_line=10)
    with pytest.raises(InputError, match=r"^cm\.yaml:11: Lua syntax error"):
        script.validate()
    assert script({}, context).status == "Unknown"

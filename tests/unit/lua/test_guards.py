import _thread
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from healthkit.checks import limits
from healthkit.checks.entry import Context
from healthkit.checks.lua import LuaScript

SPIN = "function() while true do end end"
RUNAWAYS = [
    "while true do end",
    "local function f(...) return f(1, ...) end f()",
    "::again:: goto again",
    f"while true do pcall({SPIN}) end",
    f"while true do xpcall({SPIN}, {SPIN}) end",
    f"xpcall(error, {SPIN})",
    "local function f() return f() end f()",
    f"table.sort({{1, 2}}, {SPIN})",
    f'("a"):gsub(".", {SPIN})',
    f"tostring(setmetatable({{}}, {{__tostring = {SPIN}}}))",
    f"local x = setmetatable({{}}, {{__index = {SPIN}}}).y",
    '("a"):rep(40):find(("a*"):rep(20) .. "b")',
    '("a"):rep(40):match(("a?"):rep(40) .. ("a"):rep(40) .. "b")',
    '("a"):rep(1e5):gsub(".-.-.-b", "")',
    'for _ in ("("):rep(1e6):gmatch("%b()") do end',
    '("a"):rep(4e6):find(("a"):rep(2e6) .. "b", 1, true)',
    'local s = ("a"):rep(8e6) while true do s:upper() end',
    'local s = ("\\0"):rep(4e6) while true do local _ = s < s end',
    'local s = "\\0" for _ = 1, 20 do s = s .. s end while true do local _ = s < s end',
    'local s = ("\\0"):rep(9e5) s = s .. s .. s .. s while true do local _ = s < s end',
    'os.date(("%c"):rep(4e6))',
    "local t = {} t[6e7] = 1 table.insert(t, 1, 1)",
    "local t = {} t[6e7] = 1 table.remove(t, 1)",
]
GLUTTONS = [
    'local s = "a" while true do s = s .. s end',
    'local t = {} for i = 1, 1e9 do t[i] = ("a"):rep(1e4) end',
    "local t while true do t = {t} end",
    '("a"):rep(1e9)',
    '("ab"):rep(1e300)',
    'while true do pcall(string.rep, "a", 1e9) end',
    'local s = ("a"):rep(1e5) s:gsub(".", function() return s end)',
    'local s = ("a"):rep(1e6) table.concat({s:byte(1, 100)}, s)',
    'string.format("%999999999d", 1)',
    "unpack({}, 1, 1e9)",
    "local function f() return 1 + f() end f()",
    "local function f() while true do pcall(f) end end f()",
    "local t = {} setmetatable(t, {__index = t}) local x = t.y",
]
SOUND = 'return {status = "Healthy", message = ("a"):upper() .. table.concat({1, 2}) .. math.floor(1.5) .. type(leak)}'


@pytest.fixture
def impatient(monkeypatch):
    """A twentieth of the time, to keep these tests short."""
    monkeypatch.setattr(limits, "SECONDS", 0.05)


@pytest.fixture(autouse=True)
def the_next_evaluation_is_sound(judge):
    yield
    assert judge(SOUND).message == "A121nil"


@pytest.mark.parametrize("code", RUNAWAYS)
def test_a_runaway_times_out(judge, impatient, code):
    verdict = judge(f"\n{code}")
    assert (verdict.status, verdict.reason) == ("Unknown", "CheckTimedOut")
    assert verdict.message.startswith("health.lua:2: ")


@pytest.mark.parametrize("code", GLUTTONS)
def test_a_glutton_is_stopped(judge, code):
    verdict = judge(f"\n{code}")
    assert verdict.status == "Unknown"
    assert verdict.message.startswith("health.lua:2: ")


def test_memory_is_capped_and_given_back(judge):
    hoard = 'hoard = {} for i = 1, %d do hoard[i] = ("a"):rep(2^10):rep(2^10) end return {status = "Healthy"}'
    assert "out of memory" in judge(hoard % 40).message
    assert [judge(hoard % 25).status for _ in range(3)] == ["Healthy"] * 3
    assert "out of memory" in judge(hoard % 40).message


@pytest.mark.parametrize(
    "code",
    [
        '(""):rep(2e9)',
        f"setmetatable({{}}, {{__gc = {SPIN}}}) for _ = 1, 1e5 do local _ = {{}} end",
        f'do return setmetatable({{status = "Healthy"}}, {{__index = {SPIN}, __pairs = {SPIN}}}) end',
        "leak, string.upper, table.concat, math.floor, type = 1, error, error, error, error",
        'rawset(require("string"), "upper", error) rawset(_G, "leak", 1)',
        "setmetatable(_G, {__index = error})",
        'pcall(function() getmetatable("").__index.upper = error end)',
        "pcall(function() getmetatable(table).__index.concat = error end)",
        "pcall(function() getmetatable(_ENV).__index = error end)",
        "for _ = 1, 1e4 do pcall(error) end",
    ],
)
def test_tricks_leave_no_trace(judge, code):
    assert judge(f'local _ = 0; {code} return {{status = "Healthy"}}').status == "Healthy"


def test_an_error_object_is_never_run(judge):
    assert judge(f"error(setmetatable({{}}, {{__tostring = {SPIN}, __index = {SPIN}}}))").reason == "CheckFailed"


@pytest.mark.parametrize(
    "name",
    [
        *("python", "io", "debug", "package", "coroutine", "load", "loadstring", "loadfile", "dofile", "getfenv"),
        *("os.execute", "os.getenv", "os.exit", "os.remove", "string.dump", '("").dump', 'getmetatable("")'),
    ],
)
def test_the_host_is_out_of_reach(show, name):
    assert show(name) == "nil"


def test_require_loads_nothing_and_print_writes_nothing(judge, capfd):
    assert "module io is not available" in judge('print("hello") require("io")').message
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("fault", ["while true do end", 'local _ = ("a"):rep(1e9)', "local function f() f() end f()"])
def test_a_verdict_does_not_depend_on_objects_that_hit_a_limit(context, monkeypatch, fault):
    check = LuaScript(f'if obj.bad then {fault} end for _ = 1, obj.turns do end return {{status = "Healthy"}}', "s")
    with monkeypatch.context() as patch:
        patch.setattr(limits, "SECONDS", 0.02)
        assert {check({"bad": True, "turns": turns}, context).status for turns in range(8)} == {"Unknown"}
    # The same name, and far more work than a quick run allows.
    assert check({"turns": 1_000_000}, context).status == "Healthy"


@pytest.mark.parametrize(
    ("heavy", "status"),
    [
        ("for _ = 1, 1e4 do end", "Healthy"),
        ('local _ = ("a"):rep(1e6)', "Healthy"),
        ('pcall(string.rep, "a", 1e6) pcall(error)', "Healthy"),
        ("while true do end", "Unknown"),
        ('local s = "a" while true do s = s .. s end', "Unknown"),
    ],
)
def test_a_script_that_was_always_quick_keeps_its_limits(context, impatient, heavy, status):
    warm = LuaScript(f'if obj.heavy == true then {heavy} end return {{status = "Healthy"}}', "s")
    assert {warm({"heavy": False}, context).status for _ in range(20)} == {"Healthy"}
    assert warm({"heavy": True}, context).status == status


def test_objects_that_look_the_same_to_a_runaway_script_cost_its_time_once(context, monkeypatch):
    looping = LuaScript('for _ = 1, obj.turns do end return {status = "Healthy"}', "s")
    with monkeypatch.context() as patch:
        patch.setattr(limits, "SECONDS", 0.001)
        assert looping({"metadata": {"name": "a"}, "turns": 1e6}, context).reason == "CheckTimedOut"
    # It has time enough now, so only a remembered result can be a timeout.
    assert looping({"metadata": {"name": "b"}, "turns": 1e6}, context).reason == "CheckTimedOut"
    assert looping({"metadata": {"name": "a"}, "turns": 1e6 + 1}, context).status == "Healthy"


@pytest.mark.parametrize("os", ["os", 'require("os")', '_G["o" .. "s"]'])
def test_a_script_that_ran_away_at_one_time_is_run_again_at_another(context, impatient, os):
    until = int(context.now.timestamp()) + 1
    waiting = LuaScript(f'while {os}.time() < {until} do end return {{status = "Healthy"}}', "s")
    assert waiting({}, context).reason == "CheckTimedOut"
    assert waiting({}, Context(context.now + timedelta(seconds=1))).status == "Healthy"


def test_threads_get_their_own_answers(context):
    echo = LuaScript('name = obj.name for _ = 1, 500 do end return {status = "Healthy", message = name}', "s")
    names = [str(number) for number in range(400)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda name: echo({"name": name}, context).message, names)) == names


@pytest.mark.parametrize("code", ["x = " + "a or " * 20_000 + "a", "-" * 2**21], ids=["branches", "length"])
def test_a_script_too_costly_to_compile_is_refused(judge, code):
    assert "the script " in judge(code).message


STEADY_WORK = """
from healthkit.checks.entry import Context
from healthkit.checks import limits
from healthkit.checks.lua import script
from healthkit.model.times import utc_now
limits.SECONDS = 0.3
work = script.LuaScript('for _ = 1, 1e6 do end return {status = "Healthy"}', "s")
for _ in range(10):
    print(work({}, Context(utc_now())).status, flush=True)
"""


def test_a_suspended_process_does_not_time_out():
    with subprocess.Popen([sys.executable, "-c", STEADY_WORK], stdout=subprocess.PIPE, text=True) as process:
        first = process.stdout.readline()
        time.sleep(0.005)
        process.send_signal(signal.SIGSTOP)
        time.sleep(0.6)
        process.send_signal(signal.SIGCONT)
        assert {first, *process.stdout} == {"Healthy\n"}


def test_an_interrupt_is_not_swallowed(judge, monkeypatch):
    monkeypatch.setattr(limits, "SECONDS", 0.3)
    interrupt = threading.Timer(0.1, _thread.interrupt_main)
    with pytest.raises(KeyboardInterrupt):
        interrupt.start()
        judge(f"while true do pcall({SPIN}) end")
        interrupt.join()

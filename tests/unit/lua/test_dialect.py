import json

import pytest

from healthkit.checks.lua import LuaScript, needs_open_libs
from healthkit.manifests.yaml import load_documents

HEALTHY = 'return {status = "Healthy"}'

# The argocd CLI, 3.4.3, gives each of these answers.
AS_IN_ARGO_CD = [
    ('6 / 2 .. "|" .. 0.1', "3|0.1"),
    ("1e15, 1 / 3, 1e100, 0 / 0", "1000000000000000,0.3333333333333333,1e+100,NaN"),
    ('tonumber("1e3"), tonumber("1.5e3"), tonumber("0x10"), tonumber("08"), tonumber(nil)', "nil,1500,16,8,nil"),
    ('tonumber(" 5 "), tonumber("5x"), tonumber("inf"), tonumber("ff", 16)', "5,nil,nil,255"),
    ('tonumber(("15"):gsub("s", "")), tonumber(("15s"):gsub("s", ""))', "15,nil"),
    (r'"a\.b\x41\65\300\z", [[\.]]', r"a.bx41A,z,\."),
    ("math.mod(-5, 3), math.fmod(-5, 3), math.pow(2, 3), math.log10(100)", "1,-2,8,2"),
    ('string.format("%d/%d %s %s %.2f%%", 3.7, "3", nil, true, 50)', "3/3 nil true 50.00%"),
    ('string.format("%v %v %q", 1.5, "a", "b\\"\\n")', '1.5 a "b\\"\\n"'),
    ('string.format("%5d|%-3s|%05d|%+d|%x|%.2s", 1, "a", -3, 4, 255, "xyz")', "    1|a  |-0003|+4|ff|xy"),
    ('string.format("%s %s", "a"), string.format("%s", "a", "b")', "a %!s(MISSING),a"),
    ('("  a b "):match("^%s*(.-)%s*$"), ("f(a(b))"):match("%b()")', "a b,(a(b))"),
    ('("a.b"):find(".", 1, true)', "2,2"),
    ('("abc"):find("(b)(c)", -2)', "2,3,b,c"),
    ('("100%"):find("100%")', "nil"),
    ('("abc"):gsub("%w", {a = 1, b = false})', "1bc,3"),
    ('return ("abc"):gsub("(%w)(%w)", function(a, b) return b .. a end)', "bac,1"),
    ('("abc"):gsub("b", "%0%1%%%.")', "abb%%.c,1"),
    ('("abc d"):gsub("%w*", "-")', "-- --,4"),
    ('("aaa"):gsub("^a", "b"), ("aaa"):gsub("a", "b", 2)', "baa,bba,2"),
    ('local r = "" for k, v in ("a=1,b=2"):gmatch("(%w)=(%w)") do r = r .. k .. v end return r', "a1b2"),
    ('function string.trim(s) return (s:gsub("^%s+", "")) end return (" a"):trim()', "a"),
    ("table.getn({1, 2}), table.maxn({1, [5] = 1}), unpack({1, 2, 3}, 2)", "2,5,2,3"),
    ('table.concat({1, "a", 2.5}, " ", 2, 9)', "a 2.5"),
    ("local t = {} t[3] = 1 return #t, table.getn(t), #'ab' + 1, -#t", "3,3,3,-3"),
    ("local t = {1} table.insert(t, 1, 2) table.insert(t, 5, 3) return t[1], t[2], t[5]", "2,1,3"),
    ("table.remove({1, 2, 3}, 1), table.remove({1, 2}), table.remove({})", "1,2,nil"),
    ("local t = {3, 1, 2, 1} table.sort(t, function(a, b) return a <= b end) return unpack(t)", "1,1,2,3"),
    ("local t = {a = 1, b = 2, c = 3} for k in next, t do t[k] = nil end return next(t)", "nil"),
    ("local first = next({z = 1, a = 2}) return first", "z"),
    ("local function f(...) return arg.n, arg[1] end return f(5, 6)", "2,5"),
    ("#{1,, 2,;}", "2"),
    ("local r = 0 for i = 1, 3 do if i == 2then goto skip end r = r + i ::skip:: end return r", "4"),
    ('return pcall(function() error("x") end)', "false,<string>:1: x"),
    ('return xpcall(function() error("x", 0) end, function(e) return e .. "!" end)', "false,x!"),
    ("local C = {} local o = setmetatable({}, C) C.__index = C C.x = 1 return o.x, getmetatable(o) == C", "1,true"),
    ('os.time({year = "2024", month = "01", day = "08"}), os.time(os.date("!*t", 86400))', "1704715200,86400"),
    ("os.time({year = 1969, month = 13, day = 32, hour = 0})", "2678400"),
    ('os.date("!%F %X %Z %%", 86400), os.difftime(5, 3)', "1970-01-02 00:00:00 UTC %,2"),
    ('os.date("!%Y", 0), os.date("!%Y", 4e7), os.date("!%m", 4e7), os.date("!%m", 4e7)', "1970,1971,04,04"),
    ('os.date("!*t", 0) == os.date("!*t", 0)', "false"),
    ('require("os").getenv', "nil"),
]


@pytest.mark.parametrize(("code", "expected"), AS_IN_ARGO_CD)
def test_gives_what_argo_cd_gives(show, code, expected):
    assert show(code) == expected


def test_every_probe_of_the_corpus_gives_its_answer(corpus, context):
    folder = corpus / "lua"
    [resource] = load_documents((folder / "obj.yaml").read_text(encoding="utf-8"), "obj.yaml")
    for name, expected in json.loads((folder / "expected.json").read_bytes()).items():
        script = LuaScript((folder / name).read_text(encoding="utf-8"), name)
        for verdict in (script(resource, context), script(resource, context)):
            assert {key: getattr(verdict, key) for key in expected} == expected, name


def test_the_time_is_the_callers_and_in_utc(show):
    assert show('os.time(), os.date("%Y-%m-%dT%H:%M:%SZ")') == "1709296215,2024-03-01T12:30:15Z"


@pytest.mark.parametrize("walk", ["pairs(t)", "next, t"])
@pytest.mark.parametrize(
    ("build", "order"),
    [
        ("t = {z = {q = 1}, ['a.b'] = 1, [10] = 1, m = 1, 1}", "1 10 z a.b m "),
        ('t = {} for _, key in ipairs({"z", "a", "m", "z"}) do t[key] = 1 end', "z a m "),
        ("t = {z = 1, y = 1} t.z = nil t.a = 1 t.z = 1", "z y a "),
        ("t = setmetatable({z = 1}, {}) t.b = 1 setmetatable(t, nil) t.a = 1", "z b a "),
        ("t = obj.spec", "a m z "),
    ],
)
def test_keys_come_in_the_order_they_were_added_and_those_of_obj_sorted(show, build, order, walk):
    code = f'{build} local r = "" for k in {walk} do r = r .. k .. " " end return r'
    assert show(code, {"spec": {"z": 1, "a": 1, "m": 1}}) == order


def test_a_table_that_remembers_its_order_is_otherwise_plain(show):
    code = "local t = {} t[3] = 1 pairs(t) return #t, getmetatable(t), os.time{year = 1970, month = 1, day = 1}, #{}"
    assert show(code) == "3,nil,43200,0"


@pytest.mark.parametrize("size", [12, 13, 100])
def test_sort_keeps_ties_in_order(show, size):
    ordered = show(f"""
        local t = {{}} for i = 1, {size} do t[i] = i end
        table.sort(t, function(a, b) return a % 3 < b % 3 end) return unpack(t)""")
    assert ordered == ",".join(map(str, sorted(range(1, size + 1), key=lambda number: number % 3)))


@pytest.mark.parametrize(
    "start", ["\ufeff\n", "#!/usr/bin/lua\n", '--[==[ "\\\r\n]] ]==]', 'x = "\\.\\\r\n"', "x = 1\ry = 2"]
)
def test_lines_keep_their_numbers(judge, start):
    assert judge(start + "\r\nerror('here')").message == "health.lua:3: here"


@pytest.mark.parametrize(
    "code",
    ['string.len("a")', 'obj.kind:match("a")', "math.pi", "os.time()", 'require("math")', 'require "string"'],
)
def test_hidden_libraries_need_the_flag(code):
    assert needs_open_libs(f"local x = {code} {HEALTHY}")


@pytest.mark.parametrize(
    "code",
    [
        'local os = require("os") local x = os.time()',
        'table.insert({}, "string.len") -- math.pi',
        "local x = obj.spec.string.value or obj.spec.os.name",
        "local debug = {} debug.on = true",
        "local t = {} function t:find() end t:find()",
    ],
)
def test_lookalikes_do_not_need_the_flag(code):
    assert not needs_open_libs(f"{code}\n{HEALTHY}")

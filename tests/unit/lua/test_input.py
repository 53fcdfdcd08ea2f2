import copy
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from functools import reduce

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from healthkit import Status
from healthkit.checks.lua import LuaScript
from healthkit.checks.lua.syntax import significant, tokenize
from healthkit.checks.lua.used_fields import used_fields

DUMP = """
local function dump(value)
  if type(value) ~= "table" then return tostring(value) end
  local text = "{"
  for key, item in pairs(value) do text = text .. key .. "=" .. dump(item) .. ";" end
  return text .. "}"
end
return {status = "Healthy", message = dump(obj)}"""
WORDS = st.text('ab"\\é\n', max_size=3)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-99, 99) | WORDS,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(WORDS, inner, max_size=4),
)


def dump(value):
    if isinstance(value, list):
        fields = enumerate((item for item in value if item is not None), 1)
    elif isinstance(value, dict):
        fields = sorted((key, item) for key, item in value.items() if item is not None)
    else:
        return str(value).lower()
    return "{" + "".join(f"{key}={dump(item)};" for key, item in fields) + "}"


@settings(max_examples=50)
@given(JSON, JSON)
def test_a_script_sees_the_json_without_its_nulls_whatever_it_saw_before(context, first, second):
    script = LuaScript(DUMP, "s")
    for value in first, second:
        assert script({"spec": value}, context).message == dump({"spec": value})


def test_threads_each_see_their_own_object(context):
    script = LuaScript(DUMP, "s")
    keys = ["a", "{v1}", "') or exit() or ('", "]] --", "end", " ", "", "%s"]
    resources = [{keys[n % 8]: [n] * (n % 5), f"k{n // 100}": str(n) if n % 3 else None} for n in range(3000)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda resource: script(resource, context).message, resources)) == [*map(dump, resources)]


def test_a_large_object_arrives_whole(show):
    resource = {"items": [{"n": number} for number in range(20_000)]}
    code = "local sum = 0 for _, item in ipairs(obj.items) do sum = sum + item.n end return sum"
    assert show(code, resource) == str(sum(range(20_000)))


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("return obj.a.b, obj['c'] -- obj", {"a": {"b": None}, "c": None}),
        ('local s = obj.a return s.b, "obj", x.obj', {"a": None}),
        ("if obj.a ~= nil and type(obj.c) == 'table' then return obj.a.b end", {"a": {"b": None}, "c": {}}),
        ("return obj[key]", None),
        ("return _G.x", None),
    ],
)
def test_only_what_is_named_is_copied(code, expected):
    assert used_fields(significant(tokenize(code))) == expected


@pytest.mark.parametrize(
    "code",
    [
        "local o = obj return o.a.b",
        '_G["o" .. "bj"].a.b',
        "_ENV.obj.a.b",
        'obj["\\97"].b',
        "obj[ [[a]] ].b",
        "obj --[[ . ]] . a\n.b",
        '"" .. obj.a.b',
        "(obj.a or {}).b",
        "(true and obj.a).b",
        "#obj.list == 1 and 'x'",
        "local function type(t) return t.b end return type(obj.a)",
        "local t = {type = function(t) return t.b end} return t.type(obj.a)",
        "type = function(t) return t.b end return type(obj.a)",
        "obj.a.f = function(self) return self.b end return obj.a:f()",
        "obj.keys['1']",
    ],
)
def test_nothing_that_a_script_can_reach_is_left_out(show, code):
    assert show(code, {"a": {"b": "x"}, "list": [1], "keys": {1: "x"}}) == "x"


def test_a_script_cannot_change_the_resource(context):
    resource = {"list": [2, 1], "map": {}, "empty": []}
    before = copy.deepcopy(resource)
    code = """table.sort(obj.list) table.insert(obj.map, 1) table.insert(obj.empty, 1)
        return {status = "Healthy", message = obj.list[1] .. #obj.map .. #obj.empty}"""
    script = LuaScript(code, "s")
    assert [script(resource, context).message for _ in range(2)] == ["111", "111"]
    assert resource == before


@pytest.mark.parametrize(
    ("value", "seen"),
    [
        (datetime(2024, 1, 2, 3, 4, 5, tzinfo=UTC), "2024-01-02T03:04:05Z"),
        (date(2024, 1, 2), "2024-01-02"),
        ("a\ud800", "a\ufffd"),
        (10**30, "1e+30"),
        (-(10**400), "-Inf"),
        (Status.HEALTHY, "Healthy"),
        ((1, None, 2), "{1=1;2=2;}"),
        (OrderedDict(a=1), "{a=1;}"),
        ({2: "a", True: "b", None: "c"}, "{2=a;null=c;true=b;}"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_python_values_arrive_as_json_would_carry_them(judge, value, seen):
    assert judge(DUMP, {"v": value}).message == f"{{v={seen};}}"


def cyclic():
    loop = {}
    loop["again"] = loop
    return loop


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (cyclic, "contains itself"),
        (lambda: reduce(lambda inner, _: [inner], range(5000), []), "nested"),
        (lambda: reduce(lambda inner, _: [inner, inner], range(60), []), "MiB"),
        (lambda: ["x" * 2**20] * 100, "MiB"),
        (lambda: print, "JSON cannot express"),
        (lambda: {(1, 2): 3}, "as a key"),
    ],
)
def test_an_object_that_cannot_be_copied_is_unknown(judge, make, cause):
    verdict = judge(DUMP, {"v": make()})
    assert verdict.status == "Unknown"
    assert cause in verdict.message


@pytest.mark.parametrize("depth", [97, 98, 99, 150])
def test_deep_nesting_within_the_limit_arrives(context, depth):
    resource = {"v": reduce(lambda inner, _: [inner], range(depth), "Healthy")}
    script = LuaScript(f"local v = obj.v for _ = 1, {depth} do v = v[1] end return {{status = v}}", "s")
    assert {script(resource, context).status for _ in range(6)} == {"Healthy"}

"""The matcher written in Lua, against Lua's own."""

from importlib.resources import files

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lupa.lua52 import LuaRuntime

ITEM = st.tuples(st.sampled_from(["a", "b", ".", "%d", "[ab]", "[^a]", "%("]), st.sampled_from(["", "", *"*+-?"]))
RUN = st.lists(ITEM.map("".join) | st.sampled_from(["%b()", "%f[a]", "()"]), max_size=3).map("".join)
PATTERN = st.tuples(
    st.sampled_from(["", "^"]), RUN, st.just("") | RUN.map("(.{})".format), RUN, st.sampled_from(["", "$", "(a)%1"])
).map("".join)


@pytest.fixture(scope="module")
def searches():
    lua = LuaRuntime()
    source = (files("healthkit.checks.lua") / "prelude" / "matcher.lua").read_text()
    matcher = lua.execute(source, lua.eval("{guard = {check = function() end}}"))
    return matcher, lua.eval("string.find")


@settings(max_examples=200)
@given(st.text("ab1()", max_size=8), PATTERN)
def test_both_ways_of_searching_agree_with_lua(searches, subject, pattern):
    matcher, find = searches
    if "%1" in pattern and pattern.count("(") - pattern.count("%(") - pattern.count("%b(") > 1 and "()" in pattern:
        pattern = pattern.removesuffix("%1")  # Lua cannot refer back to a position
    program, expected = matcher.compile(pattern), find(subject, pattern)
    assert matcher.search_in_lua(subject, program, 1) == expected
    assert matcher.search(subject, program, 1) == expected


@pytest.mark.parametrize(
    ("search", "expected"),
    [
        ('s:match(".*timeout.*")', "nil"),
        ('s:match("code (%d+): (.-)$")', "42,end"),
        ('#s:match("^%s*(.-)%s*$")', "30012"),
        ('select(2, s:gsub("%s+", " "))', "6002"),
        ('s:find(("word "):rep(2000) .. "code", 1, true)', "20001,30004"),
    ],
)
def test_everyday_patterns_finish_on_a_long_message(show, search, expected):
    assert show(f"local s = obj.text return {search}", {"text": "word " * 6000 + "code 42: end"}) == expected

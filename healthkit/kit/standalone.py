"""Joins scripts into one that also does the evaluator's part, which Argo CD would not."""

import re
from functools import cache
from pathlib import Path

from healthkit.checks.entry import LuaEntry
from healthkit.checks.lua.tokens import significant, tokenize
from healthkit.checks.patterns import alternatives, is_wildcard

_GLOB_PART = re.compile(r"\[[^]]*]|.", re.DOTALL)


def may_defer(script: LuaEntry) -> bool:
    return any(word.strip("\"'").lower() == "defer" for word in significant(tokenize(script.code)))


def standalone_script(scripts: list[LuaEntry], kind: str) -> str:
    """The script for the argocd-cm key `kind`. It asks `scripts` in turn."""
    if len(scripts) == 1 and scripts[0].taken_at_its_word and not may_defer(scripts[0]):
        return _source(scripts[0])
    helpers, steps = ["ask"], []
    for script in scripts:
        call = f"healthkit.ask(function(...)\n-- {script.kind}\n{_source(script)}end)"
        if not script.taken_at_its_word:
            # Telling a pause takes the string library, so only the scripts that can report one get that part.
            helpers += ["fresh", "paused"] if "Suspended" in script.code else ["fresh"]
            call = f"healthkit.fresh({call})"
        # Among the wildcards that match, Argo CD picks by chance. So each must answer for those that outrank it.
        if is_wildcard(kind) and script.kind != kind:
            helpers.append("is")
            call = f"({' or '.join(map(_test_for, alternatives(script.kind)))}) and {call}"
        steps.append(call)
    if may_defer(scripts[-1]) or (is_wildcard(kind) and scripts[-1].kind != kind):
        helpers += ["fresh", "ready"]
        steps.append("healthkit.fresh(healthkit.ready())")
    prelude = "".join(_helpers()[name] for name in dict.fromkeys(helpers))
    return f"-- Made by healthkit export.\nlocal healthkit = {{}}\n{prelude}return " + "\nor ".join(steps) + "\n"


def _source(script: LuaEntry) -> str:
    return "".join(tokenize(script.code)).rstrip() + "\n"


@cache
def _helpers() -> dict[str, str]:
    """Each function of standalone.lua by name, without comments and indentation: a ConfigMap holds it many times."""
    text = Path(__file__).with_name("standalone.lua").read_text(encoding="utf-8")
    return {
        function[1]: " ".join(line.strip() for line in function[0].split("\n") if not line.strip().startswith("--"))
        + "\n"
        for function in re.finditer(r"^function healthkit\.(\w+).*?^end$", text, re.MULTILINE | re.DOTALL)
    }


def _test_for(glob: str) -> str:
    pattern = "".join(map(_lua_pattern, _GLOB_PART.findall(glob)))
    return f"healthkit.is({lua_string(f'^{pattern}$')})"


def _lua_pattern(part: str) -> str:
    if len(part) > 1:
        return part.replace("%", "%%").replace("[!", "[^", 1)
    return {"*": ".*", "?": "."}.get(part, f"%{part}" if part in "^$()%.+-" else part)


def lua_string(text: str) -> str:
    """A literal in which nothing can end the string or the line."""
    plain = range(32, 127)
    return '"{}"'.format(
        "".join(
            chr(byte) if byte in plain and chr(byte) not in '"\\' else f"\\{byte:03d}"
            for byte in text.encode(errors="replace")
        )
    )

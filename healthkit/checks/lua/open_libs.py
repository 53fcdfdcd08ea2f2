"""Tells whether a script uses what Argo CD offers only with `useOpenLibs`."""

from healthkit.checks.lua.tokens import significant, tokenize

# Without the flag `os` is no global either, but `require("os")` gives `time` and `date`.
_HIDDEN_GLOBALS = frozenset({"string", "math", "os", "io", "debug", "coroutine", "channel"})
_SAFE_OS = frozenset({"time", "date"})
_STRING_METHODS = frozenset(
    {"byte", "find", "format", "gfind", "gmatch", "gsub", "len", "lower", "match", "rep", "reverse", "sub", "upper"}
)


def needs_open_libs(code: str) -> bool:
    """Judged from the source, so a use counts even in a branch that never runs."""
    words = ["", *significant(tokenize(code)), "", ""]
    windows = list(zip(words, words[1:], words[2:], words[3:], strict=False))
    own = {word for before, word, after, value in windows if _defines(before, word, after, value)}
    own_methods = {name for before, _, mark, name in windows if before == "function" and mark in (".", ":")}
    own_methods |= {word for _, word, after, value in windows if (after, value) == ("=", "function")}
    for before, word, after, following in windows:
        if word == ":" and after in _STRING_METHODS and after not in own_methods:
            return True
        if before in (".", ":"):
            continue
        if word in _HIDDEN_GLOBALS and word not in own and (after in (".", "[") or before == "="):
            return True
        if word == "os" and after == "." and following not in _SAFE_OS:
            return True
        if word == "require" and (following if after == "(" else after).strip("\"'") in _HIDDEN_GLOBALS - {"os"}:
            return True
    return False


def _defines(before: str, word: str, after: str, value: str) -> bool:
    """A variable of the script's own, such as `local os = require("os")`; `local string = string` is none."""
    return before not in (".", "{", ",") and after == "=" and value != word

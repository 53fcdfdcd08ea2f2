"""Reads the source of a script in Argo CD's dialect (gopher-lua), and rewrites it as Lua 5.2.

Nothing here reports a syntax error: the compiler does that. Every line keeps its number.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

# An unfinished string or comment runs to the end, so that no text is scanned twice.
_TOKEN = re.compile(
    r"""
    [A-Za-z_]\w*
    | --(?:\[(=*)\[.*?(?:\]\1\]|\Z)|[^\n]*)
    | \[(=*)\[.*?(?:\]\2\]|\Z)
    | "(?:[^"\\\n]++|\\.)*+"?
    | '(?:[^'\\\n]++|\\.)*+'?
    | 0[xX][0-9a-fA-F]+ | (?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?
    | \.\.\.? | [=~<>]= | :: | \s+ | .
    """,
    re.VERBOSE | re.DOTALL | re.ASCII,
)


def tokenize(code: str) -> list[str]:
    """Every piece of the source, with blanks and comments. A BOM and CRs are dropped, and a shebang is a comment."""
    code = code.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if code.startswith("#"):
        code = "--" + code
    return [match[0] for match in _TOKEN.finditer(code)]


def is_significant(token: str) -> bool:
    return not (token.isspace() or token.startswith("--"))


def significant(tokens: list[str]) -> list[str]:
    return list(filter(is_significant, tokens))


_ESCAPE = r"(?s)\\([0-9]{1,3}|.)"
_SHARED_ESCAPES = "abfnrtv\\\"'\n"
_VARARG_TABLE = " local arg = {n = select('#', ...), ...};"
# After anything else a brace may be the argument of a call, as in `os.time{...}`.
_BEFORE_A_TABLE = frozenset({"=", "(", ",", ";", "{", "return", "and", "or"})


def translate(tokens: list[str]) -> bytes:
    pieces = [_literal(token) for token in tokens]
    places = [index for index, token in enumerate(tokens) if is_significant(token)]
    words = [tokens[index] for index in places]
    for rewrite in (_vararg_tables, _spare_separators, _lengths, _key_orders):
        for position, replacement in rewrite(words):
            pieces[places[position]] = replacement
    return "".join(pieces).encode(errors="replace")


def _literal(token: str) -> str:
    if token[0] in "\"'":
        return re.sub(_ESCAPE, _escape, token) if "\\" in token else token
    # gopher-lua ends a number at its last digit, as in `x > 0then`.
    return f"{token} " if token[0].isdigit() else token


def _escape(match: re.Match[str]) -> str:
    escaped = match[1]
    if escaped.isascii() and escaped.isdigit():
        return f"\\{int(escaped) % 256:03d}"
    return match[0] if escaped in _SHARED_ESCAPES else escaped


def _vararg_tables(words: list[str]) -> Iterator[tuple[int, str]]:
    """A function that takes `...` also gets the table `arg`, as in Lua 5.1."""
    if "arg" not in words:
        return
    in_header = False
    for position, word in enumerate(words):
        if word == ")" and in_header and words[position - 1] == "...":
            yield position, word + _VARARG_TABLE
        in_header = word == "function" or (in_header and word != ")")


def _spare_separators(words: list[str]) -> Iterator[tuple[int, str]]:
    """gopher-lua accepts `{1,, 2}`."""
    depth = 0
    for position, word in enumerate(words):
        if word in ("{", "}"):
            depth += 1 if word == "{" else -1
        elif depth and word in (",", ";") and words[position - 1] in (",", ";"):
            yield position, " "


def _lengths(words: list[str]) -> Iterator[tuple[int, str]]:
    """In gopher-lua a list with holes ends at its last item, as after `failures[index] = ...` in a loop.

    The prelude gives `false^list` that meaning, and it binds as `#list` does. Its errors cannot name the variable,
    so only a script that assigns by index gets it.
    """
    if "#" in words and ("]", "=") in pairwise(words):
        yield from ((position, " false^") for position, word in enumerate(words) if word == "#")


def _key_orders(words: list[str]) -> Iterator[tuple[int, str]]:
    """gopher-lua walks a table in the order in which its keys were added, which can decide a status.

    The prelude makes `"keys"^{...}` a table that remembers it. Only a script that may walk its own tables gets that.
    """
    if not _walks_own_tables(words):
        return
    constructors: list[tuple[int, list[str]]] = []
    for position, word in enumerate(words):
        if word == "{":
            constructors.append((position, []))
        elif constructors and word == "=" and (key := _key_before(words, position)):
            constructors[-1][1].append(key)
        elif constructors and word == "}":
            start, keys = constructors.pop()
            is_list = not keys and position > start + 1
            if not is_list and words[start - 1] in _BEFORE_A_TABLE:
                yield start, ' "{}"^{{'.format("\\n".join(keys))


def _walks_own_tables(words: list[str]) -> bool:
    """`next` counts only after `in` or `=`. Anywhere else, scripts use it to ask whether a table is empty."""
    return any(
        (word == "pairs" or (word == "next" and words[position - 1] in ("in", "=")))
        and words[position + 1 : position + 3] != ["(", "obj"]
        for position, word in enumerate(words)
    )


def _key_before(words: list[str], equals: int) -> str:
    """The constant key of a constructor's field, written `name =` or `["name"] =`."""
    if words[equals - 1].isidentifier() and words[equals - 2] in ("{", ",", ";"):
        return words[equals - 1]
    if equals > 3 and words[equals - 1] == "]" and words[equals - 3] == "[" and words[equals - 4] in ("{", ",", ";"):
        return plain[2] if (plain := re.fullmatch(r"""(["'])([^"\\]*)\1""", words[equals - 2])) else ""
    return ""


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
    """A variable of the script's own, such as `local os = require("os")`; `local string = string` does not count."""
    return before not in (".", "{", ",") and after == "=" and value != word

"""Splits Lua source into tokens. It accepts anything: the compiler is the judge of syntax."""

import re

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
    """Every piece of the source, blanks and comments too, on its own line still; without BOM, shebang and CRs."""
    code = code.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if code.startswith("#"):
        code = "--" + code
    return [match[0] for match in _TOKEN.finditer(code)]


def is_significant(token: str) -> bool:
    return not (token.isspace() or token.startswith("--"))


def significant(tokens: list[str]) -> list[str]:
    return list(filter(is_significant, tokens))

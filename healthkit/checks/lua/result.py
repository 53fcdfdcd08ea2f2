"""Makes a verdict of the table that a script returned.

A script for Argo CD may use our keys for something else. So a value that does not fit its key is left out and named,
and the status stands.
"""

from collections.abc import Callable
from typing import Any

from healthkit.checks.lua.transfer import from_lua
from healthkit.model.verdict import Severity, Status, Verdict, advice_fault

LONGEST_MESSAGE = 16_384


class Result:
    """`status` is as the script spelled it, and `values` are of the KEYS after it. `faults` say what was left out."""

    def __init__(self, status: str | None, *values: object) -> None:
        self.status = status
        self.faults: list[str] = []
        self._fields: dict[str, Any] = {}
        for (key, read), value in zip(_READERS.items(), values, strict=False):
            try:
                if value is not None:
                    self._fields[key] = read(key, value)
            except ValueError as error:
                self.faults.append(str(error))
        self.defers = self._fields.pop("defer", False)
        self.allows_stale = self._fields.pop("allowStale", False)

    def verdict(self, status: Status, source: str) -> Verdict:
        if status is not Status.DEGRADED:
            self._fields.pop("terminal", None)
        return Verdict(status, source=source, **self._fields)


def shown(lua_string: str) -> str:
    text = from_lua(lua_string)
    return text if len(text) <= LONGEST_MESSAGE else text[: LONGEST_MESSAGE - 1] + "…"


def _text(key: str, value: object) -> str:
    if isinstance(value, str):
        return shown(value)
    # `condition and text` gives false.
    if value is False:
        return ""
    raise ValueError(f"{key} must be text")


def _link(key: str, value: object) -> str:
    if fault := advice_fault(link := _text(key, value), None):
        raise ValueError(fault)
    return link


def _severity(key: str, value: object) -> Severity | None:
    name = _text(key, value).lower()
    if fault := advice_fault("", name or None):
        raise ValueError(fault)
    return Severity(name) if name else None


def _flag(key: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"{key} must be true or false, without quotes")
    return value


# In the order in which prelude/runner.lua returns their values.
_READERS: dict[str, Callable[[str, object], object]] = {
    **dict.fromkeys(("message", "reason", "hint"), _text),
    "link": _link,
    "severity": _severity,
    **dict.fromkeys(("terminal", "blocking", "defer", "allowStale"), _flag),
}
KEYS = ("status", *_READERS)

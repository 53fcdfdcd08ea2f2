"""Makes a verdict of the table that a script returned.

A script for Argo CD may use our keys for something else. So a value that does not fit its key is left out and named,
and the status stands.
"""

from collections.abc import Iterator
from typing import Any

from healthkit.checks.lua.transfer import from_lua
from healthkit.model.verdict import Severity, Status, Verdict, advice_fault

LONGEST_MESSAGE = 16_384

_TEXTS = ("message", "reason", "hint", "link", "severity")
_FLAGS = ("terminal", "blocking", "defer", "allowStale")
# In the order in which prelude/runner.lua returns their values.
KEYS = ("status", *_TEXTS, *_FLAGS)


class Result:
    """`values` are those of the KEYS. `status` is as the script spelled it, and `faults` say what was left out."""

    def __init__(self, values: tuple[Any, ...]) -> None:
        given = {key: value for key, value in zip(KEYS, values, strict=True) if value is not None}
        self.status: str | None = given.pop("status", None)
        self.faults: list[str] = []
        self._fields: dict[str, Any] = dict(self._fitting(given))
        self.defers = self._fields.pop("defer", False)
        self.allows_stale = self._fields.pop("allowStale", False)

    def verdict(self, status: Status, source: str) -> Verdict:
        if status is not Status.DEGRADED:
            self._fields.pop("terminal", None)
        return Verdict(status, **self._fields, source=source)

    def _fitting(self, given: dict[str, Any]) -> Iterator[tuple[str, object]]:
        for key, value in given.items():
            # `condition and text` gives false.
            if key in _TEXTS and (value is False or value == ""):
                continue
            if fault := _fault(key, value):
                self.faults.append(fault)
            elif key == "severity":
                yield key, Severity(value.lower())
            else:
                yield key, value if key in _FLAGS else shown(value)


def _fault(key: str, value: object) -> str:
    if key in _FLAGS:
        return "" if isinstance(value, bool) else f"{key} must be true or false, without quotes"
    if not isinstance(value, str):
        return f"{key} must be text"
    if key == "link":
        return advice_fault(value, None)
    return advice_fault("", value.lower()) if key == "severity" else ""


def shown(lua_string: str) -> str:
    text = from_lua(lua_string)
    return text if len(text) <= LONGEST_MESSAGE else text[: LONGEST_MESSAGE - 1] + "…"

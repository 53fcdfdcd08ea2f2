"""A Lua health script as a check."""

import re
import time

from healthkit.checks.entry import Context
from healthkit.checks.lua.allowance import FULL_SECONDS, Allowance
from healthkit.checks.lua.program import Program
from healthkit.checks.lua.runtime import MEMORY_BYTES, shared_runtime
from healthkit.checks.lua.syntax import significant, tokenize, translate
from healthkit.checks.lua.transfer import UnfitError, from_lua
from healthkit.checks.lua.used_fields import used_fields
from healthkit.model.errors import InputError
from healthkit.model.identity import ObjectRef
from healthkit.model.resource import Resource
from healthkit.model.verdict import Status, Verdict

LONGEST_SCRIPT = 2**20  # what a ConfigMap can hold
LONGEST_MESSAGE = 16_384
# Lua's compiler cannot be interrupted, and takes time quadratic in a chain of these.
MOST_JUMPS = 10_000
_JUMPS = frozenset({"and", "or", "elseif", "goto", "break", "::"})

_TERMINAL, _NOT_BLOCKING, _ALLOW_STALE, _DEFER = 1, 2, 4, 8  # as prelude/runner.lua adds them up
_STATUSES = {status.value: status for status in Status}


class LuaScript:
    """Compiles on first use. `first_line` is where the code starts in the file that `source` names."""

    def __init__(self, code: str, source: str, *, first_line: int = 1) -> None:
        self.code = code
        self.source = source
        self.first_line = first_line
        self._program: Program | InputError | None = None
        self._allowance = Allowance()

    def validate(self) -> None:
        """Raises InputError if the script does not compile."""
        program = self._program or self._prepare()
        if isinstance(program, InputError):
            raise InputError(program.cause, program.file, program.line)

    def __call__(self, resource: Resource, context: Context) -> Verdict:
        """The script's own answer, as Argo CD would read it: `defer` means nothing."""
        return self._judge(resource, context)[0]

    def run(self, resource: Resource, context: Context) -> tuple[Verdict | None, bool]:
        """The verdict, or None if the script defers to the next check; and whether it stands on a stale status."""
        verdict, flags = self._judge(resource, context)
        return None if flags & _DEFER else verdict, flags & _ALLOW_STALE != 0

    def _prepare(self) -> Program | InputError:
        try:
            self._program = self._compile()
        except InputError as error:
            self._program = error
        return self._program

    def _compile(self) -> Program:
        if len(self.code) > LONGEST_SCRIPT:
            raise InputError(f"the script is longer than {LONGEST_SCRIPT >> 20} MiB", self.source)
        tokens = tokenize(self.code)
        if sum(map(_JUMPS.__contains__, tokens)) > MOST_JUMPS:
            raise InputError(f"the script has more than {MOST_JUMPS:,} branches", self.source)
        runtime = shared_runtime()
        function, cause, line = runtime.compile(translate(tokens))
        if function is None:
            cause = re.sub(r"(?<=(?:at|on) line )\d{1,9}", lambda found: str(self._file_line(int(found[0]))), cause)
            raise InputError(f"Lua syntax error: {_text(cause)}", self.source, self._file_line(line))
        return Program(runtime, function, used_fields(significant(tokens)))

    def _judge(self, resource: Resource, context: Context) -> tuple[Verdict, int]:
        seconds = FULL_SECONDS
        try:
            program = self._program or self._prepare()
            if isinstance(program, InputError):
                return Verdict(Status.UNKNOWN, str(program), reason="CheckFailed", source=self.source), 0
            if self._allowance.runaways:
                seconds = self._allowance.seconds(ObjectRef.of(resource), time.monotonic())
            result = program.run(resource, context.now.timestamp(), seconds)
        except Exception as error:
            cause = str(error) if isinstance(error, UnfitError) else f"{type(error).__name__}: {error}"
            return self._unknown("CheckFailed", f"cannot run on this object: {cause}"), 0
        if len(result) == 3:
            return self._without_verdict(resource, seconds, *result), 0
        flags, name, message, reason = result
        status = _STATUSES.get(name)
        if status is None:
            return self._invalid_status(name), flags & _DEFER
        if len(message) + len(reason) > LONGEST_MESSAGE or not (message.isascii() and reason.isascii()):
            message, reason = _text(message), _text(reason)
        # A frozen dataclass's __init__ would be a tenth of the whole evaluation.
        verdict = object.__new__(Verdict)
        fields = {
            "status": status,
            "message": message,
            "reason": reason,
            "terminal": flags & _TERMINAL != 0 and status is Status.DEGRADED,
            "blocking": not flags & _NOT_BLOCKING,
            "source": self.source,
        }
        object.__setattr__(verdict, "__dict__", fields)
        return verdict, flags

    def _without_verdict(self, resource: Resource, seconds: float, kind: str, detail: str, line: int | None) -> Verdict:
        if kind == "nothing":
            message = f"{self.source} returned no status for this object"
            return Verdict(Status.PROGRESSING, message, reason="NoVerdict", source=self.source)
        if kind == "invalid":
            return self._unknown("InvalidVerdict", f"returned a {detail}, not a table with a status")
        if kind == "error":
            return self._unknown("CheckFailed", _text(detail), line)
        self._allowance.ran_away(ObjectRef.of(resource), time.monotonic())
        if kind == "memory":
            return self._unknown("CheckFailed", f"ran out of memory (the limit is {MEMORY_BYTES >> 20} MiB)", line)
        if kind == "stack":
            return self._unknown("CheckFailed", "stack overflow", line)
        # The same words whatever is left of the allowance, or a watcher would report each cut as news.
        limit = f"{FULL_SECONDS:g}s" if seconds == FULL_SECONDS else "cut short, since it ran away before"
        return self._unknown("CheckTimedOut", f"timed out ({limit})", line)

    def _invalid_status(self, name: str | None) -> Verdict:
        found = "no status" if name is None else f'the status "{_text(name)[:80]}"'
        return self._unknown("InvalidVerdict", f"returned {found}; expected one of {', '.join(_STATUSES)}")

    def _unknown(self, reason: str, cause: str, line: int | None = None) -> Verdict:
        place = f"{self.source}:{self._file_line(line)}" if line else self.source
        return Verdict(Status.UNKNOWN, f"{place}: {cause}", reason=reason, source=self.source)

    def _file_line(self, line: int | None) -> int | None:
        return line + self.first_line - 1 if line else None


def _text(lua_string: str) -> str:
    text = from_lua(lua_string)
    return text if len(text) <= LONGEST_MESSAGE else text[: LONGEST_MESSAGE - 1] + "…"

"""A Lua health script as a check."""

import re
import warnings
from typing import TYPE_CHECKING, NamedTuple

from healthkit.checks import limits, locks
from healthkit.checks.entry import Context, Entry, Level
from healthkit.checks.lua.bundle import ANY_MODULE, Bundle, Library, Source, bundle
from healthkit.checks.lua.result import KEYS, Result, shown
from healthkit.checks.lua.runtime import MEMORY_BYTES, Code, ScriptResult, State, StoppedError, give_back, take_state
from healthkit.checks.lua.syntax import significant, tokenize, translate
from healthkit.checks.lua.transfer import UnfitError, flatten
from healthkit.checks.lua.used_fields import UsedFields, used_fields
from healthkit.checks.yaml_node import suggest
from healthkit.model.errors import CheckWarning, InputError
from healthkit.model.resource import Resource
from healthkit.model.verdict import NO_VERDICT, Status, Verdict

if TYPE_CHECKING:
    from healthkit.checks.lua.calls import Calls
    from healthkit.checks.trace import Trace

LONGEST_SCRIPT = 2**20  # what a ConfigMap can hold
# Lua's compiler cannot be interrupted, and takes time quadratic in a chain of these.
MOST_JUMPS = 10_000
_JUMPS = frozenset({"and", "or", "elseif", "goto", "break", "::"})
_CLOCK_NAMES, _CLOCK_MODULES = frozenset({"os", "_G", "_ENV"}), frozenset({"os", ANY_MODULE})

_STATUSES = {status.value: status for status in Status}


class _Program(NamedTuple):
    code: Code
    fields: UsedFields
    reads_clock: bool
    bundle: Bundle


class LuaScript:
    """Compiles on first use. `first_line` is where the code starts in the file that `source` names.

    The modules that it requires from `library` are read then too, and never again.
    """

    def __init__(self, code: str, source: str, *, first_line: int = 1, library: Library | None = None) -> None:
        self._library = library
        self.code = code
        self.source = source
        self.first_line = first_line
        self._program: _Program | InputError | None = None
        self._runaways: limits.Runaways[ScriptResult] = limits.Runaways()
        self._warned_of: set[str] = set()

    def validate(self) -> None:
        """Raises InputError if the script, or one of its modules, does not compile."""
        self.bundled()

    def bundled(self) -> Bundle:
        """The script with its modules. Raises as `validate` does."""
        program = self._program or self._prepare()
        if isinstance(program, InputError):
            raise InputError(program.cause, program.file, program.line)
        return program.bundle

    def __call__(self, resource: Resource, context: Context) -> Verdict:
        """The script's own answer, as Argo CD would read it: `defer` means nothing."""
        return self._judge(resource, context, None)[0]

    def run(self, resource: Resource, context: Context, entry: Entry | None = None) -> tuple[Verdict | None, bool]:
        """The verdict, or None if the script defers to the check after `entry`; and whether it may be stale."""
        verdict, result = self._judge(resource, context, entry)
        if result is None:
            return verdict, False
        return None if result.defers else verdict, result.allows_stale

    def _prepare(self) -> _Program | InputError:
        with locks.loading:
            try:
                self._program = self._program or self._compile()
            except InputError as error:
                self._program = error
            return self._program

    def _compile(self) -> _Program:
        script = Source(self.code, self.source, self.first_line)
        words = significant(tokens := _tokens_of(script))
        whole = bundle(script, words, self._library, _validate_module)
        if len(whole.parts) > 1:
            words = significant(tokens := _tokens_of(Source(whole.code, f"{self.source}, with its modules")))
        reads_clock = not (_CLOCK_MODULES.isdisjoint(whole.required) and _CLOCK_NAMES.isdisjoint(words))
        return _Program(_compiled(tokens, whole), used_fields(words), reads_clock, whole)

    def _judge(self, resource: Resource, context: Context, entry: Entry | None) -> tuple[Verdict, Result | None]:
        try:
            program = self._program or self._prepare()
            if isinstance(program, InputError):
                return Verdict(Status.UNKNOWN, str(program), reason="CheckFailed", source=self.source), None
            outcome = self._execute(program, resource, context, entry)
        except StoppedError as error:
            message = f"{error.place}: {error.cause}"
            return Verdict(Status.UNKNOWN, message, reason=error.reason, source=self.source), None
        except Exception as error:
            cause = str(error) if isinstance(error, UnfitError) else f"{type(error).__name__}: {error}"
            return self._unknown("CheckFailed", f"cannot run on this object: {cause}"), None
        if outcome[0] != "result":
            return self._without_verdict(*outcome), None
        result = Result(*outcome[1:])
        # A bundled script passes on what an odd object holds, and the user could not mend it.
        for fault in () if entry and entry.level is Level.BUNDLED else result.faults:
            self._warn(f"a value in the result is ignored: {fault}", context._trace)
        if result.status not in _STATUSES:
            return self._invalid_status(result.status), result
        return result.verdict(_STATUSES[result.status], self.source), result

    def _warn(self, text: str, trace: "Trace | None") -> None:
        """Once for the script, not for each object."""
        if trace:
            trace.add(f"warning: {trace.place}: {text}")
        elif text not in self._warned_of:
            self._warned_of.add(text)
            warnings.warn(f"{self.source}: {text}", CheckWarning, stacklevel=1)

    def _execute(self, program: _Program, resource: Resource, context: Context, entry: Entry | None) -> ScriptResult:
        items, size = flatten(resource, program.fields)
        now, trace = context.now.timestamp() if program.reads_clock else 0.0, context._trace
        if self._runaways and (known := self._runaways.result_for(_input_key(items, now))):
            return known
        state = take_state()
        result = state.run(program.code, items, size, now, trace is not None)
        if result[0] == "call":
            # Few scripts make calls.
            from healthkit.checks.lua.calls import Calls

            result = self._answer_calls(program.code, state, result, Calls(resource, context, entry))
        elif result[0] in ("time", "memory") and not trace:
            # Not so after a call, whose answer may be another one the next time.
            self._runaways.remember(_input_key(items, now), result)
        if trace and result[0] == "result":
            self._trace_answer(trace, *state.traced())
        give_back(state)
        return result

    def _answer_calls(self, code: Code, state: State, result: ScriptResult, calls: "Calls") -> ScriptResult:
        while result[0] == "call":
            try:
                reply = calls.answer(*result[1:])
            except StoppedError as error:
                line = state.abandon(code)
                give_back(state)
                error.place = error.place or self._place(line)
                raise
            result = state.reply(code, reply)
        return result

    def _trace_answer(self, trace: "Trace", last_line: int | None, unknown_keys: str) -> None:
        trace.place = self._place(last_line and _line_of_return(self.bundled().code, last_line))
        for key in map(shown, sorted(filter(None, unknown_keys.split("\n")))):
            trace.warn(f"{trace.place}: the result has the unknown key {key!r}; {suggest(key, KEYS)}")

    def _without_verdict(self, kind: str, detail: str, line: int | None) -> Verdict:
        if kind == "nothing":
            message = f"{self.source} returned no status for this object"
            return Verdict(Status.PROGRESSING, message, reason=NO_VERDICT, source=self.source)
        if kind == "invalid":
            return self._unknown("InvalidVerdict", f"returned a {detail}, not a table with a status")
        if kind == "error":
            return self._unknown("CheckFailed", shown(detail), line)
        if kind == "memory":
            return self._unknown("CheckFailed", f"ran out of memory (the limit is {MEMORY_BYTES >> 20} MiB)", line)
        if kind == "stack":
            return self._unknown("CheckFailed", "stack overflow", line)
        cause = limits.PAST_THE_DEADLINE if kind == "deadline" else f"timed out ({limits.SECONDS:g}s)"
        return self._unknown("CheckTimedOut", cause, line)

    def _invalid_status(self, name: str | None) -> Verdict:
        found = "no status" if name is None else f'the status "{shown(name)[:80]}"'
        return self._unknown("InvalidVerdict", f"returned {found}; expected one of {', '.join(_STATUSES)}")

    def _unknown(self, reason: str, cause: str, line: int | None = None) -> Verdict:
        return Verdict(Status.UNKNOWN, f"{self._place(line)}: {cause}", reason=reason, source=self.source)

    def _place(self, line: int | None) -> str:
        file, line = self.bundled().place(line) if line else (self.source, None)
        return f"{file}:{line}" if line else file


def _tokens_of(source: Source) -> list[str]:
    if len(source.code) > LONGEST_SCRIPT:
        raise InputError(f"the script is longer than {LONGEST_SCRIPT >> 20} MiB", source.file)
    tokens = tokenize(source.code)
    if sum(map(_JUMPS.__contains__, tokens)) > MOST_JUMPS:
        raise InputError(f"the script has more than {MOST_JUMPS:,} branches", source.file)
    return tokens


def _compiled(tokens: list[str], whole: Bundle) -> Code:
    code, state = Code(translate(tokens)), take_state()
    fault = state.compile(code)
    give_back(state)
    if fault:
        cause, line = fault
        cause = re.sub(r"(?<=(?:at|on) line )\d{1,9}", lambda found: str(whole.place(int(found[0]))[1]), cause)
        raise InputError(f"Lua syntax error: {shown(cause)}", *whole.place(line))
    return code


def _validate_module(module: Source) -> None:
    _compiled(_tokens_of(module), Bundle(module.code, [(1, module)], frozenset()))


def _line_of_return(code: str, last_line: int) -> int:
    """A `return` that spans several lines ends on the last of them."""
    line, found = 1, last_line
    for token in tokenize(code):
        line += token.count("\n")
        if token == "return" and line <= last_line:
            found = line
    return found


def _input_key(items: list[object], now: float) -> int:
    """Stands for all that a run can see. A script sees the time in whole seconds."""
    return hash(repr((items, int(now))))

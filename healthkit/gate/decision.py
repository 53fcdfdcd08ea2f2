"""The gate: says whether a wave passes, waits or fails, and why."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from healthkit.gate.observation import Goal, Observation, as_observation
from healthkit.gate.revision import WantedRevision
from healthkit.gate.rules import Policy, Timers, rule
from healthkit.model.cause import Cause
from healthkit.model.errors import InputError
from healthkit.model.identity import ObjectKey, ObjectRef
from healthkit.model.phrases import first_names
from healthkit.model.report import ResourceReport
from healthkit.model.ruling import Outcome, Ruling
from healthkit.model.times import format_duration
from healthkit.model.verdict import Verdict

DEADLINE_EXCEEDED = "DeadlineExceeded"
_DEFAULT_POLICY = Policy()
_CULPRITS_NAMED = 3
# Between two machines that take turns to ask.
_CLOCK_SKEW_SECONDS = 60.0

# Bare verdicts and nameless objects are told apart by a count of those before them.
TimerKey = tuple[ObjectKey, int]


@dataclass(frozen=True)
class Decision:
    """What to do with a wave. Hand it back as `previous` with the next observations: it carries the timers.

    `rulings` has one entry per observation, in order. `recheck_after` is the number of seconds until a timer runs
    out, when the gate must be asked again even if nothing has changed.
    """

    outcome: Outcome
    reason: str = ""
    message: str = ""
    rulings: tuple[Ruling, ...] = ()
    timed_out: bool = False
    recheck_after: float | None = None
    _started: float | None = field(default=None, repr=False, compare=False)
    _timers: Mapping[TimerKey, Timers] = field(default_factory=dict, repr=False, compare=False)

    def __bool__(self) -> bool:
        """True only for a pass, so that `if gate(...)` cannot pass a wave that waits or has failed."""
        return self.outcome is Outcome.PASS

    @property
    def state(self) -> str:
        """The timers as text, which `gate` takes as `previous` too, in any process."""
        from healthkit.gate.state import State, write_state

        return write_state(State(self._started, self._timers))


def gate(
    observations: Iterable[Observation | ResourceReport | Verdict],
    *,
    now: datetime | float | None = None,
    policy: Policy = _DEFAULT_POLICY,
    previous: Decision | str | None = None,
) -> Decision:
    """Decides on a wave. Pure: it reads no clock and no cluster.

    `now` is a datetime or seconds on any steady clock. Without it no time passes, so nothing times out.
    A `previous` text that is not the `state` of this wave raises InputError.
    """
    if previous is not None and now is None:
        raise TypeError("gate() needs `now` along with `previous`, or its timers would never run out")
    seconds = now.timestamp() if isinstance(now, datetime) else now or 0.0
    observed = list(map(as_observation, observations))
    if isinstance(previous, str):
        previous = _resumed(previous, observed, seconds)
    started = seconds if previous is None or previous._started is None else previous._started
    decision = decide(
        [(each, Goal.HEALTHY) for each in observed],
        policy,
        {} if previous is None else previous._timers,
        now=seconds,
        started=started,
        deadline=started + policy.timeout,
        time_of_day=now if isinstance(now, datetime) else None,
    )
    return replace(decision, _timers={}) if now is None else replace(decision, _started=started)


def causes_in_parts(seen: Observation) -> tuple[Cause, ...]:
    """The parts that hold it at a first look, other than by having just started."""
    return gate([seen], policy=Policy(stable=0, settle=0)).rulings[0]._causes


def _resumed(text: str, observed: Sequence[Observation], now: float) -> Decision:
    from healthkit.gate.state import read_state

    state = read_state(text)
    # Another wave's state would bring its deadline along.
    if state.timers and observed and state.timers.keys().isdisjoint(_timer_keys(observed)):
        raise InputError("state is about other objects than these; start each wave without one")
    if state.started is not None and now < state.started - _CLOCK_SKEW_SECONDS:
        raise InputError(f"now is {format_duration(state.started - now)} before the start of the wave in state")
    return Decision(Outcome.WAIT, _started=state.started, _timers=state.timers)


def decide(
    observed: Sequence[tuple[Observation, Goal]],
    policy: Policy,
    earlier: Mapping[TimerKey, Timers],
    *,
    now: float,
    started: float,
    deadline: float,
    revision: WantedRevision | None = None,
    time_of_day: datetime | None = None,
) -> Decision:
    """Rules on each observation, and then applies the deadlines."""
    keys = list(_timer_keys(seen for seen, _ in observed))
    rulings: dict[TimerKey, Ruling] = {}
    timers: dict[TimerKey, Timers] = {}

    def rule_on(key: TimerKey, seen: Observation, goal: Goal, awaited: WantedRevision | None) -> None:
        before = earlier.get(key) or Timers(now)
        if isinstance(seen.pods, tuple):
            moment = seen.observed_at or time_of_day
            before = replace(before, runs=before.runs.updated(seen, now, moment and moment.astimezone(UTC)))
        rulings[key], timers[key] = rule(seen, goal, now, policy, before, awaited)

    # The objects that deploy a revision go first, since the others count only once those have passed.
    for key, (seen, goal) in zip(keys, observed, strict=True):
        if revision and revision.is_comparable(seen):
            rule_on(key, seen, goal, revision)
    is_deployed = all(ruling.outcome is Outcome.PASS for ruling in rulings.values())
    for key, (seen, goal) in zip(keys, observed, strict=True):
        if key not in rulings:
            rule_on(key, seen, goal, None if is_deployed else revision)

    # The reason cannot tell these from timeouts: a Job past its own deadline says DeadlineExceeded too.
    broken = [rulings[key] for key in keys if rulings[key].outcome is Outcome.FAIL]
    wakes = [deadline]
    for key, (seen, goal) in zip(keys, observed, strict=True):
        if (ruling := rulings[key]).outcome is not Outcome.WAIT:
            continue
        # A workload that is ready has met its own deadline.
        own = None if ruling._provisional or goal is Goal.GONE else seen.settings.timeout
        due = deadline if own is None else min(deadline, timers[key].first_seen + own)
        if now >= due:
            rulings[key] = _timed_out(ruling, goal, own if due < deadline else None, deadline - started)
        wakes += [due, *(wake for wake in timers[key].wakes if wake > now)]

    decision = _summarise(tuple(rulings[key] for key in keys), broken)
    recheck_after = min(wakes) - now if decision.outcome is Outcome.WAIT else None
    return replace(decision, recheck_after=recheck_after, _timers=timers)


def _timer_keys(observations: Iterable[Observation]) -> Iterator[TimerKey]:
    counts: Counter[ObjectKey] = Counter()
    for seen in observations:
        key = ObjectRef.of(seen.resource).key
        yield key, counts[key]
        counts[key] += 1


def _timed_out(ruling: Ruling, goal: Goal, own: float | None, overall: float) -> Ruling:
    gave_up = f"gave up after {format_duration(overall if own is None else own)}"
    return replace(
        ruling,
        outcome=Outcome.FAIL,
        reason=DEADLINE_EXCEEDED,
        message=ruling.message if goal is Goal.GONE else f"{ruling.message} ({gave_up})",
        remark=ruling.remark if own is None else f"{ruling.remark}; {gave_up}, its own timeout".removeprefix("; "),
    )


def _summarise(rulings: tuple[Ruling, ...], broken: list[Ruling]) -> Decision:
    failed = [ruling for ruling in rulings if ruling.outcome is Outcome.FAIL]
    culprits = broken or failed or [ruling for ruling in rulings if ruling.outcome is Outcome.WAIT]
    if not culprits:
        return Decision(Outcome.PASS, rulings=rulings)
    first, message = culprits[0], name_culprits([(each.object, each.message) for each in culprits])
    return Decision(first.outcome, first.reason, message, rulings, timed_out=bool(failed and not broken))


def name_culprits(culprits: list[tuple[ObjectRef, str]]) -> str:
    return first_names([f"{ref}: {message}".removeprefix(": ") for ref, message in culprits], _CULPRITS_NAMED, "; ")


def warnings_of(rulings: Iterable[Ruling]) -> list[str]:
    """The warnings to show for these rulings. What was assumed gets one for each kind, not one for each object."""
    warnings: list[str] = []
    assumed: dict[tuple[str, str], dict[ObjectKey, Ruling]] = {}
    unread: dict[str, dict[ObjectRef, None]] = {}
    for ruling in rulings:
        if ruling._unread_parts:
            unread.setdefault(ruling._unread_parts, {})[ruling.object] = None
        if ruling.assumed:
            assumed.setdefault((ruling.object.group, ruling.object.kind), {})[ruling.object.key] = ruling
        elif ruling.warning:
            warnings.append(ruling.warning)
    for (_, kind), by_key in assumed.items():
        group = list(by_key.values())
        names = first_names([each.object.name for each in group], _CULPRITS_NAMED)
        several = f"{len(group)} {kind} objects ({names}) have no status to go on, and are assumed healthy"
        warnings.append(several if len(group) > 1 else group[0].warning)
    for why, owners in unread.items():
        warnings.append(f"not all the parts of {first_names(list(map(str, owners)), 1)} were checked: {why}")
    return warnings

"""Waits for targets to pass the gate, or to be gone."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from healthkit.gate.decision import DEADLINE_EXCEEDED, Decision, gate, name_culprits
from healthkit.gate.observation import Observation, Target
from healthkit.gate.rules import Outcome, Policy, Ruling
from healthkit.model.identity import ObjectRef
from healthkit.model.results import ResourceReport
from healthkit.model.verdict import Status
from healthkit.sync.engine.actions import FailedError, Now, Observe, Steps

Round = list[tuple[Target, Observation, Ruling]]
# Told of each round. Returns the targets whose result is now final, which are not looked at again.
OnRound = Callable[[Round], Steps[set[Target]]]


def await_gate(targets: Sequence[Target], policy: Policy, started: float, on_round: OnRound) -> Steps[Decision]:
    """Returns the decision that passed or failed. `policy.timeout` counts from `started`."""
    decision = gate((), now=started, policy=policy)
    look = Observe(targets)
    while True:
        observations = yield from look
        now = yield from Now()
        latest = gate(observations, now=now, policy=policy, previous=decision)
        if latest.outcome is Outcome.FAIL and not look.direct:
            # A watch may lag, and the evidence must be fresh: nothing fails before a direct read agrees.
            look = Observe(targets, direct=True)
            continue
        decision = latest
        final = yield from on_round(list(zip(targets, observations, decision.rulings, strict=True)))
        if decision.outcome is not Outcome.WAIT:
            return decision
        targets = [target for target in targets if target not in final]
        look = Observe(targets, patience=decision.recheck_after or 0.0)


def await_gone(
    victims: Sequence[tuple[ObjectRef, str]],
    deadline: float,
    on_round: Callable[[list[tuple[ObjectRef, Observation]]], Steps[None]],
) -> Steps[None]:
    targets = [Target(ref, uid=uid) for ref, uid in victims]
    look = Observe(targets)
    while targets:
        seen = list(zip(targets, (yield from look), strict=True))
        yield from on_round([(target.ref, observation) for target, observation in seen])
        seen = [(target, each) for target, each in seen if each.verdict.status is not Status.MISSING]
        targets = [target for target, _ in seen]
        if targets and look.direct:
            held = name_culprits([(target.ref, each.verdict.message or "it still exists") for target, each in seen])
            raise FailedError(DEADLINE_EXCEEDED, f"not gone by the deadline: {held}", timed_out=True)
        remaining = deadline - (yield from Now())
        look = Observe(targets, patience=remaining, direct=remaining <= 0)


def report_of(target: Target, observation: Observation, ruling: Ruling, result: str = "") -> ResourceReport:
    verdict = observation.verdict
    if ruling.outcome is not Outcome.PASS and verdict.status is Status.HEALTHY:
        # The check is content but the gate is not, and a line that says Healthy would not say why we wait.
        verdict = replace(verdict, status=Status.PROGRESSING, reason=ruling.reason, message=ruling.message)
    causes = () if verdict.status is Status.HEALTHY else observation.causes
    return ResourceReport(target.ref, verdict, causes, result=result, assumed=ruling.assumed)

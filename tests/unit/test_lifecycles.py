"""Plays what controllers write to their objects through the evaluator and the gate, on a simulated clock.

Each file in tests/lifecycles maps a sequence's name to its steps. Each step changes the object of the step before:

    after       in a step of its own, first: go on from the last object of that earlier sequence
    at          the time since the sequence began; by default that of the step before
    apply       a merge patch that a sync applies. It starts a new gate, and a changed spec raises the generation
    patch       a merge patch that someone else writes. A changed spec raises the generation here too
    status      a merge patch of the status
    conditions  TYPE: "STATUS REASON the message", or null to remove it. Each gets the object's generation as its
                observedGeneration and, if its status changes, the time as its lastTransitionTime. A severity may
                follow the status, as in "False/Warning"
    unstamped   the same, for conditions that carry no observedGeneration
    expect      the status and the gate's outcome, then `terminal` and `assumed` if they hold: "Degraded fail terminal"
    says        text that the verdict's message must contain

In a patch, `$generation` and `$now` stand for their values, and a `conditions` map at any depth is written as above
and replaces the list. The gate has its default grace and settle time. Its outcome must not change between two steps,
so a failure after the grace needs a step of its own. After a pass or a failure, the next step starts a new gate.
"""

from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

import pytest
import yaml

from healthkit import Evaluator
from healthkit.model.times import format_time, parse_duration
from healthkit.sync import Observation, Outcome, Policy, gate

FILES = {
    path.stem: yaml.load(path.read_text(encoding="utf-8"), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    for path in sorted((Path(__file__).parents[1] / "lifecycles").glob("*.yaml"))
}
KEYS = {"at", "apply", "patch", "status", "conditions", "unstamped", "expect", "says"}
START = datetime(2030, 1, 1, tzinfo=UTC)
POLICY = Policy(timeout=24 * 3600)


class Clock:
    now = START


@cache
def evaluator():
    return Evaluator(clock=lambda: Clock.now)


def condition(name, text, generation):
    state, reason, message = [*str(text).split(" ", 2), "", ""][:3]
    state, _, severity = state.partition("/")
    assert state in ("True", "False", "Unknown", "Degraded"), text  # The last is the Prometheus Operator's.
    fields = {"type": name, "status": state, "severity": severity, "reason": reason, "message": message}
    fields |= {"observedGeneration": generation, "lastTransitionTime": format_time(Clock.now)}
    return {key: value for key, value in fields.items() if value}


def merged(old, patch, generation):
    if isinstance(patch, list):
        return [merged(None, item, generation) for item in patch]
    if not isinstance(patch, dict):
        return {"$generation": generation, "$now": format_time(Clock.now)}.get(patch, patch)
    new = dict(old) if isinstance(old, dict) else {}
    for key, value in patch.items():
        if value is None:
            new.pop(key, None)
        elif key == "conditions" and isinstance(value, dict):
            new[key] = [condition(name, text, generation) for name, text in value.items()]
        else:
            new[key] = merged(new.get(key), value, generation)
    return new


def with_conditions(resource, changes, generation):
    conditions = {each["type"]: each for each in resource.get("status", {}).get("conditions", [])}
    for name, text in changes.items():
        if text is None:
            del conditions[name]
            continue
        old, conditions[name] = conditions.get(name, {}), condition(name, text, generation)
        if old.get("status") == conditions[name]["status"]:
            conditions[name]["lastTransitionTime"] = old["lastTransitionTime"]
    return merged(resource, {"status": {"conditions": list(conditions.values())}}, generation)


def changed(old, step):
    metadata = old.get("metadata", {"name": "it", "namespace": "shop", "creationTimestamp": format_time(Clock.now)})
    generation, version = metadata.get("generation", 0), int(metadata.get("resourceVersion", 0))
    new = old | {"metadata": metadata}
    for key in ("apply", "patch"):
        new = merged(new, step.get(key, {}), generation)
    generation += not old or new.get("spec") != old.get("spec")
    new = merged(new, {"metadata": {"generation": generation, "resourceVersion": str(version + 1)}}, generation)
    if "status" in step:
        new = merged(new, {"status": step["status"]}, generation)
    for key, stamp in (("conditions", generation), ("unstamped", None)):
        if key in step:
            new = with_conditions(new, step[key], stamp)
    return new


def decide(resource, applied, previous):
    verdict = evaluator().evaluate(resource)
    return verdict, gate([Observation(resource, verdict, (), applied)], now=Clock.now, policy=POLICY, previous=previous)


def play(sequences, name):
    """Checks every step, and returns the last object."""
    steps, resource, applied, waiting = sequences[name], {}, None, None
    Clock.now = START
    if "after" in steps[0]:
        resource, steps = play(sequences, steps[0]["after"]), steps[1:]
    began = Clock.now
    for number, step in enumerate(steps, 1):
        where = f"{name}, step {number}"
        assert set(step) <= KEYS, where
        moment = began + timedelta(seconds=parse_duration(step["at"])) if "at" in step else Clock.now
        assert moment >= Clock.now, f"{where} goes back in time"
        while waiting is not None and (due := Clock.now + timedelta(seconds=waiting.recheck_after)) < moment:
            Clock.now = due
            _, waiting = decide(resource, applied, waiting)
            assert waiting.outcome is Outcome.WAIT, f"before {where}, at {due - began}: {waiting}"

        Clock.now = moment
        resource = changed(resource, step)
        if "apply" in step:
            applied, waiting = resource, None
        verdict, decision = decide(resource, applied, waiting)
        flags = ["terminal"] * verdict.terminal + ["assumed"] * decision.rulings[0].assumed
        assert " ".join([verdict.status, decision.outcome, *flags]) == step["expect"], f"{where}: {verdict}"
        assert step.get("says", "") in verdict.message, where
        applied, waiting = (applied, decision) if decision.outcome is Outcome.WAIT else (None, None)
    return resource


@pytest.mark.parametrize(("family", "name"), [(family, name) for family in FILES for name in FILES[family]])
def test_each_step_has_its_status_and_outcome(family, name):
    play(FILES[family], name)


def test_a_failure_between_two_steps_is_noticed():
    failing = {"apiVersion": "cert-manager.io/v1", "kind": "Issuer"}
    steps = [
        {"patch": failing, "conditions": {"Ready": "False ErrGetKeyPair"}, "expect": "Degraded wait"},
        {"at": "3m", "conditions": {"Ready": "True KeyPairVerified"}, "expect": "Healthy pass"},
    ]
    with pytest.raises(AssertionError, match="before slow, step 2, at 0:02:00"):
        play({"slow": steps}, "slow")

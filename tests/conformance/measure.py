"""Judges the corpus."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from healthkit import Context, Evaluator, InputError, Status, Verdict
from healthkit.checks.evaluator import ask, registry_of
from healthkit.checks.generic import being_deleted
from healthkit.checks.lua import LuaScript
from healthkit.checks.plugins.loading import installed
from healthkit.manifests.text import read_text
from healthkit.model.identity import group_kind
from healthkit.model.resource import Resource, dig
from healthkit.sync import Observation, gate
from tests.conformance.corpus import Sample, first_object

# The field reports' labels depend on the date: one certificate has expired and another has not.
CLOCK = datetime(2026, 12, 25, tzinfo=UTC)

Judge = Callable[[Resource], Verdict]


@dataclass(frozen=True)
class Result:
    name: str
    kind: str
    expected: str
    verdict: Verdict
    agrees: bool
    falsely_healthy: bool = False


def bundled_only() -> Evaluator:
    return Evaluator(disable_plugins=[point.name for point in installed()], clock=lambda: CLOCK)


def generic_only(evaluator: Evaluator) -> Judge:
    """What each object would get if its kind had no check: the last of its chain, with deletion and staleness."""

    def judge(resource: Resource) -> Verdict:
        if dig(resource, "metadata", "deletionTimestamp"):
            return being_deleted(resource)
        return ask(evaluator, registry_of(evaluator).chain(group_kind(resource))[-1:], resource, Context(CLOCK))

    return judge


def judge_samples(samples: Iterable[Sample], judge: Judge) -> list[Result]:
    results = []
    for sample in samples:
        verdict = judge(sample.resource)
        agrees = verdict.status in sample.labels
        unwell = Status.DEGRADED in sample.labels or Status.PROGRESSING in sample.labels
        falsely_healthy = verdict.status is Status.HEALTHY and unwell and not agrees
        results.append(Result(sample.name, sample.kind, "|".join(sample.labels), verdict, agrees, falsely_healthy))
    return results


def gate_samples(samples: Iterable[Sample], judge: Judge) -> list[Result]:
    """A sample agrees if both its status and the gate's first outcome do."""
    results = []
    for sample in samples:
        verdict = judge(sample.resource)
        (ruling,) = gate([Observation(sample.resource, verdict)], now=CLOCK).rulings
        agrees = verdict.status in sample.labels and ruling.outcome.value.lower() == sample.outcome
        expected = f"{'|'.join(sample.labels)} and {sample.outcome} (the gate says {ruling.outcome.value})"
        results.append(Result(sample.name, sample.kind, expected, verdict, agrees))
    return results


def run_probes(folder: Path) -> list[Result]:
    index = folder / "expected.json"
    try:
        answers = json.loads(read_text(index))
    except json.JSONDecodeError as error:
        raise InputError(error.msg, str(index), error.lineno) from None
    resource = first_object(folder / "obj.yaml")
    results = []
    for name, answer in answers.items():
        verdict = LuaScript(read_text(folder / name), name)(resource, Context(CLOCK))
        agrees = verdict.status == answer["status"] and verdict.message == answer.get("message", verdict.message)
        results.append(Result(name, "", ": ".join(answer.values()), verdict, agrees))
    return results

"""Compares the number of ready replicas with the number wanted, whatever the fields are called."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from healthkit.checks.generic.evidence import Evidence, Weight
from healthkit.checks.generic.words import words_of
from healthkit.model.resource import int_at
from healthkit.model.verdict import Status, Verdict

_READY = ("ready", "available", "healthy")
_WANTED = ("desired", "expected", "wanted", "requested", "target", "matched", "total", "")
_ROLES = frozenset({*_READY, *_WANTED, "updated", "unavailable", "allocated"})
_FILLER = frozenset({"count", "current", "num", "number", "of", "scheduled", "size", "status"})
_WORKLOADS = frozenset(
    {"", "broker", "instance", "machine", "member", "node", "pod", "replica", "server", "shard", "worker"}
)
_NO_COUNT = frozenset({"at", "generation", "last", "max", "min", "not", "percent", "second", "since", "time"})
_SIZES = ("replicas", "size", "instances", "count", "members", "nodes")
_FRACTION = re.compile(r"\s*(\d{1,9})\s*(?:/|of)\s*(\d{1,9})\s*")

# A count's role, such as "ready" or "desired", and what it counts, such as "pod".
Name = tuple[str, str]


def count_evidence(
    status: dict[str, Any], spec: dict[str, Any], *, replicas: int | None = None, omitted: Iterable[str] = ()
) -> Iterator[Evidence]:
    """`replicas` is the number wanted, if the CRD says where it is. `omitted` names counts that are left out at 0."""
    counts = {**_counts(dict.fromkeys(omitted, 0)), **_counts(status)}
    for role, noun in list(counts):
        # A count of zero is usually left out, so only its neighbours show that the kind has one.
        implies_ready = (role == "updated" and noun == "replica") or (role == "unavailable" and counts[role, noun])
        if implies_ready and noun and _is_workload(noun) and not any((each, noun) in counts for each in _READY):
            counts["ready", noun] = 0
    nouns = dict.fromkeys(noun for role, noun in counts if _counts_ready(role, noun))
    for noun in nouns:
        role = next(role for role in _READY if (role, noun) in counts)
        wanted = replicas if noun == "replica" or len(nouns) == 1 else None
        if wanted is None:
            wanted = _wanted(noun, role, counts, spec, is_alone=len(nouns) == 1)
        if evidence := _compare(noun, role, wanted, counts):
            yield evidence


def fraction_evidence(text: str, weight: Weight) -> Evidence | None:
    """Reads `2/3`."""
    if not (fraction := _FRACTION.fullmatch(text)):
        return None
    return _shortfall(int(fraction[1]), int(fraction[2]), "", weight)


def ready_noun(field: str) -> str | None:
    """What a field such as readyPods counts; None if it is no count of what is ready."""
    name = _name(field)
    return name[1] if name and _counts_ready(*name) else None


def _counts_ready(role: str, noun: str) -> bool:
    # availableIPs is what is left to hand out.
    return role in _READY and (role != "available" or _is_workload(noun))


def _is_workload(noun: str) -> bool:
    return noun.rpartition(" ")[2] in _WORKLOADS


def _counts(holder: dict[str, Any]) -> dict[Name, int]:
    return {
        name: count
        for field, value in holder.items()
        if isinstance(field, str) and (name := _name(field))
        if (count := value if type(value) is int else int_at(holder, field)) is not None
    }


@lru_cache(maxsize=2048)
def _name(field: str) -> Name | None:
    words = [word if word in _FILLER else word.removesuffix("s") for word in words_of(field)]
    roles = [word for word in words if word in _ROLES]
    if roles[:1] == ["desired"]:
        roles = roles[:1]  # desiredHealthy
    noun = " ".join(word for word in words if word not in _ROLES and word not in _FILLER)
    if len(roles) > 1 or not _NO_COUNT.isdisjoint(words):
        return None
    if roles:
        return roles[0], noun
    # currentReplicas may count one revision only.
    return ("", noun) if "current" not in words and (noun or field in _SIZES) else None


def _wanted(noun: str, role: str, counts: dict[Name, int], spec: dict[str, Any], *, is_alone: bool) -> int | None:
    asked = _counts(spec)
    candidates = [asked.get((each, noun)) for each in ("", "desired")]
    # A bare `available` beside a `total` is what is left of a pool.
    is_pool = (role, noun) == ("available", "")
    candidates += [counts.get((each, noun)) for each in (_WANTED[:2] if is_pool else _WANTED)]
    if not any(count is not None for count in candidates) and is_alone and noun in _WORKLOADS and not is_pool:
        candidates += [int_at(spec, size) for size in _SIZES]
        candidates += [count for (each, other), count in counts.items() if each in _WANTED and other in _WORKLOADS]
    return next((count for count in candidates if count is not None), None)


def _compare(noun: str, role: str, wanted: int | None, counts: dict[Name, int]) -> Evidence | None:
    # A replica that is in use, such as a game server, is no longer counted as ready.
    ready = counts[role, noun] + counts.get(("allocated", noun), 0)
    things = f" {noun}s" if noun else ""
    if wanted is None:
        if not _is_workload(noun) or (role, noun) == ("available", ""):
            return None
        if ready:
            return Evidence(Weight.DETAIL, Verdict(Status.HEALTHY, f"{ready}{things} ready", reason="Available"))
        return Evidence(Weight.DETAIL, Verdict(Status.PROGRESSING, f"0{things} ready", reason="PodsUnavailable"))
    weight = Weight.SUMMARY if _is_workload(noun) else Weight.DETAIL
    updated, total = counts.get(("updated", noun)), max(counts.get(("", noun), 0), wanted)
    if ready >= wanted and updated is not None and updated < total:
        return Evidence(
            weight, Verdict(Status.PROGRESSING, f"{updated} of {total}{things} updated", reason="RollingOut")
        )
    return _shortfall(ready, wanted, things, weight)


def _shortfall(ready: int, wanted: int, things: str, weight: Weight) -> Evidence:
    message = f"{ready} of {wanted}{things} ready"
    if ready < wanted:
        return Evidence(weight, Verdict(Status.PROGRESSING, message, reason="PodsUnavailable"))
    return Evidence(Weight.DETAIL, Verdict(Status.HEALTHY, message, reason="Available"))

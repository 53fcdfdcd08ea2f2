"""Phrases that messages and hints share."""

from collections.abc import Iterable
from datetime import datetime
from difflib import SequenceMatcher
from functools import lru_cache

from healthkit.model.phrases import first_names
from healthkit.model.times import format_duration, seconds_since
from healthkit.redaction import BY_FORM

_LONGEST_QUOTE = 600
_MOST_NAMES = 5
_MOST_COMPARED = 20


def quote(text: str, limit: int = _LONGEST_QUOTE) -> str:
    """A controller's words on one line. The middle is cut, since Go errors end with their root cause."""
    # Masked first, since a cut could part a credential from what marks it as one.
    line = " ".join(BY_FORM.text(text).split())
    return line if len(line) <= limit else f"{line[: limit // 2]} ... {line[-limit // 2 :]}"


def with_words(summary: str, words: str) -> str:
    return f"{summary}: {quote(words)}" if words.strip() else summary


def some_of(names: Iterable[str]) -> str:
    return first_names(list(dict.fromkeys(names)), _MOST_NAMES)


@lru_cache(maxsize=4096)
def similarity(one: str, other: str) -> float:
    """From 0 to 1. The same letters in another order or case, as in `wbe` for `web`, are nearly the same."""
    one, other = one.lower(), other.lower()
    return max(SequenceMatcher(None, one, other).ratio(), 0.9 if sorted(one) == sorted(other) else 0)


def suggestion(wanted: str, names: Iterable[str]) -> str:
    """A sentence to add to a hint: the name that is nearest to a misspelt one, or else those that there are."""
    # Counting the letters that differ is quick, so only the best few by that count are compared in full.
    letters = set(wanted.lower())
    others = sorted(names, key=lambda name: (len(letters.symmetric_difference(name.lower())), name))
    nearest = max(others[:_MOST_COMPARED], key=lambda name: similarity(wanted, name), default="")
    if nearest and similarity(wanted, nearest) >= 0.6:
        return f' Did you mean "{nearest}"?'
    return f" There are: {some_of(others)}." if others else ""


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def lasting(timestamp: object, now: datetime) -> str:
    """` for 5m`, or nothing when the start is not known."""
    seconds = seconds_since(timestamp, now)
    return "" if seconds is None else f" for {format_duration(round(seconds))}"


def does_not_exist(kind: str, name: str) -> str:
    return f'{kind} "{name}" does not exist'

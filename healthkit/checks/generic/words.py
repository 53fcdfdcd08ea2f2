"""What the words of a phase, a reason or a condition's type mean, across controllers."""

import re
from enum import Enum, auto
from functools import lru_cache


class Tone(Enum):
    GOOD = auto()  # Ready
    RUNNING = auto()  # good for a server, unfinished for a job
    STEP = auto()  # Initialized: a milestone, not the end
    BUSY = auto()  # Provisioning
    NOT_READY = auto()  # Unavailable: not well, but not said to have failed
    PAUSED = auto()
    FAILED = auto()
    UNRECOGNISED = auto()


_VOCABULARY = {
    Tone.GOOD: """
        allowed applied asexpected attached available bound complete completed compliant configured connected
        current done enabled enforced established exists finished green healthy installed insync issued normal ok
        online operational passed processed programmed provisioned published ready reconciled resolved satisfied serving
        stable succeed succeeded success successful successfully synced synchronised synchronized up updated
        uptodate verified""",
    Tone.RUNNING: "accepted active admitted approved deployed running valid validated",
    Tone.STEP: "created initialised initialized launched prepared registered scheduled started submitted",
    Tone.BUSY: """
        activating applying attaching awaiting binding bootstrapping building cloning configuring connecting creating
        deleting deploying detaching draining expanding finalizing importing init initialising initializing
        inprogress installing issuing migrating modifying new pausing pending preparing processing progressing
        provisioning queued reconciling recovering resizing restarting restoring resuming retrying rolling scaling
        starting stopping syncing terminating uninstalling updating upgrading validating wait waiting""",
    Tone.NOT_READY: """
        delete deleted deletion disconnected inactive incomplete mismatch offline outdated outofdate outofsync stale
        terminated unavailable unbound unready unresolved unschedulable unsynced yellow""",
    Tone.PAUSED: "disabled halted hibernated hibernating hibernation paused stopped suspended",
    Tone.FAILED: """
        aborted backoff broken canceled cancelled conflict conflicted corrupt corrupted crash crashed crashloop
        critical dangling degraded denied down err error errored errors evicted exceeded exhausted expired fail
        failed failing failure failures fatal fault faulted faulty forbidden incompatible invalid lost malformed
        misconfigured missing noncompliant notfound red refused rejected revoked rollback stalled stuck timedout
        timeout unable unauthenticated unauthorized unhealthy unreachable unrecoverable unsuccessful unsupported""",
}
_TONES = {word: tone for tone, words in _VOCABULARY.items() for word in words.split()}

_NEGATIONS = frozenset({"no", "non", "not", "never", "without", "un", "cannot"})
_PARTIAL = frozenset({"almost", "becoming", "getting", "partial", "partially", "partly", "some"})
_WAITS = frozenset({"awaiting", "pending", "wait", "waiting"})
_FILLER = frozenset({"condition", "phase", "reason", "state", "status"})
# "ScaledDown" is no outage, and "SettingUp" is not up.
_PARTICLES = frozenset({"up", "down"})
_ANOTHER_TIME = frozenset(
    {"desired", "history", "last", "latest", "next", "prev", "previous", "requested", "retries", "target"}
)
_READY_FLAGS = frozenset(
    {"applied", "attached", "available", "complete", "completed", "healthy", "provisioned", "ready", "readytouse"}
    | {"reconciled", "succeeded", "success", "synced", "valid"}
)
# In an enum, one of these is only a step if one of the ends is listed after it.
_STEPS = frozenset(
    {"accepted", "admitted", "applied", "approved", "configured", "deployed", "installed", "provisioned", "validated"}
)
_ENDS = frozenset({"active", "complete", "completed", "ready", "running", "succeeded"})

# Condition types that describe the whole object. The others describe a part or a feature, which may be off by design.
SUMMARY_TYPES = frozenset({"ready", "available", "healthy", "succeeded", "complete", "completed"})

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_PHRASE = re.compile(
    r"\b(?:as expected|back off|in progress|in sync|non compliant|not found|out of date|out of sync|timed out"
    r"|up to date)\b"
)
_FAILURE_IN_PROSE = re.compile(r"(?<!no )(?<!without )\b(?:error|failed|invalid|denied|forbidden)\b", re.IGNORECASE)
_LONGEST_NAME = 200


def words_of(text: str) -> list[str]:
    """Splits CamelCase, snake_case and prose alike, keeping phrases such as "up to date" as one word."""
    spaced = " ".join(_WORD.findall(text[:_LONGEST_NAME])).lower()
    return _PHRASE.sub(lambda phrase: phrase[0].replace(" ", ""), spaced).split()


@lru_cache(maxsize=2048)
def tone_of(text: str) -> Tone:
    """The tone of a phase or a reason. Only its last word can make it good; any word can make it bad."""
    words = _significant_words(text)
    tones = [_TONES.get(word, Tone.UNRECOGNISED) for word in words]
    negation = next((index for index, word in enumerate(words) if word in _NEGATIONS), len(words))
    if Tone.FAILED in tones[: negation + 1] or Tone.FAILED in tones[negation + 2 :]:
        return Tone.FAILED
    if not _WAITS.isdisjoint(words):
        return Tone.BUSY
    if negation < len(words):
        # Neither NoErrors nor NotPaused says that it works.
        denied = tones[negation + 1 :]
        return Tone.UNRECOGNISED if {Tone.GOOD, Tone.RUNNING, Tone.STEP}.isdisjoint(denied) else Tone.NOT_READY
    if Tone.PAUSED in tones:
        return Tone.PAUSED
    if Tone.NOT_READY in tones or not _PARTIAL.isdisjoint(words):
        return Tone.NOT_READY
    if tones and tones[-1] is not Tone.UNRECOGNISED:
        return tones[-1]
    return Tone.BUSY if Tone.BUSY in tones else Tone.UNRECOGNISED


@lru_cache(maxsize=2048)
def tone_of_type(condition_type: str) -> Tone:
    """The tone of a condition that is true. Its last word is the claim: FailureDomainsReady is good news."""
    words = _significant_words(condition_type.rpartition("/")[2])
    if words and _TONES.get(words[-1]) in (Tone.GOOD, Tone.RUNNING):
        words = [word for word in words if _TONES.get(word) not in (Tone.FAILED, Tone.PAUSED, Tone.NOT_READY)]
    return tone_of(" ".join(words))


@lru_cache(maxsize=2048)
def tone_among(value: str, values: tuple[str, ...]) -> Tone:
    """The tone of a phase, given all the values that its CRD allows."""
    if value not in values:
        return tone_of(value)
    word, tone = value.lower(), _tone_in_enum(value)
    allowed = [each.lower() for each in values]
    if word in _STEPS and not _ENDS.isdisjoint(allowed[values.index(value) :]):
        return Tone.BUSY
    # A pod's phases, with Unknown among them, are copied by servers too.
    if word == "running" and {"ready", "available", "active", "unknown"}.isdisjoint(allowed):
        return Tone.RUNNING if {"succeeded", "complete", "completed"}.isdisjoint(allowed) else Tone.BUSY
    tones = {each: _tone_in_enum(each) for each in values if each.lower() not in ("", "unknown")}
    if {Tone.GOOD, Tone.RUNNING}.isdisjoint(tones.values()):
        # One value has to mean success.
        left = [each for each in tones if tones[each] is Tone.UNRECOGNISED]
        if [value] == (left or [each for each in tones if tones[each] is Tone.STEP][-1:]):
            return Tone.GOOD
    return tone


def _tone_in_enum(value: str) -> Tone:
    tone = tone_of(value)
    return Tone.BUSY if tone is Tone.UNRECOGNISED and value.lower().endswith("ing") else tone


@lru_cache(maxsize=512)
def is_lifecycle(values: tuple[str, ...]) -> bool:
    """Whether an enum has both a good value and one that is not good yet, or failed."""
    tones = {_tone_in_enum(value) for value in values}
    return not tones.isdisjoint((Tone.GOOD, Tone.RUNNING)) and not tones.isdisjoint((Tone.BUSY, Tone.FAILED))


@lru_cache(maxsize=512)
def only_informs(values: tuple[str, ...]) -> bool:
    """Whether no value of an enum says anything about health, as with Primary and Replica."""
    return bool(values) and "True" not in values and all(_tone_in_enum(each) is Tone.UNRECOGNISED for each in values)


@lru_cache(maxsize=2048)
def is_ready_flag(field: str) -> bool:
    """Whether a boolean of this name is true once all is well. updateAvailable and upgradeReady are not."""
    words = [word for word in words_of(field) if word != "is"]
    return "".join(words) in _READY_FLAGS or (words[-1:] == ["ready"] and words[0] not in ("not", "upgrade", "update"))


@lru_cache(maxsize=2048)
def is_about_another_time(name: str) -> bool:
    return not _ANOTHER_TIME.isdisjoint(words_of(name))


def mentions_failure(message: str) -> bool:
    return _FAILURE_IN_PROSE.search(message, 0, 500) is not None


def as_reason(text: str, fallback: str) -> str:
    """A controller's word as a CamelCase code; the fallback for a sentence."""
    if text.isalnum() and text[0].isupper() and not text.isupper():
        return text
    words = _WORD.findall(text[:_LONGEST_NAME])
    return "".join(word.capitalize() for word in words) if 0 < len(words) <= 3 else fallback


def _significant_words(text: str) -> list[str]:
    words = [word for word in words_of(text) if word not in _FILLER]
    return [word for word in words if word not in _PARTICLES] if len(words) > 1 else words

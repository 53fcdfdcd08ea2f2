"""The gate's row for `wait --revision`: an object that deploys revisions must be at the wanted one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from healthkit.gate.observation import Observation
from healthkit.gate.runs import past_grace
from healthkit.gate.superseded import SUPERSEDED
from healthkit.model.errors import HealthkitError
from healthkit.model.identity import ObjectRef
from healthkit.model.phrases import first_names
from healthkit.model.resource import is_terminating
from healthkit.model.revision import Revision, shown_revisions
from healthkit.model.ruling import Outcome, Ruling
from healthkit.model.verdict import BEHIND_SOURCE, Status, Verdict

AWAITING_REVISION = "AwaitingRevision"
# Git's shortest abbreviation. Fewer digits would match the commit before too often.
_SHORTEST_HASH = 7
# A controller may record a commit before it queues the work on it, and until that starts the commit looks skipped.
_SKIP_SECONDS = 3.0
_HEX = re.compile(r"[0-9a-fA-F]+")
_VERSION = re.compile(r"v?\d+\.\d+[\w.+-]*")


class WantedRevision:
    """What to wait for: a commit or digest, a prefix of one, a tag or a chart version, or Flux's `main@sha1:...`."""

    def __init__(self, text: str) -> None:
        self.text = text = text.strip()
        if not text:
            raise HealthkitError("the revision is empty; is the variable that holds it set?")
        last = re.split("[:/]", text)[-1]
        is_hash = _HEX.fullmatch(last) and (last == text or ":" in text or len(last) >= 40)
        self.hash = last.lower() if is_hash else ""
        if is_hash and len(last) < _SHORTEST_HASH:
            raise HealthkitError(f'the revision "{text}" is too short; give at least {_SHORTEST_HASH} of its digits')
        if not is_hash and (text.startswith("refs/heads/") or not re.search(r"\d", text)):
            raise HealthkitError(
                f'"{text}" is a name that moves, so it matches the commit before too; give a commit, digest or version'
            )

    @property
    def may_move(self) -> bool:
        return not self.hash and not _VERSION.fullmatch(self.text.removeprefix("refs/tags/"))

    @property
    def may_be_a_digest(self) -> bool:
        """Flux puts 12 digits of one in a chart's version, and a commit has at most 40."""
        return "sha256:" in self.text or len(self.hash) == 12 or len(self.hash) > 40

    def is_among(self, revisions: Sequence[str], tags: Sequence[str] = ()) -> bool:
        if self.hash:
            hashes = [each for revision in revisions for each in _hashes_in(revision)]
            # A chart's version has only the first 12 digits.
            return any(each.startswith(self.hash) or self.hash.startswith(each) for each in hashes)
        return any(_plain_name(self.text) in _names_in(revision) for revision in (*revisions, *tags))

    def is_deployed_by(self, revision: Revision) -> bool:
        return self.is_among((*revision.current, *revision.aliases), revision.tags)

    def is_comparable(self, seen: Observation) -> bool:
        """Whether it must reach this revision. A chart's version or digest says nothing of a commit."""
        if seen.revision is None or seen.settings.skip or (self.hash and _has_only_versions(seen.revision)):
            return False
        return not self._meets_only_a_digest(seen)

    def check_targets(self, observations: Sequence[Observation]) -> list[str]:
        """Returns warnings, or raises if these objects could pass without being at this revision."""
        for seen in observations:
            if seen.revision and not self.hash and self.text == seen.revision.branch:
                raise HealthkitError(
                    f'"{self.text}" is the branch that {ObjectRef.of(seen.resource)} follows, '
                    "so it matches the commit before too; give a commit"
                )
        others = [str(ObjectRef.of(seen.resource)) for seen in observations if not self.is_comparable(seen)]
        if len(others) == len(observations) and not any(map(self._meets_only_a_digest, observations)):
            why = "name an Argo CD Application, or a Flux Kustomization, HelmRelease or source"
            if any(seen.revision for seen in observations):
                why = "their gates are skipped, or they show only chart versions"
            raise HealthkitError(f"no target has a revision to compare with {self.text}; {why}")
        warnings = []
        if others:
            named = first_names(others, 3)
            warnings.append(f"only the health of {named} counts: there is no revision to compare with {self.text}")
        if self.may_move:
            warnings.append(f'"{self.text}" is taken for a tag. If it is a branch, it matches the commit before too')
        return warnings

    def _meets_only_a_digest(self, seen: Observation) -> bool:
        """Whether this is a commit, and the object shows only the digest of an OCI chart."""
        revision = seen.revision
        if revision is None or seen.settings.skip or not self.hash or self.may_be_a_digest:
            return False
        has_only_a_digest = bool(revision.chart_version) and not _hashes_in(revision.chart_version)
        return has_only_a_digest and not self.is_deployed_by(revision)


def _hashes_in(revision: str) -> list[str]:
    """From `SHA`, `main@sha1:SHA`, the older `main/SHA`, `1.2.3+SHA`, or an OCI tag such as `sha-SHA@sha256:...`."""
    # A branch may be named after a commit.
    revision = re.sub(r".*(@sha1:|/)(?=[0-9a-f]{40}$)", "", revision)
    return re.findall(rf"(?<![0-9a-z])[0-9a-f]{{{_SHORTEST_HASH},}}(?![0-9a-z])", revision.lower())


def _names_in(revision: str) -> set[str]:
    name = _plain_name(re.sub(r"(@\w+:|/)[0-9a-f]{40,}$", "", revision))
    return {name, name.partition("+")[0]}


def _plain_name(name: str) -> str:
    name = name.removeprefix("refs/tags/")
    # An OCI tag cannot hold a plus, so Helm writes an underscore.
    return name.removeprefix("v").replace("_", "+") if _VERSION.fullmatch(name) else name


@dataclass(frozen=True, slots=True)
class RevisionHistory:
    """What the gate remembers of one object's revisions."""

    first_shown: str = ""
    was_at_wanted: bool = False
    skipped_since: float | None = None
    overtaken_since: float | None = None

    def wakes(self, grace: float) -> tuple[float, ...]:
        timers = ((self.skipped_since, _SKIP_SECONDS), (self.overtaken_since, grace))
        return tuple(since + seconds for since, seconds in timers if since is not None)


def ruling_on_revision(
    seen: Observation, ref: ObjectRef, wanted: WantedRevision, before: RevisionHistory, now: float, grace: float
) -> tuple[Ruling | None, RevisionHistory]:
    """None leaves it to the rows on health. An object with no revision is given only while others are not at it."""
    verdict, revision = seen.verdict, seen.revision
    history = RevisionHistory(before.first_shown, before.was_at_wanted)
    if revision is None or not wanted.is_comparable(seen):
        # What is wrong with it may be just what the new revision mends.
        if verdict.status is Status.HEALTHY:
            return Ruling(ref, Outcome.PASS, verdict.reason, verdict.message), history
        return _held(ref, f"waiting for revision {wanted.text} ({verdict.status}: {verdict.message})"), history
    if verdict.status is Status.MISSING or is_terminating(seen.resource):
        return None, history
    if wanted.is_deployed_by(revision):
        return _at_the_revision(ref, verdict, revision), replace(history, was_at_wanted=True)
    if wanted.is_among(revision.skipped):
        since = now if before.skipped_since is None else before.skipped_since
        history = replace(history, skipped_since=since)
        if now >= since + _SKIP_SECONDS:
            return _at_the_revision(ref, verdict, revision), history
    if wanted.is_among(revision.refused) and verdict.status is Status.DEGRADED:
        return None, history

    shown = shown_revisions(revision.current)
    if shown and history.was_at_wanted:
        message = f"it was at revision {wanted.text}, and has moved on to {shown}"
        return _ruling(ref, Outcome.FAIL, Status.DEGRADED, SUPERSEDED, message), history
    if shown and wanted.is_among(revision.earlier):
        # It may be about to go back to that revision, so this fault gets the grace period.
        since = now if before.overtaken_since is None else before.overtaken_since
        message = f"it was at revision {wanted.text} earlier, and is at {shown} now"
        ruling = _ruling(ref, Outcome.WAIT, Status.DEGRADED, SUPERSEDED, message)
        return ruling if now < since + grace else past_grace(ruling, grace), replace(history, overtaken_since=since)
    history = replace(history, first_shown=history.first_shown or shown)
    return _held(ref, _why_not_at_it(verdict, revision, wanted, history.first_shown)), history


def naming_the_revision(ruling: Ruling, seen: Observation, wanted: WantedRevision) -> Ruling:
    """For a ruling on the health of an object that is at the wanted revision."""
    if seen.revision is None or not wanted.is_deployed_by(seen.revision) or seen.verdict.status is Status.MISSING:
        return ruling
    said, own = (f"{_at(seen.revision)}: {each.message}".removesuffix(": ") for each in (ruling, seen.verdict))
    return replace(ruling, message=said, _verdict=replace(seen.verdict, message=own))


def _at_the_revision(ref: ObjectRef, verdict: Verdict, revision: Revision) -> Ruling | None:
    at = _at(revision)
    # After a change of its spec, the failure may soon be history.
    if revision.failure and verdict.reason != "StaleStatus":
        message = f"{at}, its sync failed: {revision.failure}"
        return _ruling(ref, Outcome.FAIL, Status.DEGRADED, "SyncFailed", message)
    # It is Healthy at the revision that was asked for, whatever its source has offered since.
    is_only_behind = verdict.reason == BEHIND_SOURCE
    would_pass = is_only_behind or verdict.status in (Status.HEALTHY, Status.SUSPENDED) or not verdict.blocking
    if revision.unfinished and (would_pass or revision.health_is_older):
        return _held(ref, f"{at}, but {revision.unfinished}")
    return _ruling(ref, Outcome.PASS, Status.HEALTHY, "Ready", f"{at}: ready") if is_only_behind else None


def _why_not_at_it(verdict: Verdict, revision: Revision, wanted: WantedRevision, first_shown: str) -> str:
    shown = shown_revisions(revision.current)
    message = f"waiting for revision {wanted.text}; " + (f"it is at {shown}" if shown else "it shows none yet")
    if shown and first_shown != shown:
        message += f", after {first_shown}, so a later commit may have overtaken the one you want"
    if wanted.is_among(revision.unbuilt):
        message += f". {revision.why_unbuilt}"
    if verdict.status is not Status.HEALTHY:
        message += f" ({verdict.status}: {verdict.message})"
    return message


def _at(revision: Revision) -> str:
    return f"at revision {shown_revisions(revision.current)}"


def _held(ref: ObjectRef, message: str) -> Ruling:
    return _ruling(ref, Outcome.WAIT, Status.PROGRESSING, AWAITING_REVISION, message)


def _ruling(ref: ObjectRef, outcome: Outcome, status: Status, reason: str, message: str) -> Ruling:
    verdict = Verdict(status, message, reason=reason, terminal=outcome is Outcome.FAIL, source="cluster")
    return Ruling(ref, outcome, reason, message, _verdict=verdict)


def _has_only_versions(status: Revision) -> bool:
    revisions = (*status.current, *status.aliases, *status.unbuilt)
    return bool(revisions) and all(_VERSION.fullmatch(each) and not _hashes_in(each) for each in revisions)

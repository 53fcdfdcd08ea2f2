"""Why a container does not start, keeps crashing or is not ready."""

from collections.abc import Iterator

from healthkit.diagnosis.events import Event, latest, tally
from healthkit.diagnosis.investigation import Investigation
from healthkit.diagnosis.ownership import beside
from healthkit.diagnosis.pod_setup import missing_key, missing_reference, named_as_missing
from healthkit.diagnosis.wording import counted, does_not_exist, kubectl, lasting, quote, with_words
from healthkit.model.cause import Cause
from healthkit.model.identity import ObjectRef
from healthkit.model.pods import Container, State
from healthkit.model.resource import Resource, dig, int_at, map_at, maps_at, text_at
from healthkit.model.times import seconds_since

_LOG_LINES = 5
_LOG_LINE_LENGTH = 200
_GATING_PROBES = ("startupProbe", "readinessProbe")
_USUAL_START_SECONDS = 30
_PULL_HINTS = (
    (("InvalidImageName",), "Correct the image reference: as it is written, no registry can serve it."),
    (("ErrImageNeverPull",), "Load the image onto the node, or change imagePullPolicy: Never."),
    (("toomanyrequests", "Too Many Requests"), "The registry limits pulls: authenticate, or use a mirror."),
    (("no match for platform",), "Publish the image for the node's architecture, or select other nodes."),
    (("nauthorized", "denied", "Forbidden"), "Check the repository's name, and the pod's imagePullSecrets."),
    (("not found", "manifest unknown"), "Check the image's name and tag, and that it was pushed."),
)
_ANY_PULL_HINT = "Check the image's name and tag, the pod's imagePullSecrets, and that the node reaches the registry."


def container_causes(pod: Resource, container: Container, investigation: Investigation) -> Iterator[Cause]:
    if container.state in (State.FINE, State.NOT_STARTED):
        return
    # The status is evidence enough for all but a probe, which only Events tell of.
    all_events = investigation.events(pod, quiet=container.state is not State.NOT_READY)
    events = [event for event in all_events if event.container in ("", container.name)]
    match container.state:
        case State.CANNOT_PULL:
            yield _cannot_pull(pod, container, events, investigation)
        case State.CANNOT_CREATE:
            yield _cannot_create(pod, container, events, investigation)
        case State.CRASHING | State.FAILED:
            yield _crashed(pod, container, events, investigation)
        case State.INITIALIZING if not _is_starting(container, investigation):
            running = lasting(dig(container.status, "state", "running", "startedAt"), investigation.now)
            message = f"{container} has been running{running}"
            yield Cause(ObjectRef.of(pod), "Initializing", message, hint=_read_the_log(pod, container))
        case State.NOT_READY:
            yield from _not_ready(pod, container, events, investigation)


def _cannot_pull(pod: Resource, container: Container, events: list[Event], investigation: Investigation) -> Cause:
    image = text_at(container.spec, "image") or text_at(container.status, "image")
    # While it backs off, the status may no longer say why; the Event of the last attempt does.
    attempt = latest(events, "Failed", saying=f'Failed to pull image "{image}"')
    # Each layer of the runtime names the image again before the registry's answer.
    words = (
        (attempt.message if attempt else container.waiting_message)
        .rpartition(f'"{image}": ')[2]
        .removeprefix(f"{image}: ")
    )
    message = with_words(f'cannot pull image "{image}"', words) + (tally(attempt) or f" ({container.waiting_reason})")
    clues = f"{container.waiting_reason} {words}"
    hint = next((hint for signs, hint in _PULL_HINTS if any(sign in clues for sign in signs)), _ANY_PULL_HINT)
    for secret in maps_at(pod, "spec", "imagePullSecrets"):
        ref = beside(pod, "Secret", text_at(secret, "name"))
        if investigation.find(ref, quiet=True).missing:
            message += f"; its pull {does_not_exist('Secret', ref.name)}"
            hint = f"Create {ref}, or correct imagePullSecrets."
    # A pod's image can be edited, and its status names the old one until the kubelet has seen that.
    terminal = container.waiting_reason == "InvalidImageName" and container.status.get("image") in (image, None)
    return Cause(ObjectRef.of(pod), "ImagePullFailed", message, hint=hint, terminal=terminal)


def _cannot_create(pod: Resource, container: Container, events: list[Event], investigation: Investigation) -> Cause:
    words, ref = container.waiting_message, ObjectRef.of(pod)
    evidence = tally(latest(events, "Failed", saying=words)) or f" ({container.waiting_reason})"
    if needed := named_as_missing(pod, words):
        if investigation.find(needed, quiet=True).resource is None:
            return missing_reference(pod, needed, evidence)
        message = f'{needed.kind} "{needed.name}" was missing and exists now'
        return Cause(ref, "Retrying", message, hint="The kubelet tries again by itself.")
    if cause := missing_key(pod, words, evidence):
        return cause
    message = with_words(f"cannot create {container}", words) + evidence
    # These two are the node being slow, and pass by themselves.
    slow = "timed out waiting" in words or "deadline exceeded" in words
    if container.waiting_reason == "CreateContainerConfigError" and not slow:
        return Cause(ref, "ContainerConfigError", message, hint="Correct the container's env or securityContext.")
    hint = "Check the container's command and mounts, then the container runtime on its node."
    return Cause(ref, "ContainerNotStarted", message, hint=hint)


def _crashed(pod: Resource, container: Container, events: list[Event], investigation: Investigation) -> Cause:
    ended, looping = container.last_exit, container.state is State.CRASHING
    code, previous = int_at(ended, "exitCode"), not map_at(container.status, "state", "terminated")
    reason, hint = "CrashLoop" if looping else "ContainerFailed", _read_the_log(pod, container, previous=previous)
    message = f"{container} exited" + ("" if code is None else f" with code {code}")
    if ended.get("reason") == "OOMKilled":
        limit = text_at(container.spec, "resources", "limits", "memory")
        reason, message = "OOMKilled", f"{message}, out of memory " + (f"(limit {limit})" if limit else "(no limit)")
        hint = "Raise its memory limit, or make it use less." if limit else "Its node ran out: set a memory request."
    elif probe := _fatal_probe(container, events):
        message += f", killed by its probe: {probe}"
        hint = "Check the probe's port and path. If it only starts slowly, give it a longer startupProbe."
    elif code == 0:
        hint = "Its command ends, and restartPolicy starts it again. Keep it in the foreground, or run it as a Job."
    if looping and container.restarts:
        message += f", {counted(container.restarts, 'restart')} so far"
    message += tally(latest(events, "BackOff", saying="restarting")) if looping else ""
    log = investigation.log_tail(pod, container.name, previous=previous) or text_at(ended, "message")
    return Cause(ObjectRef.of(pod), reason, message + _last_lines(log), hint=hint)


def _fatal_probe(container: Container, events: list[Event]) -> Event | None:
    during_last_run = [event for event in events if event.since(container.last_exit.get("startedAt"))]
    if not latest(during_last_run, "Killing", saying="probe"):
        return None
    return latest([event for event in during_last_run if not event.message.startswith("Readiness")], "Unhealthy")


def _not_ready(
    pod: Resource, container: Container, events: list[Event], investigation: Investigation
) -> Iterator[Cause]:
    started, ref = dig(container.status, "state", "running", "startedAt"), ObjectRef.of(pod)
    failure = latest([event for event in events if event.since(started)], "Unhealthy")
    # Not listening yet, and a startup probe that has not passed yet, are how every container starts.
    telling = failure and "connection refused" not in failure.message and not failure.message.startswith("Startup")
    if not telling and _is_starting(container, investigation):
        return
    restarts = f" after {counted(container.restarts, 'restart')}" if container.restarts else ""
    hint = f"Check the probe's port and path. {_read_the_log(pod, container)}"
    has_run = f"{container} has run{lasting(started, investigation.now)}{restarts}"
    if failure:
        yield Cause(ref, "ProbeFailing", f"{container} is not ready{restarts}: {failure}", hint=hint)
    elif any(container.spec.get(probe) for probe in _GATING_PROBES):
        yield Cause(ref, "NotReady", f"{has_run}, and its probes have not passed", hint=hint)
    else:
        ending = "has not finished" if dig(pod, "spec", "restartPolicy") in ("Never", "OnFailure") else "is not ready"
        yield Cause(ref, "NotReady", f"{has_run}, and {ending}", hint=_read_the_log(pod, container))


def _is_starting(container: Container, investigation: Investigation) -> bool:
    """In its first run, and within the time that its spec asks for."""
    age = seconds_since(dig(container.status, "state", "running", "startedAt"), investigation.now)
    delay = max(int_at(container.spec, probe, "initialDelaySeconds") or 0 for probe in _GATING_PROBES)
    return not container.restarts and age is not None and age < delay + _USUAL_START_SECONDS


def _read_the_log(pod: Resource, container: Container, *, previous: bool = False) -> str:
    options = f"-c {container.name}" + (" --previous" if previous else "")
    return f"Read its log: {kubectl('logs', ObjectRef.of(pod), options)}."


def _last_lines(log: str) -> str:
    lines = [quote(line, _LOG_LINE_LENGTH) for line in log.splitlines() if line.strip()][-_LOG_LINES:]
    # On lines of their own: whatever stores a message keeps only the first, since a log may hold anything.
    return "".join(f"\nlog: {line}" for line in lines)

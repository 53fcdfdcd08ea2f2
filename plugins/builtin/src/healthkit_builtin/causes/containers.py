"""Why a container does not start, keeps crashing or is not ready."""

import re
from collections.abc import Iterator
from dataclasses import replace

from healthkit import Cause, DiagnosisContext, ObjectRef
from healthkit.toolkit import (
    PULLING_IMAGE,
    Container,
    ContainerState,
    Event,
    Resource,
    beside,
    counted,
    dig,
    does_not_exist,
    find_condition,
    int_at,
    lasting,
    map_at,
    maps_at,
    quote,
    seconds_since,
    secrets_used_by,
    text_at,
    with_words,
)

from .clues import Clue, command_clue, heap_clue, log_clue, with_clue
from .events import latest_event, masked_words, quoted_event, tally
from .logs import last_words, log_of, with_other_containers, with_output, with_recent_failure
from .pod_setup import missing_key, missing_reference, named_as_missing
from .probes import probe_clue, unreported_kill_clue

_GATING_PROBES = ("startupProbe", "readinessProbe")
_USUAL_START_SECONDS = 30
# The exit codes of a container that was told to stop: it ended cleanly, by SIGKILL or by SIGTERM.
_CODES_AFTER_A_KILL = (None, 0, 137, 143)
_NO_SUCH_IMAGE = ("not found", "manifest unknown")
_REGISTRY_DOWN = re.compile(
    r"dial tcp|i/o timeout|TLS handshake timeout|x509: |toomanyrequests"
    r"|429 Too Many|50[0234] (Internal|Bad|Service|Gateway)"
)
_PULL_HINTS = (
    (("InvalidImageName",), "Correct the image reference: as it is written, no registry can serve it."),
    (("ErrImageNeverPull",), "Load the image onto the node, or change imagePullPolicy: Never."),
    (("toomanyrequests", "Too Many Requests"), "The registry limits pulls: authenticate, or use a mirror."),
    (("no match for platform",), "Publish the image for the node's architecture, or select other nodes."),
    (("nauthorized", "denied", "Forbidden"), "Check the repository's name, and the pod's imagePullSecrets."),
    (_NO_SUCH_IMAGE, "Check the image's name and tag, and that it was pushed."),
)
_IN_PLACE = "RestartingAllContainers"
_HOOK_HINT = "Correct the hook in the container's lifecycle.postStart."
_UNDATED_HINT = "It runs again, but nothing in the dump shows for how long. If you know the dump's time, pass --now."
_ANY_PULL_HINT = "Check the image's name and tag, the pod's imagePullSecrets, and that the node reaches the registry."


def container_causes(container: Container, context: DiagnosisContext) -> Iterator[Cause]:
    state, earlier = container.state_at(context.now), container.state_at(context.earliest_now)
    yield from _causes_in(state, container, context)
    if earlier is not state:
        # An undated dump may show a crash loop, or an app that crashed at its start and has run ever since.
        for cause in _causes_in(earlier, container, context):
            yield replace(cause, hint=f"{cause.hint} {_UNDATED_HINT}", certain=False, severity="warning")


def _causes_in(state: ContainerState, container: Container, context: DiagnosisContext) -> Iterator[Cause]:
    pod = container.pod
    if state in (ContainerState.FINE, ContainerState.NOT_STARTED):
        return
    # The status is evidence enough for all but a probe, which only Events tell of.
    all_events = context.events(pod, quiet=state is not ContainerState.NOT_READY)
    events = [event for event in all_events if event.container in ("", container.name)]
    match state:
        case _ if state is not ContainerState.NOT_READY and _restarts_in_place(container):
            yield _restarted_in_place(container)
        case ContainerState.CANNOT_PULL:
            yield _cannot_pull(pod, container, events, context)
        case ContainerState.CANNOT_CREATE:
            yield _cannot_create(pod, container, events, context)
        case ContainerState.CRASHING | ContainerState.FAILED:
            yield _crashed(container, events, context, looping=state is ContainerState.CRASHING)
        case ContainerState.INITIALIZING if not _is_starting(container, context):
            yield _initializing(container, context)
        case ContainerState.NOT_READY:
            yield from _not_ready(pod, container, events, context)


def _initializing(container: Container, context: DiagnosisContext) -> Cause:
    age, hint = lasting(container.started_at, context.now), _read_the_log(container, context)
    ref, message = ObjectRef.of(container.pod), f"{container} has been running{age}"
    return Cause(ref, "Initializing", message, hint=hint, routine=True, says_age=bool(age) and not container.restarts)


def _cannot_pull(pod: Resource, container: Container, events: list[Event], context: DiagnosisContext) -> Cause:
    image = text_at(container.spec, "image") or text_at(container.status, "image")
    # While it backs off, the status may no longer say why; the Event of the last attempt does.
    attempt = latest_event(events, "Failed", saying=f'Failed to pull image "{image}"')
    # Each layer of the runtime names the image again before the registry's answer.
    words = (
        (attempt.message if attempt else container.waiting_message)
        .rpartition(f'"{image}": ')[2]
        .removeprefix(f"{image}: ")
    )
    # A registry that does not answer is the fault of every image in it.
    key = f"ImagePullFailed {_registry_of(image) if _REGISTRY_DOWN.search(words) else image}" if image else ""
    # The status keeps the last failure all through the next pull. Only a newer Event shows that one is under way.
    step = latest_event(events, "Pulling", "Pulled", "Failed", "BackOff")
    retried = container.waiting_reason in ("ErrImagePull", "ImagePullBackOff")
    if retried and step and step.reason in ("Pulling", "Pulled") and f'"{image}"' in step.message:
        message = f"{step}, after an attempt that failed"
        # A new attempt is no recovery yet, so a scan goes on reporting the same problem.
        hint = "A large image takes minutes."
        return Cause(ObjectRef.of(pod), PULLING_IMAGE, message, hint=hint, urgent=True, routine=True, key=key)
    message = with_words(f'cannot pull image "{image}"', words) + (tally(attempt) or f" ({container.waiting_reason})")
    clues = f"{container.waiting_reason} {words}"
    hint = next((hint for signs, hint in _PULL_HINTS if any(sign in clues for sign in signs)), _ANY_PULL_HINT)
    missing = None
    for secret in maps_at(pod, "spec", "imagePullSecrets"):
        ref = beside(pod, "Secret", text_at(secret, "name"))
        if context.find(ref, quiet=True).missing:
            message += f"; its pull {does_not_exist('Secret', ref.name)}"
            hint, missing = f"Create {ref}, or correct imagePullSecrets.", ref
    # A pod's image can be edited, and its status names the old one until the kubelet has seen that.
    terminal = container.waiting_reason == "InvalidImageName" and container.status.get("image") in (image, None)
    # A missing pull Secret is the fault of every image that needs it, but not of one that the registry lacks.
    if missing and not any(sign in words for sign in _NO_SUCH_IMAGE):
        key = ""
    return Cause(ObjectRef.of(pod), "ImagePullFailed", message, hint=hint, terminal=terminal, key=key, missing=missing)


def _registry_of(image: str) -> str:
    host, has_path, _ = image.partition("/")
    return host if has_path and ("." in host or ":" in host or host == "localhost") else "docker.io"


def _cannot_create(pod: Resource, container: Container, events: list[Event], context: DiagnosisContext) -> Cause:
    words, ref = container.waiting_message, ObjectRef.of(pod)
    evidence = tally(latest_event(events, "Failed", saying=words)) or f" ({container.waiting_reason})"
    if needed := named_as_missing(pod, words):
        if context.find(needed, quiet=True).resource is None:
            return missing_reference(pod, needed, evidence)
        message = f'{needed.kind} "{needed.name}" was missing and exists now'
        return Cause(ref, "Retrying", message, hint="The kubelet tries again by itself.", routine=True)
    if cause := missing_key(pod, words, evidence):
        return cause
    if container.waiting_reason == "PostStartHookError":
        failed = Cause(ref, "ContainerNotStarted", f"the postStart hook of {container} failed", hint=_HOOK_HINT)
        return with_output(failed, words, container, context)
    # These two are the node being slow, and pass by themselves.
    slow = "timed out waiting" in words or "deadline exceeded" in words
    if container.waiting_reason == "CreateContainerConfigError" and not slow:
        message = with_words(f"cannot create {container}", masked_words(pod, words, context)) + evidence
        return Cause(ref, "ContainerConfigError", message, hint="Correct the container's env or securityContext.")
    said, log = _runtime_words(words, container, context)
    hint = "Check the container's command and mounts, then the container runtime on its node."
    cause = Cause(ref, "ContainerNotStarted", with_words(f"cannot create {container}", said) + evidence, hint=hint)
    return with_output(cause, log, container, context)


def _crashed(container: Container, events: list[Event], context: DiagnosisContext, *, looping: bool) -> Cause:
    pod, ended = container.pod, container.last_exit
    code, previous = int_at(ended, "exitCode"), not map_at(container.status, "state", "terminated")
    reason, hint = "CrashLoop" if looping else "ContainerFailed", _read_the_log(container, context, previous=previous)
    message, log = f"{container} exited" + ("" if code is None else f" with code {code}"), None
    kill, clue = _last_kill(container, events), None
    if ended.get("reason") == "OOMKilled":
        limit = text_at(container.spec, "resources", "limits", "memory")
        reason, message = "OOMKilled", f"{message}, out of memory " + (f"(limit {limit})" if limit else "(no limit)")
        hint = "Raise its memory limit, or make it use less." if limit else "Its node ran out: set a memory request."
        clue = heap_clue(container)
    elif ended.get("reason") == "StartError" or container.waiting_reason == "RunContainerError":
        # Each layer of the runtime adds its own words before the error.
        words = text_at(ended, "message") or container.waiting_message
        error = re.split("error during container init: |unable to start container process: ", words)[-1]
        said, log = _runtime_words(error.removesuffix(": unknown"), container, context)
        message = with_words(f"{container} cannot be started", said)
        hint, clue = (
            "Check its command and mounts against what the image contains.",
            command_clue(container, error, None),
        )
    elif container.waiting_reason == "PostStartHookError" or (kill and "PostStartHook" in kill.message):
        message = f"{container} was killed because its postStart hook failed"
        hint = _HOOK_HINT
        # The hook's output may hold anything, so it is shown as a log is.
        log = container.waiting_message if container.waiting_reason == "PostStartHookError" else None
    elif kill and (probe := re.search(r"failed (\w+) probe", kill.message)):
        # A pod's Warning Events stop after 25, so the probe's last failure on record may be from an earlier run.
        failure = latest_event(events, "Unhealthy", saying=f"{probe[1].capitalize()} probe")
        said, output = _probe_failure(failure, container, context) if failure else ("", "")
        message = f"{container} was killed by its {probe[1]} probe" + (f": {said}" if said else kill.tally)
        if output:
            log = f"{log_of(container, context, previous=previous).rstrip()}\n{output}"
        hint = "Check the probe's port and path. If it only starts slowly, give it a longer startupProbe."
        clue = probe_clue(container, probe[1], failure.message if failure else "")
    elif code == 0:
        hint = "Its command ends, and restartPolicy starts it again. Keep it in the foreground, or run it as a Job."
    elif code in _CODES_AFTER_A_KILL:
        clue = unreported_kill_clue(container)
    else:
        clue = command_clue(container, "", code)
    if looping and container.restarts:
        message += f", {counted(container.restarts, 'restart')} so far"
    message += tally(latest_event(events, "BackOff", saying="restarting")) if looping else ""
    cause = Cause(ObjectRef.of(pod), reason, message, hint=hint)
    written = last_words(container, context) if log is None else log
    cause = with_output(cause, written, container, context)
    if reason == "OOMKilled" or log is not None:
        return with_clue(cause, clue)
    clue = log_clue(container, cause.log) or clue
    return with_clue(with_other_containers(cause, written, container, context), clue)


def _restarts_in_place(container: Container) -> bool:
    is_last_news = container.waiting_reason in ("", "ContainerCreating") and container.last_exit.get("reason")
    return _IN_PLACE in (container.waiting_reason, is_last_news)


def _restarted_in_place(container: Container) -> Cause:
    """The kubelet makes up the exit code 137 for every container, whichever one's exit met a rule."""
    message = f"{container} had a restart in place, with all the pod's containers"
    message += f", {counted(container.restarts, 'restart')} so far" if container.restarts else ""
    hint = "A container's exit met a RestartAllContainers rule in restartPolicyRules. The kubelet starts them again."
    ref, is_loop = ObjectRef.of(container.pod), container.restarts > 2
    return Cause(ref, "CrashLoop" if is_loop else "Retrying", message, hint=hint, routine=not is_loop)


def _last_kill(container: Container, events: list[Event]) -> Event | None:
    """The Event in which the kubelet says why it ended the last run, if it did."""
    kill = latest_event([event for event in events if not event.message.startswith("Stopping")], "Killing")
    # Normal Events are limited too, so an older one counts while the exit code still fits.
    fits = int_at(container.last_exit, "exitCode") in _CODES_AFTER_A_KILL
    return kill if kill and (fits or kill.since(container.last_exit.get("startedAt"))) else None


def cut_short(container: Container, context: DiagnosisContext) -> Cause:
    """For a container that was still at work when its Job ran out of time."""
    hint = "Its log shows how far it got. Raise the Job's activeDeadlineSeconds if it needs longer."
    message = f"{container} was still running at the Job's deadline"
    cause = Cause(ObjectRef.of(container.pod), "StillRunning", message, hint=hint)
    return with_output(cause, log_of(container, context, previous=False), container, context)


def _not_ready(pod: Resource, container: Container, events: list[Event], context: DiagnosisContext) -> Iterator[Cause]:
    started, ref = container.started_at, ObjectRef.of(pod)
    failure = latest_event([event for event in events if event.since(started)], "Unhealthy")
    # Not listening yet, and a startup probe that has not passed yet, are how every container starts.
    telling = failure and "connection refused" not in failure.message and not failure.message.startswith("Startup")
    if not telling and _is_starting(container, context):
        return
    restarts = f" after {counted(container.restarts, 'restart')}" if container.restarts else ""
    hint = f"Check the probe's port and path. {_read_the_log(container, context)}"
    has_run = f"{container} has run{lasting(started, context.now)}{restarts}"
    # The age of a first run that was never ready is that of the trouble too.
    says_age = not container.restarts and text_at(find_condition(pod, "Ready"), "lastTransitionTime") <= started
    if failure:
        said, output = _probe_failure(failure, container, context)
        cause = Cause(ref, "ProbeFailing", f"{container} is not ready{restarts}: {said}", hint=hint)
        clue = probe_clue(container, failure.message.partition(" ")[0].lower(), failure.message)
        yield _with_reason(with_output(cause, output, container, context), clue, container, context)
    elif any(container.spec.get(probe) for probe in _GATING_PROBES):
        cause = Cause(ref, "NotReady", f"{has_run}, and its probes have not passed", hint=hint, says_age=says_age)
        is_started = container.status.get("started") is not False
        yield _with_reason(
            cause, probe_clue(container, "readiness" if is_started else "startup", ""), container, context
        )
    else:
        ending = "has not finished" if dig(pod, "spec", "restartPolicy") in ("Never", "OnFailure") else "is not ready"
        hint = _read_the_log(container, context)
        yield Cause(ref, "NotReady", f"{has_run}, and {ending}", hint=hint, says_age=says_age)


def _with_reason(cause: Cause, clue: Clue | None, container: Container, context: DiagnosisContext) -> Cause:
    """Where the probe itself shows no fault, the container's log may say why it does not pass."""
    if clue:
        return with_clue(cause, clue)
    cause = with_recent_failure(cause, container, context)
    return with_clue(cause, log_clue(container, cause.log))


def _is_starting(container: Container, context: DiagnosisContext) -> bool:
    """In its first run, and within the time that its spec asks for."""
    age = seconds_since(container.started_at, context.now)
    delay = max(int_at(container.spec, probe, "initialDelaySeconds") or 0 for probe in _GATING_PROBES)
    return not container.restarts and age is not None and age < delay + _USUAL_START_SECONDS


def _read_the_log(container: Container, context: DiagnosisContext, *, previous: bool = False) -> str:
    options = ["-c", container.name, *(["--previous"] if previous else [])]
    return f"Read its log: {context.kubectl('logs', ObjectRef.of(container.pod), *options)}."


def _probe_failure(failure: Event, container: Container, context: DiagnosisContext) -> tuple[str, str]:
    """The kubelet's words, and the output of a probe that runs a command in the container."""
    words, _, output = failure.message.partition(": ")
    if dig(container.spec, f"{words.partition(' ')[0].lower()}Probe", "exec") is None:
        return quoted_event(container.pod, failure, context), ""
    return quote(words) + failure.tally, output


def _runtime_words(words: str, container: Container, context: DiagnosisContext) -> tuple[str, str]:
    """What to quote in the message, and what to show only where a log is shown.

    The runtime may quote the command or the environment, with the values of Secrets filled in.
    """
    if secrets_used_by({"spec": container.spec}) and not context.masked_output(container.pod, words).secrets_masked:
        return "", words
    return masked_words(container.pod, words, context), ""

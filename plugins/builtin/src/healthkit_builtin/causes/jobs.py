"""From a Job to its pods, and from a CronJob to its last Job."""

from collections.abc import Iterator
from dataclasses import replace

from healthkit import Cause, DiagnosisContext, ObjectRef, Verdict
from healthkit.toolkit import (
    CRASH_REASONS,
    ContainerState,
    Resource,
    as_guesses,
    containers_of,
    dig,
    find_condition,
    int_at,
    is_active,
    is_terminating,
    is_true,
    namespace_of,
    newest,
    owned_by,
    phase_of,
    selected_pods,
    text_at,
    with_words,
)

from .containers import cut_short
from .events import latest_event
from .pods import causes_among, explain_pod
from .workloads import creation_causes


def explain_job(job: Resource, verdict: Verdict, context: DiagnosisContext) -> Iterator[Cause]:
    failure = next(filter(is_true, (find_condition(job, kind) for kind in ("Failed", "FailureTarget"))), None)
    done = any(is_true(find_condition(job, kind)) for kind in ("Complete", "SuccessCriteriaMet"))
    if not failure and (done or dig(job, "spec", "suspend") is True):
        return
    selected = selected_pods(job, context)
    pods = owned_by(job, selected)
    last_failed = newest(pod for pod in pods if phase_of(pod) == "Failed")
    if failure:
        # The controller deletes the pods that had not ended. They can be read until they are gone.
        unfinished = newest(pod for pod in pods if is_terminating(pod) or is_active(pod))
        causes = []
        if unfinished and failure.get("reason") == "DeadlineExceeded":
            causes = _at_the_deadline(unfinished, context)
        if not causes and (pod := last_failed or unfinished):
            causes = list(explain_pod(pod, verdict, context))
        if not causes and not unfinished and selected is not None:
            causes = list(_failed_without_pods(job, failure, pods, context))
        yield from causes
        return

    active = list(filter(is_active, pods))
    # Restarts count towards the backoffLimit only under OnFailure. Under Never, a sidecar can crash for ever.
    restarts_count = dig(job, "spec", "template", "spec", "restartPolicy") == "OnFailure"
    for cause in causes_among(active, context):
        yield _attempt_failed(cause) if restarts_count and cause.reason in CRASH_REASONS else cause
    if last_failed:
        yield from map(_attempt_failed, explain_pod(last_failed, verdict, context))
    if not active and not int_at(job, "status", "active"):
        yield from creation_causes(job, pods, context)
        yield from causes_among((pod for pod in pods if is_terminating(pod) and pod is not last_failed), context)


def explain_cron_job(cron_job: Resource, verdict: Verdict, context: DiagnosisContext) -> Iterator[Cause]:
    if dig(cron_job, "spec", "suspend") is True:
        return
    last = newest(owned_by(cron_job, context.list("batch/v1", "Job", namespace_of(cron_job))))
    if last and (cause := context.follow(last)):
        same_template = _containers(last, "spec") == _containers(cron_job, "spec", "jobTemplate", "spec")
        yield from [cause] if same_template else as_guesses([cause])


def _attempt_failed(cause: Cause) -> Cause:
    """The Job's own backoffLimit decides how often it may fail, so this is never a reason to give up early."""
    message = f"an attempt failed: {cause.message}"
    return replace(
        cause, reason="AttemptFailed", message=message, fault=False, urgent=False, routine=True, key="", missing=None
    )


def _at_the_deadline(pod: Resource, context: DiagnosisContext) -> list[Cause]:
    """The containers that the deadline cut short: they still run, or were killed when the pod was deleted."""
    return [
        cut_short(container, context)
        for container in containers_of(pod)
        if not container.is_sidecar
        and (container.is_running or int_at(container.status, "state", "terminated", "exitCode") in (137, 143))
        and container.last_exit.get("reason") not in ("OOMKilled", "ContainerStatusUnknown")
        and container.state_at(context.now) is not ContainerState.CRASHING
    ]


def _failed_without_pods(
    job: Resource, failure: Resource, pods: list[Resource], context: DiagnosisContext
) -> Iterator[Cause]:
    ref = ObjectRef.of(job)
    if not pods and (refusal := latest_event(context.events(job), "FailedCreate")):
        hint = "Correct what the API server objects to, then create the Job again."
        yield Cause(ref, "PodCreationFailed", f"could not create pods: {refusal}", hint=hint, urgent=True)
        return
    hint = "Create the Job again and watch it run. With restartPolicy: Never a failed pod stays, with its log."
    if failure.get("reason") == "DeadlineExceeded":
        hint = "Raise activeDeadlineSeconds if it needs longer, and create the Job again."
    message = with_words("no failed pod is left to read", text_at(failure, "message"))
    yield Cause(ref, "PodsGone", message, hint=hint)


def _containers(owner: Resource, *path: str) -> object:
    return dig(owner, *path, "template", "spec", "containers")

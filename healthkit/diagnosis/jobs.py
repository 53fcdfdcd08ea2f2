"""From a Job to its pods, and from a CronJob to its last Job."""

from collections.abc import Iterator
from dataclasses import replace

from healthkit.diagnosis.events import latest
from healthkit.diagnosis.investigation import Investigation, as_guesses
from healthkit.diagnosis.ownership import namespace_of, newest, owned_by
from healthkit.diagnosis.pods import causes_among, explain_pod, is_active, phase_of
from healthkit.diagnosis.wording import with_words
from healthkit.diagnosis.workload_pods import selected_pods
from healthkit.diagnosis.workloads import creation_causes
from healthkit.model.cause import Cause
from healthkit.model.conditions import find_condition, is_true
from healthkit.model.identity import ObjectRef
from healthkit.model.resource import Resource, dig, int_at, is_terminating, text_at
from healthkit.model.verdict import Verdict


def explain_job(job: Resource, verdict: Verdict, investigation: Investigation) -> Iterator[Cause]:
    failure = next(filter(is_true, (find_condition(job, kind) for kind in ("Failed", "FailureTarget"))), None)
    done = any(is_true(find_condition(job, kind)) for kind in ("Complete", "SuccessCriteriaMet"))
    if not failure and (done or dig(job, "spec", "suspend") is True):
        return
    selected = selected_pods(job, investigation)
    pods = owned_by(job, selected)
    last_failed = newest(pod for pod in pods if phase_of(pod) == "Failed")
    if failure:
        # The controller deletes pods that had not ended, and they bear witness until they are gone.
        witness = last_failed or newest(pod for pod in pods if phase_of(pod) != "Succeeded")
        causes = list(explain_pod(witness, verdict, investigation)) if witness else []
        yield from causes or ([] if selected is None else _failed_without_pods(job, failure, pods, investigation))
        return

    active = list(filter(is_active, pods))
    yield from causes_among(active, investigation)
    if last_failed:
        # The Job's own backoffLimit decides how often it may fail, so this is never a reason to give up early.
        for cause in explain_pod(last_failed, verdict, investigation):
            yield replace(cause, reason="AttemptFailed", message=f"an attempt failed: {cause.message}")
    if not active and not int_at(job, "status", "active"):
        yield from creation_causes(job, pods, investigation)
        yield from causes_among((pod for pod in pods if is_terminating(pod) and pod is not last_failed), investigation)


def explain_cron_job(cron_job: Resource, verdict: Verdict, investigation: Investigation) -> Iterator[Cause]:
    if dig(cron_job, "spec", "suspend") is True:
        return
    last = newest(owned_by(cron_job, investigation.list("batch/v1", "Job", namespace_of(cron_job))))
    if last and (cause := investigation.follow(last)):
        same_template = _containers(last, "spec") == _containers(cron_job, "spec", "jobTemplate", "spec")
        yield from [cause] if same_template else as_guesses([cause])


def _failed_without_pods(
    job: Resource, failure: Resource, pods: list[Resource], investigation: Investigation
) -> Iterator[Cause]:
    ref = ObjectRef.of(job)
    if not pods and (refusal := latest(investigation.events(job), "FailedCreate")):
        hint = "Correct what the API server objects to, then create the Job again."
        yield Cause(ref, "PodCreationFailed", f"could not create pods: {refusal}", hint=hint)
        return
    hint = "Create the Job again and watch it run. With restartPolicy: Never a failed pod stays, with its log."
    if failure.get("reason") == "DeadlineExceeded":
        hint = "Raise activeDeadlineSeconds if it needs longer, and create the Job again."
    message = with_words("no failed pod is left to read", text_at(failure, "message"))
    yield Cause(ref, "PodsGone", message, hint=hint)


def _containers(owner: Resource, *path: str) -> object:
    return dig(owner, *path, "template", "spec", "containers")

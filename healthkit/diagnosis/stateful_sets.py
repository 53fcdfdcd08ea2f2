"""From a StatefulSet to its current pods, and to the old pod that holds up its roll."""

from collections.abc import Iterator

from healthkit.diagnosis.investigation import Investigation, as_guesses, not_terminal
from healthkit.diagnosis.ownership import name_of, owned_by
from healthkit.diagnosis.pod_creation import creation_causes
from healthkit.diagnosis.pods import causes_among, is_active, is_ready, pod_causes
from healthkit.diagnosis.wording import kubectl, some_of
from healthkit.diagnosis.workload_pods import (
    has_update_revision,
    index_of,
    is_within_replicas,
    selected_pods,
    wanted_replicas,
)
from healthkit.model.cause import STUCK_REASONS, Cause
from healthkit.model.freshness import staleness
from healthkit.model.identity import ObjectRef
from healthkit.model.resource import Resource, dig, int_at, is_terminating
from healthkit.model.verdict import Verdict


def explain_stateful_set(owner: Resource, verdict: Verdict, investigation: Investigation) -> Iterator[Cause]:
    # Until the controller has seen the spec, `updateRevision` names the template before it.
    if staleness(owner):
        return
    pods = owned_by(owner, selected_pods(owner, investigation))
    active = [pod for pod in pods if is_active(pod) and is_within_replicas(owner, pod)]
    current = [pod for pod in active if has_update_revision(owner, pod)]
    old = [pod for pod in active if not has_update_revision(owner, pod)]

    causes = list(causes_among(current, investigation))
    leaving = list(filter(is_terminating, pods))
    rolling = bool(leaving) or not all(map(is_ready, current))
    causes += _blocking_pod(owner, old, investigation, rolling=rolling)
    if not causes and max(len(pods), int_at(owner, "status", "replicas") or 0) < wanted_replicas(owner):
        causes += creation_causes(owner, pods, investigation)
    yield from causes or causes_among(leaving, investigation)


def _blocking_pod(
    owner: Resource, old: list[Resource], investigation: Investigation, *, rolling: bool
) -> Iterator[Cause]:
    # A pod with no probe is Ready between two crashes, and the controller may use that moment to move on.
    broken = sorted((pod for pod in old if not is_ready(pod)), key=lambda pod: index_of(owner, pod))
    if not broken:
        return
    pod, ref = broken[0], ObjectRef.of(broken[0])
    partition = int_at(owner, "spec", "updateStrategy", "rollingUpdate", "partition") or 0
    held_back = index_of(owner, pod) < partition
    on_delete = dig(owner, "spec", "updateStrategy", "type") == "OnDelete"
    # With Parallel the controller replaces an unready pod when its turn comes.
    never_replaced = dig(owner, "spec", "podManagementPolicy") != "Parallel" or on_delete or held_back
    if rolling and not never_replaced:
        return
    behind = pod_causes(pod, investigation)
    has_fault = any(cause.certain and cause.reason in STUCK_REASONS for cause in behind)
    message = "runs the old template and is not ready, so the StatefulSet waits for it and does not replace it"
    if len(broken) > 1:
        message += f"; the same goes for {some_of(map(name_of, broken[1:]))}"
    hint = f"{'Delete it' if has_fault else 'If it stays so, delete it'}: {kubectl('delete', ref)}."
    if held_back:
        hint = f"Lower the partition ({partition}) first, or it comes back with the old template. {hint}"
    behind = not_terminal(behind) if never_replaced else as_guesses(behind)
    yield Cause(ref, "OldPodBlocksRollout", message, hint=hint, certain=never_replaced, causes=behind)

"""Why a controller cannot create its pods: a ServiceAccount, a quota or admission."""

import re
from collections.abc import Iterator

from healthkit.diagnosis.events import latest, tally
from healthkit.diagnosis.investigation import Investigation
from healthkit.diagnosis.ownership import beside, created, namespace_of
from healthkit.diagnosis.wording import does_not_exist, with_words
from healthkit.model.cause import Cause
from healthkit.model.conditions import find_condition, is_true
from healthkit.model.identity import ObjectRef
from healthkit.model.resource import Resource, map_at, text_at

_NO_ACCOUNT = re.compile(r'serviceaccount "([^"]+)" not found')
_PREAMBLE = re.compile(r'^.*?(?:Error creating: |failed error: )?(?:pods "[^"]*" is forbidden: )')
_REFUSALS = (
    (("exceeded quota",), "QuotaExceeded", "Raise the ResourceQuota, or ask for less."),
    (("failed quota",), "QuotaExceeded", "The ResourceQuota demands these requests or limits: set them."),
    (("failed calling webhook",), "WebhookUnreachable", "Bring the webhook's Service and pods back, or remove it."),
    (("violates PodSecurity",), "AdmissionDenied", "Set the securityContext that the namespace's level demands."),
    (("denied", "forbidden"), "AdmissionDenied", "Change the pod template so that the policy admits it."),
)


def creation_causes(controller: Resource, pods: list[Resource], investigation: Investigation) -> Iterator[Cause]:
    """For a controller that has fewer `pods` than it wants."""
    ref, spec = ObjectRef.of(controller), map_at(controller, "spec", "template", "spec")
    condition = find_condition(controller, "ReplicaFailure")
    words = text_at(condition, "message") if is_true(condition) else ""
    event = latest(investigation.events(controller, quiet=bool(words)), "FailedCreate")
    if event and not event.since(max(map(created, pods), default="")):
        event = None
    words = words or (event.message if event else "")

    account = text_at(spec, "serviceAccountName") or text_at(spec, "serviceAccount") or "default"
    named = _NO_ACCOUNT.search(words)
    reported = named is not None and named[1] == account
    # Kubernetes itself creates the default account, a moment after the namespace.
    if reported or account != "default":
        found = investigation.find(beside(controller, "ServiceAccount", account), quiet=True)
        if found.missing or (reported and found.resource is None):
            message = f"cannot create pods: {does_not_exist('ServiceAccount', account)}"
            hint = f"Create ServiceAccount/{account} in namespace {namespace_of(controller)}, or correct the name."
            yield Cause(ref, "ServiceAccountNotFound", message + (tally(event) if reported else ""), hint=hint)
            return
    if words and not named:
        reason, hint = next(
            ((reason, hint) for signs, reason, hint in _REFUSALS if any(sign in words for sign in signs)),
            ("PodCreationFailed", "Correct what the API server objects to in the pod template."),
        )
        yield Cause(ref, reason, with_words("cannot create pods", _PREAMBLE.sub("", words)) + tally(event), hint=hint)

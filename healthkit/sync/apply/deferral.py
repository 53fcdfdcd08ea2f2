"""Tells a manifest that is wrong from one that only needs something which the plan has yet to create or change."""

import re
from collections.abc import Iterable

from healthkit.cluster import ApiError
from healthkit.model.resource import text_at
from healthkit.sync.apply import refusals
from healthkit.sync.planning.directives import has_option
from healthkit.sync.planning.identify import defined_kind
from healthkit.sync.planning.kinds import CRD, NAMESPACE, WEBHOOK_KINDS, kind_of
from healthkit.sync.planning.task import Task

# What the server says -> the kinds whose change may make it say otherwise.
_ADMISSION = (
    (re.compile(r"quota", re.IGNORECASE), {"ResourceQuota", "LimitRange"}),
    (re.compile(r"(minimum|maximum) \S+ usage|limit to request ratio"), {"LimitRange"}),
    (re.compile(r"violates PodSecurity"), {"Namespace"}),
    (re.compile(r"attempting to grant RBAC"), {"Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"}),
    (re.compile(r"ValidatingAdmissionPolicy"), {"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"}),
    (re.compile(r"admission webhook"), set(WEBHOOK_KINDS)),
    (re.compile(r"storageclass that provisions"), {"StorageClass"}),
)
_MISSING = re.compile(r"not found|was found|not exist|does not match|missing|not declared in schema")
# Reading these in full shows whether the plan changes them.
PREREQUISITE_KINDS = frozenset({"CustomResourceDefinition"}.union(*(kinds for _, kinds in _ADMISSION)))


def why_deferred(task: Task, error: Exception, changing: Iterable[Task]) -> str:
    """What the task waits for; nothing if the refusal stands. `changing` is what the plan creates or changes."""
    if refusals.is_webhook_down(error):
        return "a webhook cannot be reached yet"
    if isinstance(error, ApiError) and "does not support dry run" in error.message:
        return "a webhook allows no dry run"
    if isinstance(error, ApiError) and re.search(
        r'serviceaccount "default" not found|status unknown for quota', error.message
    ):
        return "its namespace is not ready yet"
    for other in changing:
        if other.index != task.index and _helps(other, task, error):
            return f"it needs {other.object}"
    # The plan cannot show what a hook or a controller will install, so the manifest has to say so.
    if has_option(task.manifest, "SkipDryRunOnMissingResource=true"):
        if refusals.is_unserved(error):
            return "its kind is not installed yet"
        if isinstance(error, ApiError) and _MISSING.search(error.message):
            return "something that it needs is not installed yet"
    return ""


def _helps(other: Task, task: Task, error: Exception) -> bool:
    kind = kind_of(other.object)
    if kind == CRD and defined_kind(other.manifest) == kind_of(task.object):
        return refusals.is_unserved(error) or (
            isinstance(error, ApiError) and (error.status in (400, 422, 500) or "is terminating" in error.message)
        )
    if other.object.kind == "APIService" and text_at(other.manifest, "spec", "group") == task.object.group:
        return not isinstance(error, ApiError) or error.status in (404, 503)
    if not isinstance(error, ApiError) or other.object.namespace not in ("", task.object.namespace):
        return False
    if kind == NAMESPACE:
        if other.object.name != task.object.namespace:
            return False
        if refusals.missing_namespace(error) or "is being terminated" in error.message:
            return True
    if any(other.object.kind in kinds and pattern.search(error.message) for pattern, kinds in _ADMISSION):
        return other.object.kind not in WEBHOOK_KINDS or _defines_webhook(other, error.message)
    return error.status in (400, 403, 404) and _says_missing(other, error.message)


def _defines_webhook(configuration: Task, message: str) -> bool:
    webhooks = configuration.manifest.get("webhooks")
    return isinstance(webhooks, list) and any(f'"{text_at(each, "name")}"' in message for each in webhooks)


def _says_missing(other: Task, message: str) -> bool:
    """As in `serviceaccount "web" not found`, or `no PriorityClass with name high was found`."""
    name = re.escape(other.object.name)
    named = other.object.name and re.search(
        rf"(?i){other.object.kind[:-1]}\S*( with name| named)? \"?(\S+/)?{name}\b(?![-.]\w)", message
    )
    return bool(named and _MISSING.search(message))

"""Classifies the API server's errors, and words each one with its remedy."""

import re

from healthkit.cluster import ApiError, ClusterError, UnknownTypeError
from healthkit.cluster.retries import is_outage
from healthkit.gate.decision import DEADLINE_EXCEEDED
from healthkit.model.resource import maps_at, text_at
from healthkit.redaction import BY_FORM
from healthkit.redaction.rejections import without_quoted_values
from healthkit.sync.engine.actions import Refused

_IMMUTABLE = re.compile(r"immutable|may not change|cannot change|updates to .* are forbidden|may not be changed")
_MANAGER = re.compile(r'conflict with "([^"]*)"')
_UNDECLARED = "field not declared in schema"
_LONGEST_MESSAGE, _LONGEST_VALUE = 700, 80


class RefusedError(Exception):
    """Our own refusal of one object."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.refused = Refused(reason, message)


def is_immutable(error: Exception) -> bool:
    return isinstance(error, ApiError) and error.status == 422 and bool(_IMMUTABLE.search(error.message))


def is_webhook_down(error: Exception) -> bool:
    """Whether the call to a webhook failed. A denial is not such a failure."""
    return (
        isinstance(error, ApiError)
        and error.status >= 500
        and bool(re.search(r"calling webhook|conversion webhook", error.message))
    )


def webhook_in(error: Exception) -> str:
    named = re.search(r'calling webhook "([^"]*)"', str(error))
    return named[1] if named else ""


def lost_a_race(error: Exception) -> bool:
    return isinstance(error, ApiError) and error.status == 409 and error.reason == "Conflict"


def why_unappliable(error: ApiError, *, strict: bool) -> str:
    """What server-side apply alone objects to, and any other write accepts: a repeated env name, say."""
    if "typed patch object" not in error.message:
        return ""
    flaws = "duplicate entries for key|associative list" + ("" if strict else f"|{_UNDECLARED}")
    return error.message.partition("): ")[2][: _LONGEST_MESSAGE // 2] if re.search(flaws, error.message) else ""


def invalid_causes(error: ApiError) -> list[tuple[str, str]]:
    """Each field that failed validation, and why."""
    causes = maps_at(error.details, "causes") if error.status == 422 else []
    return [(text_at(cause, "field"), text_at(cause, "message")) for cause in causes]


def fails_at_other_version(error: ApiError) -> bool:
    """An apply converts the object to each managedFields entry's API version, whose schema may lack a field."""
    return _UNDECLARED in error.message and "typed patch object" not in error.message


def is_unserved(error: Exception) -> bool:
    return isinstance(error, UnknownTypeError) or (
        isinstance(error, ApiError) and error.status == 404 and not error.details.get("name")
    )


def missing_namespace(error: Exception) -> str:
    if isinstance(error, ApiError) and error.status == 404 and error.details.get("kind") == "namespaces":
        return text_at(error.details, "name")
    return ""


def conflicts_in(error: ApiError) -> dict[str, list[str]]:
    """The contested fields, by their present manager."""
    fields: dict[str, list[str]] = {}
    for cause in maps_at(error.details, "causes") if error.status == 409 else ():
        if cause.get("reason") == "FieldManagerConflict":
            manager = _MANAGER.search(text_at(cause, "message"))
            fields.setdefault(manager[1] if manager else "another manager", []).append(text_at(cause, "field"))
    return fields


def say_conflicts(fields: dict[str, list[str]]) -> str:
    return "; ".join(f"{', '.join(names)} from {manager}" for manager, names in fields.items())


def refusal_for(error: ClusterError | RefusedError, *, out_of_time: bool = False) -> Refused:
    if isinstance(error, RefusedError):
        return error.refused
    reason, message, remedy = _classify(error)
    message = BY_FORM.text(message)
    message = message if len(message) <= _LONGEST_MESSAGE else f"{message[:_LONGEST_MESSAGE]}..."
    message = f"{message}; {remedy}" if remedy else message
    return Refused(DEADLINE_EXCEEDED if out_of_time else reason, message, is_outage(error))


def _classify(error: ClusterError) -> tuple[str, str, str]:
    if is_unserved(error):
        remedy = (
            "add its CRD to the manifests (`helm template` needs --include-crds) or, if a controller installs it"
            " during this sync, the sync option SkipDryRunOnMissingResource=true"
        )
        return "UnknownKind", str(error), remedy
    if not isinstance(error, ApiError):
        return "ClusterUnavailable", str(error), ""
    if namespace := missing_namespace(error):
        return "NamespaceNotFound", f'the namespace "{namespace}" does not exist', "add it to the manifests"
    if is_immutable(error):
        remedy = "rename or delete the object, or let the sync recreate it with the sync option Force=true"
        return "ImmutableField", _by_field(error), remedy
    if is_webhook_down(error):
        remedy = "get the webhook's server running, or delete the configuration that registers it, and sync again"
        return "WebhookUnreachable", error.message, remedy
    if _UNDECLARED in error.message or "unknown field" in error.message:
        return "Invalid", error.message, "correct it, or have it dropped with the sync option Validate=false"
    if error.status == 422 or "typed patch object" in error.message:
        return "Invalid", _by_field(error), ""
    return error.reason or "Rejected", error.message, ""


def _by_field(error: ApiError) -> str:
    """The message without long values: the server may quote a whole pod template to say that it cannot change."""
    causes = [each for each in maps_at(error.details, "causes") if each.get("field")]
    message = "; ".join(f"{each['field']}: {text_at(each, 'message')}" for each in causes) or error.message
    return without_quoted_values(message, longer_than=_LONGEST_VALUE)

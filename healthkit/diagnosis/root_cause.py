"""Finds the root causes in a tree, each with a key that is equal for the same fault behind different objects."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from healthkit.diagnosis.wording import next_step
from healthkit.model.cause import CRASH_REASONS, PULLING_IMAGE, Cause
from healthkit.model.identity import ObjectRef
from healthkit.model.verdict import Status, Verdict

# These tell how far the search got, or repeat the verdict. They are never the root.
REMARKS = frozenset({"Unreadable", "RemoteCluster", "NotDiagnosed", "DiagnosisFailed", "WarningEvent"})
# The fault beneath is of a template that has been replaced, and what is left to do is to delete the pod.
_ROOTS_THEMSELVES = ("OldPodBlocksRollout",)
_MISSING = re.compile(r'(\w+) "([^"]+)" does not exist')
_NODE = re.compile(r'node "([^"]+)"')
# Causes on different objects are one fault if they agree in this part of the message, in any namespace.
_SHARED_IN_CLUSTER = {
    "ImagePullFailed": re.compile(r'image "([^"]+)"'),
    "StorageClassNotFound": _MISSING,
    "IngressClassNotFound": _MISSING,
    "WebhookUnreachable": re.compile(r'webhook \\?"([^"\\]+)'),
    "NotScheduled": re.compile(r'scheduler "([^"]+)"'),
    "WaitingForProvisioner": re.compile(r'provisioner "([^"]+)"'),
    "NoLoadBalancerController": re.compile(r'class "([^"]+)"|$'),
    "AddressNotPublished": re.compile(r'controller "([^"]+)"'),
}
_SHARED_IN_NAMESPACE = {
    "KeyNotFound": re.compile(r'(\w+) "([^"]+)" has no key "([^"]+)"'),
    "QuotaExceeded": re.compile(r"quota: ([\w.-]+)"),
}
# One crashing app shows each of these in turn.
_CRASHES = CRASH_REASONS | {"ContainerFailed", "AttemptFailed"}


@dataclass(frozen=True)
class RootCause:
    """`key` has no generated name, age or count in it. `path` leads from the top of the tree down to `cause`."""

    key: str
    cause: Cause
    path: tuple[Cause, ...]


def root_causes(ref: ObjectRef, causes: Iterable[Cause], verdict: Verdict | None = None) -> tuple[RootCause, ...]:
    """The ends of the tree of an object's causes or findings, each fault once. Guesses count if nothing is certain.

    Where the tree names no fault, a `verdict` that is not Healthy is itself the root.
    """
    causes = tuple(causes)
    ends = [end for end in ends_of(ref, causes) if end.cause.reason not in REMARKS]
    if not ends and verdict and verdict.status is not Status.HEALTHY:
        reason, message = verdict.reason or verdict.status.value, verdict.message or f"is {verdict.status}"
        own = Cause(ref, reason, message, hint=next_step(ref), terminal=verdict.terminal, causes=causes)
        ends = ends_of(ref, [own])
    roots: dict[str, RootCause] = {}
    for end in [end for end in ends if end.cause.certain] or ends:
        roots.setdefault(end.key, end)
    return tuple(roots.values())


def ends_of(ref: ObjectRef, causes: Iterable[Cause]) -> list[RootCause]:
    """Every end of the tree: what is certain, then guesses, then remarks."""
    ends = [RootCause(_key(ref, path), _with_own_hint(path), path) for path in _paths(causes, ())]
    return sorted(ends, key=lambda end: (end.cause.reason in REMARKS, not end.cause.certain))


def _paths(causes: Iterable[Cause], above: tuple[Cause, ...]) -> Iterator[tuple[Cause, ...]]:
    for cause in causes:
        if cause.reason in _ROOTS_THEMSELVES or all(each.reason in REMARKS for each in cause.causes):
            yield (*above, cause)
        else:
            yield from _paths(cause.causes, (*above, cause))


def _with_own_hint(path: tuple[Cause, ...]) -> Cause:
    """Skips a hint that only points to a deeper cause, and takes the nearest one that says what to do."""
    hints = (cause.hint for cause in (path[-1], *path[-1].causes, *reversed(path[:-1])))
    return replace(path[-1], hint=next((hint for hint in hints if hint and not hint.startswith("Start with ")), ""))


def _key(top: ObjectRef, path: tuple[Cause, ...]) -> str:
    # The same name in an Application's remote destination is another object.
    places = [found[1] for cause in path if (found := re.search(r'\(in context "([^"]+)"\)', cause.message))]
    return " ".join(filter(None, (*places[-1:], *_key_parts(top, path))))


def _key_parts(top: ObjectRef, path: tuple[Cause, ...]) -> tuple[str, ...]:
    cause = path[-1]
    ref, reason, message = cause.object, cause.reason, cause.message.partition("\n")[0]
    if (ref.group, ref.kind) == ("", "Node"):
        return ("Node", ref.name)
    is_on_lost_node = reason == "NodeNotReady" or (reason == "Terminating" and ref.kind == "Pod")
    if is_on_lost_node and (node := _NODE.search(message)):
        return ("Node", node[1])
    if reason == PULLING_IMAGE and "after an attempt that failed" in message:
        reason = "ImagePullFailed"
    # A missing pull Secret is the fault of every image that needs it, but not of one that the registry lacks.
    lacks_secret = reason == "ImagePullFailed" and not re.search("not found|manifest unknown", message)
    if lacks_secret and (missing := _MISSING.search(message)):
        return ("NotFound", missing[1], ref.namespace, missing[2])
    for namespace, patterns in (("", _SHARED_IN_CLUSTER), (ref.namespace, _SHARED_IN_NAMESPACE)):
        if reason in patterns and (shared := patterns[reason].search(message)):
            return (reason, namespace, *shared.groups(""))
    if reason.endswith(("NotFound", "Unavailable")) and (missing := _MISSING.search(message)):
        return ("NotFound", missing[1], ref.namespace, missing[2])
    if reason == "NoController":
        return (reason, ref.group)
    return ("Crash" if reason in _CRASHES else reason, *_lasting_owner(top, path).key)


def _lasting_owner(top: ObjectRef, path: tuple[Cause, ...]) -> ObjectRef:
    """The object at fault or, if a controller made and named it, the one that it was made for."""
    refs = [top, *(cause.object for cause in path)]
    while len(refs) > 1 and (refs[-1].key == refs[-2].key or _is_made_for(refs[-1], refs[-2])):
        refs.pop()
    return refs[-1]


def _is_made_for(ref: ObjectRef, above: ObjectRef) -> bool:
    if ref.kind == "Job":
        return above.kind == "CronJob"
    if ref.kind == "Pod":
        return above.kind not in ("Application", "Kustomization", "HelmRelease")
    return ref.kind in ("ReplicaSet", "CertificateRequest", "Order", "Challenge")

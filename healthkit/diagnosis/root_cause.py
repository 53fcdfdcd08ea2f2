"""Finds the root causes in a tree, each with a key that is equal for the same fault behind different objects."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from healthkit.model.cause import CRASH_REASONS, Cause
from healthkit.model.identity import ObjectRef
from healthkit.model.verdict import Status, Verdict

# These tell how far the search got, or repeat the verdict. They are never the root.
REMARKS = frozenset({"Unreadable", "RemoteCluster", "NotDiagnosed", "DiagnosisFailed", "WarningEvent"})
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
    paths = list(_paths(causes, ()))
    if not paths and verdict and verdict.status is not Status.HEALTHY:
        reason, message = verdict.reason or verdict.status.value, verdict.message or f"is {verdict.status}"
        paths = [(Cause(ref, reason, message, terminal=verdict.terminal, causes=causes),)]
    roots: dict[str, RootCause] = {}
    for path in [path for path in paths if path[-1].certain] or paths:
        key = _key(ref, path)
        roots.setdefault(key, RootCause(key, _with_own_hint(path[-1]), path))
    return tuple(roots.values())


def _paths(causes: Iterable[Cause], above: tuple[Cause, ...]) -> Iterator[tuple[Cause, ...]]:
    for cause in causes:
        if cause.reason not in REMARKS:
            yield from list(_paths(cause.causes, (*above, cause))) or [(*above, cause)]


def _with_own_hint(cause: Cause) -> Cause:
    if cause.causes and (not cause.hint or cause.hint.startswith("Start with ")):
        return replace(cause, hint=cause.causes[0].hint)
    return cause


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

"""What a pod needs before its containers start: volumes, a network, Secrets and ConfigMaps."""

import re
from collections.abc import Iterable, Iterator

from healthkit import Cause, DiagnosisContext, ObjectRef
from healthkit.toolkit import (
    PULLING_IMAGE,
    Event,
    Reference,
    Resource,
    beside,
    containers_in,
    created,
    does_not_exist,
    find_condition,
    is_true,
    lasting,
    map_at,
    maps_at,
    quote,
    references_in,
    seconds_since,
    text_at,
)

from ..volume_matching import claims_of
from .events import latest_event, quoted_event
from .held_volumes import held_volume

_USUAL_WAIT_SECONDS = 30
_AFTER_SETUP = ("Pulling", "Pulled", "Created", "Started")
_NETWORK_FAILURES = ("FailedCreatePodSandBox", "NetworkNotReady")
_VOLUME_FAILURES = ("FailedMount", "FailedAttachVolume", "FailedMapVolume")
_DEVICE_FAILURE = "FailedPrepareDynamicResources"
# A network plugin that fails, or a volume driver that is not there, is one problem for all the pods that need it.
_NODE_PLUGIN = re.compile(r'plugin type="([\w.-]+)"|networkPlugin (\w+) failed|driver name (\S+) not found in the list')
_KINDS = {"secret": "Secret", "configmap": "ConfigMap"}
_NOT_FOUND = re.compile(r'\b(secret|configmap)s? "([^"]+)" not found', re.IGNORECASE)
_NO_KEY_FOR_ENV = re.compile(r"couldn't find key (\S+) in (Secret|ConfigMap) (?:[^/\s]*/)?(\S+)")
_NO_KEY_FOR_VOLUME = re.compile(r"references non-existent (secret|config) key: ([\w.-]+)")


def node_of(pod: Resource) -> ObjectRef:
    return ObjectRef("v1", "Node", "", text_at(pod, "spec", "nodeName"))


def look_at_node(pod: Resource, context: DiagnosisContext) -> str:
    return f"Look at the node: {context.kubectl('describe', node_of(pod))}."


def node_key(pod: Resource) -> str:
    """The key of the problem that a scan reports for its node."""
    return f"Node {name}" if (name := node_of(pod).name) else ""


def setup_causes(pod: Resource, context: DiagnosisContext, *, any_started: bool) -> Iterator[Cause]:
    ref, events = ObjectRef.of(pod), context.events(pod)
    step = latest_event(events, *_AFTER_SETUP)
    past_setup = any_started or step is not None or is_true(find_condition(pod, "PodReadyToStartContainers"))
    causes = [] if past_setup else _setup_failures(pod, events, context)
    if step and step.reason == "Pulling":
        causes.append(Cause(ref, PULLING_IMAGE, str(step), hint="A large image takes minutes.", routine=True))
    if not any(cause.missing or cause.fault for cause in causes):
        causes += absent_references(pod, context, mounting=not past_setup)
    is_stalled = not causes and not any_started and is_overdue(pod, context)
    # Kubernetes tells only once of a volume that is in use, and that Event expires.
    if is_stalled and not past_setup and (held := held_volume(pod, context, is_reported=False)):
        causes.append(held)
    elif is_stalled:
        node = node_of(pod)
        message = f'has not started on node "{node.name}"{lasting(created(pod), context.now)}'
        hint = look_at_node(pod, context)
        behind = tuple(claim_causes(pod, context))
        causes.append(
            Cause(ref, "NotStarted", message, hint=hint, certain=False, routine=True, causes=behind, says_age=True)
        )
    yield from causes


def _setup_failures(pod: Resource, events: list[Event], context: DiagnosisContext) -> list[Cause]:
    def cannot_start(reason: str, event: Event, hint: str, behind: tuple[Cause, ...] = ()) -> list[Cause]:
        message = f"cannot start: {quoted_event(pod, event, context)}"
        plugin = None if behind else _NODE_PLUGIN.search(event.message)
        key = f"{reason} {plugin[plugin.lastindex or 0]}" if plugin else ""
        return [Cause(ObjectRef.of(pod), reason, message, hint=hint, causes=behind, key=key)]

    failure = latest_event(events, *_VOLUME_FAILURES, _DEVICE_FAILURE, *_NETWORK_FAILURES)
    # Devices and the network are set up after the volumes, so earlier trouble with those is over.
    if failure and failure.reason == _DEVICE_FAILURE:
        hint = "Check the pod's ResourceClaims, and that their driver runs on its node."
        return cannot_start("DeviceNotPrepared", failure, hint)
    if failure and failure.reason in _NETWORK_FAILURES:
        hint = "Check the network plugin and the container runtime on its node."
        return cannot_start("SandboxFailed", failure, hint)
    causes: dict[object, Cause] = {}
    unexplained = []
    for event in events:
        if event.reason not in _VOLUME_FAILURES:
            continue
        if needed := named_as_missing(pod, event.message):
            if context.find(needed, quiet=True).resource is None:
                causes[needed] = missing_reference(pod, needed, event.tally)
        elif cause := missing_key(pod, event.message, event.tally):
            causes[event.message] = cause
        else:
            unexplained.append(event)
    if causes or not unexplained:
        return list(causes.values())
    is_in_use = any("Multi-Attach" in event.message for event in unexplained)
    if is_in_use and (held := held_volume(pod, context, is_reported=True)):
        return [held]
    # The kubelet's summary, "timed out waiting for the condition", says less than any other of these.
    telling = [event for event in unexplained if "timed out waiting" not in event.message] or unexplained
    hint = "Check the volume's driver, and that no pod on another node still holds the volume."
    if "hostPath" in telling[-1].message:
        hint = "Create that path on the node, or correct the volume's hostPath and its type."
    return cannot_start("MountFailed", telling[-1], hint, tuple(claim_causes(pod, context)))


def claim_causes(pod: Resource, context: DiagnosisContext) -> Iterator[Cause]:
    for name in claims_of(pod):
        ref = beside(pod, "PersistentVolumeClaim", name)
        found = context.find(ref)
        if found.missing:
            hint = "Create the claim, or correct claimName in the pod template."
            yield Cause(ref, "ClaimNotFound", does_not_exist(ref.kind, name), hint=hint, urgent=True, missing=ref)
        elif found.resource and (cause := context.follow(found.resource)):
            # The claim may only point back at this pod.
            yield from [behind for behind in cause.causes if behind.reason != "ConsumerNotScheduled"]


def is_overdue(pod: Resource, context: DiagnosisContext) -> bool:
    return (seconds_since(created(pod), context.now) or 0) > _USUAL_WAIT_SECONDS


def missing_reference(pod: Resource, ref: ObjectRef, evidence: str = "", *, certain: bool = True) -> Cause:
    where = f" in namespace {ref.namespace}" if ref.namespace else ""
    return Cause(
        ObjectRef.of(pod),
        f"{ref.kind}NotFound",
        f"cannot start: {does_not_exist(ref.kind, ref.name)}{evidence}",
        hint=f"Create {ref}{where}, or correct the name in the pod template.",
        certain=certain,
        missing=ref,
    )


def named_as_missing(pod: Resource, words: str) -> ObjectRef | None:
    """The object that the kubelet's words say does not exist."""
    named = _NOT_FOUND.search(words)
    return beside(pod, _KINDS[named[1].lower()], named[2]) if named else None


def missing_key(pod: Resource, words: str, evidence: str) -> Cause | None:
    if named := _NO_KEY_FOR_ENV.search(words):
        kind, names, key = named[2], [named[3]], named[1]
    elif named := _NO_KEY_FOR_VOLUME.search(words):
        kind, key = "Secret" if named[1] == "secret" else "ConfigMap", named[2]
        # The kubelet names the volume and the key, but not the object.
        names = [
            each.name
            for volume in maps_at(pod, "spec", "volumes")
            if f'"{text_at(volume, "name")}"' in words
            for each in _sources_of([volume])
            if each.kind == kind and any(item.get("key") == key for item in maps_at(each.source, "items"))
        ]
    else:
        return None
    hint = "Add the key, or correct its name in the pod template."
    ref, is_named = ObjectRef.of(pod), len(names) == 1
    message = f'{kind} "{names[0]}" has no key "{key}"' if is_named else quote(words)
    problem = f"KeyNotFound {ref.namespace} {kind} {names[0]} {key}" if is_named else ""
    holder = beside(pod, kind, names[0]) if is_named else None
    return Cause(ref, "KeyNotFound", f"cannot start: {message}{evidence}", hint=hint, key=problem, incomplete=holder)


def absent_references(pod: Resource, context: DiagnosisContext, *, mounting: bool) -> Iterator[Cause]:
    """Looks for what the pod will need, before the kubelet has complained.

    Only a volume that is being mounted now is certain: a CSI driver or an init container may yet create the rest.
    """
    spec = map_at(pod, "spec")
    mounts = {text_at(mount, "name") for each in containers_in(spec) for mount in maps_at(each, "volumeMounts")}
    # The kubelet never sets up a volume that no container mounts.
    volumes = [volume for volume in maps_at(spec, "volumes") if text_at(volume, "name") in mounts]
    mounted = _required(pod, _sources_of(volumes))
    for ref in dict.fromkeys(mounted + _required(pod, references_in(containers_in(spec)))):
        if context.find(ref, quiet=True).missing:
            yield missing_reference(pod, ref, certain=mounting and ref in mounted)


def _required(pod: Resource, references: Iterable[Reference]) -> list[ObjectRef]:
    # Kubernetes publishes its CA into each new namespace within moments.
    return [beside(pod, it.kind, it.name) for it in references if not it.optional and it.name != "kube-root-ca.crt"]


def _sources_of(volumes: list[Resource]) -> list[Reference]:
    return [each for each in references_in(volumes) if each.field in ("secret", "configMap")]

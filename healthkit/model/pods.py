"""Tells from a pod's status alone what its containers are doing."""

from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto

from healthkit.model.identity import group_kind
from healthkit.model.resource import Resource, dig, int_at, map_at, maps_at, text_at
from healthkit.model.times import parse_time, seconds_since

_KINDS_WITH_PODS = frozenset(
    {"Pod", "ReplicationController", "apps/DaemonSet", "apps/Deployment", "apps/ReplicaSet", "apps/StatefulSet"}
)
_PULL_FAILURES = frozenset(
    {"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName"}
    | {"ImageInspectError", "RegistryUnavailable", "SignatureValidationFailed"}
)
_NOT_STARTED = ("", "ContainerCreating", "PodInitializing")
# The kubelet forgets its back-off once a container has run this long.
_STABLE_SECONDS = 600
_SHORT_RUN_SECONDS = 30


def has_pods(resource: Resource) -> bool:
    """True for a Pod, and for the built-in kinds that keep pods running. Jobs are not among them."""
    return group_kind(resource) in _KINDS_WITH_PODS


class State(Enum):
    FINE = auto()
    NOT_STARTED = auto()
    CANNOT_PULL = auto()
    CANNOT_CREATE = auto()
    CRASHING = auto()
    FAILED = auto()
    INITIALIZING = auto()
    NOT_READY = auto()


@dataclass(frozen=True)
class Container:
    """One container's spec and status, and what they come to."""

    spec: Resource
    status: Resource
    is_init: bool
    state: State

    @property
    def name(self) -> str:
        return text_at(self.status, "name")

    @property
    def restarts(self) -> int:
        return int_at(self.status, "restartCount") or 0

    @property
    def waiting_reason(self) -> str:
        return text_at(self.status, "state", "waiting", "reason")

    @property
    def waiting_message(self) -> str:
        return text_at(self.status, "state", "waiting", "message")

    @property
    def last_exit(self) -> Resource:
        return map_at(self.status, "state", "terminated") or map_at(self.status, "lastState", "terminated")

    def __str__(self) -> str:
        return f'{"init container" if self.is_init else "container"} "{self.name}"'


def containers_of(pod: Resource, now: datetime) -> list[Container]:
    containers = []
    for specs, statuses in (("initContainers", "initContainerStatuses"), ("containers", "containerStatuses")):
        by_name = {text_at(spec, "name"): spec for spec in maps_at(pod, "spec", specs)}
        for status in maps_at(pod, "status", statuses):
            spec, is_init = by_name.get(text_at(status, "name"), {}), specs == "initContainers"
            containers.append(Container(spec, status, is_init, _state(pod, spec, status, is_init, now)))
    return containers


def _state(pod: Resource, spec: Resource, status: Resource, is_init: bool, now: datetime) -> State:
    policy = text_at(spec, "restartPolicy") or text_at(pod, "spec", "restartPolicy") or "Always"
    runs_once = is_init and spec.get("restartPolicy") != "Always"
    if ended := map_at(status, "state", "terminated"):
        succeeded = int_at(ended, "exitCode") == 0
        if policy == "Never" or dig(pod, "status", "phase") in ("Failed", "Succeeded"):
            # A sidecar is killed when the pod's work is over: its exit code tells nothing.
            return State.FINE if succeeded or (is_init and not runs_once) else State.FAILED
        return State.FINE if succeeded and (runs_once or policy == "OnFailure") else State.CRASHING
    if isinstance(dig(status, "state", "running"), dict):
        if _between_crashes(status, now):
            return State.CRASHING
        if runs_once:
            return State.INITIALIZING
        return State.FINE if status.get("ready") is True else State.NOT_READY
    reason = text_at(status, "state", "waiting", "reason")
    if reason in _PULL_FAILURES:
        return State.CANNOT_PULL
    if reason in _NOT_STARTED:
        restarting = reason == "ContainerCreating" and _last_run_in_loop(status) is not None
        return State.CRASHING if restarting else State.NOT_STARTED
    # A command that cannot be run alternates between RunContainerError and CrashLoopBackOff.
    if reason == "CrashLoopBackOff" or (reason == "RunContainerError" and map_at(status, "lastState", "terminated")):
        return State.CRASHING
    return State.CANNOT_CREATE


def _between_crashes(status: Resource, now: datetime) -> bool:
    """A restarted container is still in its loop until it has clearly outlived its last run."""
    last_run = _last_run_in_loop(status)
    if last_run is None:
        return False
    this_run = seconds_since(dig(status, "state", "running", "startedAt"), now)
    if this_run is None:
        return status.get("ready") is not True
    return this_run < 1.5 * last_run + _SHORT_RUN_SECONDS


def _last_run_in_loop(status: Resource) -> float | None:
    """How many seconds the previous run lasted; None if there was none, or it was too long to be part of a loop."""
    last, restarts = map_at(status, "lastState", "terminated"), int_at(status, "restartCount") or 0
    if not last or not restarts:
        return None
    ended = parse_time(last.get("finishedAt"))
    # A run that could not start is dated 1970.
    seconds = seconds_since(last.get("startedAt"), ended) if ended and last.get("reason") != "StartError" else None
    return None if (seconds or 0) > (_STABLE_SECONDS if restarts > 1 else _SHORT_RUN_SECONDS) else seconds or 0

"""The life of one pod: its volumes, then its init containers, then the rest, summed up as a status."""

import copy
import ipaddress
import math
import time

from ..kube import RELEASE_ANNOTATION
from . import references
from .container import BackOff, Container, timestamp

# Endpoints may not be loopback addresses. This range is reserved for tests, and the egress tunnel refuses it.
POD_NETWORK = ipaddress.ip_network("198.18.0.0/15")


class Pod:
    def __init__(self, resource, kube, recorder):
        self.resource, self._kube, self._recorder = resource, kube, recorder
        metadata, spec, status = resource["metadata"], resource["spec"], resource["status"]
        self.namespace, self.name, self.uid = metadata["namespace"], metadata["name"], metadata["uid"]
        self.label = f"{self.name}_{self.namespace}({self.uid})"
        own_address = POD_NETWORK[int(self.uid[:8], 16) % POD_NETWORK.num_addresses]
        self.address = "127.0.0.1" if spec.get("hostNetwork") else str(own_address)
        self.has_init_containers = bool(spec.get("initContainers"))
        self.next_wake = math.inf
        self.reported = None
        self._admitted_at = time.monotonic()
        self._start_time = status.get("startTime") or timestamp()
        self._mounted = "podIP" in status
        self._mount_back_off = BackOff()
        self._conditions = {condition["type"]: condition for condition in status.get("conditions", [])}
        known = {
            each["name"]: each for each in status.get("initContainerStatuses", []) + status.get("containerStatuses", [])
        }
        self.init_containers, self.containers = (
            [Container(self, each, init=init, status=known.get(each["name"])) for each in spec.get(field, [])]
            for field, init in (("initContainers", True), ("containers", False))
        )

    @property
    def reported_phase(self):
        return (self.reported or {}).get("phase", "Pending")

    @property
    def release_code(self):
        code = self.resource["metadata"].get("annotations", {}).get(RELEASE_ANNOTATION)
        return code and int(code)

    def event(self, type, reason, message, field=""):
        self._recorder.record(self.resource, type, reason, message, field)

    def wake_at(self, moment):
        self.next_wake = min(self.next_wake, moment)

    def environment_problem(self, container):
        return references.environment_problem(self._kube, self.namespace, container)

    def advance(self, resource):
        """Does whatever is due, and returns the status to report."""
        self.resource, self.next_wake = resource, math.inf
        deadline = self._admitted_at + resource["spec"].get("activeDeadlineSeconds", math.inf)
        if time.monotonic() >= deadline:
            message = "Pod was active on the node longer than the specified deadline"
            self.event("Normal", "DeadlineExceeded", message)
            self._stop(self.containers + self.init_containers)
            return {**self._status("Failed"), "reason": "DeadlineExceeded", "message": message}
        self.wake_at(deadline)
        if "deletionTimestamp" in resource["metadata"]:
            self._stop(self.containers + self.init_containers)
        elif self._mount():
            self._advance_containers()
        phase = self._phase()
        if phase in ("Succeeded", "Failed"):
            self._stop(each for each in self.init_containers if each.sidecar and "containerID" in each.status)
        return self._status(phase)

    def _stop(self, containers):
        for container in containers:
            container.stop()

    def _mount(self):
        if not self._mounted:
            problems = list(references.mount_problems(self._kube, self.namespace, self.resource["spec"]))
            self._mounted = not problems
            if problems:
                if self._mount_back_off.is_due():
                    self._mount_back_off.fail()
                    for problem in problems:
                        self.event("Warning", "FailedMount", problem)
                self.wake_at(self._mount_back_off.due)
        return self._mounted

    def _advance_containers(self):
        for container, spec in zip(self.init_containers, self.resource["spec"].get("initContainers", []), strict=True):
            container.advance(spec)
            if not _lets_the_next_start(container):
                return
        for container, spec in zip(self.containers, self.resource["spec"]["containers"], strict=True):
            container.advance(spec)

    def _phase(self):
        if any(each.exit_code and not each.sidecar for each in self.init_containers):
            return "Failed"
        codes = [each.exit_code for each in self.containers]
        if None not in codes:
            return "Failed" if any(codes) else "Succeeded"
        return "Running" if all("containerID" in each.status for each in self.containers) else "Pending"

    def _status(self, phase):
        status = {
            "phase": phase,
            "observedGeneration": self.resource["metadata"].get("generation"),
            "conditions": self._updated_conditions(phase),
            "startTime": self._start_time,
            "hostIP": "127.0.0.1",
            "hostIPs": [{"ip": "127.0.0.1"}],
            "initContainerStatuses": [each.status for each in self.init_containers],
            "containerStatuses": [each.status for each in self.containers],
        }
        if self._mounted:
            status.update(podIP=self.address, podIPs=[{"ip": self.address}])
        return copy.deepcopy(status)

    def _updated_conditions(self, phase):
        others = {each["type"]: each for each in self.resource["status"].get("conditions", [])}
        initializing = [each for each in self.init_containers if not _lets_the_next_start(each)]
        unready = [each for each in self.init_containers if each.sidecar] + self.containers
        unready = [each for each in unready if not each.status["ready"]]
        finished = {"Succeeded": {"reason": "PodCompleted"}, "Failed": {"reason": "PodFailed"}}.get(phase)
        not_ready = finished or _naming(unready, "ContainersNotReady", "unready")
        gates = [
            f'corresponding condition of pod readiness gate "{gate}" does not exist.'
            if gate not in others
            else f'the status of pod readiness gate "{gate}" is not "True", but {others[gate]["status"]}'
            for gate in (each["conditionType"] for each in self.resource["spec"].get("readinessGates", []))
            if others.get(gate, {}).get("status") != "True"
        ]
        gated = {"reason": "ReadinessGatesNotReady", "message": ", ".join(gates)} if gates else {}
        if any("containerID" in each.status for each in self.containers):
            initializing = []
        not_initialized = _naming(initializing, "ContainersNotInitialized", "incomplete")
        own = [
            self._condition("PodReadyToStartContainers", self._mounted and not finished, {}),
            self._condition("Initialized", not initializing, finished if phase == "Succeeded" else not_initialized),
            self._condition("Ready", not (not_ready or gated), not_ready or gated),
            self._condition("ContainersReady", not not_ready, not_ready),
            self._condition("PodScheduled", True, {}),
        ]
        own_types = {each["type"] for each in own}
        return [each for each in others.values() if each["type"] not in own_types] + own

    def _condition(self, type, holds, explanation):
        before = self._conditions.get(type, {})
        status = str(bool(holds))
        self._conditions[type] = {
            "type": type,
            "status": status,
            "observedGeneration": self.resource["metadata"].get("generation"),
            "lastProbeTime": None,
            "lastTransitionTime": before["lastTransitionTime"] if before.get("status") == status else timestamp(),
            **explanation,
        }
        return self._conditions[type]


def _lets_the_next_start(container):
    return container.status["started"] if container.sidecar else container.exit_code == 0


def _naming(containers, reason, adjective):
    names = " ".join(each.spec["name"] for each in containers)
    return {"reason": reason, "message": f"containers with {adjective} status: [{names}]"} if names else {}

# OpenKruiseGame's GameServer, whose state mirrors its pod's.
version: 1
rules:
  - when: {path: .status.currentState, default: "", equals: ""}
    status: Progressing
    reason: AwaitingStatus
    message: waiting for OpenKruiseGame to report
  - when: {path: .status.currentState, equals: Unknown}
    status: Unknown
    reason: StateUnknown
    message: the state of its pod is not known
  - when: {path: .status.currentState, equals: Crash}
    status: Degraded
    reason: Crash
    message: its pod has crashed
  - when:
      - {path: .status.currentState, in: [Ready, NotReady]}
      - {path: ".status.conditions[*].status", equals: "False"}
    status: Degraded
    reason: Abnormal
    message: 'not met: {.status.conditions[?(@.status=="False")].type}'
  - when: {path: .status.currentState, notEquals: Ready}
    status: Progressing
    reason: "{.status.currentState}"
    message: state is {.status.currentState}
  - when: {path: '.status.podStatus.conditions[?(@.status=="False")].type', in: [Ready, ContainersReady, KruisePodReady]}
    status: Degraded
    reason: PodNotReady
    message: 'not met by its pod: {.status.podStatus.conditions[?(@.status=="False")].type}'
  - {status: Healthy, reason: Ready}

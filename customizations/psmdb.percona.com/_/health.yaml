# The state of Percona's MongoDB clusters, backups and restores.
version: 1
rules:
  - when: [&cluster {path: .kind, equals: PerconaServerMongoDB}, {path: .status.state, equals: error}]
    status: Degraded
    reason: Error
    message: "state is error: {.status.message}"
  - when: {path: .status.state, in: [error, rejected]}
    status: Degraded
    reason: Failed
    message: "state is {.status.state}: {.status.error}"
    terminal: true
  - {when: {path: .status.state, equals: ready}, status: Healthy, reason: Ready}
  - {when: {path: .status.state, equals: paused}, status: Suspended, reason: Paused, message: paused}
  - when: [*cluster, {path: .status.state, exists: true, notIn: [initializing, stopping]}]
    status: Unknown
    reason: UnknownState
    message: state is "{.status.state}"
  - when: {path: .status.state, default: "", notEquals: ""}
    status: Progressing
    reason: NotReady
    message: state is {.status.state}
  - {status: Progressing, reason: AwaitingStatus, message: waiting for the operator to report}

# The cluster of Zalando's Postgres Operator.
version: 1
rules:
  - when: {path: .status.PostgresClusterStatus, equals: Running}
    status: Healthy
    reason: Running
  - when: {path: .status.PostgresClusterStatus, in: [CreateFailed, UpdateFailed, SyncFailed, Invalid]}
    status: Degraded
    reason: "{.status.PostgresClusterStatus}"
    message: the cluster's status is {.status.PostgresClusterStatus}; the operator's log says why
  - when: {path: .status.PostgresClusterStatus, default: "", notEquals: ""}
    status: Progressing
    reason: "{.status.PostgresClusterStatus}"
    message: the cluster's status is {.status.PostgresClusterStatus}
  - {status: Progressing, reason: AwaitingStatus, message: waiting for the Postgres Operator to report}

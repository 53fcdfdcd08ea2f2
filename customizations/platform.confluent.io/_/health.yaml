# Confluent for Kubernetes. Clusters have a phase, which the generic check reads; what lives in them has a state.
version: 1
rules:
  - when: {path: .status.state, equals: ERROR}
    status: Degraded
    reason: Error
    message: 'state is ERROR: {.status.conditions[?(@.status=="False")].message}'
  - when: {path: .status.connectorState, equals: FAILED}
    status: Degraded
    reason: ConnectorFailed
    message: the connector has failed
  - when: {path: .status.failedTasksCount, greaterThan: 0}
    status: Degraded
    reason: TasksFailed
    message: "{.status.failedTasksCount} of its tasks failed; {.status.tasksReady} are ready"
  - when: {path: .status.connectorState, in: [PAUSED, STOPPED]}
    status: Suspended
    reason: Paused
    message: the connector is {.status.connectorState}
  - {when: {path: .status.connectorState, equals: RUNNING}, status: Healthy, reason: Running}
  - when: {path: .kind, equals: Connector}
    status: Progressing
    reason: Pending
    message: waiting for the connector to run
  - {when: {path: .status.state, in: [CREATED, SUCCEEDED]}, status: Healthy, reason: Created}
  - when:
      - {path: .kind, notEquals: KafkaRestClass}
      - {path: .status.phase, exists: false}
      - {path: .status.state, exists: false}
      - {path: ".status.conditions[*]", exists: false}
    status: Progressing
    reason: AwaitingStatus
    message: waiting for the operator to report

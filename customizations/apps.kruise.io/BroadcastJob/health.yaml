# OpenKruise's BroadcastJob, which runs one pod on each node.
version: 1
rules:
  - when: {path: .status.phase, equals: failed}
    status: Degraded
    reason: Failed
    message: &failures "{.status.failed} of {.status.desired} pods failed"
    terminal: true
  # The failure policies Continue and Pause end in these phases although pods failed.
  - when:
      - {path: .status.phase, in: [completed, paused]}
      - {path: .status.failed, greaterThan: 0}
    status: Degraded
    reason: PodsFailed
    message: *failures
  - when: {path: .status.phase, equals: completed}
    status: Healthy
    reason: Completed
    message: &successes "{.status.succeeded} of {.status.desired} pods succeeded"
  - when: {path: .status.phase, equals: paused}
    status: Suspended
    reason: Paused
    message: "paused; {.status.succeeded} of {.status.desired} pods succeeded"
  # With this policy it stays running, for nodes that join later.
  - when:
      - {path: .spec.completionPolicy.type, equals: Never}
      - {path: .status.phase, equals: running}
      - {path: .status.succeeded, atLeast: "{.status.desired}"}
    status: Healthy
    reason: Completed
    message: *successes
  - when: {path: .status.desired, exists: true}
    status: Progressing
    reason: Running
    message: *successes
  - {status: Progressing, reason: AwaitingStatus, message: waiting for OpenKruise to start it}

# The kinds in which Keptn records a run. Definitions, KeptnApp and KeptnWorkload have no state, and match no rule.
version: 1
rules:
  - when: {path: .status.overallStatus, equals: Failed}
    status: Degraded
    reason: Failed
    message: the evaluation failed after {.status.retryCount} tries
    terminal: true
  - when: [{path: .kind, equals: KeptnTask}, {path: .status.status, equals: Failed}]
    status: Degraded
    reason: Failed
    message: its Job {.status.jobName} failed
    terminal: true
  - when: {path: .status.status, equals: Failed}
    status: Degraded
    reason: Failed
    message: failed, in phase {.status.currentPhase}
  - when: {path: .status.status, equals: Deprecated}
    status: Suspended
    reason: Deprecated
    message: a newer revision has replaced it
    blocking: false
  - when: {path: .status.status, in: [Succeeded, Warning]}
    status: Healthy
    reason: "{.status.status}"
  - {when: {path: .status.overallStatus, equals: Succeeded}, status: Healthy, reason: Succeeded}
  - when: {path: .status.currentPhase, exists: true}
    status: Progressing
    reason: Running
    message: in phase {.status.currentPhase}
  - when: {path: .kind, in: [KeptnAppVersion, KeptnWorkloadVersion, KeptnWorkloadInstance, KeptnTask, KeptnEvaluation]}
    status: Progressing
    reason: Pending
    message: waiting for Keptn to finish it

# The Spark operator's schedule. Its runs are SparkApplications, with verdicts of their own.
version: 1
rules:
  - {when: {path: .spec.suspend, equals: true}, status: Suspended, reason: Suspended, message: suspended in its spec}
  - when: {path: .status.scheduleState, equals: FailedValidation}
    status: Degraded
    reason: FailedValidation
    message: "the schedule is invalid: {.status.reason}"
  - {when: {path: .status.scheduleState, equals: Scheduled}, status: Healthy, reason: Scheduled}
  - {status: Progressing, reason: Pending, message: waiting to be scheduled}

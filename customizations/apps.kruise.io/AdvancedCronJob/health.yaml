# OpenKruise's AdvancedCronJob. Its runs never hold a wave.
version: 1
rules:
  - when: {path: .spec.paused, equals: true}
    status: Suspended
    reason: Paused
    message: its schedule is paused
    blocking: false
  - when: {path: ".status.active[*]", exists: true}
    status: Progressing
    reason: Running
    message: "running {.status.active[*].name}"
    blocking: false
  - when:
      - {path: .status.type, exists: false}
      - {path: .status.lastScheduleTime, exists: false}
    status: Progressing
    reason: AwaitingStatus
    message: waiting for OpenKruise to report
  - {status: Healthy, reason: Scheduled}

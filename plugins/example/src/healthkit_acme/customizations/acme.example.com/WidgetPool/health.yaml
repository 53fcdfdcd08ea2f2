version: 1
rules:
  - when: {path: .status.free, greaterThan: 0}
    status: Healthy
    message: "{.status.free} places are free"
  - when: {path: .status.free, equals: 0}
    status: Degraded
    reason: Full
    message: no place is free
  - status: Progressing
    reason: NoStatus
    message: waiting for its controller

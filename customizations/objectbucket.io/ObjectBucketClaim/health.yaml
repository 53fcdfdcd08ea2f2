# The phase of a bucket claim, as Rook and NooBaa report it.
version: 1
rules:
  - {when: {path: .status.phase, equals: Bound}, status: Healthy, reason: Bound}
  - when: {path: .status.phase, in: [Failed, Released]}
    status: Degraded
    reason: "{.status.phase}"
    message: "it has no bucket: phase is {.status.phase}"
  - {status: Progressing, reason: Unbound, message: waiting for a bucket}

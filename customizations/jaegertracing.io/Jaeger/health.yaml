# The Jaeger operator's Jaeger. The generic check reads its phase, Running or Failed.
version: 1
rules:
  - when: {path: .status.phase, default: "", equals: ""}
    status: Progressing
    reason: AwaitingStatus
    message: waiting for the Jaeger operator to report

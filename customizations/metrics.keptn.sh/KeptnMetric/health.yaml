# Keptn's KeptnMetric: the last value fetched, or the error from fetching it.
version: 1
rules:
  - when: {path: .status.errMsg, default: "", notEquals: ""}
    status: Degraded
    reason: QueryFailed
    message: "{.status.errMsg}"
  - {when: {path: .status.value, default: "", notEquals: ""}, status: Healthy, reason: Fetched}
  - {status: Progressing, reason: Pending, message: waiting for its first value}

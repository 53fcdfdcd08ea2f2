# The Grafana Org Operator's kinds, which all report Ready. The generic check reads it.
version: 1
rules:
  - when: {path: ".status.conditions[*]", exists: false}
    status: Progressing
    reason: AwaitingStatus
    message: waiting for the Grafana Org Operator to report

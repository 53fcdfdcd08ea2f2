# The DatadogMetric of Datadog's Cluster Agent.
version: 1
rules:
  - when: {path: '.status.conditions[?(@.type=="Error")].status', equals: "True"}
    status: Degraded
    reason: QueryFailed
    message: 'its query failed: {.status.conditions[?(@.type=="Error")].message}'
  - when: {path: '.status.conditions[?(@.type=="Valid")].status', equals: "True"}
    status: Healthy
    reason: Valid
  # It is not queried until an autoscaler uses it, which may be in a later wave.
  - when: {path: '.status.conditions[?(@.type=="Active")].status', equals: "False"}
    status: Suspended
    reason: Inactive
    message: no autoscaler uses it
    blocking: false
  - when: {path: '.status.conditions[?(@.type=="Valid")].status', equals: "False"}
    status: Degraded
    reason: Invalid
    message: its query gives no valid value
  - {status: Progressing, reason: AwaitingStatus, message: waiting for the Cluster Agent to report}

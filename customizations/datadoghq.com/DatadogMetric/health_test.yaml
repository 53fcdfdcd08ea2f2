tests:
  - input: {apiVersion: datadoghq.com/v1alpha1, kind: DatadogMetric}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for the Cluster Agent to report"}
  - input: {apiVersion: datadoghq.com/v1alpha1, kind: DatadogMetric, status: {conditions: [{type: Valid, status: "True"}]}}
    healthStatus: {status: Healthy, reason: Valid}
  - input: {apiVersion: datadoghq.com/v1alpha1, kind: DatadogMetric, status: {conditions: [{type: Active, status: "False"}, {type: Valid, status: "False"}]}}
    healthStatus: {status: Suspended, reason: Inactive, blocking: false, message: "no autoscaler uses it"}
  - input: {apiVersion: datadoghq.com/v1alpha1, kind: DatadogMetric, status: {conditions: [{type: Active, status: "True"}, {type: Valid, status: "False"}]}}
    healthStatus: {status: Degraded, reason: Invalid, message: "its query gives no valid value"}
  - input: {apiVersion: datadoghq.com/v1alpha1, kind: DatadogMetric, status: {conditions: [{type: Error, status: "True", message: rate limited}]}}
    healthStatus: {status: Degraded, reason: QueryFailed, message: "its query failed: rate limited"}

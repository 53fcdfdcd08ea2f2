tests:
  - input: {apiVersion: metrics.keptn.sh/v1, kind: KeptnMetric, status: {value: ""}}
    healthStatus: {status: Progressing, reason: Pending, message: "waiting for its first value"}
  - input: {apiVersion: metrics.keptn.sh/v1, kind: KeptnMetric, status: {value: "0", errMsg: ""}}
    healthStatus: {status: Healthy, reason: Fetched}
  - input: {apiVersion: metrics.keptn.sh/v1, kind: KeptnMetric, status: {value: "7", errMsg: no route to the provider}}
    healthStatus: {status: Degraded, reason: QueryFailed, message: "no route to the provider"}

tests:
  - input: {apiVersion: operator.victoriametrics.com/v1beta1, kind: VMSingle}
    healthStatus: {status: Progressing, reason: Pending, message: "waiting for the operator to report"}
  - input: {apiVersion: operator.victoriametrics.com/v1beta1, kind: VMServiceScrape}
    healthStatus: {status: Healthy, reason: NoStatus}
  - input: {apiVersion: operator.victoriametrics.com/v1beta1, kind: VMSingle, spec: {paused: true}}
    healthStatus: {status: Suspended, reason: Paused, message: "paused in its spec"}
  - input: {apiVersion: operator.victoriametrics.com/v1beta1, kind: VMSingle, status: {updateStatus: expanding, reason: an old error}}
    healthStatus: {status: Progressing, reason: Updating, message: "its update status is expanding"}
  - input: {apiVersion: operator.victoriametrics.com/v1beta1, kind: VMCluster, status: {clusterStatus: operational}}
    healthStatus: {status: Healthy, reason: Operational}
  - input: {apiVersion: operator.victoriametrics.com/v1beta1, kind: VMRule, status: {updateStatus: failed, reason: bad expression}}
    healthStatus: {status: Degraded, reason: Failed, message: "bad expression"}
  - input: {apiVersion: operator.victoriametrics.com/v1beta1, kind: VMRule, status: {updateStatus: ignored}}
    healthStatus: {status: Healthy, reason: Ignored, message: "no instance selects it"}

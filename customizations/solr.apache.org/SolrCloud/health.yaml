# The Solr Operator's SolrCloud, which reports counts and no conditions. It fills in spec.replicas itself.
version: 1
rules:
  - when: {path: .status.readyReplicas, exists: false}
    status: Progressing
    reason: AwaitingStatus
    message: waiting for the operator to report
  - when: {path: .status.readyReplicas, lessThan: "{.spec.replicas}"}
    status: Progressing
    reason: PodsUnavailable
    message: "{.status.readyReplicas} of {.spec.replicas} nodes ready"
  - when: {path: .status.upToDateNodes, lessThan: "{.spec.replicas}"}
    status: Progressing
    reason: RollingOut
    message: "{.status.upToDateNodes} of {.spec.replicas} nodes up to date"
  - when: {path: .status.replicas, greaterThan: "{.spec.replicas}"}
    status: Progressing
    reason: ScalingDown
    message: scaling down from {.status.replicas} to {.spec.replicas} nodes

# Pravega's ZookeeperCluster. A count of zero is left out; the operator fills in spec.replicas itself.
version: 1
rules:
  - when: {path: '.status.conditions[?(@.type=="Error")].status', equals: "True"}
    status: Degraded
    reason: Error
    message: '{.status.conditions[?(@.type=="Error")].message}'
  - when: {path: '.status.conditions[?(@.type=="Upgrading")].status', equals: "True"}
    status: Progressing
    reason: Upgrading
    message: upgrading to {.status.targetVersion}
  - when: {path: .status.readyReplicas, default: 0, equals: 0}
    status: Progressing
    reason: PodsUnavailable
    message: no member is ready
  - when: {path: .status.readyReplicas, lessThan: "{.spec.replicas}"}
    status: Progressing
    reason: PodsUnavailable
    message: "{.status.readyReplicas} of {.spec.replicas} members ready"
  - {status: Healthy, reason: Available}

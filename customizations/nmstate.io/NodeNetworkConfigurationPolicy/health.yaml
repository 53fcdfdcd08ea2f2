# kubernetes-nmstate's NodeNetworkConfigurationPolicy. The generic check reads Available, Degraded and Progressing.
version: 1
rules:
  - when: {path: '.status.conditions[*].reason', equals: NoMatchingNode}
    status: Suspended
    reason: NoMatchingNode
    message: its selector matches no node
    blocking: false
  - when: {path: '.status.conditions[*].status', notEquals: "True"}
    status: Progressing
    reason: Pending
    message: waiting for the nodes to report

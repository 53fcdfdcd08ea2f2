# Ocean CD's SpotDeployment. The generic check reads its phase and conditions.
version: 1
rules:
  - when: {path: '.status.conditions[?(@.type=="InvalidSpec")].status', equals: "True"}
    status: Degraded
    reason: InvalidSpec
    message: '{.status.conditions[?(@.type=="InvalidSpec")].message}'
  - when: [{path: .status.phase, exists: false}, {path: '.status.conditions[*]', exists: false}]
    status: Progressing
    reason: AwaitingStatus
    message: waiting for Ocean CD to report

# AtlasSchema and AtlasMigration. The reason of Ready=False names the step that failed, except for the three that wait.
version: 1
rules:
  - when: {path: '.status.conditions[?(@.type=="Ready")].status', equals: "True"}
    status: Healthy
    reason: Applied
  - when: {path: '.status.conditions[?(@.type=="Ready")].reason', in: [Reconciling, GettingDevDB, ApprovalPending]}
    status: Progressing
    reason: &reason '{.status.conditions[?(@.type=="Ready")].reason}'
    message: &message 'not applied: {.status.conditions[?(@.type=="Ready")].message}'
  - when: {path: '.status.conditions[?(@.type=="Ready")].status', equals: "False"}
    status: Degraded
    reason: *reason
    message: *message
  - {status: Progressing, reason: AwaitingStatus, message: waiting for the Atlas operator to report}

# The 1Password operator's item. Ready has no reason, and is false only after an error.
version: 1
rules:
  - when: {path: '.status.conditions[?(@.type=="Ready")].status', equals: "False"}
    status: Degraded
    reason: SyncFailed
    message: 'cannot write the Secret: {.status.conditions[?(@.type=="Ready")].message}'
  - {when: {path: '.status.conditions[?(@.type=="Ready")].status', equals: "True"}, status: Healthy, reason: Ready}
  - {status: Progressing, reason: AwaitingStatus, message: waiting for the operator to write the Secret}

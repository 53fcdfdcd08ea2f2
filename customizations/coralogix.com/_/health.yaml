# The Coralogix operator's kinds. Early releases record only the remote id.
version: 1
rules:
  - when: {path: '.status.conditions[?(@.type=="RemoteSynced")].status', equals: "False"}
    status: Degraded
    reason: '{.status.conditions[?(@.type=="RemoteSynced")].reason}'
    message: 'not synced to Coralogix: {.status.conditions[?(@.type=="RemoteSynced")].message}'
  - when:
      - {path: ".status.conditions[*]", exists: false}
      - {path: .status.id, exists: false}
    status: Progressing
    reason: AwaitingStatus
    message: waiting for the Coralogix operator to report

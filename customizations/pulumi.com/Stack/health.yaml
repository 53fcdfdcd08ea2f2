# The Pulumi operator's Stack. The generic check reads Ready, Reconciling and Stalled.
version: 1
rules:
  # Stalled is otherwise terminal, but a source may yet appear.
  - when:
      - {path: '.status.conditions[?(@.type=="Stalled")].status', equals: "True"}
      - {path: '.status.conditions[?(@.type=="Stalled")].reason', equals: SourceUnavailable}
    status: Degraded
    reason: SourceUnavailable
    message: '{.status.conditions[?(@.type=="Stalled")].message}'
  - when: {path: '.status.conditions[?(@.type=="Reconciling")].status', equals: "True"}
    status: Progressing
    reason: Reconciling
    message: 'reconciling: {.status.conditions[?(@.type=="Reconciling")].message}'
  - when: [{path: '.status.conditions[*]', exists: false}, {path: .status.lastUpdate.state, exists: false}]
    status: Progressing
    reason: AwaitingStatus
    message: waiting for its first update

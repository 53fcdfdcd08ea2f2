# The Humio operator's kinds, which all report a state. The generic check reads the other states.
version: 1
rules:
  - when: {path: .status.state, default: "", equals: ""}
    status: Progressing
    reason: AwaitingStatus
    message: waiting for the Humio operator to report
  - when: {path: .status.state, equals: NotFound}
    status: Missing
    reason: NotFound
    message: it does not exist in Humio

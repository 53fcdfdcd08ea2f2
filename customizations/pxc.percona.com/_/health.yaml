# The state of Percona's XtraDB clusters, backups and restores. The generic check reads the states not named here.
version: 1
rules:
  - {when: {path: .status.state, exists: false}, status: Progressing, reason: AwaitingStatus, message: it has no state yet}
  - when: {path: .status.state, equals: Failed}
    status: Degraded
    reason: Failed
    message: "it failed: {.status.error}{.status.comments}"
    terminal: true
  - when: {path: .status.state, in: [stopping, Stopping Cluster]}
    status: Progressing
    reason: Stopping
    message: its pods are stopping
  - when:
      - {path: .kind, equals: PerconaXtraDBCluster}
      - {path: .status.state, notIn: [initializing, ready, paused, error]}
    status: Unknown
    reason: UnknownState
    message: the operator reports the state "{.status.state}"
  - when: {path: .status.state, equals: error}
    status: Degraded
    reason: Error
    message: "the cluster is in error: {.status.message[*]}"

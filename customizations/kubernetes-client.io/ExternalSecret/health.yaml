# The ExternalSecret of kubernetes-external-secrets, whose status is "SUCCESS" or "ERROR, " and the cause.
version: 1
rules:
  - when: {path: .status.status, equals: SUCCESS}
    status: Healthy
    reason: Synced
  - when: {path: .status.status, contains: ERROR}
    status: Degraded
    reason: SyncFailed
    message: "{.status.status}"
  - {status: Progressing, reason: AwaitingStatus, message: waiting for its first sync}

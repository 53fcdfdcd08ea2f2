# Trident's TridentBackendConfig. It stays Bound when an update fails, so the last operation counts too.
version: 1
rules:
  - when: {path: .status.lastOperationStatus, equals: Failed}
    status: Degraded
    reason: OperationFailed
    message: "its last operation failed: {.status.message}"
  - when: {path: .status.phase, equals: Lost}
    status: Degraded
    reason: BackendLost
    message: its backend no longer exists
  - when:
      - {path: .status.phase, equals: Bound}
      - {path: .status.lastOperationStatus, equals: Success}
    status: Healthy
    reason: Bound
  - {status: Progressing, reason: Binding, message: waiting for Trident to apply it to a backend}

# CSI snapshots and their contents. The controller retries after an error, and clears it on success.
version: 1
rules:
  - {when: {path: .status.readyToUse, equals: true}, status: Healthy, reason: ReadyToUse}
  - when: {path: .status.error, exists: true}
    status: Degraded
    reason: SnapshotError
    message: "not ready to use: {.status.error.message}"
  - when: {path: .kind, in: [VolumeSnapshot, VolumeSnapshotContent]}
    status: Progressing
    reason: NotReady
    message: waiting for the snapshot to be ready to use

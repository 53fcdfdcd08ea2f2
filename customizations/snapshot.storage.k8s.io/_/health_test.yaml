tests:
  - input: {apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshotClass}
    healthStatus: {status: Healthy, reason: NoStatus}
  - input: {apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot}
    healthStatus: {status: Progressing, reason: NotReady, message: "waiting for the snapshot to be ready to use"}
  - input: {apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot, status: {readyToUse: true}}
    healthStatus: {status: Healthy, reason: ReadyToUse}
  - input: {apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshotContent, status: {readyToUse: false, error: {message: over quota}}}
    healthStatus: {status: Degraded, reason: SnapshotError, terminal: false, message: "not ready to use: over quota"}

tests:
  - input: {apiVersion: ceph.rook.io/v1, kind: CephBlockPool}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for Rook to report"}
  - input: {apiVersion: ceph.rook.io/v1, kind: CephBlockPool, status: {phase: Ready}}
    healthStatus: {status: Healthy, reason: Ready, message: "phase is Ready"}
  - input: {apiVersion: ceph.rook.io/v1, kind: CephBlockPool, status: {phase: ReconcileFailed}}
    healthStatus: {status: Degraded, reason: ReconcileFailed, message: "phase is ReconcileFailed"}
  - input: {apiVersion: ceph.rook.io/v1, kind: CephCOSIDriver}
    healthStatus: {status: Healthy, reason: NoStatus}

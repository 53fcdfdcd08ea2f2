tests:
  - input: {apiVersion: acid.zalan.do/v1, kind: postgresql}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for the Postgres Operator to report"}
  - input: {apiVersion: acid.zalan.do/v1, kind: postgresql, status: {PostgresClusterStatus: Running}}
    healthStatus: {status: Healthy, reason: Running}
  - input: {apiVersion: acid.zalan.do/v1, kind: postgresql, status: {PostgresClusterStatus: Creating}}
    healthStatus: {status: Progressing, reason: Creating, message: "the cluster's status is Creating"}
  - input: {apiVersion: acid.zalan.do/v1, kind: postgresql, status: {PostgresClusterStatus: SyncFailed}}
    healthStatus: {status: Degraded, reason: SyncFailed, message: "the cluster's status is SyncFailed; the operator's log says why"}

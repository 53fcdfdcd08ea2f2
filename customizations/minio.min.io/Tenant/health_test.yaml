tests:
  - input: {apiVersion: minio.min.io/v2, kind: Tenant}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for the MinIO Operator to report"}
  - input: {apiVersion: minio.min.io/v2, kind: Tenant, status: {currentState: Restarting MinIO}}
    healthStatus: {status: Progressing, reason: Provisioning, message: "Restarting MinIO"}
  - input: {apiVersion: minio.min.io/v2, kind: Tenant, status: {currentState: Different versions across MinIO Pools}}
    healthStatus: {status: Degraded, reason: Refused, message: "Different versions across MinIO Pools"}
  - input: {apiVersion: minio.min.io/v2, kind: Tenant, status: {currentState: Initialized, healthStatus: red}}
    healthStatus: {status: Progressing, reason: DrivesOffline, message: "initialized, but its health is red"}
  - input: {apiVersion: minio.min.io/v2, kind: Tenant, status: {currentState: Initialized, healthStatus: green}}
    healthStatus: {status: Healthy, reason: Initialized}

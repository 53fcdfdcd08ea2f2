tests:
  - input: {apiVersion: trident.netapp.io/v1, kind: TridentBackendConfig}
    healthStatus: {status: Progressing, reason: Binding, message: "waiting for Trident to apply it to a backend"}
  - input: {apiVersion: trident.netapp.io/v1, kind: TridentBackendConfig, status: {phase: Bound, lastOperationStatus: Success}}
    healthStatus: {status: Healthy, reason: Bound}
  - input: {apiVersion: trident.netapp.io/v1, kind: TridentBackendConfig, status: {phase: Bound, lastOperationStatus: Failed, message: bad login}}
    healthStatus: {status: Degraded, reason: OperationFailed, message: "its last operation failed: bad login"}
  - input: {apiVersion: trident.netapp.io/v1, kind: TridentBackendConfig, status: {phase: Lost, lastOperationStatus: Success}}
    healthStatus: {status: Degraded, reason: BackendLost, message: "its backend no longer exists"}

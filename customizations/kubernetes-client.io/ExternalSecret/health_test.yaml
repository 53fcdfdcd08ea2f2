tests:
  - input: {apiVersion: kubernetes-client.io/v1, kind: ExternalSecret}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for its first sync"}
  - input: {apiVersion: kubernetes-client.io/v1, kind: ExternalSecret, status: {status: SUCCESS}}
    healthStatus: {status: Healthy, reason: Synced}
  - input: {apiVersion: kubernetes-client.io/v1, kind: ExternalSecret, status: {status: "ERROR, no such key"}}
    healthStatus: {status: Degraded, reason: SyncFailed, message: "ERROR, no such key"}

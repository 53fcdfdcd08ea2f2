tests:
  - input: {apiVersion: external-secrets.io/v1, kind: ExternalSecret}
    healthStatus: {status: Progressing, reason: Pending, message: waiting for External Secrets to report on it}
  - input:
      apiVersion: external-secrets.io/v1
      kind: ExternalSecret
      metadata: {generation: 2}
      status: {conditions: [{type: Ready, status: 'True'}], syncedResourceVersion: 2-ab}
    healthStatus: {status: Healthy, reason: Ready, message: ready}
  - input:
      apiVersion: external-secrets.io/v1
      kind: ExternalSecret
      metadata: {generation: 2}
      status: {conditions: [{type: Ready, status: 'True'}], syncedResourceVersion: 1-ab}
    healthStatus:
      status: Progressing
      reason: StaleStatus
      message: waiting for External Secrets to observe generation 2
  - input:
      apiVersion: external-secrets.io/v1
      kind: ExternalSecret
      metadata: {generation: 2}
      spec: {refreshPolicy: CreatedOnce}
      status: {conditions: [{type: Ready, status: 'True'}], syncedResourceVersion: 1-ab}
    healthStatus: {status: Healthy, reason: Ready, message: ready}
  - input:
      apiVersion: external-secrets.io/v1
      kind: ExternalSecret
      metadata: {generation: 2}
      spec: {refreshInterval: 0s}
      status: {conditions: [{type: Ready, status: 'True'}], syncedResourceVersion: 1-ab}
    healthStatus: {status: Healthy, reason: Ready, message: ready}
  - input:
      apiVersion: external-secrets.io/v1
      kind: ExternalSecret
      status: {conditions: [{type: Ready, status: 'False', reason: SecretSyncedError, message: no such key}]}
    healthStatus: {status: Degraded, reason: SecretSyncedError, message: 'not ready: no such key'}
  - input:
      apiVersion: external-secrets.io/v1
      kind: SecretStore
      status: {conditions: [{type: Ready, status: 'False', reason: InvalidProviderConfig, message: no token}]}
    healthStatus: {status: Degraded, reason: InvalidProviderConfig, message: 'not ready: no token'}
  - input:
      apiVersion: external-secrets.io/v1
      kind: ClusterExternalSecret
      status: {conditions: [{type: NotReady, status: 'True'}, {type: Ready, status: 'True'}]}
    healthStatus: {status: Healthy, reason: Ready, message: ready}
  - input:
      apiVersion: external-secrets.io/v1
      kind: ClusterExternalSecret
      status:
        conditions: [{type: Ready, status: 'True'}, {type: PartiallyReady, status: 'True'}]
        failedNamespaces: [{namespace: shop, reason: exists}]
    healthStatus: {status: Degraded, reason: NamespacesFailed, message: 'failed in namespace shop: exists'}

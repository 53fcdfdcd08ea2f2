tests:
  - input: {apiVersion: core.gardener.cloud/v1beta1, kind: Shoot}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for Gardener to start on it"}
  - input: {apiVersion: core.gardener.cloud/v1beta1, kind: Shoot, metadata: {labels: {shoot.gardener.cloud/status: healthy}}, status: {lastOperation: {type: Create, state: Processing, progress: 30}}}
    healthStatus: {status: Progressing, reason: Processing, message: "Create is at 30%"}
  - input: {apiVersion: core.gardener.cloud/v1beta1, kind: Shoot, metadata: {labels: {shoot.gardener.cloud/status: healthy}}, status: {lastOperation: {state: Succeeded}}}
    healthStatus: {status: Healthy, reason: Healthy, message: "Gardener reports it healthy"}
  - input: {apiVersion: core.gardener.cloud/v1beta1, kind: Shoot, metadata: {labels: {shoot.gardener.cloud/status: unhealthy}}, status: {lastOperation: {state: Succeeded}, conditions: [{type: EveryNodeReady, status: "False", message: 1 is down}]}}
    healthStatus: {status: Degraded, reason: Unhealthy, message: "Gardener reports it unhealthy; EveryNodeReady=False: 1 is down"}
  - input: {apiVersion: core.gardener.cloud/v1beta1, kind: Shoot, status: {lastOperation: {type: Create, state: Failed, progress: 10, description: no quota}}}
    healthStatus: {status: Degraded, reason: OperationFailed, terminal: true, message: "Create is at 10%: no quota"}
  - input: {apiVersion: core.gardener.cloud/v1beta1, kind: Shoot, status: {lastOperation: {type: Reconcile, state: Error, progress: 80}}}
    healthStatus: {status: Degraded, reason: OperationError, terminal: false, message: "Reconcile is at 80%"}
  - input: {apiVersion: core.gardener.cloud/v1beta1, kind: Shoot, status: {hibernated: true, lastOperation: {state: Succeeded}}}
    healthStatus: {status: Suspended, reason: Hibernated, blocking: false, message: "it is hibernated"}
  - input: {apiVersion: core.gardener.cloud/v1beta1, kind: Shoot, status: {lastOperation: {state: Succeeded}, conditions: [{type: EveryNodeReady, status: Progressing}]}}
    healthStatus: {status: Progressing, reason: EveryNodeReadyUnknown, message: "EveryNodeReady=Unknown"}

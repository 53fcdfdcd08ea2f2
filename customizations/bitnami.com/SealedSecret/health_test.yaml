tests:
  - input: {apiVersion: bitnami.com/v1alpha1, kind: SealedSecret}
    healthStatus:
      status: Progressing
      reason: Pending
      message: waiting to be unsealed; this needs the controller's --update-status
  - input:
      apiVersion: bitnami.com/v1alpha1
      kind: SealedSecret
      status: {conditions: [{type: Synced, status: 'True'}]}
    healthStatus: {status: Healthy, reason: Unsealed, message: unsealed}
  - input:
      apiVersion: bitnami.com/v1alpha1
      kind: SealedSecret
      status: {conditions: [{type: Synced, status: 'False', message: wrong key}]}
    healthStatus: {status: Degraded, reason: UnsealFailed, message: 'cannot be unsealed: wrong key'}
  - input:
      apiVersion: bitnami.com/v1alpha1
      kind: SealedSecret
      metadata: {generation: 2}
      status: {conditions: [{type: Synced, status: 'True'}], observedGeneration: 1}
    healthStatus:
      status: Progressing
      reason: StaleStatus
      message: waiting for its controller to observe generation 2; the status describes 1

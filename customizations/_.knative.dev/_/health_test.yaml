tests:
  - input: {apiVersion: serving.knative.dev/v1, kind: Service}
    healthStatus: {status: Progressing, reason: Pending, message: waiting to be ready}
  - input:
      apiVersion: serving.knative.dev/v1
      kind: Service
      status: {conditions: [{type: Ready, status: 'True'}], url: 'https://example.com'}
    healthStatus: {status: Healthy, reason: Ready, message: 'serving at https://example.com'}
  - input:
      apiVersion: serving.knative.dev/v1
      kind: Service
      status:
        conditions:
          - {type: Ready, status: Unknown}
          - {type: ConfigurationsReady, status: 'False', reason: RevisionFailed}
    healthStatus: {status: Degraded, reason: NotReady, message: 'not ready (ConfigurationsReady): RevisionFailed'}
  - input:
      apiVersion: serving.knative.dev/v1
      kind: Service
      metadata: {generation: 2}
      status: {conditions: [{type: Ready, status: 'True'}], observedGeneration: 1}
    healthStatus:
      status: Progressing
      reason: StaleStatus
      message: waiting for its controller to observe generation 2; the status describes 1
  - input:
      apiVersion: serving.knative.dev/v1
      kind: Revision
      status: {conditions: [{type: Ready, status: 'True'}, {type: Active, status: 'False', reason: NoTraffic}]}
    healthStatus: {status: Healthy, reason: Ready, message: ready}

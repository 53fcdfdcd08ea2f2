tests:
  - input: {apiVersion: sqs.aws.upbound.io/v1beta1, kind: Queue}
    healthStatus: {status: Progressing, reason: Pending, message: waiting to be Ready}
  - input:
      apiVersion: sqs.aws.upbound.io/v1beta1
      kind: Queue
      status: {conditions: [{type: Synced, status: 'True'}, {type: Ready, status: 'True'}]}
    healthStatus: {status: Healthy, reason: Ready, message: Ready}
  - input:
      apiVersion: sqs.aws.upbound.io/v1beta1
      kind: Queue
      status: {conditions: [{type: Synced, status: 'True'}, {type: Ready, status: 'False', reason: Creating}]}
    healthStatus: {status: Progressing, reason: NotReady, message: 'waiting to be Ready: Creating'}
  - input:
      apiVersion: sqs.aws.upbound.io/v1beta1
      kind: Queue
      metadata: {generation: 2}
      status: {conditions: [{type: Synced, status: 'True', observedGeneration: 1}, {type: Ready, status: 'True'}]}
    healthStatus:
      status: Progressing
      reason: StaleStatus
      message: waiting for its controller to observe generation 2
  - input:
      apiVersion: sqs.aws.upbound.io/v1beta1
      kind: Queue
      status:
        conditions:
          - {type: Synced, status: 'True'}
          - {type: Ready, status: 'True'}
          - {type: AsyncOperation, status: 'False', reason: Ongoing}
    healthStatus: {status: Progressing, reason: Applying, message: 'the provider is applying a change: Ongoing'}
  - input:
      apiVersion: sqs.aws.upbound.io/v1beta1
      kind: Queue
      status:
        conditions:
          - {type: Synced, status: 'True'}
          - {type: Ready, status: 'True'}
          - {type: LastAsyncOperation, status: 'False', reason: ApplyFailure, message: denied}
    healthStatus: {status: Degraded, reason: ApplyFailure, message: 'LastAsyncOperation is False: denied'}
  - input:
      apiVersion: sqs.aws.upbound.io/v1beta1
      kind: Queue
      metadata: {annotations: {crossplane.io/paused: 'true'}}
    healthStatus: {status: Suspended, reason: Paused, message: paused by the annotation crossplane.io/paused}
  - input: {apiVersion: aws.m.upbound.io/v1beta1, kind: ClusterProviderConfig}
    healthStatus: {status: Healthy, reason: Static, message: has nothing to wait for}
  - input:
      apiVersion: pkg.upbound.io/v1alpha1
      kind: Controller
      status: {conditions: [{type: Installed, status: 'True'}, {type: Healthy, status: 'True'}]}
    healthStatus: {status: Healthy, reason: Healthy, message: Healthy}
  - input: {apiVersion: spaces.upbound.io/v1alpha1, kind: SharedSecretStore}
    healthStatus: {status: Healthy, reason: NoStatus}

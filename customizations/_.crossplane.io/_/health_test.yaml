tests:
  - input: {apiVersion: sqs.aws.crossplane.io/v1beta1, kind: Queue}
    healthStatus: {status: Progressing, reason: Pending, message: waiting to be Ready}
  - input:
      apiVersion: sqs.aws.crossplane.io/v1beta1
      kind: Queue
      status: {conditions: [{type: Synced, status: 'True'}, {type: Ready, status: 'False', reason: Creating}]}
    healthStatus: {status: Progressing, reason: NotReady, message: 'waiting to be Ready: Creating'}
  - input:
      apiVersion: sqs.aws.crossplane.io/v1beta1
      kind: Queue
      metadata: {generation: 2}
      status:
        conditions:
          - {type: Synced, status: 'True', observedGeneration: 2}
          - {type: Ready, status: 'True', observedGeneration: 1}
    healthStatus: {status: Healthy, reason: Ready, message: Ready}
  - input:
      apiVersion: sqs.aws.crossplane.io/v1beta1
      kind: Queue
      metadata: {generation: 2}
      status: {conditions: [{type: Synced, status: 'True', observedGeneration: 1}, {type: Ready, status: 'True'}]}
    healthStatus:
      status: Progressing
      reason: StaleStatus
      message: waiting for its controller to observe generation 2
  - input:
      apiVersion: sqs.aws.crossplane.io/v1beta1
      kind: Queue
      status:
        conditions:
          - {type: Synced, status: 'False', reason: ReconcileError, message: denied}
          - {type: Ready, status: 'True'}
    healthStatus: {status: Degraded, reason: ReconcileError, message: 'Synced is False: denied'}
  - input:
      apiVersion: sqs.aws.crossplane.io/v1beta1
      kind: Queue
      metadata: {annotations: {crossplane.io/paused: 'true'}}
    healthStatus: {status: Suspended, reason: Paused, message: paused by the annotation crossplane.io/paused}
  - input:
      apiVersion: sqs.aws.crossplane.io/v1beta1
      kind: Queue
      spec: {managementPolicies: []}
      status: {conditions: [{type: Synced, status: 'False', reason: ReconcilePaused}]}
    healthStatus: {status: Suspended, reason: Paused, message: paused by its empty managementPolicies, blocking: false}
  - input:
      apiVersion: sqs.aws.crossplane.io/v1beta1
      kind: Queue
      status: {conditions: [{type: Synced, status: 'False', reason: ReconcilePaused}]}
    healthStatus: {status: Progressing, reason: Resuming, message: waiting for its controller to resume}
  - input: {apiVersion: aws.crossplane.io/v1beta1, kind: ProviderConfig}
    healthStatus: {status: Healthy, reason: Static, message: has nothing to wait for}
  - input:
      apiVersion: example.crossplane.io/v1
      kind: AppConfig
      status: {conditions: [{type: Ready, status: 'False', reason: Creating}]}
    healthStatus: {status: Progressing, reason: NotReady, message: 'waiting to be Ready: Creating'}
  - input:
      apiVersion: pkg.crossplane.io/v1
      kind: Function
      status: {conditions: [{type: Installed, status: 'False', reason: UnpackingPackage}]}
    healthStatus: {status: Progressing, reason: NotInstalled, message: 'waiting to be Installed: UnpackingPackage'}
  - input:
      apiVersion: pkg.crossplane.io/v1
      kind: Provider
      status: {conditions: [{type: Installed, status: 'True'}, {type: Healthy, status: 'True'}]}
    healthStatus: {status: Healthy, reason: Installed, message: Installed and Healthy}
  - input:
      apiVersion: pkg.crossplane.io/v1
      kind: Provider
      status: {conditions: [{type: Installed, status: 'False', message: no such tag}, {type: Healthy, status: 'True'}]}
    healthStatus: {status: Degraded, reason: NotInstalled, message: 'its package is not installed: no such tag'}
  - input:
      apiVersion: pkg.crossplane.io/v1
      kind: ProviderRevision
      status: {conditions: [{type: RevisionHealthy, status: 'True'}, {type: RuntimeHealthy, status: 'False'}]}
    healthStatus: {status: Degraded, reason: NotRuntimeHealthy, message: RuntimeHealthy is False}
  - input:
      apiVersion: pkg.crossplane.io/v1
      kind: ProviderRevision
      status: {conditions: [{type: Healthy, status: 'True'}]}
    healthStatus: {status: Healthy, reason: Healthy, message: Healthy}
  - input: {apiVersion: apiextensions.crossplane.io/v1, kind: Composition}
    healthStatus: {status: Healthy, reason: Static, message: has nothing to wait for}
  - input:
      apiVersion: apiextensions.crossplane.io/v1
      kind: CompositeResourceDefinition
      spec: {claimNames: {kind: Db}}
      status: {conditions: [{type: Established, status: 'True'}]}
    healthStatus: {status: Progressing, reason: Pending, message: waiting to be Offered}
  - input:
      apiVersion: apiextensions.crossplane.io/v2
      kind: CompositeResourceDefinition
      status: {conditions: [{type: Established, status: 'True'}]}
    healthStatus: {status: Healthy, reason: Established, message: Established}
  - input:
      apiVersion: ops.crossplane.io/v1alpha1
      kind: Operation
      status: {conditions: [{type: Succeeded, status: 'False', message: 5 failures}]}
    healthStatus: {status: Degraded, reason: Failed, message: 'failed: 5 failures', terminal: true}

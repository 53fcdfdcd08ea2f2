tests:
  - input: {apiVersion: operator.knative.dev/v1beta1, kind: KnativeServing}
    healthStatus: {status: Progressing, reason: Installing, message: being installed}
  - input:
      apiVersion: operator.knative.dev/v1beta1
      kind: KnativeServing
      status: {conditions: [{type: Ready, status: 'False', reason: NotReady, message: waiting on webhook}]}
    healthStatus: {status: Progressing, reason: Installing, message: 'being installed: waiting on webhook'}
  - input:
      apiVersion: operator.knative.dev/v1beta1
      kind: KnativeEventing
      status: {conditions: [{type: Ready, status: 'True'}], version: 1.16.0}
    healthStatus: {status: Healthy, reason: Ready, message: version 1.16.0 is installed}
  - input:
      apiVersion: operator.knative.dev/v1beta1
      kind: KnativeServing
      status:
        conditions:
          - {type: VersionMigrationEligible, status: 'False', reason: Error, message: skips a version}
          - {type: Ready, status: 'False'}
    healthStatus: {status: Degraded, reason: InstallFailed, message: 'cannot be installed: skips a version'}
  - input:
      apiVersion: operator.knative.dev/v1beta1
      kind: KnativeServing
      status: {conditions: [{type: Ready, status: Maybe}]}
    healthStatus: {status: Degraded, reason: InvalidCondition, message: 'Ready is Maybe, not True, False or Unknown'}

tests:
  - input: {apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet}
    healthStatus: {status: Progressing, reason: Pending, message: waiting for its Applications to be generated}
  - input:
      apiVersion: argoproj.io/v1alpha1
      kind: ApplicationSet
      status: {conditions: [{type: ResourcesUpToDate, status: 'True'}, {type: RolloutProgressing, status: 'False'}]}
    healthStatus: {status: Healthy, reason: UpToDate, message: its Applications are up to date}
  - input:
      apiVersion: argoproj.io/v1alpha1
      kind: ApplicationSet
      status:
        conditions:
          - {type: ResourcesUpToDate, status: 'True'}
          - {type: RolloutProgressing, status: 'True', message: step 2}
    healthStatus: {status: Progressing, reason: RollingOut, message: 'rolling out: step 2'}
  - input:
      apiVersion: argoproj.io/v1alpha1
      kind: ApplicationSet
      status: {conditions: [{type: ErrorOccurred, status: 'True', message: bad template}]}
    healthStatus: {status: Degraded, reason: ErrorOccurred, message: 'cannot generate its Applications: bad template'}
  - input:
      apiVersion: argoproj.io/v1alpha1
      kind: ApplicationSet
      status: {conditions: [{type: ParametersGenerated, status: 'False'}]}
    healthStatus: {status: Degraded, reason: GeneratorFailed, message: a generator failed}
  - input:
      apiVersion: argoproj.io/v1alpha1
      kind: ApplicationSet
      status: {conditions: [{type: InvalidRolloutConfig, status: 'True'}]}
    healthStatus: {status: Degraded, reason: InvalidRolloutConfig, message: its rollout steps are invalid}
  - input:
      apiVersion: argoproj.io/v1alpha1
      kind: ApplicationSet
      status: {conditions: [{type: ResourcesUpToDate, status: 'False'}]}
    healthStatus: {status: Degraded, reason: NotUpToDate, message: its Applications are not up to date}

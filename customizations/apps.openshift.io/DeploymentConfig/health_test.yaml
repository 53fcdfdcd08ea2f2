tests:
  - input: {apiVersion: apps.openshift.io/v1, kind: DeploymentConfig}
    healthStatus: {status: Progressing, reason: Pending, message: waiting for a trigger to start its first rollout}
  - input:
      apiVersion: apps.openshift.io/v1
      kind: DeploymentConfig
      status:
        conditions: [{type: Progressing, status: 'True', reason: NewReplicationControllerAvailable}]
        replicas: 1
        availableReplicas: 1
    healthStatus: {status: Healthy, reason: RolledOut, message: 1 of 1 replicas available}
  - input:
      apiVersion: apps.openshift.io/v1
      kind: DeploymentConfig
      spec: {replicas: 0}
      status:
        conditions:
          - {type: Available, status: 'False'}
          - {type: Progressing, status: 'True', reason: NewReplicationControllerAvailable}
    healthStatus: {status: Healthy, reason: RolledOut, message: 0 of 0 replicas available}
  - input:
      apiVersion: apps.openshift.io/v1
      kind: DeploymentConfig
      status:
        conditions: [{type: Progressing, status: 'True', reason: NewReplicationControllerAvailable, message: done}]
    healthStatus: {status: Progressing, reason: RollingOut, message: '0 of 1 replicas available: done'}
  - input:
      apiVersion: apps.openshift.io/v1
      kind: DeploymentConfig
      status: {conditions: [{type: Progressing, status: Unknown}]}
    healthStatus: {status: Progressing, reason: RollingOut, message: 0 of 1 replicas available}
  - input:
      apiVersion: apps.openshift.io/v1
      kind: DeploymentConfig
      status: {conditions: [{type: Progressing, status: Unknown}], replicas: 1}
    healthStatus:
      status: Degraded
      reason: Unavailable
      message: '0 of 1 replicas available, and no rollout has started'
  - input:
      apiVersion: apps.openshift.io/v1
      kind: DeploymentConfig
      status: {conditions: [{type: Progressing, status: 'False', reason: ProgressDeadlineExceeded}]}
    healthStatus:
      status: Degraded
      reason: RolloutFailed
      message: '0 of 1 replicas available: ProgressDeadlineExceeded'
  - input:
      apiVersion: apps.openshift.io/v1
      kind: DeploymentConfig
      status: {conditions: [{type: ReplicaFailure, status: 'True', message: no quota}]}
    healthStatus: {status: Degraded, reason: ReplicaFailure, message: '0 of 1 replicas available: no quota'}
  - input: {apiVersion: apps.openshift.io/v1, kind: DeploymentConfig, spec: {paused: true}}
    healthStatus: {status: Suspended, reason: Paused, message: paused by spec.paused}

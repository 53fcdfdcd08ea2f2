tests:
  - input: {apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster}
    healthStatus: {status: Progressing, reason: Pending, message: waiting for Cluster API to report on it}
  - input:
      apiVersion: cluster.x-k8s.io/v1beta1
      kind: Cluster
      status: {conditions: [{type: Ready, status: 'True'}], phase: Provisioned}
    healthStatus: {status: Healthy, reason: Ready, message: ready}
  - input: {apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, status: {phase: Provisioned}}
    healthStatus: {status: Progressing, reason: Provisioning, message: not yet ready; its phase is Provisioned}
  - input:
      apiVersion: cluster.x-k8s.io/v1beta1
      kind: Cluster
      status: {phase: Provisioned, conditions: [{type: Ready, status: 'False', severity: Warning, reason: ScalingUp}]}
    healthStatus: {status: Progressing, reason: NotReady, message: 'waiting for Ready: ScalingUp'}
  - input:
      apiVersion: cluster.x-k8s.io/v1beta1
      kind: Cluster
      status: {conditions: [{type: Ready, status: 'False', severity: Error, message: no quota}]}
    healthStatus: {status: Degraded, reason: ReconcileFailed, message: 'Ready reports an error: no quota'}
  - input:
      apiVersion: cluster.x-k8s.io/v1beta2
      kind: Cluster
      status: {conditions: [{type: Available, status: 'True'}, {type: RollingOut, status: 'True'}], phase: Provisioned}
    healthStatus: {status: Progressing, reason: RollingOut, message: RollingOut is True}
  - input:
      apiVersion: cluster.x-k8s.io/v1beta2
      kind: Cluster
      status: {conditions: [{type: Available, status: 'True'}, {type: RollingOut, status: 'False'}], phase: Provisioned}
    healthStatus: {status: Healthy, reason: Ready, message: ready}
  - input: {apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, spec: {paused: true}}
    healthStatus: {status: Suspended, reason: Paused, message: paused by spec.paused}
  - input: {apiVersion: cluster.x-k8s.io/v1beta1, kind: Machine, metadata: {annotations: {cluster.x-k8s.io/paused: ''}}}
    healthStatus: {status: Suspended, reason: Paused, message: paused by cluster.x-k8s.io/paused}
  - input: {apiVersion: cluster.x-k8s.io/v1beta1, kind: Machine, status: {conditions: [{type: Paused, status: 'True'}]}}
    healthStatus: {status: Suspended, reason: ClusterPaused, message: paused with its Cluster, blocking: true}
  - input:
      apiVersion: cluster.x-k8s.io/v1beta1
      kind: Machine
      status: {phase: Failed, failureMessage: instance is gone}
    healthStatus: {status: Degraded, reason: Failed, message: 'failed: instance is gone', terminal: true}
  - input:
      apiVersion: cluster.x-k8s.io/v1beta1
      kind: MachineDeployment
      spec: {replicas: 2}
      status: {phase: Running, replicas: 2, readyReplicas: 2, updatedReplicas: 1}
    healthStatus: {status: Progressing, reason: Scaling, message: '2 of 2 machines ready, 1 up to date'}
  - input:
      apiVersion: cluster.x-k8s.io/v1beta1
      kind: MachineDeployment
      spec: {replicas: 0}
      status: {phase: Running}
    healthStatus: {status: Healthy, reason: Ready, message: 0 of 0 machines ready}
  - input:
      apiVersion: cluster.x-k8s.io/v1beta1
      kind: MachineHealthCheck
      status: {expectedMachines: 2, currentHealthy: 2}
    healthStatus: {status: Healthy, reason: MachinesHealthy, message: 2 of 2 machines healthy}
  - input:
      apiVersion: cluster.x-k8s.io/v1beta1
      kind: MachineHealthCheck
      status: {expectedMachines: 2, currentHealthy: 1}
    healthStatus: {status: Degraded, reason: MachinesUnhealthy, message: 1 of 2 machines healthy, blocking: false}
  - input: {apiVersion: cluster.x-k8s.io/v1beta1, kind: MachineDrainRule}
    healthStatus: {status: Healthy, reason: NoStatus}
  - input: {apiVersion: cluster.x-k8s.io/v1beta1, kind: Machine, status: {phase: Running, conditions: [{type: Ready, status: "False"}, {type: HealthCheckSucceeded, status: "False", reason: UnhealthyNode}]}}
    healthStatus: {status: Degraded, reason: HealthCheckFailed, terminal: false, message: "failed its MachineHealthCheck: UnhealthyNode"}

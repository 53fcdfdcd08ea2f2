tests:
  - input: {apiVersion: postgresql.cnpg.io/v1, kind: Cluster}
    healthStatus: {status: Progressing, reason: Pending, message: waiting for CloudNativePG to report on it}
  - input: {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, status: {phase: Setting up primary}}
    healthStatus: {status: Progressing, reason: Reconciling, message: 'Setting up primary, 0 of 1 instances ready'}
  - input:
      apiVersion: postgresql.cnpg.io/v1
      kind: Cluster
      status: {phase: Cluster in healthy state, readyInstances: 1}
    healthStatus: {status: Healthy, reason: Ready, message: 1 of 1 instances ready}
  - input:
      apiVersion: postgresql.cnpg.io/v1
      kind: Cluster
      spec: {instances: 3}
      status: {phase: Cluster in healthy state, readyInstances: 1}
    healthStatus: {status: Progressing, reason: InstancesNotReady, message: 1 of 3 instances ready}
  - input:
      apiVersion: postgresql.cnpg.io/v1
      kind: Cluster
      spec: {imageName: 'example.com/pg:17'}
      status: {phase: Cluster in healthy state, readyInstances: 1, image: 'example.com/pg:16'}
    healthStatus:
      status: Progressing
      reason: StaleStatus
      message: 'waiting for CloudNativePG to take up the image example.com/pg:17'
  - input:
      apiVersion: postgresql.cnpg.io/v1
      kind: Cluster
      status:
        phase: Cluster in healthy state
        readyInstances: 1
        conditions: [{type: ContinuousArchiving, status: 'False', message: denied}]
    healthStatus:
      status: Degraded
      reason: ArchivingFailed
      message: '1 of 1 instances ready, but WAL archiving fails: denied'
      blocking: false
  - input: {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, status: {phase: Failing over}}
    healthStatus: {status: Degraded, reason: FailingOver, message: Failing over, terminal: false}
  - input:
      apiVersion: postgresql.cnpg.io/v1
      kind: Cluster
      status: {phase: Cluster is unrecoverable and needs manual intervention}
    healthStatus:
      status: Degraded
      reason: Unrecoverable
      message: Cluster is unrecoverable and needs manual intervention
      terminal: false
  - input: {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, status: {phase: Waiting for user action}}
    healthStatus: {status: Suspended, reason: AwaitingSwitchover, message: Waiting for user action, blocking: true}
  - input:
      apiVersion: postgresql.cnpg.io/v1
      kind: Cluster
      metadata: {annotations: {cnpg.io/hibernation: 'on'}}
      status: {phase: Cluster in healthy state, readyInstances: 1}
    healthStatus: {status: Progressing, reason: Hibernating, message: going into hibernation}
  - input:
      apiVersion: postgresql.cnpg.io/v1
      kind: Cluster
      metadata: {annotations: {cnpg.io/hibernation: 'on'}}
      status: {conditions: [{type: cnpg.io/hibernation, status: 'True'}]}
    healthStatus: {status: Suspended, reason: Hibernated, message: hibernated, blocking: false}
  - input:
      apiVersion: postgresql.cnpg.io/v1
      kind: Cluster
      metadata: {annotations: {cnpg.io/reconciliationLoop: disabled}}
    healthStatus:
      status: Suspended
      reason: ReconciliationDisabled
      message: cnpg.io/reconciliationLoop is disabled
      blocking: false
  - input:
      apiVersion: postgresql.cnpg.io/v1
      kind: Cluster
      metadata: {annotations: {cnpg.io/fencedInstances: '["*"]'}}
    healthStatus:
      status: Suspended
      reason: Fenced
      message: all instances are stopped by cnpg.io/fencedInstances
      blocking: false
  - input: {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, status: {phase: Invalid cluster definition}}
    healthStatus: {status: Degraded, reason: InvalidDefinition, terminal: false, message: "Invalid cluster definition"}

tests:
  - input: {apiVersion: operator.openshift.io/v1, kind: IngressController}
    healthStatus:
      status: Progressing
      reason: Pending
      message: waiting for its operator to report that it is available
  - input:
      apiVersion: operator.openshift.io/v1
      kind: IngressController
      status:
        conditions:
          - {type: Available, status: 'True'}
          - {type: Progressing, status: 'False'}
          - {type: Degraded, status: 'False'}
    healthStatus: {status: Healthy, reason: Available, message: available}
  - input:
      apiVersion: operator.openshift.io/v1
      kind: IngressController
      status: {conditions: [{type: Available, status: 'True'}, {type: DeploymentReplicasAllAvailable, status: 'False'}]}
    healthStatus: {status: Progressing, reason: Progressing, message: DeploymentReplicasAllAvailable is False}
  - input:
      apiVersion: operator.openshift.io/v1
      kind: IngressController
      status: {conditions: [{type: Admitted, status: 'False', reason: Invalid}]}
    healthStatus: {status: Degraded, reason: Degraded, message: 'Admitted is False: Invalid'}
  - input:
      apiVersion: operator.openshift.io/v1
      kind: Etcd
      spec: {managementState: Managed}
      status: {conditions: [{type: NodeInstallerDegraded, status: 'True', message: disk full}]}
    healthStatus: {status: Degraded, reason: Degraded, message: 'NodeInstallerDegraded is True: disk full'}
  - input:
      apiVersion: operator.openshift.io/v1
      kind: Console
      spec: {managementState: Removed}
      status: {conditions: [{type: DeploymentAvailable, status: 'False'}]}
    healthStatus: {status: Suspended, reason: Removed, message: its managementState is Removed, blocking: false}
  - input:
      apiVersion: config.openshift.io/v1
      kind: ClusterVersion
      status: {conditions: [{type: Available, status: 'True'}, {type: Failing, status: 'True'}]}
    healthStatus: {status: Degraded, reason: Degraded, message: Failing is True}
  - input:
      apiVersion: machineconfiguration.openshift.io/v1
      kind: MachineConfigPool
      status: {conditions: [{type: Updating, status: 'True'}, {type: Updated, status: 'False'}]}
    healthStatus: {status: Progressing, reason: Progressing, message: Updating is True}
  - input: {apiVersion: machineconfiguration.openshift.io/v1, kind: MachineConfigPool, spec: {paused: true}}
    healthStatus: {status: Suspended, reason: Paused, message: paused by spec.paused}
  - input: {apiVersion: ocs.openshift.io/v1, kind: StorageCluster, status: {phase: Error}}
    healthStatus: {status: Degraded, reason: Error, message: its phase is Error}
  - input: {apiVersion: security.openshift.io/v1, kind: SecurityContextConstraints}
    healthStatus: {status: Healthy, reason: NoStatus}

tests:
  - input: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSCluster}
    healthStatus:
      status: Progressing
      reason: Pending
      message: 'waiting for its provider, which starts once the object has an owner'
  - input: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSCluster, status: {ready: true}}
    healthStatus: {status: Healthy, reason: Ready, message: ready}
  - input:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
      kind: AWSCluster
      status: {initialization: {provisioned: true}}
    healthStatus: {status: Healthy, reason: Ready, message: ready}
  - input:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
      kind: AWSCluster
      status: {ready: true, failureMessage: VPC is gone}
    healthStatus: {status: Degraded, reason: Failed, message: 'failed: VPC is gone'}
  - input:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
      kind: AWSCluster
      status: {conditions: [{type: Ready, status: 'False', reason: NatGatewaysCreationStarted}]}
    healthStatus: {status: Progressing, reason: NotReady, message: 'waiting to be ready: NatGatewaysCreationStarted'}
  - input:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
      kind: AWSCluster
      status:
        conditions:
          - {type: Ready, status: 'False', severity: Error}
          - {type: VpcReady, status: 'False', severity: Error, message: no quota}
    healthStatus: {status: Degraded, reason: ReconcileFailed, message: 'cannot be reconciled: no quota'}
  - input:
      apiVersion: controlplane.cluster.x-k8s.io/v1beta2
      kind: AWSManagedControlPlane
      status: {conditions: [{type: Ready, status: 'True'}, {type: EKSControlPlaneUpdating, status: 'True'}]}
    healthStatus: {status: Progressing, reason: Updating, message: EKSControlPlaneUpdating is True}
  - input:
      apiVersion: controlplane.cluster.x-k8s.io/v1beta1
      kind: KubeadmControlPlane
      spec: {replicas: 3}
      status: {ready: true, readyReplicas: 3, updatedReplicas: 1}
    healthStatus: {status: Progressing, reason: Updating, message: '3 of 3 machines ready, 1 up to date'}
  - input:
      apiVersion: addons.cluster.x-k8s.io/v1beta1
      kind: ClusterResourceSet
      status: {conditions: [{type: ResourcesApplied, status: 'False', reason: ApplyFailed}]}
    healthStatus: {status: Degraded, reason: ReconcileFailed, message: 'cannot be reconciled: ApplyFailed'}
  - input: {apiVersion: addons.cluster.x-k8s.io/v1beta1, kind: ClusterResourceSet, status: {observedGeneration: 1}}
    healthStatus: {status: Healthy, reason: NoClusters, message: no Cluster matches it yet}
  - input: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSMachineTemplate}
    healthStatus: {status: Healthy, reason: Static, message: has nothing to wait for}

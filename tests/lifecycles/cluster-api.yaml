# Model-labelled, from Cluster API v1.13.0 (v1beta2) and v1.10.10 (v1beta1): internal/controllers and
# controlplane/kubeadm/internal. tests/unit/test_lifecycles.py explains the format.

a v1beta2 Cluster waits for its class and its infrastructure:
  - {apply: {apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, spec: {topology: {version: v1.33.0}}}, expect: Progressing wait}
  - {conditions: {Paused: False NotPaused}, expect: Progressing wait}
  - at: 1s
    status: {phase: Pending, observedGeneration: $generation}
    conditions:
      Available: False NotAvailable
      TopologyReconciled: >-
        False ReconcileFailed ClusterClass is not successfully reconciled: status of VariablesReady condition on
        ClusterClass must be "True"
    expect: Progressing wait
  - at: 3m
    status: {phase: Provisioning}
    conditions:
      TopologyReconciled: True ReconcileSucceeded
      InfrastructureReady: False NatGatewaysCreationStarted
      RemoteConnectionProbe: False ProbeFailed Remote connection probe failed
    expect: Progressing wait

a v1beta2 Cluster comes up:
  - after: a v1beta2 Cluster waits for its class and its infrastructure
  - {at: 6m, status: {phase: Provisioned}, conditions: {InfrastructureReady: True Ready}, expect: Progressing wait}
  - at: 12m
    status: {controlPlane: {desiredReplicas: 3, readyReplicas: 2}}
    conditions: {Available: True Available, RemoteConnectionProbe: True ProbeSucceeded}
    expect: Progressing wait
  - {at: 15m, status: {controlPlane: {readyReplicas: 3}}, expect: Healthy pass}

a v1beta2 Cluster is upgraded:
  - after: a v1beta2 Cluster comes up
  - {apply: {spec: {topology: {version: v1.34.0}}}, expect: Progressing wait}
  - {status: {observedGeneration: $generation}, conditions: {Available: True Available}, expect: Progressing wait}
  - {at: 1s, conditions: {TopologyReconciled: False ClusterUpgrading Cluster is upgrading to v1.34.0}, expect: Progressing wait}
  - {at: 20m, conditions: {TopologyReconciled: True ReconcileSucceeded, RollingOut: True RollingOut}, expect: Progressing wait}
  - {at: 30m, conditions: {RollingOut: False NotRollingOut}, expect: Healthy pass}

a v1beta2 Cluster's update fails, which leaves its observedGeneration behind:
  - after: a v1beta2 Cluster comes up
  - {apply: {spec: {topology: {class: other}}}, expect: Progressing wait}
  - conditions: {Available: False NotAvailable, TopologyReconciled: False ReconcileFailed failed to retrieve ClusterClass}
    expect: Degraded wait
  - {at: 2m, expect: Degraded fail, says: failed to retrieve ClusterClass}

a v1beta2 Cluster runs into a quota, which is then raised:
  - after: a v1beta2 Cluster waits for its class and its infrastructure
  - {at: 10s, conditions: {InfrastructureReady: False VpcReconciliationFailed VpcLimitExceeded}, expect: Degraded wait}
  - {at: 2m10s, expect: Degraded fail, says: VpcLimitExceeded}
  - {at: 9m, conditions: {InfrastructureReady: False NatGatewaysCreationStarted}, expect: Progressing wait}

a v1beta2 Cluster's failure has its severity only in the deprecated conditions:
  - after: a v1beta2 Cluster waits for its class and its infrastructure
  - status: {deprecated: {v1beta1: {conditions: {InfrastructureReady: False/Error VCenterUnreachable bad thumbprint}}}}
    conditions: {InfrastructureReady: False VCenterUnreachable bad thumbprint}
    expect: Degraded wait
  - {at: 2m, expect: Degraded fail, says: bad thumbprint}

a v1beta1 Cluster comes up, and replaces its workers:
  - {apply: {apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster}, expect: Progressing wait}
  - at: 1s
    status: {phase: Provisioning, observedGeneration: $generation}
    unstamped: {Ready: False/Info WaitingForInfrastructure}
    expect: Progressing wait
  - {at: 6m, status: {phase: Provisioned}, unstamped: {Ready: False/Warning ScalingUp}, expect: Progressing wait}
  - {at: 15m, unstamped: {Ready: "True"}, expect: Healthy pass}
  - {at: 20m, status: {v1beta2: {conditions: {RollingOut: True RollingOut}}}, expect: Progressing wait}
  - {at: 30m, status: {v1beta2: {conditions: {RollingOut: False NotRollingOut}}}, expect: Healthy pass}

a ClusterClass cannot discover its variables at first:
  - {apply: {apiVersion: cluster.x-k8s.io/v1beta2, kind: ClusterClass}, expect: Progressing wait}
  - {conditions: {Paused: False NotPaused}, expect: Progressing wait}
  - {at: 1s, conditions: {VariablesReady: False VariableDiscoveryFailed no such handler}, expect: Degraded wait, says: handler}
  - {at: 30s, status: {observedGeneration: 1}, conditions: {VariablesReady: True VariablesReady}, expect: Healthy pass}

a v1beta1 MachineDeployment waits for the control plane:
  - {apply: {apiVersion: cluster.x-k8s.io/v1beta1, kind: MachineDeployment, spec: {replicas: 2}}, expect: Progressing wait}
  - at: 2s
    status: {phase: ScalingUp, observedGeneration: $generation}
    unstamped:
      Ready: False/Warning WaitingForAvailableMachines
      MachineSetReady: >-
        False/Error PreflightCheckFailed KubeadmControlPlane shop/cp is provisioning ("ControlPlaneIsStable" preflight
        check failed)
    expect: Progressing wait

a v1beta1 MachineDeployment gets its machines:
  - after: a v1beta1 MachineDeployment waits for the control plane
  - at: 10m
    status: {replicas: 2, updatedReplicas: 2}
    unstamped: {MachineSetReady: False/Info Cloning 1 of 2 completed}
    expect: Progressing wait
  - {at: 15m, status: {phase: Running, readyReplicas: 2}, unstamped: {Ready: "True", MachineSetReady: "True"}, expect: Healthy pass}

a v1beta1 MachineDeployment is newer than its control plane:
  - after: a v1beta1 MachineDeployment waits for the control plane
  - unstamped:
      MachineSetReady: >-
        False/Error PreflightCheckFailed MachineSet version (1.34.0) and ControlPlane version (1.33.0) do not conform to
        the kubernetes version skew policy
    expect: Degraded wait
  - {at: 2m, expect: Degraded fail, says: version skew}

a v1beta2 MachineDeployment lacks its template, and then gets its machines:
  - {apply: {apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDeployment, spec: {replicas: 2}}, expect: Progressing wait}
  - at: 1s
    status: {phase: ScalingUp}
    conditions:
      Available: False NotAvailable
      ScalingUp: True ScalingUp Scaling up from 0 to 2 replicas is blocked because AWSMachineTemplate does not exist
    expect: Degraded wait
  - {at: 2m1s, expect: Degraded fail, says: AWSMachineTemplate}
  - {at: 3m, conditions: {ScalingUp: True ScalingUp Scaling up from 0 to 2 replicas}, expect: Progressing wait}
  - at: 13m
    status: {phase: Running, observedGeneration: $generation, replicas: 2, upToDateReplicas: 2, readyReplicas: 0}
    conditions: {ScalingUp: False NotScalingUp}
    expect: Progressing wait
  - {at: 18m, status: {readyReplicas: 2}, conditions: {Available: True Available}, expect: Healthy pass}

a v1beta2 MachineDeployment is rolled:
  - after: a v1beta2 MachineDeployment lacks its template, and then gets its machines
  - {apply: {spec: {template: {spec: {version: v1.34.0}}}}, expect: Progressing wait}
  - {status: {observedGeneration: $generation, deprecated: {v1beta1: {updatedReplicas: 0}}}, expect: Progressing wait}
  - {at: 2s, status: {replicas: 3, upToDateReplicas: 1}, conditions: {RollingOut: True RollingOut}, expect: Progressing wait}
  - at: 12m
    status: {replicas: 2, upToDateReplicas: 2, deprecated: {v1beta1: {updatedReplicas: 2}}}
    conditions: {RollingOut: False NotRollingOut}
    expect: Healthy pass

an OnDelete MachineDeployment keeps its old machines:
  - after: a v1beta2 MachineDeployment lacks its template, and then gets its machines
  - {apply: {spec: {rollout: {strategy: {type: OnDelete}}, template: {spec: {version: v1.34.0}}}}, expect: Progressing wait}
  - at: 2s
    status: {observedGeneration: $generation, upToDateReplicas: 0}
    conditions: {RollingOut: True RollingOut}
    expect: Healthy pass

a v1beta1 control plane Machine joins:
  - {patch: {apiVersion: cluster.x-k8s.io/v1beta1, kind: Machine}, expect: Progressing wait}
  - {at: 5s, status: {phase: Provisioning}, unstamped: {Ready: False/Info Cloning 1 of 2 completed}, expect: Progressing wait}
  - at: 4m
    status: {phase: Running}
    unstamped:
      Ready: "True"
      NodeHealthy: False/Warning NodeConditionsFailed Node condition Ready is False
      EtcdPodHealthy: False/Error PodMissing Pod etcd-a is missing
    expect: Progressing wait
  - {at: 8m, unstamped: {NodeHealthy: "True", EtcdPodHealthy: "True"}, expect: Healthy pass}
  - at: 1h
    status: {phase: Failed, failureReason: UpdateError, failureMessage: the instance is terminated}
    expect: Degraded fail terminal

a v1beta2 Machine joins, and loses its node:
  - {patch: {apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine}, expect: Progressing wait}
  - at: 5s
    status: {phase: Provisioning}
    conditions:
      Ready: False NotReady
      NodeHealthy: Unknown InspectionFailed Waiting for Cluster control plane to be initialized
    expect: Progressing wait
  - {at: 9m, status: {phase: Running}, conditions: {Ready: True Ready, NodeHealthy: True NodeHealthy}, expect: Healthy pass}
  - at: 1h
    conditions:
      Ready: False NotReady
      NodeHealthy: False NodeDeleted Node a has been deleted while the Machine still exists
    expect: Degraded wait

a v1beta1 KubeadmControlPlane grows to three machines:
  - apply: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlane, spec: {replicas: 3}}
    expect: Progressing wait
  - at: 6m
    status: {observedGeneration: $generation, replicas: 1, updatedReplicas: 1}
    unstamped: {Ready: False/Warning ScalingUp Scaling up control plane to 3 replicas (actual 1)}
    expect: Progressing wait
  - at: 10m
    status: {ready: true, replicas: 2, updatedReplicas: 2, readyReplicas: 1}
    unstamped:
      EtcdClusterHealthy: False/Error EtcdClusterUnhealthy Following Machines are reporting etcd member errors
      ControlPlaneComponentsHealthy: False/Error ControlPlaneComponentsUnhealthy Following Machines are reporting errors
    expect: Progressing wait
  - at: 16m
    status: {replicas: 3, updatedReplicas: 3, readyReplicas: 3}
    unstamped: {Ready: "True", EtcdClusterHealthy: "True", ControlPlaneComponentsHealthy: "True"}
    expect: Healthy pass
  - {at: 1h, unstamped: {EtcdClusterHealthy: False/Error EtcdClusterUnhealthy NOSPACE}, expect: Degraded wait, says: NOSPACE}

a v1beta2 KubeadmControlPlane comes up, and is upgraded:
  - apply: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlane, spec: {replicas: 3}}
    expect: Progressing wait
  - at: 2s
    conditions:
      Available: False NotAvailable Control plane not yet initialized
      EtcdClusterHealthy: Unknown InspectionFailed Waiting for Cluster control plane to be initialized
    expect: Progressing wait
  - at: 10m
    status: {observedGeneration: $generation, initialization: {controlPlaneInitialized: true}, upToDateReplicas: 2, readyReplicas: 1}
    conditions: {Available: True Available, ScalingUp: True ScalingUp, EtcdClusterHealthy: False NotHealthy}
    expect: Progressing wait
  - at: 16m
    status: {upToDateReplicas: 3, readyReplicas: 3}
    conditions: {ScalingUp: False NotScalingUp, EtcdClusterHealthy: True Healthy}
    expect: Healthy pass
  - {apply: {spec: {version: v1.34.0}}, expect: Progressing wait}
  - at: 17m
    status: {observedGeneration: $generation, upToDateReplicas: 0}
    conditions: {RollingOut: True RollingOut}
    expect: Progressing wait
  - {at: 35m, status: {upToDateReplicas: 3}, conditions: {RollingOut: False NotRollingOut}, expect: Healthy pass}

a v1beta2 ClusterResourceSet waits for its cluster:
  - {apply: {apiVersion: addons.cluster.x-k8s.io/v1beta2, kind: ClusterResourceSet}, expect: Progressing wait}
  - at: 1s
    status:
      deprecated:
        v1beta1:
          conditions: &down
            ResourcesApplied: "False/Error RemoteClusterClientFailed error getting client: connection to the workload cluster is down"
    conditions: {ResourcesApplied: False InternalError Please check controller logs for errors}
    expect: Progressing wait

a v1beta2 ClusterResourceSet cannot apply a resource, until it is mended:
  - after: a v1beta2 ClusterResourceSet waits for its cluster
  - at: 10m
    status: {deprecated: {v1beta1: {conditions: {ResourcesApplied: False/Warning ApplyFailed no matches for kind}}}}
    conditions: {ResourcesApplied: False NotApplied Failed to apply ClusterResourceSet resources to Cluster}
    expect: Degraded wait
  - {at: 12m, expect: Degraded fail, says: no matches for kind}
  - {at: 15m, status: {observedGeneration: 1}, conditions: {ResourcesApplied: True Applied}, expect: Healthy pass}

a v1beta1 ClusterResourceSet waits for its cluster:
  - {apply: {apiVersion: addons.cluster.x-k8s.io/v1beta1, kind: ClusterResourceSet}, expect: Progressing wait}
  - {at: 1s, unstamped: *down, expect: Progressing wait}
  - {at: 10m, status: {observedGeneration: 1}, unstamped: {ResourcesApplied: "True"}, expect: Healthy pass}

an ExtensionConfig is discovered once its server is up:
  - {apply: {apiVersion: runtime.cluster.x-k8s.io/v1beta2, kind: ExtensionConfig}, expect: Progressing wait}
  - {conditions: {Paused: False NotPaused}, expect: Progressing wait}
  - {at: 1s, conditions: {Discovered: False NotDiscovered connection refused}, expect: Degraded wait, says: refused}
  - {at: 40s, conditions: {Discovered: True Discovered}, expect: Healthy pass}

an IPAddressClaim finds its pool empty at first:
  - {apply: {apiVersion: ipam.cluster.x-k8s.io/v1beta2, kind: IPAddressClaim}, expect: Progressing wait}
  - {at: 1s, conditions: {Ready: False PoolExhausted}, expect: Degraded wait}
  - {at: 1m, status: {addressRef: {name: it}}, conditions: {Ready: True Ready}, expect: Healthy pass}

a template and an entry of clusterctl's inventory have nothing to wait for:
  - {patch: {apiVersion: clusterctl.cluster.x-k8s.io/v1alpha3, kind: Provider}, expect: Healthy pass}
  - patch: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSMachineTemplate}
    status: {capacity: {cpu: "2"}}
    expect: Healthy pass

a MachinePool is provisioned and scaled:
  - {apply: {apiVersion: cluster.x-k8s.io/v1beta2, kind: MachinePool, spec: {replicas: 2}}, expect: Progressing wait}
  - {at: 1s, status: {observedGeneration: $generation, phase: Pending}, expect: Progressing wait}
  - {at: 8m, status: {phase: Provisioning}, expect: Progressing wait}
  - {at: 12m, status: {phase: ScalingUp, replicas: 2, readyReplicas: 1}, expect: Progressing wait}
  - {at: 14m, status: {phase: Running, readyReplicas: 2}, expect: Healthy pass}
  - {apply: {spec: {replicas: 1}}, expect: Progressing wait}
  - {status: {observedGeneration: $generation, phase: ScalingDown}, expect: Progressing wait}
  - {at: 19m, status: {phase: Running, replicas: 1, readyReplicas: 1}, expect: Healthy pass}

a MachineHealthCheck holds no wave while its machines boot:
  - {apply: {apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineHealthCheck}, expect: Progressing wait}
  - at: 1s
    status: {observedGeneration: $generation, expectedMachines: 3, currentHealthy: 0}
    conditions: {RemediationAllowed: False TooManyUnhealthy Remediation is not allowed}
    expect: Degraded pass
    says: 0 of 3 machines healthy
  - {at: 9m, status: {currentHealthy: 3}, conditions: {RemediationAllowed: True RemediationAllowed}, expect: Healthy pass}

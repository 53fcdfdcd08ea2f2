tests:
  - input: {apiVersion: work.karmada.io/v1alpha2, kind: ResourceBinding}
    healthStatus: {status: Progressing, reason: Propagating, message: "no cluster has reported yet"}
  - input: {apiVersion: work.karmada.io/v1alpha2, kind: ResourceBinding, spec: {suspension: {dispatching: true}}}
    healthStatus: {status: Suspended, reason: Suspended, blocking: false, message: "suspended in its spec"}
  - input: {apiVersion: work.karmada.io/v1alpha2, kind: ResourceBinding, status: {conditions: [{type: Scheduled, status: "False", reason: NoClusterFit, message: no cluster fits}]}}
    healthStatus: {status: Progressing, reason: NotScheduled, message: "no cluster fits"}
  - input: {apiVersion: work.karmada.io/v1alpha2, kind: ResourceBinding, status: {aggregatedStatus: [{clusterName: east, appliedMessage: forbidden}]}}
    healthStatus: {status: Degraded, reason: NotApplied, message: "not applied to east: forbidden"}
  - input: {apiVersion: work.karmada.io/v1alpha2, kind: ResourceBinding, status: {aggregatedStatus: [{clusterName: east, applied: true, health: Unhealthy}]}}
    healthStatus: {status: Degraded, reason: Unhealthy, message: "unhealthy on east"}
  - input: {apiVersion: work.karmada.io/v1alpha2, kind: ResourceBinding, spec: {clusters: [{name: east}, {name: west}]}, status: {aggregatedStatus: [{clusterName: east, applied: true}]}}
    healthStatus: {status: Progressing, reason: Propagating, message: "waiting for west to report"}
  - input: {apiVersion: work.karmada.io/v1alpha2, kind: ResourceBinding, metadata: {generation: 3}, status: {schedulerObservedGeneration: 2, aggregatedStatus: [{clusterName: east, applied: true}]}}
    healthStatus: {status: Progressing, reason: StaleStatus, message: "waiting for the scheduler to observe generation 3"}
  - input: {apiVersion: work.karmada.io/v1alpha2, kind: ClusterResourceBinding, status: {aggregatedStatus: [{clusterName: east, applied: true, health: Unknown}]}}
    healthStatus: {status: Healthy, reason: FullyApplied}

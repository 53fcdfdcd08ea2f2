tests:
  - input: {apiVersion: apps.kruise.io/v1alpha1, kind: CloneSet}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for OpenKruise to report"}
  - input: {apiVersion: apps.kruise.io/v1alpha1, kind: CloneSet, spec: {replicas: 2}, status: {observedGeneration: 1, replicas: 2, updatedReplicas: 2, availableReplicas: 2}}
    healthStatus: {status: Healthy, reason: Available, message: "2 of 2 pods updated, 2 available"}
  - input: {apiVersion: apps.kruise.io/v1alpha1, kind: CloneSet, spec: {replicas: 2}, status: {observedGeneration: 1, replicas: 3, updatedReplicas: 2, availableReplicas: 2}}
    healthStatus: {status: Progressing, reason: RollingOut, message: "2 of 2 pods updated, 2 available"}
  - input: {apiVersion: apps.kruise.io/v1alpha1, kind: CloneSet, spec: {replicas: 2}, status: {observedGeneration: 1, conditions: [{type: FailedScale, status: "True", message: over quota}]}}
    healthStatus: {status: Degraded, reason: FailedScale, message: "over quota; 0 of 2 pods updated, 0 available"}
  - input: {apiVersion: apps.kruise.io/v1alpha1, kind: CloneSet, status: {observedGeneration: 1, conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded, message: too slow}]}}
    healthStatus: {status: Degraded, reason: ProgressDeadlineExceeded, message: "too slow; 0 of 1 pods updated, 0 available"}
  - input: {apiVersion: apps.kruise.io/v1alpha1, kind: CloneSet, spec: {replicas: 3, updateStrategy: {partition: 50%}}, status: {observedGeneration: 1, replicas: 3, updatedReplicas: 1, availableReplicas: 3}}
    healthStatus: {status: Suspended, reason: PartitionReached, blocking: false, message: "held at partition 50%; 1 of 3 pods updated, 3 available"}
  - input: {apiVersion: apps.kruise.io/v1alpha1, kind: CloneSet, spec: {replicas: 2, updateStrategy: {paused: true}}, status: {observedGeneration: 1, replicas: 2, updatedReplicas: 1, availableReplicas: 2}}
    healthStatus: {status: Suspended, reason: Paused, blocking: true, message: "its update is paused; 1 of 2 pods updated, 2 available"}
  - input: {apiVersion: apps.kruise.io/v1beta1, kind: StatefulSet, spec: {replicas: 3, updateStrategy: {rollingUpdate: {partition: 1}}}, status: {observedGeneration: 1, replicas: 3, updatedReplicas: 1, availableReplicas: 3}}
    healthStatus: {status: Progressing, reason: RollingOut, message: "1 of 3 pods updated, 3 available"}
  - input: {apiVersion: apps.kruise.io/v1beta1, kind: StatefulSet, spec: {replicas: 3, updateStrategy: {rollingUpdate: {partition: 1}}}, status: {observedGeneration: 1, replicas: 3, updatedReplicas: 2, availableReplicas: 2}}
    healthStatus: {status: Suspended, reason: PartitionReached, blocking: true, message: "held at partition 1; 2 of 3 pods updated, 2 available"}
  - input: {apiVersion: apps.kruise.io/v1beta1, kind: StatefulSet, spec: {replicas: 2, updateStrategy: {type: OnDelete}}, status: {observedGeneration: 1, replicas: 2, availableReplicas: 2}}
    healthStatus: {status: Healthy, reason: Available, message: "0 of 2 pods updated, 2 available"}
  - input: {apiVersion: apps.kruise.io/v1alpha1, kind: DaemonSet, status: {observedGeneration: 1, desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 1}}
    healthStatus: {status: Progressing, reason: PodsUnavailable, message: "2 of 2 pods updated, 1 available"}
  - input: {apiVersion: apps.kruise.io/v1alpha1, kind: DaemonSet, status: {observedGeneration: 1, desiredNumberScheduled: 0}}
    healthStatus: {status: Healthy, reason: Available, message: "0 of 0 pods updated, 0 available"}
  - input: {apiVersion: game.kruise.io/v1alpha1, kind: GameServerSet, spec: {updateStrategy: {rollingUpdate: {paused: true}}}, status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1}}
    healthStatus: {status: Suspended, reason: Paused, blocking: false, message: "its update is paused; 1 of 1 pods updated, 1 available"}
  - input: {apiVersion: apps.kruise.io/v1alpha1, kind: SidecarSet, status: {observedGeneration: 1, matchedPods: 2, updatedPods: 2, readyPods: 1}}
    healthStatus: {status: Progressing, reason: PodsUnavailable, message: "2 of 2 pods updated, 1 available"}
  - input: {apiVersion: apps.kruise.io/v1alpha1, kind: SidecarSet, spec: {updateStrategy: {type: NotUpdate}}, status: {observedGeneration: 1, matchedPods: 2, updatedPods: 0, readyPods: 2}}
    healthStatus: {status: Healthy, reason: Available, message: "0 of 2 pods updated, 2 available"}
  - input: {apiVersion: apps.kruise.io/v1alpha1, kind: OtherSet}
    healthStatus: {status: Healthy, reason: NoStatus}

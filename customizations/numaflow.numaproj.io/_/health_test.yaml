now: 2030-01-01T12:00:00Z
tests:
  - input: {apiVersion: numaflow.numaproj.io/v1alpha1, kind: Pipeline}
    healthStatus: {status: Progressing, reason: Pending, message: "waiting for Numaflow to report"}
  - input: {apiVersion: numaflow.numaproj.io/v1alpha1, kind: Pipeline, status: {phase: Failed, message: an edge has no vertex}}
    healthStatus: {status: Degraded, reason: Failed, message: "an edge has no vertex"}
  - input: {apiVersion: numaflow.numaproj.io/v1alpha1, kind: Pipeline, status: {phase: Paused}}
    healthStatus: {status: Progressing, reason: Pending, message: "phase is Paused"}
  - input: {apiVersion: numaflow.numaproj.io/v1alpha1, kind: Pipeline, spec: {lifecycle: {desiredPhase: Paused}}, status: {phase: Pausing}}
    healthStatus: {status: Progressing, reason: Pausing, message: "waiting for it to pause"}
  - input: {apiVersion: numaflow.numaproj.io/v1alpha1, kind: MonoVertex, spec: {lifecycle: {desiredPhase: Paused}}, status: {phase: Paused}}
    healthStatus: {status: Suspended, reason: Paused, blocking: false, message: "paused by its lifecycle"}
  - input: {apiVersion: numaflow.numaproj.io/v1alpha1, kind: MonoVertex, metadata: {labels: {numaplane.numaproj.io/progressive-result-state: failed}}, status: {phase: Running}}
    healthStatus: {status: Degraded, reason: UpgradeFailed, message: "it failed Numaplane's progressive upgrade"}
  - input: {apiVersion: numaflow.numaproj.io/v1alpha1, kind: Vertex, status: {phase: Running, conditions: [{type: PodsHealthy, status: "False", reason: PodCrashLoopBackOff, message: a pod crashes}]}}
    healthStatus: {status: Degraded, reason: PodCrashLoopBackOff, message: "PodsHealthy: a pod crashes"}
  - input: {apiVersion: numaflow.numaproj.io/v1alpha1, kind: Vertex, status: {phase: Running, conditions: [{type: PodsHealthy, status: "False", reason: NoPodsFound, message: none, lastTransitionTime: "2030-01-01T11:51:00Z"}]}}
    healthStatus: {status: Progressing, reason: NoPodsFound, message: "PodsHealthy: none"}
  - input: {apiVersion: numaflow.numaproj.io/v1alpha1, kind: Vertex, status: {phase: Running, conditions: [{type: PodsHealthy, status: "False", reason: NoPodsFound, message: none, lastTransitionTime: "2030-01-01T11:49:00Z"}]}}
    healthStatus: {status: Degraded, reason: NoPodsFound, message: "PodsHealthy: none"}
  - input: {apiVersion: numaflow.numaproj.io/v1alpha1, kind: InterStepBufferService, status: {phase: Running, conditions: [{type: ChildrenResourcesHealthy, status: "True"}]}}
    healthStatus: {status: Healthy, reason: Running}
  - input: {apiVersion: numaflow.numaproj.io/v1alpha1, kind: Vertex, status: {phase: Running, desiredReplicas: 3, updatedReplicas: 1, currentHash: a, updateHash: b, conditions: [{type: PodsHealthy, status: "True"}]}}
    healthStatus: {status: Progressing, reason: RollingOut, message: "1 of 3 pods updated"}

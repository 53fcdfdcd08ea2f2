tests:
  - input: {apiVersion: numaplane.numaproj.io/v1alpha1, kind: PipelineRollout}
    healthStatus: {status: Progressing, reason: Pending, message: "waiting for Numaplane to deploy it"}
  - input: {apiVersion: numaplane.numaproj.io/v1alpha1, kind: NumaflowControllerRollout, status: {phase: Failed, message: no such version}}
    healthStatus: {status: Degraded, reason: Failed, message: "no such version"}
  - input: {apiVersion: numaplane.numaproj.io/v1alpha1, kind: PipelineRollout, status: {phase: Deployed, upgradeInProgress: progressive}}
    healthStatus: {status: Progressing, reason: Upgrading, message: "upgrading by strategy progressive"}
  - input: {apiVersion: numaplane.numaproj.io/v1alpha1, kind: PipelineRollout, status: {phase: Deployed, conditions: [{type: ProgressiveUpgradeSucceeded, status: "False", reason: Failed, message: the new child failed}]}}
    healthStatus: {status: Degraded, reason: UpgradeFailed, message: "the new child failed"}
  - input: {apiVersion: numaplane.numaproj.io/v1alpha1, kind: PipelineRollout, metadata: {generation: 3}, status: {observedGeneration: 3, phase: Deployed, conditions: [{type: ChildResourcesHealthy, status: "True"}, {type: ProgressiveUpgradeSucceeded, status: "False", observedGeneration: 2}]}}
    healthStatus: {status: Healthy, reason: Deployed}
  - input: {apiVersion: numaplane.numaproj.io/v1alpha1, kind: ISBServiceRollout, status: {phase: Deployed, conditions: [{type: ChildResourcesHealthy, status: "False", reason: Progressing}]}}
    healthStatus: {status: Progressing, reason: ChildNotReady, message: "waiting for its child to become healthy"}
  - input: {apiVersion: numaplane.numaproj.io/v1alpha1, kind: ISBServiceRollout, status: {phase: Deployed, conditions: [{type: ChildResourcesHealthy, status: "False", reason: ISBSvcFailed, message: no quorum}]}}
    healthStatus: {status: Degraded, reason: ISBSvcFailed, message: "no quorum"}
  - input: {apiVersion: numaplane.numaproj.io/v1alpha1, kind: MonoVertexRollout, spec: {monoVertex: {spec: {lifecycle: {desiredPhase: Paused}}}}, status: {phase: Deployed, conditions: [{type: MonoVertexPausingOrPaused, status: "True", reason: Paused}]}}
    healthStatus: {status: Suspended, reason: Paused, blocking: false, message: "paused by its lifecycle"}
  - input: {apiVersion: numaplane.numaproj.io/v1alpha1, kind: PipelineRollout, spec: {pipeline: {spec: {lifecycle: {desiredPhase: Paused}}}}, status: {phase: Deployed, conditions: [{type: PipelinePausingOrPaused, status: "True", reason: Pausing}]}}
    healthStatus: {status: Progressing, reason: Pausing, message: "waiting for it to pause"}

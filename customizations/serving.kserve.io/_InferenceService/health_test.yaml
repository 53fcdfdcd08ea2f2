tests:
  - input: {apiVersion: serving.kserve.io/v1beta1, kind: InferenceService}
    healthStatus: {status: Progressing, reason: NotReady, message: "waiting for it to serve"}
  - input: {apiVersion: serving.kserve.io/v1beta1, kind: InferenceService, status: {conditions: [{type: Ready, status: "False", reason: MinimumReplicasUnavailable, message: no pod is up}]}}
    healthStatus: {status: Progressing, reason: NotReady, message: "no pod is up"}
  - input: {apiVersion: serving.kserve.io/v1beta1, kind: InferenceService, status: {conditions: [{type: Ready, status: "False"}, {type: PredictorReady, status: "False", reason: RevisionFailed, message: it crashed}]}}
    healthStatus: {status: Degraded, reason: RevisionFailed, message: "it crashed"}
  - input: {apiVersion: serving.kserve.io/v1beta1, kind: InferenceService, status: {conditions: [{type: Ready, status: "True"}], modelStatus: {transitionStatus: InvalidSpec, lastFailureInfo: {message: no runtime}}}}
    healthStatus: {status: Degraded, reason: InvalidSpec, message: "the model cannot be loaded: no runtime"}
  - input: {apiVersion: serving.kserve.io/v1beta1, kind: InferenceService, status: {conditions: [{type: Ready, status: "True"}], modelStatus: {transitionStatus: InProgress}}}
    healthStatus: {status: Progressing, reason: ModelLoading, message: "the new model is still loading"}
  - input: {apiVersion: serving.kserve.io/v1beta1, kind: InferenceService, metadata: {annotations: {serving.kserve.io/stop: "true"}}, status: {conditions: [{type: Stopped, status: "True"}]}}
    healthStatus: {status: Suspended, reason: Stopped, blocking: false, message: "stopped"}
  - input: {apiVersion: serving.kserve.io/v1beta1, kind: InferenceService, status: {conditions: [{type: Stopped, status: "True"}]}}
    healthStatus: {status: Suspended, reason: Stopped, blocking: true, message: "stopped"}
  - input: {apiVersion: serving.kserve.io/v1beta1, kind: LLMInferenceService, status: {conditions: [{type: Ready, status: "True"}, {type: Stopped, status: "False"}]}}
    healthStatus: {status: Healthy, reason: Ready}

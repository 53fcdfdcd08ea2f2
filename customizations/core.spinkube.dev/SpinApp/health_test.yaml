tests:
  - input: {apiVersion: core.spinkube.dev/v1alpha1, kind: SpinApp}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for the Spin operator to report"}
  - input: {apiVersion: core.spinkube.dev/v1alpha1, kind: SpinApp, status: {conditions: [{type: Available, status: "True"}, {type: Progressing, status: "True", reason: NewReplicaSetAvailable}]}}
    healthStatus: {status: Healthy, reason: Available, message: "Available=True"}
  - input: {apiVersion: core.spinkube.dev/v1alpha1, kind: SpinApp, status: {conditions: [{type: Available, status: "True"}, {type: Progressing, status: "False", reason: ProgressDeadlineExceeded, message: too slow}]}}
    healthStatus: {status: Degraded, reason: ProgressDeadlineExceeded, message: "Progressing=False: too slow"}

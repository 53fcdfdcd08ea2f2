tests:
  - input: {apiVersion: spot.io/v1beta1, kind: SpotDeployment}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for Ocean CD to report"}
  - input: {apiVersion: spot.io/v1beta1, kind: SpotDeployment, status: {phase: Healthy, conditions: [{type: InvalidSpec, status: "True", reason: InvalidSpec, message: no selector}]}}
    healthStatus: {status: Degraded, reason: InvalidSpec, message: "no selector"}
  - input: {apiVersion: spot.io/v1beta1, kind: SpotDeployment, status: {phase: Healthy}}
    healthStatus: {status: Healthy, reason: Healthy, message: "phase is Healthy"}

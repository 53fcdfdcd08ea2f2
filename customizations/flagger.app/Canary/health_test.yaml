tests:
  - input: {apiVersion: flagger.app/v1beta1, kind: Canary}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for Flagger to report"}
  - input: {apiVersion: flagger.app/v1beta1, kind: Canary, spec: {suspend: true}}
    healthStatus: {status: Suspended, reason: Suspended, message: "suspended in its spec"}
  - input: {apiVersion: flagger.app/v1beta1, kind: Canary, status: {phase: Initialized}}
    healthStatus: {status: Healthy, reason: Initialized, message: "phase is Initialized"}
  - input: {apiVersion: flagger.app/v1beta1, kind: Canary, status: {phase: Progressing, canaryWeight: 20, failedChecks: 2}}
    healthStatus: {status: Progressing, reason: Progressing, message: "phase is Progressing, with 20% of traffic and 2 failed checks"}
  - input: {apiVersion: flagger.app/v1beta1, kind: Canary, status: {phase: WaitingPromotion}}
    healthStatus: {status: Progressing, reason: WaitingPromotion, blocking: true, message: "phase is WaitingPromotion"}
  - input: {apiVersion: flagger.app/v1beta1, kind: Canary, status: {phase: Failed, conditions: [{type: Promoted, status: "False", message: too many errors}]}}
    healthStatus: {status: Degraded, reason: Failed, terminal: false, message: "phase is Failed: too many errors"}

tests:
  - input: {apiVersion: pulumi.com/v1, kind: Stack}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for its first update"}
  - input: {apiVersion: pulumi.com/v1, kind: Stack, status: {conditions: [{type: Reconciling, status: "True", reason: RetryingAfterFailure, message: 2 failures}]}}
    healthStatus: {status: Progressing, reason: Reconciling, message: "reconciling: 2 failures"}
  - input: {apiVersion: pulumi.com/v1, kind: Stack, status: {conditions: [{type: Stalled, status: "True", reason: SourceUnavailable, message: no artifact}]}}
    healthStatus: {status: Degraded, reason: SourceUnavailable, terminal: false, message: "no artifact"}
  - input: {apiVersion: pulumi.com/v1, kind: Stack, status: {conditions: [{type: Stalled, status: "True", reason: SpecInvalid, message: two sources}]}}
    healthStatus: {status: Degraded, reason: SpecInvalid, terminal: true, message: "Stalled=True: two sources"}

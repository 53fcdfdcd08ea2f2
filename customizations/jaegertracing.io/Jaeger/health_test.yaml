tests:
  - input: {apiVersion: jaegertracing.io/v1, kind: Jaeger}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for the Jaeger operator to report"}
  - input: {apiVersion: jaegertracing.io/v1, kind: Jaeger, status: {phase: Running}}
    healthStatus: {status: Healthy, reason: Running, message: "phase is Running"}
  - input: {apiVersion: jaegertracing.io/v1, kind: Jaeger, status: {phase: Failed}}
    healthStatus: {status: Degraded, reason: Failed, message: "phase is Failed"}

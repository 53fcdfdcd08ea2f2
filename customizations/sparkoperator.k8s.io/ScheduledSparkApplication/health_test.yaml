tests:
  - input: {apiVersion: sparkoperator.k8s.io/v1beta2, kind: ScheduledSparkApplication}
    healthStatus: {status: Progressing, reason: Pending, message: "waiting to be scheduled"}
  - input: {apiVersion: sparkoperator.k8s.io/v1beta2, kind: ScheduledSparkApplication, spec: {suspend: true}}
    healthStatus: {status: Suspended, reason: Suspended, message: "suspended in its spec"}
  - input: {apiVersion: sparkoperator.k8s.io/v1beta2, kind: ScheduledSparkApplication, status: {scheduleState: Scheduled}}
    healthStatus: {status: Healthy, reason: Scheduled}
  - input: {apiVersion: sparkoperator.k8s.io/v1beta2, kind: ScheduledSparkApplication, status: {scheduleState: FailedValidation, reason: four fields}}
    healthStatus: {status: Degraded, reason: FailedValidation, message: "the schedule is invalid: four fields"}

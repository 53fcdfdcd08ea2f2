tests:
  - input: {apiVersion: apps.kruise.io/v1alpha1, kind: AdvancedCronJob}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for OpenKruise to report"}
  - input: {apiVersion: apps.kruise.io/v1alpha1, kind: AdvancedCronJob, spec: {paused: true}}
    healthStatus: {status: Suspended, reason: Paused, blocking: false, message: "its schedule is paused"}
  - input: {apiVersion: apps.kruise.io/v1alpha1, kind: AdvancedCronJob, status: {type: Job, active: [{name: sweep-1}]}}
    healthStatus: {status: Progressing, reason: Running, blocking: false, message: "running sweep-1"}
  - input: {apiVersion: apps.kruise.io/v1alpha1, kind: AdvancedCronJob, status: {type: Job}}
    healthStatus: {status: Healthy, reason: Scheduled}

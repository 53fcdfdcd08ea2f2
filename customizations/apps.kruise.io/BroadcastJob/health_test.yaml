tests:
  - input: {apiVersion: apps.kruise.io/v1alpha1, kind: BroadcastJob}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for OpenKruise to start it"}
  - input: {apiVersion: apps.kruise.io/v1alpha1, kind: BroadcastJob, status: {phase: running, desired: 3, succeeded: 1}}
    healthStatus: {status: Progressing, reason: Running, message: "1 of 3 pods succeeded"}
  - input: {apiVersion: apps.kruise.io/v1alpha1, kind: BroadcastJob, status: {phase: completed, desired: 3, succeeded: 3, failed: 0}}
    healthStatus: {status: Healthy, reason: Completed, message: "3 of 3 pods succeeded"}
  - input: {apiVersion: apps.kruise.io/v1alpha1, kind: BroadcastJob, status: {phase: completed, desired: 3, succeeded: 2, failed: 1}}
    healthStatus: {status: Degraded, reason: PodsFailed, message: "1 of 3 pods failed"}
  - input: {apiVersion: apps.kruise.io/v1alpha1, kind: BroadcastJob, status: {phase: failed, desired: 3, failed: 2}}
    healthStatus: {status: Degraded, reason: Failed, terminal: true, message: "2 of 3 pods failed"}
  - input: {apiVersion: apps.kruise.io/v1alpha1, kind: BroadcastJob, status: {phase: paused, desired: 3, succeeded: 1}}
    healthStatus: {status: Suspended, reason: Paused, message: "paused; 1 of 3 pods succeeded"}
  - input: {apiVersion: apps.kruise.io/v1alpha1, kind: BroadcastJob, spec: {completionPolicy: {type: Never}}, status: {phase: running, desired: 3, succeeded: 3}}
    healthStatus: {status: Healthy, reason: Completed, message: "3 of 3 pods succeeded"}

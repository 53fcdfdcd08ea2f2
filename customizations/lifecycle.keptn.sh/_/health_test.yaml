tests:
  - input: {apiVersion: lifecycle.keptn.sh/v1, kind: KeptnTaskDefinition}
    healthStatus: {status: Healthy, reason: NoStatus}
  - input: {apiVersion: lifecycle.keptn.sh/v1, kind: KeptnTask}
    healthStatus: {status: Progressing, reason: Pending, message: "waiting for Keptn to finish it"}
  - input: {apiVersion: lifecycle.keptn.sh/v1, kind: KeptnTask, status: {status: Failed, jobName: smoke}}
    healthStatus: {status: Degraded, reason: Failed, terminal: true, message: "its Job smoke failed"}
  - input: {apiVersion: lifecycle.keptn.sh/v1, kind: KeptnEvaluation, status: {overallStatus: Failed, retryCount: 10}}
    healthStatus: {status: Degraded, reason: Failed, terminal: true, message: "the evaluation failed after 10 tries"}
  - input: {apiVersion: lifecycle.keptn.sh/v1, kind: KeptnEvaluation, status: {overallStatus: Succeeded}}
    healthStatus: {status: Healthy, reason: Succeeded}
  - input: {apiVersion: lifecycle.keptn.sh/v1, kind: KeptnAppVersion, status: {status: Progressing, currentPhase: AppDeploy}}
    healthStatus: {status: Progressing, reason: Running, message: "in phase AppDeploy"}
  - input: {apiVersion: lifecycle.keptn.sh/v1, kind: KeptnAppVersion, status: {status: Failed, currentPhase: AppDeploy}}
    healthStatus: {status: Degraded, reason: Failed, terminal: false, message: "failed, in phase AppDeploy"}
  - input: {apiVersion: lifecycle.keptn.sh/v1, kind: KeptnAppVersion, status: {status: Deprecated}}
    healthStatus: {status: Suspended, reason: Deprecated, blocking: false, message: "a newer revision has replaced it"}
  - input: {apiVersion: lifecycle.keptn.sh/v1, kind: KeptnWorkloadVersion, status: {status: Warning}}
    healthStatus: {status: Healthy, reason: Warning}

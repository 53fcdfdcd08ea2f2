tests:
  - input: {apiVersion: flink.apache.org/v1beta1, kind: FlinkDeployment}
    healthStatus: {status: Progressing, reason: JobManagerNotReady, message: "its JobManager is not deployed yet"}
  - input: {apiVersion: flink.apache.org/v1beta1, kind: FlinkDeployment, status: {jobManagerDeploymentStatus: READY}}
    healthStatus: {status: Healthy, reason: Ready, message: "its session cluster is ready"}
  - input: {apiVersion: flink.apache.org/v1beta1, kind: FlinkDeployment, spec: {job: {}}, status: {jobManagerDeploymentStatus: READY, jobStatus: {state: RUNNING}}}
    healthStatus: {status: Healthy, reason: JobRunning, message: "its job is running"}
  - input: {apiVersion: flink.apache.org/v1beta1, kind: FlinkDeployment, spec: {job: {}}, status: {jobManagerDeploymentStatus: READY, jobStatus: {state: RESTARTING}}}
    healthStatus: {status: Progressing, reason: JobNotRunning, message: "its job is RESTARTING"}
  - input: {apiVersion: flink.apache.org/v1beta1, kind: FlinkDeployment, spec: {job: {}}, status: {jobManagerDeploymentStatus: MISSING, jobStatus: {state: FINISHED}}}
    healthStatus: {status: Healthy, reason: JobFinished, message: "its job has finished"}
  - input: {apiVersion: flink.apache.org/v1beta1, kind: FlinkDeployment, spec: {job: {state: suspended}}, status: {lifecycleState: SUSPENDED}}
    healthStatus: {status: Healthy, reason: JobSuspended, message: "its job is suspended"}
  - input: {apiVersion: flink.apache.org/v1beta1, kind: FlinkDeployment, spec: {job: {state: running}}, status: {lifecycleState: SUSPENDED}}
    healthStatus: {status: Progressing, reason: Resuming, message: "waiting for its job to be running"}
  - input: {apiVersion: flink.apache.org/v1beta1, kind: FlinkDeployment, status: {reconciliationStatus: {state: UPGRADING}, jobStatus: {state: FINISHED}}}
    healthStatus: {status: Progressing, reason: Deploying, message: "its reconciliation is UPGRADING"}
  - input: {apiVersion: flink.apache.org/v1beta1, kind: FlinkDeployment, status: {reconciliationStatus: {state: ROLLED_BACK}, jobStatus: {state: RUNNING}}}
    healthStatus: {status: Degraded, reason: RolledBack, message: "its last upgrade was rolled back"}
  - input: {apiVersion: flink.apache.org/v1beta1, kind: FlinkDeployment, status: {jobManagerDeploymentStatus: ERROR, error: no such image}}
    healthStatus: {status: Degraded, reason: JobManagerError, message: "its JobManager cannot be deployed: no such image"}
  - input: {apiVersion: flink.apache.org/v1beta1, kind: FlinkSessionJob}
    healthStatus: {status: Progressing, reason: JobNotRunning, message: "its job is not submitted yet"}
  - input: {apiVersion: flink.apache.org/v1beta1, kind: FlinkSessionJob, status: {error: no such jar}}
    healthStatus: {status: Degraded, reason: Error, message: "its operator reports an error: no such jar"}
  - input: {apiVersion: flink.apache.org/v1beta1, kind: FlinkSessionJob, status: {jobStatus: {state: FAILED}}}
    healthStatus: {status: Degraded, reason: JobFailed, message: "its job is FAILED"}
  - input: {apiVersion: flink.apache.org/v1beta1, kind: FlinkSessionJob, status: {jobStatus: {state: CANCELED}}}
    healthStatus: {status: Degraded, reason: JobCanceled, message: "its job was cancelled"}
  - input: {apiVersion: flink.apache.org/v1beta1, kind: FlinkStateSnapshot, status: {state: COMPLETED}}
    healthStatus: {status: Healthy, reason: Completed, message: "state is COMPLETED"}

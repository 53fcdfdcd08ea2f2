tests:
  - input: {apiVersion: sparkoperator.k8s.io/v1beta2, kind: SparkApplication}
    healthStatus: {status: Progressing, reason: Pending, message: "waiting to be submitted"}
  - input: {apiVersion: sparkoperator.k8s.io/v1beta2, kind: SparkApplication, status: {applicationState: {state: FAILING, errorMessage: exit 1}}}
    healthStatus: {status: Progressing, reason: Pending, message: "state is FAILING: exit 1"}
  - input: {apiVersion: sparkoperator.k8s.io/v1beta2, kind: SparkApplication, status: {applicationState: {state: FAILED, errorMessage: exit 1}}}
    healthStatus: {status: Degraded, reason: Failed, terminal: true, message: "it failed: exit 1"}
  - input: {apiVersion: sparkoperator.k8s.io/v1beta2, kind: SparkApplication, status: {applicationState: {state: SUBMISSION_FAILED}}}
    healthStatus: {status: Degraded, reason: SubmissionFailed, terminal: false, message: "it could not be submitted"}
  - input: {apiVersion: sparkoperator.k8s.io/v1beta2, kind: SparkApplication, status: {applicationState: {state: COMPLETED}}}
    healthStatus: {status: Healthy, reason: Completed}
  - input: {apiVersion: sparkoperator.k8s.io/v1beta2, kind: SparkApplication, spec: {suspend: true}, status: {applicationState: {state: SUSPENDED}}}
    healthStatus: {status: Suspended, reason: Suspended, message: "suspended"}
  - input: {apiVersion: sparkoperator.k8s.io/v1beta2, kind: SparkApplication, spec: {executor: {instances: 2}}, status: &one {applicationState: {state: RUNNING}, executorState: {a: RUNNING, b: FAILED}}}
    healthStatus: {status: Progressing, reason: ExecutorsPending, message: "1 of 2 executors running"}
  - input: {apiVersion: sparkoperator.k8s.io/v1beta2, kind: SparkApplication, spec: {executor: {instances: 2}, dynamicAllocation: {enabled: true, minExecutors: 1}}, status: *one}
    healthStatus: {status: Healthy, reason: Running, message: "1 of 1 executors running"}
  - input: {apiVersion: sparkoperator.k8s.io/v1beta2, kind: SparkApplication, spec: {sparkConf: {spark.dynamicAllocation.enabled: "true", spark.dynamicAllocation.minExecutors: "3"}}, status: *one}
    healthStatus: {status: Progressing, reason: ExecutorsPending, message: "1 of 3 executors running"}
  - input: {apiVersion: sparkoperator.k8s.io/v1beta2, kind: SparkApplication, spec: {executor: {instances: 2}, sparkConf: {spark.streaming.dynamicAllocation.enabled: "true"}}, status: *one}
    healthStatus: {status: Healthy, reason: Running, message: "1 of 1 executors running"}
  - input: {apiVersion: sparkoperator.k8s.io/v1beta2, kind: SparkApplication, metadata: {annotations: {argocd.argoproj.io/hook: PreSync}}, status: *one}
    healthStatus: {status: Progressing, reason: Running, message: "running, and a hook has to complete"}

tests:
  - input: {apiVersion: kiali.io/v1alpha1, kind: Kiali}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for the Kiali operator to report"}
  - input: {apiVersion: kiali.io/v1alpha1, kind: Kiali, status: {conditions: [{type: Running, status: "True", reason: Running}, {type: Successful, status: "True", reason: Successful}]}}
    healthStatus: {status: Progressing, reason: Reconciling, message: "the Kiali operator is reconciling it"}
  - input: {apiVersion: kiali.io/v1alpha1, kind: Kiali, status: {conditions: [{type: Running, status: "True", reason: Successful}]}}
    healthStatus: {status: Healthy, reason: Successful}
  - input: {apiVersion: kiali.io/v1alpha1, kind: Kiali, status: {conditions: [{type: Failure, status: "True", message: no Istio}]}}
    healthStatus: {status: Degraded, reason: Failure, message: "its last run failed: no Istio"}

tests:
  - input: {apiVersion: apps.3scale.net/v1alpha1, kind: APIManager}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for the 3scale operator to report"}
  - input: {apiVersion: apps.3scale.net/v1alpha1, kind: APIManager, status: {conditions: [{type: Available, status: "True"}, {type: Warning, status: "True", reason: HPA}]}}
    healthStatus: {status: Healthy, reason: Available}
  - input: {apiVersion: apps.3scale.net/v1alpha1, kind: APIManager, status: {conditions: [{type: Available, status: "True"}], deployments: {starting: [zync]}}}
    healthStatus: {status: Progressing, reason: Starting, message: "starting: zync"}
  - input: {apiVersion: apps.3scale.net/v1alpha1, kind: APIManager, status: {conditions: [{type: Available, status: "False"}]}}
    healthStatus: {status: Progressing, reason: NotAvailable, message: "Available=False"}
  - input: {apiVersion: apps.3scale.net/v1alpha1, kind: APIManager, status: {conditions: [{type: Available, status: "False", reason: MissingWatchedSecrets, message: db}]}}
    healthStatus: {status: Degraded, reason: MissingWatchedSecrets, message: "a Secret is missing: db"}

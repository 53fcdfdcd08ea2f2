tests:
  - input: {apiVersion: pubsub.cnrm.cloud.google.com/v1beta1, kind: PubSubTopic}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for Config Connector to report"}
  - input: {apiVersion: pubsub.cnrm.cloud.google.com/v1beta1, kind: PubSubTopic, status: {conditions: [{type: Ready, status: "True", reason: UpToDate, message: current}]}}
    healthStatus: {status: Healthy, reason: UpToDate, message: "current"}
  - input: {apiVersion: pubsub.cnrm.cloud.google.com/v1beta1, kind: PubSubTopic, status: {conditions: [{type: Ready, status: "False", reason: Updating}]}}
    healthStatus: {status: Progressing, reason: Updating, message: "Updating"}
  - input: {apiVersion: pubsub.cnrm.cloud.google.com/v1beta1, kind: PubSubTopic, status: {conditions: [{type: Ready, status: "False", reason: DependencyNotReady, message: the key is not ready}]}}
    healthStatus: {status: Progressing, reason: DependencyNotReady, message: "the key is not ready"}
  - input: {apiVersion: pubsub.cnrm.cloud.google.com/v1beta1, kind: PubSubTopic, status: {conditions: [{type: Ready, status: "False", reason: ManagementConflict, message: leased elsewhere}]}}
    healthStatus: {status: Degraded, reason: ManagementConflict, terminal: false, message: "leased elsewhere"}
  - input: {apiVersion: core.cnrm.cloud.google.com/v1beta1, kind: ConfigConnector, status: {healthy: true}}
    healthStatus: {status: Healthy, reason: Ready}
  - input: {apiVersion: core.cnrm.cloud.google.com/v1beta1, kind: ConfigConnector, status: {healthy: false, errors: [no service account, no webhook]}}
    healthStatus: {status: Degraded, reason: Unhealthy, message: "no service account; no webhook"}
  - input: {apiVersion: core.cnrm.cloud.google.com/v1alpha1, kind: ServiceMapping}
    healthStatus: {status: Healthy, reason: Static}

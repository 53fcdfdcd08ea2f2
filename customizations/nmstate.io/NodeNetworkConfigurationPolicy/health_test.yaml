tests:
  - input: {apiVersion: nmstate.io/v1, kind: NodeNetworkConfigurationPolicy}
    healthStatus: {status: Progressing, reason: Pending, message: "waiting for the nodes to report"}
  - input: {apiVersion: nmstate.io/v1, kind: NodeNetworkConfigurationPolicy, status: {conditions: [{type: Ignored, status: "True", reason: NoMatchingNode}]}}
    healthStatus: {status: Suspended, reason: NoMatchingNode, blocking: false, message: "its selector matches no node"}
  - input: {apiVersion: nmstate.io/v1, kind: NodeNetworkConfigurationPolicy, status: {conditions: [{type: Available, status: "False", reason: FailedToConfigure, message: 1/2 nodes failed}, {type: Degraded, status: "True", reason: FailedToConfigure, message: 1/2 nodes failed}]}}
    healthStatus: {status: Degraded, reason: FailedToConfigure, message: "Available=False: 1/2 nodes failed"}
  - input: {apiVersion: nmstate.io/v1, kind: NodeNetworkConfigurationPolicy, status: {conditions: [{type: Available, status: "True", reason: SuccessfullyConfigured}, {type: Degraded, status: "False", reason: SuccessfullyConfigured}]}}
    healthStatus: {status: Healthy, reason: SuccessfullyConfigured, message: "Available=True: SuccessfullyConfigured"}

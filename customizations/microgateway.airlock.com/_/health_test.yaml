tests:
  - input: {apiVersion: microgateway.airlock.com/v1alpha1, kind: GatewayParameters}
    healthStatus: {status: Healthy, reason: NoStatus}
  - input: {apiVersion: microgateway.airlock.com/v1alpha1, kind: ContentSecurityPolicy, spec: {targetRefs: [{name: shop}]}}
    healthStatus: {status: Progressing, reason: Pending, message: "no Gateway has reported on it yet"}
  - input: {apiVersion: microgateway.airlock.com/v1alpha1, kind: ContentSecurityPolicy, status: {ancestors: [{ancestorRef: {name: edge}, conditions: [{type: Accepted, status: "True"}]}]}}
    healthStatus: {status: Healthy, reason: Accepted}
  - input: {apiVersion: microgateway.airlock.com/v1alpha1, kind: ContentSecurityPolicy, metadata: {generation: 2}, status: {ancestors: [{ancestorRef: {name: edge}, conditions: [{type: Accepted, status: "True", observedGeneration: 1}]}]}}
    healthStatus: {status: Progressing, reason: Pending, message: "waiting for edge to accept it"}
  - input: {apiVersion: microgateway.airlock.com/v1alpha1, kind: AccessControlPolicy, status: {ancestors: [{ancestorRef: {name: inner}}, {ancestorRef: {name: edge}, conditions: [{type: Accepted, status: "False", reason: Conflicted, message: an older policy wins}]}]}}
    healthStatus: {status: Degraded, reason: Conflicted, message: "edge: an older policy wins"}
  - input: {apiVersion: microgateway.airlock.com/v1alpha1, kind: AccessControlPolicy, status: {ancestors: [{ancestorRef: {name: edge}, conditions: [{type: Licensed, status: "True"}]}]}}
    healthStatus: {status: Degraded, reason: NotAccepted, message: "edge: it has reported without accepting the policy"}

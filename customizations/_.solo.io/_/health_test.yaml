tests:
  - input: {apiVersion: gateway.solo.io/v1, kind: VirtualService}
    healthStatus: {status: Progressing, reason: AwaitingStatus, blocking: true, message: "waiting for Gloo to report"}
  - input: {apiVersion: gateway.solo.io/v1, kind: VirtualService, status: {statuses: {edge: {state: Accepted}}}}
    healthStatus: {status: Healthy, reason: Accepted, message: "accepted by Gloo"}
  - input: {apiVersion: gateway.solo.io/v1, kind: VirtualService, status: {statuses: {edge: {state: Accepted}, inner: {state: Rejected, reason: domain in use}}}}
    healthStatus: {status: Degraded, reason: Rejected, message: "rejected by Gloo: domain in use"}
  - input: {apiVersion: gateway.solo.io/v1, kind: VirtualService, status: {statuses: {edge: {reportedBy: gloo}}}}
    healthStatus: {status: Suspended, reason: Pending, blocking: true, message: "not validated by Gloo yet"}
  - input: {apiVersion: gloo.solo.io/v1, kind: Upstream, status: {state: 1}}
    healthStatus: {status: Healthy, reason: Accepted, message: "accepted by Gloo"}
  - input: {apiVersion: gloo.solo.io/v1, kind: Upstream, status: {state: 3, reason: no endpoints}}
    healthStatus: {status: Degraded, reason: Warning, message: "Gloo warns about it: no endpoints"}
  - input: {apiVersion: gloo.solo.io/v1, kind: Settings, status: {statuses: {}}}
    healthStatus: {status: Progressing, reason: AwaitingStatus, blocking: false, message: "waiting for Gloo to report"}
  - input: {apiVersion: gateway.gloo.solo.io/v1alpha1, kind: GatewayParameters}
    healthStatus: {status: Healthy, reason: NoStatus}

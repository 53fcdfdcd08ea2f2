tests:
  - input: {apiVersion: services.cloud.sap.com/v1, kind: ServiceInstance}
    healthStatus: {status: Progressing, reason: NotProvisioned, message: "waiting for it to be provisioned"}
  - input: {apiVersion: services.cloud.sap.com/v1, kind: ServiceInstance, status: {conditions: [{type: Ready, status: "True"}, {type: Succeeded, status: "True", reason: Created}]}}
    healthStatus: {status: Healthy, reason: Provisioned}
  - input: {apiVersion: services.cloud.sap.com/v1, kind: ServiceInstance, status: {conditions: [{type: Ready, status: "True"}, {type: Failed, status: "True", reason: UpdateFailed, message: no such plan}]}}
    healthStatus: {status: Degraded, reason: Failed, message: "no such plan"}
  - input: {apiVersion: services.cloud.sap.com/v1, kind: ServiceInstance, status: {conditions: [{type: Ready, status: "True"}, {type: Shared, status: "False", reason: ShareNotSupported, message: the plan is private}]}}
    healthStatus: {status: Degraded, reason: Failed, message: "the plan is private"}
  - input: {apiVersion: services.cloud.sap.com/v1, kind: ServiceBinding, status: {conditions: [{type: Succeeded, status: "False", reason: Blocked, message: no instance yet}]}}
    healthStatus: {status: Progressing, reason: Blocked, message: "no instance yet"}

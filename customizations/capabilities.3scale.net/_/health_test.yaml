tests:
  - input: {apiVersion: capabilities.3scale.net/v1beta1, kind: Product}
    healthStatus: {status: Progressing, reason: NotSynced, message: "waiting to be synchronised with 3scale"}
  - input: {apiVersion: capabilities.3scale.net/v1beta1, kind: Product, status: {conditions: [{type: Synced, status: "True"}, {type: Failed, status: "False"}]}}
    healthStatus: {status: Healthy, reason: Synced}
  - input: {apiVersion: capabilities.3scale.net/v1beta1, kind: Product, status: {conditions: [{type: Invalid, status: "True", message: no metric}]}}
    healthStatus: {status: Degraded, reason: Invalid, message: "no metric"}
  - input: {apiVersion: capabilities.3scale.net/v1beta1, kind: Product, status: {conditions: [{type: Failed, status: "True"}]}}
    healthStatus: {status: Degraded, reason: Failed, message: "it could not be synchronised with 3scale"}
  - input: {apiVersion: capabilities.3scale.net/v1beta1, kind: Product, status: {conditions: [{type: Orphan, status: "True", message: no backend}]}}
    healthStatus: {status: Degraded, reason: Orphan, message: "no backend"}
  - input: {apiVersion: capabilities.3scale.net/v1beta1, kind: Application, status: {state: suspended, conditions: [{type: Ready, status: "True"}]}}
    healthStatus: {status: Suspended, reason: Suspended, message: "suspended in 3scale"}
  - input: {apiVersion: capabilities.3scale.net/v1beta1, kind: Application, status: {conditions: [{type: Ready, status: "False", message: no such plan}]}}
    healthStatus: {status: Degraded, reason: NotReady, message: "no such plan"}
  - input: {apiVersion: capabilities.3scale.net/v1beta1, kind: DeveloperAccount, status: {conditions: [{type: Waiting, status: "True", message: no admin user}]}}
    healthStatus: {status: Suspended, reason: Waiting, blocking: true, message: "no admin user"}
  - input: {apiVersion: capabilities.3scale.net/v1alpha1, kind: Tenant, status: {tenantId: 4, adminId: 5}}
    healthStatus: {status: Healthy, reason: Created}

tests:
  - input: {apiVersion: route.openshift.io/v1, kind: Route}
    healthStatus: {status: Progressing, reason: Pending, message: waiting for a router to admit it}
  - input:
      apiVersion: route.openshift.io/v1
      kind: Route
      status: {ingress: [{routerName: a, conditions: [{type: Admitted, status: 'True'}]}]}
    healthStatus: {status: Healthy, reason: Admitted, message: admitted by router a}
  - input:
      apiVersion: route.openshift.io/v1
      kind: Route
      status: {ingress: [{routerName: a, conditions: [{type: Admitted, status: 'True'}]}, {routerName: b}]}
    healthStatus: {status: Progressing, reason: Pending, message: waiting for router b to admit it}
  - input:
      apiVersion: route.openshift.io/v1
      kind: Route
      status: {ingress: [{routerName: a, conditions: [{type: Admitted, status: 'False', reason: HostAlreadyClaimed}]}]}
    healthStatus: {status: Degraded, reason: NotAdmitted, message: 'rejected by router a: HostAlreadyClaimed'}

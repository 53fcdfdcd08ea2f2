tests:
  - input: {apiVersion: gateway.networking.k8s.io/v1, kind: Gateway}
    healthStatus: {status: Progressing, reason: Pending, message: waiting for Programmed}
  - input:
      apiVersion: gateway.networking.k8s.io/v1
      kind: Gateway
      status: {conditions: [{type: Accepted, status: 'True'}, {type: Programmed, status: 'True'}]}
    healthStatus: {status: Healthy, reason: Accepted, message: accepted}
  - input:
      apiVersion: gateway.networking.k8s.io/v1
      kind: Gateway
      status: {conditions: [{type: Scheduled, status: 'True'}, {type: Ready, status: 'True'}]}
    healthStatus: {status: Healthy, reason: Accepted, message: accepted}
  - input:
      apiVersion: gateway.networking.k8s.io/v1
      kind: Gateway
      status: {conditions: [{type: Accepted, status: 'False', reason: InvalidParameters}]}
    healthStatus: {status: Degraded, reason: NotAccepted, message: 'not accepted: InvalidParameters'}
  - input:
      apiVersion: gateway.networking.k8s.io/v1
      kind: Gateway
      status:
        conditions: [{type: Accepted, status: 'True'}, {type: Programmed, status: 'False', reason: AddressNotAssigned}]
    healthStatus: {status: Progressing, reason: Pending, message: 'waiting for Programmed: AddressNotAssigned'}
  - input:
      apiVersion: gateway.networking.k8s.io/v1
      kind: Gateway
      metadata: {annotations: {healthkit/address: optional}}
      status:
        conditions: [{type: Accepted, status: 'True'}, {type: Programmed, status: 'False', reason: AddressNotAssigned}]
    healthStatus: {status: Healthy, reason: Accepted, message: accepted}
  - input:
      apiVersion: gateway.networking.k8s.io/v1
      kind: Gateway
      status:
        conditions: [{type: Accepted, status: 'True'}, {type: Programmed, status: 'False', reason: AddressNotUsable}]
    healthStatus: {status: Degraded, reason: AddressNotUsable, message: 'cannot be programmed: AddressNotUsable'}
  - input:
      apiVersion: gateway.networking.k8s.io/v1
      kind: Gateway
      status:
        conditions: [{type: Programmed, status: 'True'}]
        listeners: [{name: web, conditions: [{type: Conflicted, status: 'True', reason: HostnameConflict}]}]
    healthStatus: {status: Degraded, reason: Conflicted, message: 'listener web: in conflict: HostnameConflict'}
  - input:
      apiVersion: gateway.networking.k8s.io/v1
      kind: GatewayClass
      status: {conditions: [{type: Accepted, status: 'False', reason: Pending}]}
    healthStatus: {status: Progressing, reason: Pending, message: 'waiting for Accepted: Pending'}
  - input:
      apiVersion: gateway.networking.k8s.io/v1
      kind: GatewayClass
      metadata: {generation: 2}
      status: {conditions: [{type: Accepted, status: 'True', observedGeneration: 1}]}
    healthStatus:
      status: Progressing
      reason: StaleStatus
      message: waiting for its controller to observe generation 2
  - input: {apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute}
    healthStatus: {status: Healthy, reason: NoParents, message: 'names no parent, so no controller has to accept it'}
  - input:
      apiVersion: gateway.networking.k8s.io/v1
      kind: HTTPRoute
      spec: {parentRefs: [{name: a}, {name: b}]}
      status: {parents: [{parentRef: {name: a}, conditions: [{type: Accepted, status: 'True'}]}]}
    healthStatus: {status: Progressing, reason: Pending, message: 'Gateway b: waiting for Accepted'}
  - input:
      apiVersion: gateway.networking.k8s.io/v1
      kind: TLSRoute
      spec: {parentRefs: [{name: a}]}
      status:
        parents:
          - {parentRef: {name: a}, conditions: [{type: Accepted, status: 'True'}, {type: ResolvedRefs, status: 'False', reason: RefNotPermitted}]}
    healthStatus:
      status: Degraded
      reason: UnresolvedRefs
      message: 'Gateway a: a reference cannot be resolved: RefNotPermitted'
  - input:
      apiVersion: gateway.networking.k8s.io/v1
      kind: HTTPRoute
      spec: {parentRefs: [{name: a}]}
      status:
        parents:
          - {parentRef: {name: a}, conditions: [{type: Accepted, status: 'True'}, {type: PartiallyInvalid, status: 'True'}]}
    healthStatus: {status: Degraded, reason: PartiallyInvalid, message: 'Gateway a: some rules are dropped'}
  - input:
      apiVersion: gateway.networking.k8s.io/v1
      kind: GRPCRoute
      metadata: {generation: 2}
      spec: {parentRefs: [{name: a}]}
      status: {parents: [{parentRef: {name: a}, conditions: [{type: Accepted, status: 'True', observedGeneration: 1}]}]}
    healthStatus:
      status: Progressing
      reason: StaleStatus
      message: 'Gateway a: waiting for its controller to observe generation 2'
  - input:
      apiVersion: gateway.networking.k8s.io/v1
      kind: HTTPRoute
      metadata: {generation: 2}
      spec: {parentRefs: [{name: a, sectionName: new}]}
      status:
        parents:
          - {parentRef: {name: a, sectionName: old}, conditions: [{type: Accepted, status: 'False', observedGeneration: 1}]}
          - {parentRef: {name: a, sectionName: new}, conditions: [{type: Accepted, status: 'True', observedGeneration: 2}]}
    healthStatus: {status: Healthy, reason: Accepted, message: accepted}
  - input: {apiVersion: gateway.networking.k8s.io/v1, kind: BackendTLSPolicy}
    healthStatus:
      status: Progressing
      reason: Pending
      message: no Gateway has taken it up; one does once a route uses its target
  - input:
      apiVersion: gateway.networking.k8s.io/v1
      kind: BackendTLSPolicy
      status:
        ancestors: [{ancestorRef: {name: a}, conditions: [{type: Accepted, status: 'False', reason: Conflicted}]}]
    healthStatus: {status: Degraded, reason: NotAccepted, message: 'Gateway a: not accepted: Conflicted'}
  - input: {apiVersion: gateway.networking.k8s.io/v1, kind: ReferenceGrant}
    healthStatus: {status: Healthy, reason: NoStatus}
  - input: {apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, spec: {useDefaultGateways: All}}
    healthStatus: {status: Progressing, reason: Pending, message: "waiting for a default Gateway to accept it"}
  - input: {apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, spec: {useDefaultGateways: All}, status: {parents: [{parentRef: {name: edge}, conditions: [{type: Accepted, status: "True"}, {type: ResolvedRefs, status: "False", reason: BackendNotFound}]}]}}
    healthStatus: {status: Degraded, reason: UnresolvedRefs, message: "Gateway edge: a reference cannot be resolved: BackendNotFound"}
  - input: {apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, spec: {useDefaultGateways: All}, status: {parents: [{parentRef: {name: edge}, conditions: [{type: Accepted, status: "True"}]}]}}
    healthStatus: {status: Healthy, reason: Accepted, message: "accepted"}
  - input: {apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {generation: 2}, status: {parents: [{parentRef: {name: edge}, conditions: [{type: Accepted, status: "False", observedGeneration: 1}]}]}}
    healthStatus: {status: Healthy, reason: NoParents, message: "names no parent, so no controller has to accept it"}

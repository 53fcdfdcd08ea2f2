# Model-labelled, from the conditions and reasons that Gateway API v1.6.1 defines in apis/v1.
# tests/unit/test_lifecycles.py explains the format.

a GatewayClass waits for its controller, and has wrong parameters at first:
  - apply: {apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass}
    unstamped: {Accepted: Unknown Pending Waiting for controller}
    expect: Progressing wait
  - {at: 4m, conditions: {Accepted: False InvalidParameters no such ConfigMap}, expect: Degraded wait, says: ConfigMap}
  - {at: 5m, conditions: {Accepted: True Accepted}, expect: Healthy pass}

a Gateway is created:
  - apply: {apiVersion: gateway.networking.k8s.io/v1, kind: Gateway}
    unstamped: &defaults {Accepted: Unknown Pending Waiting for controller, Programmed: Unknown Pending Waiting for controller}
    expect: Progressing wait

a Gateway gets its pods and its address, and is updated:
  - after: a Gateway is created
  - {at: 2s, conditions: {Accepted: True Accepted, Programmed: False NoResources}, expect: Progressing wait}
  - {at: 3m, conditions: {Programmed: False AddressNotAssigned}, expect: Progressing wait}
  - {at: 8m, conditions: &programmed {Accepted: True Accepted, Programmed: True Programmed}, expect: Healthy pass}
  - {apply: {spec: {listeners: [{name: https}]}}, expect: Progressing wait}
  - {at: 9m, status: &served {listeners: [{name: https, conditions: *programmed}]}, conditions: *programmed, expect: Healthy pass}

a listener's Secret is missing:
  - after: a Gateway is created
  - at: 2s
    status: &uncertified
      listeners:
        - name: https
          conditions: {ResolvedRefs: False InvalidCertificateRef Secret shop/tls does not exist, Programmed: False Invalid}
    conditions: &invalid {Accepted: False ListenersNotValid, Programmed: False Invalid}
    expect: Degraded wait
  - {at: 2m2s, expect: Degraded fail, says: shop/tls}
  - {at: 5m, status: *served, conditions: *programmed, expect: Healthy pass}

cert-manager issues a listener's certificate:
  - after: a Gateway is created
  - {patch: &issued {metadata: {annotations: {cert-manager.io/cluster-issuer: acme}}}, expect: Progressing wait}
  - {at: 2s, status: *uncertified, conditions: *invalid, expect: Progressing wait, says: cert-manager}
  - {at: 6m, status: *served, conditions: *programmed, expect: Healthy pass}

another listener fails while cert-manager issues a certificate:
  - after: a Gateway is created
  - patch: *issued
    status:
      listeners:
        - {name: https, conditions: {ResolvedRefs: False InvalidCertificateRef}}
        - {name: admin, conditions: {Accepted: False PortUnavailable}}
    conditions: *invalid
    expect: Degraded wait
    says: listener admin

a route waits for its Gateway and its backend:
  - apply: {apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, spec: {parentRefs: [{name: edge}]}}
    expect: Progressing wait
  - at: 5m
    status: {parents: [{parentRef: {name: edge}, conditions: {Accepted: "True", ResolvedRefs: False BackendNotFound no Service web}}]}
    expect: Degraded wait
  - {at: 7m, expect: Degraded fail, says: no Service web}
  - at: 8m
    status: {parents: [&edge {parentRef: {name: edge}, conditions: &accepted {Accepted: "True", ResolvedRefs: "True"}}]}
    expect: Healthy pass

a route gets a second parent:
  - after: a route waits for its Gateway and its backend
  - {apply: {spec: {parentRefs: [{name: edge}, {name: inner}]}}, expect: Progressing wait}
  - {at: 1s, status: {parents: [*edge]}, expect: Progressing wait, says: inner}
  - {at: 3m, status: {parents: [*edge, {parentRef: {name: inner}, conditions: *accepted}]}, expect: Healthy pass}

a policy's target is known to one of two controllers:
  - {apply: {apiVersion: gateway.networking.k8s.io/v1, kind: BackendTLSPolicy}, expect: Progressing wait}
  - at: 1s
    status: {ancestors: [&stranger {controllerName: a, ancestorRef: {name: web}, conditions: {Accepted: False TargetNotFound}}]}
    expect: Degraded wait
  - at: 5s
    status: {ancestors: [*stranger, &owner {controllerName: b, ancestorRef: {name: edge}, conditions: *accepted}]}
    expect: Healthy pass

the controller that accepts one target of a policy cannot find another:
  - after: a policy's target is known to one of two controllers
  - {apply: {spec: {targetRefs: [{name: web}, {name: wbe}]}}, expect: Progressing wait}
  - {at: 1s, status: {ancestors: [{<<: *stranger, controllerName: b}, *owner]}, expect: Degraded wait}

a policy keeps the entry of a Gateway that no longer uses it:
  - after: a policy's target is known to one of two controllers
  - {apply: {spec: {targetRefs: [{name: api}]}}, expect: Progressing wait}
  - at: 1s
    status:
      ancestors:
        - {controllerName: b, ancestorRef: {name: old}, conditions: [{type: Accepted, status: "True", observedGeneration: 1}]}
        - *owner
    expect: Healthy pass

a ListenerSet waits for its Gateway:
  - {apply: {apiVersion: gateway.networking.k8s.io/v1, kind: ListenerSet}, unstamped: *defaults, expect: Progressing wait}
  - {at: 2s, conditions: {Accepted: True Accepted, Programmed: False Pending}, expect: Progressing wait}
  - {at: 5m, conditions: *programmed, expect: Healthy pass}

the generic check judges an experimental XListenerSet:
  - {apply: {apiVersion: gateway.networking.x-k8s.io/v1alpha1, kind: XListenerSet}, unstamped: *defaults, expect: Progressing wait}
  - {at: 2s, conditions: {Accepted: True Accepted, Programmed: False Pending}, expect: Progressing wait}
  - {at: 5m, conditions: *programmed, expect: Healthy pass}

a Gateway's address is unusable while cert-manager issues a certificate:
  - after: a Gateway is created
  - patch: *issued
    status: *uncertified
    conditions: {Accepted: True Accepted, Programmed: False AddressNotUsable already in use}
    expect: Degraded wait
    says: already in use

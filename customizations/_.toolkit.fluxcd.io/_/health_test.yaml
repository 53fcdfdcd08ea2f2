tests:
  - input: {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization}
    healthStatus: {status: Progressing, reason: Pending, message: waiting for Flux to reconcile it}
  - input:
      apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      metadata: {generation: 1}
      status: {observedGeneration: -1}
    healthStatus: {status: Progressing, reason: StaleStatus, message: waiting for Flux to observe generation 1}
  - input:
      apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      status: {conditions: [{type: Ready, status: 'True', message: applied main}]}
    healthStatus: {status: Healthy, reason: Ready, message: 'ready: applied main'}
  - input:
      apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      metadata: {generation: 2}
      status: {conditions: [{type: Ready, status: 'True', observedGeneration: 1}]}
    healthStatus: {status: Progressing, reason: StaleStatus, message: waiting for Flux to observe generation 2}
  - input:
      apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      status: {conditions: [{type: Ready, status: 'True'}, {type: Reconciling, status: 'True', message: new revision}]}
    healthStatus: {status: Progressing, reason: Reconciling, message: 'reconciling: new revision'}
  - input:
      apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      metadata: {generation: 1}
      status:
        observedGeneration: -1
        conditions: [{type: Ready, status: 'False', reason: BuildFailed, message: bad patch, observedGeneration: 1}]
    healthStatus: {status: Degraded, reason: BuildFailed, message: 'not ready: bad patch', terminal: false}
  - input:
      apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      status: {conditions: [{type: Ready, status: 'False', reason: DependencyNotReady, message: infra is not ready}]}
    healthStatus: {status: Progressing, reason: DependencyNotReady, message: 'waiting: infra is not ready'}
  - input:
      apiVersion: image.toolkit.fluxcd.io/v1
      kind: ImagePolicy
      status: {conditions: [{type: Ready, status: 'False', reason: DependencyNotReady, message: no repository}]}
    healthStatus: {status: Degraded, reason: DependencyNotReady, message: 'not ready: no repository'}
  - input:
      apiVersion: helm.toolkit.fluxcd.io/v2
      kind: HelmRelease
      status: {conditions: [{type: Stalled, status: 'True', reason: RetriesExceeded, message: 3 attempts}]}
    healthStatus: {status: Degraded, reason: RetriesExceeded, message: 'stalled: 3 attempts', terminal: true}
  - input:
      apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      metadata: {generation: 2}
      status: {conditions: [{type: Stalled, status: 'True', observedGeneration: 1}]}
    healthStatus: {status: Progressing, reason: StaleStatus, message: waiting for Flux to observe generation 2}
  - input:
      apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      metadata: {generation: 2}
      spec: {suspend: true}
      status: {conditions: [{type: Ready, status: 'False', observedGeneration: 1}]}
    healthStatus: {status: Suspended, reason: Suspended, message: suspended by spec.suspend}
  - input: {apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, spec: {type: oci}}
    healthStatus: {status: Healthy, reason: Static, message: 'Flux only reads it, and reports no status'}
  - input: {apiVersion: notification.toolkit.fluxcd.io/v1beta3, kind: Alert}
    healthStatus: {status: Healthy, reason: Static, message: 'Flux only reads it, and reports no status'}
  - input: {apiVersion: notification.toolkit.fluxcd.io/v1beta2, kind: Alert}
    healthStatus: {status: Progressing, reason: Pending, message: waiting for Flux to reconcile it}
  - input: {apiVersion: source.toolkit.fluxcd.io/v1beta2, kind: GitRepository, status: {conditions: [{type: Reconciling, status: "True", reason: NewGeneration}, {type: Ready, status: "False", reason: NewGeneration}]}}
    healthStatus: {status: Progressing, reason: Reconciling, message: "reconciling: NewGeneration"}
  - input: {apiVersion: source.toolkit.fluxcd.io/v1beta2, kind: GitRepository, status: {conditions: [{type: Reconciling, status: "True", reason: NewGeneration}, {type: Ready, status: "False", reason: GitOperationFailed}]}}
    healthStatus: {status: Degraded, reason: GitOperationFailed, message: "not ready: GitOperationFailed"}

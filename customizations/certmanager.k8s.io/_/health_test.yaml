tests:
  - input: {apiVersion: certmanager.k8s.io/v1alpha1, kind: Certificate}
    healthStatus: {status: Progressing, reason: Pending, message: waiting for cert-manager}
  - input:
      apiVersion: certmanager.k8s.io/v1alpha1
      kind: Certificate
      status: {conditions: [{type: Ready, status: 'False', reason: TemporaryCertificate}]}
    healthStatus: {status: Progressing, reason: Pending, message: 'waiting for cert-manager: TemporaryCertificate'}
  - input:
      apiVersion: certmanager.k8s.io/v1alpha1
      kind: Certificate
      status: {conditions: [{type: Ready, status: 'True'}]}
    healthStatus: {status: Healthy, reason: Ready, message: ready}
  - input:
      apiVersion: certmanager.k8s.io/v1alpha1
      kind: Issuer
      status: {conditions: [{type: Ready, status: 'False', reason: ErrInitIssuer}]}
    healthStatus: {status: Degraded, reason: NotReady, message: 'not ready: ErrInitIssuer'}
  - input: {apiVersion: certmanager.k8s.io/v1alpha1, kind: Order, status: {state: invalid, reason: refused}}
    healthStatus: {status: Degraded, reason: Failed, message: 'invalid: refused'}

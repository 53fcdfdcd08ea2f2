tests:
  - input: {apiVersion: cert-manager.io/v1, kind: Issuer}
    healthStatus: {status: Progressing, reason: Pending, message: waiting for cert-manager to set it up}
  - input:
      apiVersion: cert-manager.io/v1
      kind: ClusterIssuer
      status: {conditions: [{type: Ready, status: 'True', reason: KeyPairVerified}]}
    healthStatus: {status: Healthy, reason: Ready, message: 'ready to sign: KeyPairVerified'}
  - input:
      apiVersion: cert-manager.io/v1
      kind: Issuer
      status: {conditions: [{type: Ready, status: 'False', reason: ErrGetKeyPair, message: no Secret ca}]}
    healthStatus: {status: Degraded, reason: NotReady, message: 'cannot sign: no Secret ca', terminal: false}
  - input:
      apiVersion: cert-manager.io/v1
      kind: Issuer
      metadata: {generation: 2}
      status: {conditions: [{type: Ready, status: 'True', observedGeneration: 1}]}
    healthStatus:
      status: Progressing
      reason: StaleStatus
      message: waiting for its controller to observe generation 2; the status describes 1

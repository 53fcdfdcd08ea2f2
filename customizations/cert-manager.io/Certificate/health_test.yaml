tests:
  - name: new
    healthStatus: {status: Progressing, reason: Pending, message: waiting for cert-manager to report on it}
    input: {apiVersion: cert-manager.io/v1, kind: Certificate}
  - name: first issuance, before Issuing is written
    healthStatus: {status: Progressing, reason: Issuing, message: 'being issued for the first time: no Secret'}
    input:
      apiVersion: cert-manager.io/v1
      kind: Certificate
      status: {conditions: [{type: Ready, status: 'False', reason: DoesNotExist, message: no Secret}]}
  - name: first issuance
    healthStatus: {status: Progressing, reason: Issuing, message: 'being issued for the first time: under way'}
    input:
      apiVersion: cert-manager.io/v1
      kind: Certificate
      status:
        conditions:
          - {type: Ready, status: 'False', reason: DoesNotExist, message: no Secret}
          - {type: Issuing, status: 'True', message: under way}
  - name: failed issuance
    healthStatus:
      status: Degraded
      reason: IssuanceFailed
      message: 'issuance failed 3 times: rejected'
      terminal: false
      blocking: true
    input:
      apiVersion: cert-manager.io/v1
      kind: Certificate
      status:
        failedIssuanceAttempts: 3
        conditions:
          - {type: Ready, status: 'False', reason: DoesNotExist, message: no Secret}
          - {type: Issuing, status: 'False', reason: Failed, message: rejected}
  - name: the failure was about an earlier spec
    healthStatus: {status: Progressing, reason: Issuing, message: 'being issued for the first time: rejected'}
    input:
      apiVersion: cert-manager.io/v1
      kind: Certificate
      metadata: {generation: 2}
      status:
        conditions:
          - {type: Ready, status: 'False', reason: DoesNotExist, message: no Secret, observedGeneration: 2}
          - {type: Issuing, status: 'False', reason: Failed, message: rejected, observedGeneration: 1}
  - name: valid
    healthStatus: {status: Healthy, reason: Ready, message: 'valid until 2099-01-01T00:00:00Z'}
    input:
      apiVersion: cert-manager.io/v1
      kind: Certificate
      status: {notAfter: '2099-01-01T00:00:00Z', conditions: [{type: Ready, status: 'True', reason: Ready}]}
  - name: Ready is about an earlier spec
    healthStatus: {status: Progressing, reason: StaleStatus, message: waiting for cert-manager to observe generation 2}
    input:
      apiVersion: cert-manager.io/v1
      kind: Certificate
      metadata: {generation: 2}
      status:
        notAfter: '2099-01-01T00:00:00Z'
        conditions: [{type: Ready, status: 'True', reason: Ready, observedGeneration: 1}]
  - name: a changed spec
    healthStatus:
      status: Progressing
      reason: Reissuing
      message: 'being issued again: RequestChanged'
      blocking: true
    input:
      apiVersion: cert-manager.io/v1
      kind: Certificate
      status: {notAfter: '2099-01-01T00:00:00Z', conditions: [{type: Ready, status: 'False', reason: RequestChanged}]}
  - name: renewing
    healthStatus:
      status: Progressing
      reason: Renewing
      message: 'valid until 2099-01-01T00:00:00Z, and being renewed: it is due'
      blocking: false
    input:
      apiVersion: cert-manager.io/v1
      kind: Certificate
      status:
        notAfter: '2099-01-01T00:00:00Z'
        conditions:
          - {type: Ready, status: 'True', reason: Ready}
          - {type: Issuing, status: 'True', reason: Renewing, message: it is due}
  - name: a failed renewal
    healthStatus:
      status: Degraded
      reason: RenewalFailed
      message: 'valid until 2099-01-01T00:00:00Z, but renewal failed: rejected'
      blocking: false
      terminal: false
    input:
      apiVersion: cert-manager.io/v1
      kind: Certificate
      status:
        notAfter: '2099-01-01T00:00:00Z'
        conditions:
          - {type: Ready, status: 'True', reason: Ready}
          - {type: Issuing, status: 'False', reason: Failed, message: rejected}
  - name: expired although Ready
    healthStatus:
      status: Degraded
      reason: Expired
      message: 'expired at 2020-01-01T00:00:00Z: it is due'
      terminal: false
      blocking: true
    input:
      apiVersion: cert-manager.io/v1
      kind: Certificate
      status:
        notAfter: '2020-01-01T00:00:00Z'
        conditions:
          - {type: Ready, status: 'True', reason: Ready}
          - {type: Issuing, status: 'True', reason: Renewing, message: it is due}
  - name: another reason not to be ready
    healthStatus:
      status: Degraded
      reason: BadConfig
      message: 'not ready: no solver'
      terminal: false
      blocking: true
    input:
      apiVersion: cert-manager.io/v1
      kind: Certificate
      status: {conditions: [{type: Ready, status: 'False', reason: BadConfig, message: no solver}]}

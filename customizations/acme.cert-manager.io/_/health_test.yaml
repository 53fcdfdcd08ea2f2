tests:
  - input: {apiVersion: acme.cert-manager.io/v1, kind: Order}
    healthStatus: {status: Progressing, reason: Pending, message: not yet accepted by the ACME server}
  - input: {apiVersion: acme.cert-manager.io/v1, kind: Challenge, status: {state: pending, reason: no TXT record}}
    healthStatus: {status: Progressing, reason: Pending, message: 'pending: no TXT record'}
  - input: {apiVersion: acme.cert-manager.io/v1, kind: Order, status: {state: ready}}
    healthStatus: {status: Progressing, reason: Processing, message: ready}
  - input: {apiVersion: acme.cert-manager.io/v1, kind: Order, status: {state: valid}}
    healthStatus: {status: Healthy, reason: Valid, message: valid}
  - input: {apiVersion: acme.cert-manager.io/v1, kind: Order, status: {state: errored, reason: rate limited}}
    healthStatus: {status: Degraded, reason: Errored, message: 'errored: rate limited', terminal: true}

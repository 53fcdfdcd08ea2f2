# Model-labelled, from cert-manager v1.21.1: pkg/controller/certificates/{trigger,readiness,issuing},
# pkg/controller/{certificaterequests,acmeorders} and pkg/issuer. tests/unit/test_lifecycles.py explains the format.

a Certificate is requested:
  - {apply: {apiVersion: cert-manager.io/v1, kind: Certificate, spec: {dnsNames: [a.example.com]}}, expect: Progressing wait}
  - {at: 1s, conditions: {Ready: False DoesNotExist Issuing certificate as Secret does not exist}, expect: Progressing wait}
  - {conditions: {Issuing: True DoesNotExist Issuing certificate as Secret does not exist}, expect: Progressing wait}

a Certificate is issued after a late Issuer or a slow DNS challenge:
  - after: a Certificate is requested
  - {at: 10m, status: {revision: 1}, conditions: {Issuing: null}, expect: Progressing wait}
  - {status: &valid {notAfter: "2030-04-01T00:00:00Z"}, conditions: {Ready: True Ready}, expect: Healthy pass}

with the ServerSideApply feature, success is written as Issuing=False:
  - after: a Certificate is requested
  - at: 1m
    status: {revision: 1}
    conditions: {Issuing: False Issued The certificate has been successfully issued}
    expect: Progressing wait
  - {status: *valid, conditions: {Ready: True Ready}, expect: Healthy pass}

a Certificate gets another name:
  - after: a Certificate is issued after a late Issuer or a slow DNS challenge
  - {apply: {spec: {dnsNames: [b.example.com]}}, expect: Progressing wait}
  - {at: 1s, conditions: {Issuing: True RequestChanged}, expect: Progressing wait}
  - {conditions: {Ready: False RequestChanged}, expect: Progressing wait}
  - {at: 5m, status: {revision: 2}, conditions: {Issuing: null, Ready: True Ready}, expect: Healthy pass}

an issuance fails, and a change of the spec mends it:
  - after: a Certificate is requested
  - at: 1m
    status: {failedIssuanceAttempts: 1}
    conditions: &refused {Issuing: False Failed order is in "invalid" state}
    expect: Degraded wait
  - {at: 3m, expect: Degraded fail, says: order is in "invalid" state}
  - {at: 5m, apply: {spec: {dnsNames: [b.example.com]}}, expect: Progressing wait}
  - {conditions: {Ready: False DoesNotExist}, expect: Progressing wait, says: order is in "invalid" state}
  - {conditions: {Issuing: True DoesNotExist}, expect: Progressing wait}
  - {at: 9m, status: {<<: *valid, revision: 1}, conditions: {Issuing: null, Ready: True Ready}, expect: Healthy pass}

a failed renewal holds no wave:
  - after: a Certificate is issued after a late Issuer or a slow DNS challenge
  - {at: 1440h, conditions: {Issuing: True Renewing}, expect: Progressing pass}
  - {at: 1441h, conditions: *refused, expect: Degraded pass, says: renewal failed}
  - {at: 2200h, expect: Degraded wait, says: expired}

a temporary certificate serves first:
  - after: a Certificate is requested
  - {patch: {metadata: {annotations: {cert-manager.io/issue-temporary-certificate: "true"}}}, expect: Progressing wait}
  - {at: 2s, status: *valid, conditions: {Ready: True Ready}, expect: Progressing wait, says: temporary}

the real certificate replaces the temporary one, and is renewed later:
  - after: a temporary certificate serves first
  - {at: 5m, status: {revision: 1}, conditions: {Issuing: null}, expect: Healthy pass}
  - {at: 1440h, conditions: {Issuing: True Renewing}, expect: Progressing pass}

only the temporary certificate is ever issued:
  - after: a temporary certificate serves first
  - {at: 1m, conditions: *refused, expect: Degraded wait}
  - {at: 3m, expect: Degraded fail, says: order is in "invalid" state}
  # A change that leaves the request as it was starts no new attempt.
  - {apply: {spec: {revisionHistoryLimit: 2}}, expect: Progressing wait}
  - {conditions: {Ready: True Ready}, expect: Progressing wait, says: temporary}

a CA Issuer waits for the Certificate that holds its key:
  - {apply: {apiVersion: cert-manager.io/v1, kind: Issuer, spec: {ca: {secretName: ca}}}, expect: Progressing wait}
  - {at: 1s, conditions: {Ready: False ErrGetKeyPair secrets "ca" not found}, expect: Degraded wait}
  - {at: 10s, conditions: {Ready: True KeyPairVerified Signing CA verified}, expect: Healthy pass}

an ACME ClusterIssuer is refused, and mended:
  - {apply: {apiVersion: cert-manager.io/v1, kind: ClusterIssuer, spec: {acme: {email: a}}}, expect: Progressing wait}
  - {at: 5s, conditions: {Ready: False ErrRegisterACMEAccount invalid contact}, expect: Degraded wait}
  - {at: 2m5s, expect: Degraded fail, says: invalid contact}
  - {apply: {spec: {acme: {email: a@example.com}}}, expect: Progressing wait}
  - {at: 2m9s, conditions: {Ready: True ACMEAccountRegistered}, expect: Healthy pass}
  - {apply: {spec: {acme: {email: b@example.com}}}, expect: Progressing wait}
  - {at: 2m15s, conditions: {Ready: True ACMEAccountRegistered}, expect: Healthy pass}

a CertificateRequest waits for its approval and its issuer:
  - {apply: {apiVersion: cert-manager.io/v1, kind: CertificateRequest}, expect: Progressing wait}
  - {at: 5m, unstamped: {Approved: True cert-manager.io}, expect: Progressing wait}
  - {unstamped: {Ready: False Pending Referenced "Issuer" not found}, expect: Progressing wait, says: not found}

a CertificateRequest is signed:
  - after: a CertificateRequest waits for its approval and its issuer
  - {at: 5m, unstamped: {Ready: True Issued}, expect: Healthy pass}

a CertificateRequest fails for good:
  - after: a CertificateRequest waits for its approval and its issuer
  - {at: 5m, unstamped: {Ready: False Failed the order is invalid}, expect: Degraded fail terminal, says: is invalid}

an Order is fulfilled:
  - {apply: &order {apiVersion: acme.cert-manager.io/v1, kind: Order}, expect: Progressing wait}
  - {at: 2s, status: {state: pending}, expect: Progressing wait}
  - {at: 6m, status: {state: ready}, expect: Progressing wait}
  - {at: 7m, status: {state: valid}, expect: Healthy pass}

an Order is refused:
  - {apply: *order, expect: Progressing wait}
  - {at: 2s, status: {state: errored, reason: rateLimited}, expect: Degraded fail terminal, says: rateLimited}

a Challenge waits for its DNS record:
  - {apply: {apiVersion: acme.cert-manager.io/v1, kind: Challenge}, expect: Progressing wait}
  - {at: 1s, status: {state: pending, processing: true}, expect: Progressing wait}
  - {at: 5s, status: {presented: true, reason: Waiting for DNS-01 challenge propagation}, expect: Progressing wait, says: propagation}

the domain is authorized:
  - after: a Challenge waits for its DNS record
  - {at: 6m, status: {state: valid, reason: Successfully authorized domain}, expect: Healthy pass}

the ACME server refuses the Challenge:
  - after: a Challenge waits for its DNS record
  - {at: 6m, status: {state: invalid, reason: Error accepting authorization}, expect: Degraded fail terminal, says: Error accepting}

# GKE's ManagedCertificate. It stays Provisioning while a domain fails, and Google goes on trying.
version: 1
rules:
  - when: {path: .status.certificateStatus, equals: ProvisioningFailedPermanently}
    status: Degraded
    reason: ProvisioningFailedPermanently
    message: Google has given up on it; create it again
    terminal: true
  - when:
      path: .status.domainStatus[*].status
      in: [FailedNotVisible, FailedCaaChecking, FailedCaaForbidden, FailedRateLimited]
    status: Degraded
    reason: DomainFailed
    message: "{.status.domainStatus[*].domain}: {.status.domainStatus[*].status}"
  - when: {path: .status.certificateStatus, in: [ProvisioningFailed, RenewalFailed]}
    status: Degraded
    reason: "{.status.certificateStatus}"
    message: its status is {.status.certificateStatus}
  - {when: {path: .status.certificateStatus, equals: Active}, status: Healthy, reason: Active}
  - {status: Progressing, reason: Provisioning, message: "waiting for Google to issue it, which needs an Ingress that uses it"}

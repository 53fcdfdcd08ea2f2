tests:
  - input: {apiVersion: networking.gke.io/v1, kind: ManagedCertificate}
    healthStatus: {status: Progressing, reason: Provisioning, message: "waiting for Google to issue it, which needs an Ingress that uses it"}
  - input: {apiVersion: networking.gke.io/v1, kind: ManagedCertificate, status: {certificateStatus: Active}}
    healthStatus: {status: Healthy, reason: Active}
  - input: {apiVersion: networking.gke.io/v1, kind: ManagedCertificate, status: {certificateStatus: Provisioning, domainStatus: [{domain: example.com, status: FailedCaaForbidden}]}}
    healthStatus: {status: Degraded, reason: DomainFailed, terminal: false, message: "example.com: FailedCaaForbidden"}
  - input: {apiVersion: networking.gke.io/v1, kind: ManagedCertificate, status: {certificateStatus: RenewalFailed}}
    healthStatus: {status: Degraded, reason: RenewalFailed, message: "its status is RenewalFailed"}
  - input: {apiVersion: networking.gke.io/v1, kind: ManagedCertificate, status: {certificateStatus: ProvisioningFailedPermanently}}
    healthStatus: {status: Degraded, reason: ProvisioningFailedPermanently, terminal: true, message: "Google has given up on it; create it again"}

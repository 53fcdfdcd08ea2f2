tests:
  - input: {apiVersion: policy.open-cluster-management.io/v1, kind: Policy}
    healthStatus: {status: Progressing, reason: Pending, message: "waiting for it to be evaluated"}
  - input: {apiVersion: policy.open-cluster-management.io/v1, kind: Policy, spec: {disabled: true}}
    healthStatus: {status: Healthy, reason: Disabled, message: "disabled, so it asks nothing of any cluster"}
  - input: {apiVersion: policy.open-cluster-management.io/v1, kind: Policy, status: {placement: [{placement: edge}]}}
    healthStatus: {status: Healthy, reason: NoClusters, message: "its placement selects no cluster"}
  - input: {apiVersion: policy.open-cluster-management.io/v1, kind: Policy, status: {placement: [{placement: edge}], status: [{clustername: east}]}}
    healthStatus: {status: Progressing, reason: Pending, message: "waiting for it to be evaluated"}
  - input: {apiVersion: policy.open-cluster-management.io/v1, kind: Policy, status: {compliant: Pending}}
    healthStatus: {status: Progressing, reason: Pending, message: "compliance is Pending"}
  - input: {apiVersion: policy.open-cluster-management.io/v1, kind: Policy, status: {compliant: NonCompliant, status: [{clustername: east, compliant: NonCompliant}, {clustername: west, compliant: Compliant}]}}
    healthStatus: {status: Degraded, reason: NonCompliant, message: "not compliant: cluster east"}
  - input: {apiVersion: policy.open-cluster-management.io/v1, kind: Policy, status: {compliant: NonCompliant, details: [{compliant: NonCompliant, history: [{message: no quota}]}]}}
    healthStatus: {status: Degraded, reason: NonCompliant, message: "not compliant: no quota"}
  - input: {apiVersion: policy.open-cluster-management.io/v1, kind: ConfigurationPolicy, metadata: {generation: 2}, status: {compliant: Compliant, lastEvaluatedGeneration: 1}}
    healthStatus: {status: Progressing, reason: StaleStatus, message: "waiting for generation 2 to be evaluated"}
  - input: {apiVersion: policy.open-cluster-management.io/v1, kind: ConfigurationPolicy, status: {compliant: NonCompliant, compliancyDetails: [{Compliant: NonCompliant, conditions: [{message: no role}]}]}}
    healthStatus: {status: Degraded, reason: NonCompliant, message: "not compliant: no role"}
  - input: {apiVersion: policy.open-cluster-management.io/v1, kind: CertificatePolicy, status: {compliant: NonCompliant, compliancyDetails: {shop: {nonCompliantCertificates: 1, message: one expires}}}}
    healthStatus: {status: Degraded, reason: NonCompliant, message: "not compliant: one expires"}
  - input: {apiVersion: policy.open-cluster-management.io/v1, kind: CertificatePolicy, status: {compliant: Compliant}}
    healthStatus: {status: Healthy, reason: Compliant}
  - input: {apiVersion: policy.open-cluster-management.io/v1, kind: OperatorPolicy, status: {compliant: Compliant}}
    healthStatus: {status: Progressing, reason: Pending, message: "waiting for it to be evaluated"}
  - input: {apiVersion: policy.open-cluster-management.io/v1, kind: OperatorPolicy, status: {compliant: NonCompliant, conditions: [{type: Compliant, status: "False", reason: NonCompliant, message: no subscription}]}}
    healthStatus: {status: Degraded, reason: NonCompliant, message: "no subscription"}

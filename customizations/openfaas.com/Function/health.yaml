# OpenFaaS's Function: Ready means that its Deployment is written, and Healthy that a replica is up.
version: 1
rules:
  # Not terminal: it is retried, and a missing Secret may yet arrive.
  - when: {path: '.status.conditions[?(@.type=="Stalled")].status', equals: "True"}
    status: Degraded
    reason: Stalled
    message: '{.status.conditions[?(@.type=="Stalled")].message}'
  - when:
      - &ready {path: '.status.conditions[?(@.type=="Ready")].status', equals: "True"}
      - {path: '.status.conditions[?(@.type=="Healthy")].status', equals: "True"}
    status: Healthy
    reason: Ready
  - when:
      - *ready
      - {path: '.status.conditions[?(@.type=="Healthy")].status', equals: "False"}
      - {path: .status.replicas, default: 0, equals: 0}
    status: Suspended
    reason: ScaledToZero
    message: scaled to zero until it is called
    blocking: false
  - {status: Progressing, reason: Pending, message: waiting for a replica}

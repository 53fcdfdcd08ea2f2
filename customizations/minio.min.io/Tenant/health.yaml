# The MinIO Operator's Tenant. The values of currentState read like sentences, but they are the operator's constants.
version: 1
rules:
  - when:
      path: .status.currentState
      in:
        - Another MinIO Tenant already exists in the namespace
        - Different versions across MinIO Pools
        - Pool Decommissioning Not Allowed
        - Statefulset not controlled by operator
        - Tenant credentials are not set properly
    status: Degraded
    reason: Refused
    message: "{.status.currentState}"
  # Every start and restart passes through red and yellow.
  - when: [{path: .status.currentState, equals: Initialized}, {path: .status.healthStatus, in: [red, yellow]}]
    status: Progressing
    reason: DrivesOffline
    message: initialized, but its health is {.status.healthStatus}
  - {when: {path: .status.currentState, equals: Initialized}, status: Healthy, reason: Initialized}
  - when: {path: .status.currentState, default: "", notEquals: ""}
    status: Progressing
    reason: Provisioning
    message: "{.status.currentState}"
  - {status: Progressing, reason: AwaitingStatus, message: waiting for the MinIO Operator to report}

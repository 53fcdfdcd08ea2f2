# The Iamrole of Keiko's iam-manager.
version: 1
rules:
  - when: {path: .status.state, default: "", equals: ""}
    status: Progressing
    reason: AwaitingStatus
    message: waiting for iam-manager to report
  - when:
      path: .status.state
      in: [Error, CreateError, UpdateError, DeleteError, PolicyNotAllowed, RoleNameNotAvailable, RolesMaxLimitReached]
    status: Degraded
    reason: "{.status.state}"
    message: "state is {.status.state}: {.status.errorDescription}"

# Istio's IstioOperator. Its status is a protobuf enum, written by name or by number.
version: 1
rules:
  # istioctl stores what it installed under this annotation, and no controller reports on that.
  - when: {path: ".metadata.annotations['install.istio.io/ignoreReconcile']", equals: true}
    status: Healthy
    reason: Static
  - when: {path: .status.status, in: [HEALTHY, 3]}
    status: Healthy
    reason: Installed
  - when: {path: .status.status, in: [ERROR, 4]}
    status: Degraded
    reason: InstallFailed
    message: "a component could not be installed: {.status.componentStatus.*.error}"
  - when: {path: .status.status, in: [ACTION_REQUIRED, 5]}
    status: Degraded
    reason: ActionRequired
    message: "it needs someone to act: {.status.message}"
  - {status: Progressing, reason: Installing, message: waiting for the Istio operator to install its components}

# Altinity's ClickHouseInstallation and ClickHouseKeeperInstallation. The generic check reads the rest, and `suspend`.
version: 1
rules:
  - when:
      - {path: .status.status, default: "", equals: ""}
      - {path: .spec.suspend, notEquals: true}
    status: Progressing
    reason: AwaitingStatus
    message: waiting for the ClickHouse operator to report
  - when:
      - {path: .status.status, equals: Completed}
      - {path: .spec.stop, in: [true, "yes", "Yes", "on", "On", "1", enabled, Enabled]}
    status: Suspended
    reason: Stopped
    message: stopped, as its spec asks
    blocking: false

# Trident's installer. The generic check reads Installing, Installed, Updating, Failed and Error.
version: 1
rules:
  - when: {path: .status.status, default: "", equals: ""}
    status: Progressing
    reason: AwaitingStatus
    message: waiting for the Trident operator to report
  - when:
      - {path: .spec.uninstall, equals: true}
      - {path: .status.status, in: [Uninstalled, UninstalledAll]}
    status: Suspended
    reason: Uninstalled
    message: uninstalled, as its spec asks
    blocking: false

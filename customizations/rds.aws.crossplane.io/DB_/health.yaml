# The states in which RDS has given up on an instance or a cluster. Crossplane calls them Unavailable, like a reboot.
version: 1
rules:
  - when:
      - &unpaused {path: ".metadata.annotations['crossplane.io/paused']", notEquals: true}
      - path: .status.atProvider.dbInstanceStatus
        in: &failures [cloning-failed, failed, inaccessible-encryption-credentials, incompatible-network,
          incompatible-option-group, incompatible-parameters, incompatible-restore, migration-failed, restore-error,
          storage-full]
    status: Degraded
    reason: DatabaseFailed
    message: RDS reports {.status.atProvider.dbInstanceStatus}
  - when: [*unpaused, {path: .status.atProvider.status, in: *failures}]
    status: Degraded
    reason: DatabaseFailed
    message: RDS reports {.status.atProvider.status}

# NetApp Astra. Operations and vaults report a state, an Application a Ready condition; hooks and schedules report none.
version: 1
rules:
  - when: {path: .spec.enabled, equals: false}
    status: Suspended
    reason: Disabled
    message: disabled in its spec
    blocking: false
  - when: {path: .status.state, in: [Completed, Available, available]}
    status: Healthy
    reason: Ready
  - when:
      - {path: .status.state, equals: Failed}
      - {path: .kind, notEquals: AppVault}
    status: Degraded
    reason: Failed
    message: 'it failed: {.status.conditions[?(@.status=="False")].message}'
    terminal: true
  - when: {path: .status.state, in: [Error, error, Failed, failed]}
    status: Degraded
    reason: Error
    message: "state is {.status.state}: {.status.error}"
  - when:
      - {path: .kind, equals: Application}
      - {path: '.status.conditions[?(@.type=="Ready")].status', equals: "False"}
    status: Degraded
    reason: NotReady
    message: 'not ready: {.status.conditions[?(@.type=="Ready")].message}'
  - when: {path: .status.state, equals: Running}
    status: Progressing
    reason: Running
    message: it is still running
  - when:
      - path: .kind
        in: [Application, AppVault, Backup, BackupInplaceRestore, BackupRestore, ExecHooksRun, ResourceBackup,
             ResticVolumeBackup, ResticVolumeRestore, Snapshot, SnapshotInplaceRestore, SnapshotRestore]
      - {path: .status.state, exists: false}
      - {path: ".status.conditions[*]", exists: false}
    status: Progressing
    reason: AwaitingStatus
    message: waiting for Astra to report

# Rook's Ceph kinds that always report a phase. The generic check reads the phase itself.
version: 1
rules:
  - when:
      - path: .kind
        in: [CephBlockPool, CephBlockPoolRadosNamespace, CephClient, CephFilesystem, CephFilesystemSubVolumeGroup,
             CephNFS, CephObjectRealm, CephObjectStore, CephObjectStoreUser, CephObjectZone, CephObjectZoneGroup]
      - {path: .status.phase, exists: false}
    status: Progressing
    reason: AwaitingStatus
    message: waiting for Rook to report

tests:
  - input: {apiVersion: postgresql.cnpg.io/v1, kind: Database}
    healthStatus: {status: Progressing, reason: Pending, message: waiting for the primary instance to apply it}
  - input: {apiVersion: postgresql.cnpg.io/v1, kind: Database, status: {applied: true}}
    healthStatus: {status: Healthy, reason: Applied, message: applied}
  - input:
      apiVersion: postgresql.cnpg.io/v1
      kind: Database
      metadata: {generation: 2}
      status: {applied: false, observedGeneration: 1, message: no such role}
    healthStatus: {status: Degraded, reason: NotApplied, message: 'cannot be applied: no such role'}
  - input: {apiVersion: postgresql.cnpg.io/v1, kind: Backup}
    healthStatus: {status: Progressing, reason: Running, message: waiting to start}
  - input: {apiVersion: postgresql.cnpg.io/v1, kind: Backup, status: {phase: completed}}
    healthStatus: {status: Healthy, reason: Completed, message: completed}
  - input: {apiVersion: postgresql.cnpg.io/v1, kind: Backup, status: {phase: failed, error: denied}}
    healthStatus: {status: Degraded, reason: Failed, message: 'failed: denied', terminal: true}
  - input: {apiVersion: postgresql.cnpg.io/v1, kind: ImageCatalog}
    healthStatus: {status: Healthy, reason: NoStatus}
  - input: {apiVersion: postgresql.cnpg.io/v1, kind: Backup, status: {phase: invalid backup definition}}
    healthStatus: {status: Degraded, reason: Failed, terminal: false, message: "invalid backup definition"}
  - input: {apiVersion: postgresql.cnpg.io/v1, kind: DatabaseRole, status: {applied: false, message: denied}}
    healthStatus: {status: Degraded, reason: NotApplied, message: 'cannot be applied: denied'}

# Model-labelled, from CloudNativePG v1.30.0: api/v1, internal/controller and internal/management/controller.
# tests/unit/test_lifecycles.py explains the format.

a Cluster is created:
  - {apply: &cluster {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, spec: {instances: 2}}, expect: Progressing wait}
  - {at: 1s, status: {image: "pg:17.5", pgDataImageInfo: {image: "pg:17.5", majorVersion: 17}}, expect: Progressing wait}
  - {at: 2s, status: {phase: Setting up primary}, unstamped: &unready {Ready: False ClusterIsNotReady}, expect: Progressing wait}
  - {at: 3m, status: {phase: Waiting for the instances to become active}, expect: Progressing wait}
  - {at: 4m, status: {phase: Creating a new replica, readyInstances: 1}, expect: Progressing wait}
  - at: 9m
    status: &healthy {phase: Cluster in healthy state, phaseReason: null, readyInstances: 2}
    unstamped: &ready {Ready: True ClusterIsReady}
    expect: Healthy pass

a Cluster gets another instance:
  - after: a Cluster is created
  - {apply: {spec: {instances: 3}}, expect: Progressing wait}
  - {at: 1s, status: {phase: Creating a new replica}, unstamped: *unready, expect: Progressing wait}
  - {at: 6m, status: {<<: *healthy, readyInstances: 3}, unstamped: *ready, expect: Healthy pass}

a change of its resources restarts the instances:
  - after: a Cluster is created
  - {apply: {spec: {resources: {requests: {memory: 2Gi}}}}, expect: Healthy wait}
  - {at: 1s, status: {phase: Upgrading cluster}, unstamped: *unready, expect: Progressing wait}
  - {at: 3m, status: {phase: Waiting for user action}, expect: Suspended wait}
  - {at: 9m, status: {phase: Switchover in progress}, expect: Progressing wait}
  - {at: 12m, status: *healthy, unstamped: *ready, expect: Healthy pass}

a major upgrade names its image before the phase changes:
  - after: a Cluster is created
  - {apply: {spec: {imageName: "pg:18.0"}}, expect: Progressing wait}
  - {at: 1s, status: {image: "pg:18.0"}, expect: Progressing wait}
  - {at: 2s, status: {phase: Upgrading Postgres major version}, unstamped: *unready, expect: Progressing wait}
  - {at: 20m, status: {<<: *healthy, pgDataImageInfo: {image: "pg:18.0", majorVersion: 18}}, unstamped: *ready, expect: Healthy pass}

a major upgrade through a catalog fails until the catalog has the version:
  - after: a Cluster is created
  - {apply: {spec: {imageCatalogRef: {name: pg, major: 18}}}, expect: Progressing wait}
  - at: 1s
    status: {phase: Cluster has incomplete or invalid image catalog, phaseReason: selected major version is not available}
    expect: Degraded wait
  - {at: 121s, expect: Degraded fail, says: major version is not available}
  - {at: 5m, status: {image: "pg:18.0", phase: Upgrading Postgres major version}, expect: Progressing wait}
  - {at: 20m, status: {<<: *healthy, pgDataImageInfo: {image: "pg:18.0", majorVersion: 18}}, expect: Healthy pass}

a plugin comes late:
  - {apply: *cluster, expect: Progressing wait}
  - {at: 1s, status: {phase: Cluster cannot proceed to reconciliation due to an unknown plugin being required}, expect: Degraded wait}
  - {at: 70s, status: {phase: Setting up primary}, expect: Progressing wait}
  - {at: 8m, status: *healthy, expect: Healthy pass}

no pod is active for a minute:
  - after: a Cluster is created
  - status: &lost {phase: Cluster is unrecoverable and needs manual intervention, phaseReason: No pods are active, readyInstances: 0}
    expect: Degraded wait
  - {at: 1m, status: *healthy, expect: Healthy pass}

a Cluster that has failed cannot hibernate:
  - after: a Cluster is created
  - {status: *lost, expect: Degraded wait}
  - {patch: &hibernate {metadata: {annotations: {cnpg.io/hibernation: "on"}}}, expect: Degraded wait}
  - {at: 2m, expect: Degraded fail, says: No pods are active}

a Cluster hibernates and wakes:
  - after: a Cluster is created
  - {apply: *hibernate, expect: Progressing wait}
  - {at: 1s, unstamped: {cnpg.io/hibernation: False DeletingPods}, expect: Progressing wait}
  - {at: 3m, status: {readyInstances: null}, unstamped: {cnpg.io/hibernation: True Hibernated}, expect: Suspended pass}
  - {apply: {metadata: {annotations: {cnpg.io/hibernation: "off"}}}, expect: Progressing wait}
  - {at: 7m, status: *healthy, unstamped: {cnpg.io/hibernation: null}, expect: Healthy pass}

a role, a tablespace and archiving fail while the database serves:
  - after: a Cluster is created
  - {unstamped: {ContinuousArchiving: False ContinuousArchivingFailing exit status 4}, expect: Degraded pass, says: exit status 4}
  - patch: {spec: {managed: {roles: [{name: app}]}}}
    status: {managedRolesStatus: {cannotReconcile: {app: [role "poets" does not exist]}}}
    expect: Degraded pass
    says: role "poets" does not exist
  - {status: {tablespacesStatus: [{name: fast, state: pending, error: no such owner}]}, expect: Degraded pass, says: no such owner}

a Pooler waits for its Cluster, and is scaled, paused and resumed:
  - {apply: &pooler {apiVersion: postgresql.cnpg.io/v1, kind: Pooler, spec: {instances: 2}}, expect: Progressing wait}
  - {at: 1s, status: {phase: inactive, phaseReason: Cluster "db" not found}, expect: Progressing wait, says: not found}
  - {at: 3m, status: {phase: active, phaseReason: null}, expect: Progressing wait}
  - {at: 181s, status: {instances: 2}, expect: Healthy pass}
  - {apply: {spec: {instances: 3}}, expect: Progressing wait}
  - {status: {instances: 3}, expect: Healthy pass}
  - {patch: {spec: {pgbouncer: {paused: true}}}, status: {phase: paused}, expect: Suspended pass}
  - {apply: {spec: {pgbouncer: {paused: false}}}, expect: Progressing wait}
  - {status: {phase: active}, expect: Healthy pass}

a Pooler has no image in its catalog:
  - {apply: *pooler, expect: Progressing wait}
  - {status: {phase: failed, phaseReason: no such key}, expect: Degraded wait}
  - {at: 2m, expect: Degraded fail, says: no such key}
  - {at: 3m, status: {phase: active, phaseReason: null, instances: 2}, expect: Healthy pass}

a ScheduledBackup is invalid, mended and suspended:
  - {apply: {apiVersion: postgresql.cnpg.io/v1, kind: ScheduledBackup}, expect: Progressing wait}
  - {status: {error: invalid schedule}, expect: Degraded wait}
  - {at: 2m, expect: Degraded fail, says: invalid schedule}
  - {apply: {spec: {schedule: 0 0 0 * * *}}, expect: Degraded wait}
  - {status: {error: null, lastCheckTime: $now}, expect: Healthy pass}
  - {apply: {spec: {suspend: true}}, expect: Suspended pass}

a Backup waits for its Cluster and runs:
  - {apply: {apiVersion: postgresql.cnpg.io/v1, kind: Backup}, expect: Progressing wait}
  - {at: 1s, status: {phase: pending}, expect: Progressing wait}
  - {at: 5m, status: {phase: started}, expect: Progressing wait}
  - {status: {phase: running}, expect: Progressing wait}

a Backup completes:
  - after: a Backup waits for its Cluster and runs
  - {at: 30m, status: {phase: completed}, expect: Healthy pass}

a Backup fails:
  - after: a Backup waits for its Cluster and runs
  - {status: {phase: failed, error: exit status 4}, expect: Degraded fail terminal, says: exit status 4}

a Database waits for its Cluster, fails in an update, and is mended:
  - {apply: &database {apiVersion: postgresql.cnpg.io/v1, kind: Database}, expect: Progressing wait}
  - {at: 8m, status: &applied {applied: true, message: null, observedGeneration: $generation}, expect: Healthy pass}
  - {apply: {spec: {owner: poets}}, expect: Progressing wait}
  - {status: {applied: false, message: role "poets" does not exist}, expect: Degraded wait}
  - {at: 10m, expect: Degraded fail, says: role "poets" does not exist}
  - {at: 12m, status: *applied, expect: Healthy pass}

a Database of a replica cluster holds no wave:
  - {apply: *database, expect: Progressing wait}
  - {at: 1s, status: {message: waiting for the cluster to become primary}, expect: Progressing pass}

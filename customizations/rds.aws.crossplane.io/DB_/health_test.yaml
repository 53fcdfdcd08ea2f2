tests:
  - input: {apiVersion: rds.aws.crossplane.io/v1alpha1, kind: DBInstance, status: {atProvider: {dbInstanceStatus: incompatible-parameters}, conditions: [{type: Ready, status: "False", reason: Unavailable}]}}
    healthStatus: {status: Degraded, reason: DatabaseFailed, message: "RDS reports incompatible-parameters"}
  - input: {apiVersion: rds.aws.crossplane.io/v1alpha1, kind: DBCluster, status: {atProvider: {status: migration-failed}}}
    healthStatus: {status: Degraded, reason: DatabaseFailed, message: "RDS reports migration-failed"}
  - input: {apiVersion: rds.aws.crossplane.io/v1alpha1, kind: DBInstance, status: {atProvider: {dbInstanceStatus: rebooting}, conditions: [{type: Ready, status: "False", reason: Unavailable}]}}
    healthStatus: {status: Progressing, reason: NotReady, message: "waiting to be Ready: Unavailable"}
  - input: {apiVersion: rds.aws.crossplane.io/v1alpha1, kind: DBInstance, metadata: {annotations: {crossplane.io/paused: "true"}}, status: {atProvider: {dbInstanceStatus: failed}}}
    healthStatus: {status: Suspended, reason: Paused, message: "paused by the annotation crossplane.io/paused"}

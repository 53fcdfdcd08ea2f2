tests:
  - input: {apiVersion: db.atlasgo.io/v1alpha1, kind: AtlasSchema}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for the Atlas operator to report"}
  - input: {apiVersion: db.atlasgo.io/v1alpha1, kind: AtlasSchema, status: {conditions: [{type: Ready, status: "True"}]}}
    healthStatus: {status: Healthy, reason: Applied}
  - input: {apiVersion: db.atlasgo.io/v1alpha1, kind: AtlasSchema, status: {conditions: [{type: Ready, status: "False", reason: ApprovalPending, message: see the plan}]}}
    healthStatus: {status: Progressing, reason: ApprovalPending, message: "not applied: see the plan"}
  - input: {apiVersion: db.atlasgo.io/v1alpha1, kind: AtlasMigration, status: {conditions: [{type: Ready, status: "False", reason: Migrating, message: no such table}]}}
    healthStatus: {status: Degraded, reason: Migrating, message: "not applied: no such table"}

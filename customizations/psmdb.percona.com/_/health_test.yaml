tests:
  - input: {apiVersion: psmdb.percona.com/v1, kind: PerconaServerMongoDB}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for the operator to report"}
  - input: {apiVersion: psmdb.percona.com/v1, kind: PerconaServerMongoDB, status: {state: initializing}}
    healthStatus: {status: Progressing, reason: NotReady, message: "state is initializing"}
  - input: {apiVersion: psmdb.percona.com/v1, kind: PerconaServerMongoDB, status: {state: ready}}
    healthStatus: {status: Healthy, reason: Ready}
  - input: {apiVersion: psmdb.percona.com/v1, kind: PerconaServerMongoDB, spec: {pause: true}, status: {state: paused}}
    healthStatus: {status: Suspended, reason: Paused, message: "paused"}
  - input: {apiVersion: psmdb.percona.com/v1, kind: PerconaServerMongoDB, status: {state: error, message: no primary}}
    healthStatus: {status: Degraded, reason: Error, terminal: false, message: "state is error: no primary"}
  - input: {apiVersion: psmdb.percona.com/v1, kind: PerconaServerMongoDB, status: {state: sleepy}}
    healthStatus: {status: Unknown, reason: UnknownState, message: "state is \"sleepy\""}
  - input: {apiVersion: psmdb.percona.com/v1, kind: PerconaServerMongoDBBackup, status: {state: running}}
    healthStatus: {status: Progressing, reason: NotReady, message: "state is running"}
  - input: {apiVersion: psmdb.percona.com/v1, kind: PerconaServerMongoDBRestore, status: {state: error, error: no backup}}
    healthStatus: {status: Degraded, reason: Failed, terminal: true, message: "state is error: no backup"}

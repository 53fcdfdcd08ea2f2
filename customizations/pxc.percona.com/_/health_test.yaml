tests:
  - input: {apiVersion: pxc.percona.com/v1, kind: PerconaXtraDBCluster}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "it has no state yet"}
  - input: {apiVersion: pxc.percona.com/v1, kind: PerconaXtraDBCluster, spec: {pause: true}, status: {state: stopping}}
    healthStatus: {status: Progressing, reason: Stopping, message: "its pods are stopping"}
  - input: {apiVersion: pxc.percona.com/v1, kind: PerconaXtraDBCluster, status: {state: unknown}}
    healthStatus: {status: Unknown, reason: UnknownState, message: "the operator reports the state \"unknown\""}
  - input: {apiVersion: pxc.percona.com/v1, kind: PerconaXtraDBCluster, status: {state: error, message: [no quorum]}}
    healthStatus: {status: Degraded, reason: Error, terminal: false, message: "the cluster is in error: no quorum"}
  - input: {apiVersion: pxc.percona.com/v1, kind: PerconaXtraDBCluster, status: {state: ready}}
    healthStatus: {status: Healthy, reason: Ready, message: "state is ready"}
  - input: {apiVersion: pxc.percona.com/v1, kind: PerconaXtraDBClusterBackup, status: {state: Running}}
    healthStatus: {status: Progressing, reason: Running, message: "state is Running"}
  - input: {apiVersion: pxc.percona.com/v1, kind: PerconaXtraDBClusterRestore, status: {state: Failed, comments: no backup}}
    healthStatus: {status: Degraded, reason: Failed, terminal: true, message: "it failed: no backup"}

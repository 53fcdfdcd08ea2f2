tests:
  - input: {apiVersion: astra.netapp.io/v1, kind: Backup}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for Astra to report"}
  - input: {apiVersion: astra.netapp.io/v1, kind: Backup, status: {state: Running}}
    healthStatus: {status: Progressing, reason: Running, message: "it is still running"}
  - input: {apiVersion: astra.netapp.io/v1, kind: Backup, status: {state: Completed, conditions: [{type: OnFailureHooksRun, status: Unknown}]}}
    healthStatus: {status: Healthy, reason: Ready}
  - input: {apiVersion: astra.netapp.io/v1, kind: Backup, status: {state: Failed, conditions: [{type: Completed, status: "False", message: timed out}]}}
    healthStatus: {status: Degraded, reason: Failed, terminal: true, message: "it failed: timed out"}
  - input: {apiVersion: astra.netapp.io/v1, kind: AppVault, status: {state: failed, error: no bucket}}
    healthStatus: {status: Degraded, reason: Error, terminal: false, message: "state is failed: no bucket"}
  - input: {apiVersion: astra.netapp.io/v1, kind: Application, status: {conditions: [{type: Ready, status: "False", reason: Ready, message: no namespace}]}}
    healthStatus: {status: Degraded, reason: NotReady, message: "not ready: no namespace"}
  - input: {apiVersion: astra.netapp.io/v1, kind: ExecHook}
    healthStatus: {status: Healthy, reason: NoStatus}
  - input: {apiVersion: astra.netapp.io/v1, kind: Schedule, spec: {enabled: false}}
    healthStatus: {status: Suspended, reason: Disabled, blocking: false, message: "disabled in its spec"}

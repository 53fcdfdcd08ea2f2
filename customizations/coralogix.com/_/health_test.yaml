tests:
  - input: {apiVersion: coralogix.com/v1alpha1, kind: RuleGroup}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for the Coralogix operator to report"}
  - input: {apiVersion: coralogix.com/v1alpha1, kind: RuleGroup, status: {conditions: [{type: RemoteSynced, status: "True", reason: RemoteSyncedSuccessfully, message: done}]}}
    healthStatus: {status: Healthy, reason: RemoteSyncedSuccessfully, message: "RemoteSynced=True: done"}
  - input: {apiVersion: coralogix.com/v1alpha1, kind: RuleGroup, status: {conditions: [{type: RemoteSynced, status: "False", reason: RemoteUpdateFailed, message: refused}]}}
    healthStatus: {status: Degraded, reason: RemoteUpdateFailed, message: "not synced to Coralogix: refused"}

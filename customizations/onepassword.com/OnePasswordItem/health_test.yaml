tests:
  - input: {apiVersion: onepassword.com/v1, kind: OnePasswordItem}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for the operator to write the Secret"}
  - input: {apiVersion: onepassword.com/v1, kind: OnePasswordItem, status: {conditions: [{type: Ready, status: "True"}]}}
    healthStatus: {status: Healthy, reason: Ready}
  - input: {apiVersion: onepassword.com/v1, kind: OnePasswordItem, status: {conditions: [{type: Ready, status: "False", message: no such vault}]}}
    healthStatus: {status: Degraded, reason: SyncFailed, message: "cannot write the Secret: no such vault"}

tests:
  - input: {apiVersion: openfaas.com/v1, kind: Function}
    healthStatus: {status: Progressing, reason: Pending, message: "waiting for a replica"}
  - input: {apiVersion: openfaas.com/v1, kind: Function, status: {conditions: [{type: Stalled, status: "True", reason: SecretMissing, message: no Secret}]}}
    healthStatus: {status: Degraded, reason: Stalled, terminal: false, message: "no Secret"}
  - input: {apiVersion: openfaas.com/v1, kind: Function, status: {replicas: 1, conditions: [{type: Ready, status: "True"}, {type: Healthy, status: "False"}]}}
    healthStatus: {status: Progressing, reason: Pending, message: "waiting for a replica"}
  - input: {apiVersion: openfaas.com/v1, kind: Function, status: {conditions: [{type: Ready, status: "True"}, {type: Healthy, status: "False"}]}}
    healthStatus: {status: Suspended, reason: ScaledToZero, blocking: false, message: "scaled to zero until it is called"}
  - input: {apiVersion: openfaas.com/v1, kind: Function, status: {replicas: 1, conditions: [{type: Ready, status: "True"}, {type: Healthy, status: "True"}]}}
    healthStatus: {status: Healthy, reason: Ready}

tests:
  - input: {apiVersion: camel.apache.org/v1, kind: Integration}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for Camel K to report"}
  - input: {apiVersion: camel.apache.org/v1, kind: Integration, status: {phase: Building Kit}}
    healthStatus: {status: Progressing, reason: NotReady, message: "phase is Building Kit"}
  - input: {apiVersion: camel.apache.org/v1, kind: Integration, status: {phase: Running, conditions: [{type: Ready, status: "False", message: 0 of 1 ready}]}}
    healthStatus: {status: Progressing, reason: NotReady, message: "phase is Running: 0 of 1 ready"}
  - input: {apiVersion: camel.apache.org/v1, kind: Integration, status: {phase: Running, conditions: [{type: CronJobAvailable, status: "False"}, {type: Ready, status: "True"}]}}
    healthStatus: {status: Healthy, reason: Running}
  - input: {apiVersion: camel.apache.org/v1, kind: Integration, status: {phase: Running, conditions: [{type: Ready, status: "False", reason: Error, message: crashed}]}}
    healthStatus: {status: Degraded, reason: Error, message: "phase is Running: crashed"}
  - input: {apiVersion: camel.apache.org/v1, kind: Integration, status: {phase: Error, conditions: [{type: Ready, status: "False", message: no kit}]}}
    healthStatus: {status: Degraded, reason: Error, message: "phase is Error: no kit"}

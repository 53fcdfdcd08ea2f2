tests:
  - input: {apiVersion: machine.openshift.io/v1beta1, kind: Machine}
    healthStatus: {status: Progressing, reason: Pending, message: its phase is Pending}
  - input: {apiVersion: machine.openshift.io/v1beta1, kind: Machine, status: {phase: Provisioned}}
    healthStatus: {status: Progressing, reason: Provisioned, message: its phase is Provisioned}
  - input: {apiVersion: machine.openshift.io/v1beta1, kind: Machine, status: {phase: Running}}
    healthStatus: {status: Healthy, reason: Running, message: its phase is Running}
  - input:
      apiVersion: machine.openshift.io/v1beta1
      kind: Machine
      status: {phase: Failed, errorMessage: no such image}
    healthStatus: {status: Degraded, reason: Failed, message: 'failed: no such image', terminal: true}
  - input:
      apiVersion: machine.openshift.io/v1beta1
      kind: MachineSet
      spec: {replicas: 2}
      status: {availableReplicas: 1}
    healthStatus: {status: Progressing, reason: Scaling, message: 1 of 2 machines available}
  - input: {apiVersion: machine.openshift.io/v1beta1, kind: MachineSet, status: {availableReplicas: 1}}
    healthStatus: {status: Healthy, reason: Available, message: 1 of 1 machines available}

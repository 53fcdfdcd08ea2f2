tests:
  - input: {apiVersion: kubevirt.io/v1, kind: VirtualMachineInstance}
    healthStatus: {status: Progressing, reason: NotReady, message: "phase is not set"}
  - input: {apiVersion: kubevirt.io/v1, kind: VirtualMachineInstance, status: {phase: Running, conditions: [{type: Ready, status: "True"}, {type: LiveMigratable, status: "False"}]}}
    healthStatus: {status: Healthy, reason: Running, message: "running"}
  - input: {apiVersion: kubevirt.io/v1, kind: VirtualMachineInstance, status: {phase: Running, conditions: [{type: Ready, status: "False", message: probe pending}]}}
    healthStatus: {status: Progressing, reason: NotReady, message: "phase is Running: probe pending"}
  - input: {apiVersion: kubevirt.io/v1, kind: VirtualMachineInstance, status: {phase: Scheduling, conditions: [{type: Synchronized, status: "False", reason: ErrImagePull, message: no such disk}]}}
    healthStatus: {status: Degraded, reason: ErrImagePull, message: "phase is Scheduling: no such disk"}
  - input: {apiVersion: kubevirt.io/v1, kind: VirtualMachineInstance, spec: {startStrategy: Paused}, status: {phase: Running, conditions: [{type: Paused, status: "True"}]}}
    healthStatus: {status: Suspended, reason: Paused, blocking: false, message: "it is paused"}
  - input: {apiVersion: kubevirt.io/v1, kind: VirtualMachineInstance, status: {phase: Failed}}
    healthStatus: {status: Degraded, reason: Failed, terminal: true, message: "phase is Failed"}
  - input: {apiVersion: kubevirt.io/v1, kind: VirtualMachineInstance, status: {phase: Succeeded}}
    healthStatus: {status: Suspended, reason: Stopped, blocking: false, message: "its guest has shut down"}
  - input: {apiVersion: kubevirt.io/v1, kind: VirtualMachineInstance, status: {phase: Unknown}}
    healthStatus: {status: Unknown, reason: StateUnknown, message: "phase is Unknown"}

tests:
  - input: {apiVersion: kubevirt.io/v1, kind: VirtualMachine, spec: {runStrategy: Always}}
    healthStatus: {status: Progressing, reason: NotReady, message: "it is not ready"}
  - input: {apiVersion: kubevirt.io/v1, kind: VirtualMachine, status: {printableStatus: Running, ready: true}}
    healthStatus: {status: Healthy, reason: Running, message: "running"}
  - input: {apiVersion: kubevirt.io/v1, kind: VirtualMachine, metadata: {generation: 3}, status: {ready: true, observedGeneration: 1, desiredGeneration: 3, conditions: [{type: RestartRequired, status: "True"}]}}
    healthStatus: {status: Healthy, reason: Running, message: "running; a change waits for its next restart"}
  - input: {apiVersion: kubevirt.io/v1, kind: VirtualMachine, metadata: {generation: 3}, status: {ready: true, desiredGeneration: 2}}
    healthStatus: {status: Progressing, reason: StaleStatus, message: "waiting for KubeVirt to observe generation 3"}
  - input: {apiVersion: kubevirt.io/v1, kind: VirtualMachine, spec: {runStrategy: Halted}, status: {printableStatus: Stopped}}
    healthStatus: {status: Suspended, reason: Stopped, blocking: false, message: "stopped, as its spec allows"}
  - input: {apiVersion: kubevirt.io/v1, kind: VirtualMachine, spec: {runStrategy: Halted}, status: {printableStatus: Running, created: true, ready: true}}
    healthStatus: {status: Progressing, reason: Stopping, message: "waiting for it to stop"}
  - input: {apiVersion: kubevirt.io/v1, kind: VirtualMachine, spec: {runStrategy: Always}, status: {printableStatus: Stopped}}
    healthStatus: {status: Progressing, reason: Stopped, message: "it is Stopped"}
  - input: {apiVersion: kubevirt.io/v1, kind: VirtualMachine, spec: {runStrategy: RerunOnFailure}, status: {printableStatus: Stopped}}
    healthStatus: {status: Progressing, reason: Stopped, message: "it is Stopped"}
  - input: {apiVersion: kubevirt.io/v1, kind: VirtualMachine, status: {printableStatus: ErrorUnschedulable, conditions: [{type: PodScheduled, status: "False", message: no node fits}]}}
    healthStatus: {status: Progressing, reason: ErrorUnschedulable, message: "it is ErrorUnschedulable: no node fits"}
  - input: {apiVersion: kubevirt.io/v1, kind: VirtualMachine, status: {printableStatus: ErrorPvcNotFound}}
    healthStatus: {status: Degraded, reason: ErrorPvcNotFound, message: "it is ErrorPvcNotFound"}
  - input: {apiVersion: kubevirt.io/v1, kind: VirtualMachine, status: {conditions: [{type: Failure, status: "True", message: over quota}]}}
    healthStatus: {status: Degraded, reason: Failure, message: "over quota"}
  - input: {apiVersion: kubevirt.io/v1, kind: VirtualMachine, status: {printableStatus: Paused, ready: true}}
    healthStatus: {status: Suspended, reason: Paused, message: "it is paused"}
  - input: {apiVersion: kubevirt.io/v1, kind: VirtualMachine, status: {printableStatus: Unknown}}
    healthStatus: {status: Unknown, reason: StateUnknown, message: "KubeVirt cannot tell its state"}
  - input: {apiVersion: kubevirt.io/v1, kind: VirtualMachine, spec: {runStrategy: Manual}, status: {printableStatus: Stopping, created: true, ready: true}}
    healthStatus: {status: Progressing, reason: Stopping, message: "waiting for it to stop"}

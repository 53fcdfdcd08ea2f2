tests:
  - input: {apiVersion: cdi.kubevirt.io/v1beta1, kind: DataVolume}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for CDI to report"}
  - input: {apiVersion: cdi.kubevirt.io/v1beta1, kind: DataVolume, status: {phase: Succeeded}}
    healthStatus: {status: Healthy, reason: Succeeded, message: "phase is Succeeded"}
  - input: {apiVersion: cdi.kubevirt.io/v1beta1, kind: DataVolume, status: {phase: CloneInProgress, progress: 40%}}
    healthStatus: {status: Progressing, reason: CloneInProgress, blocking: true, message: "phase is CloneInProgress, at 40%"}
  - input: {apiVersion: cdi.kubevirt.io/v1beta1, kind: DataVolume, status: {phase: ImportInProgress, conditions: [{type: Running, status: "False", reason: Error, message: no such image}]}}
    healthStatus: {status: Degraded, reason: Error, message: "no such image"}
  - input: {apiVersion: cdi.kubevirt.io/v1beta1, kind: DataVolume, status: {phase: Failed}}
    healthStatus: {status: Degraded, reason: Failed, message: "phase is Failed"}
  - input: {apiVersion: cdi.kubevirt.io/v1beta1, kind: DataVolume, status: {phase: Paused}}
    healthStatus: {status: Suspended, reason: Paused, message: "phase is Paused"}
  - input: {apiVersion: cdi.kubevirt.io/v1beta1, kind: DataVolume, status: {phase: PendingPopulation}}
    healthStatus: {status: Progressing, reason: PendingPopulation, blocking: false, message: "waiting for its first consumer"}

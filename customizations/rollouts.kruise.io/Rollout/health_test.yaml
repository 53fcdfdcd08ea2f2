tests:
  - input: {apiVersion: rollouts.kruise.io/v1beta1, kind: Rollout}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for Kruise Rollouts to report"}
  - input: {apiVersion: rollouts.kruise.io/v1beta1, kind: Rollout, status: {phase: Initial, message: no workload}}
    healthStatus: {status: Progressing, reason: Initial, message: "no workload"}
  - input: {apiVersion: rollouts.kruise.io/v1beta1, kind: Rollout, status: {phase: Healthy, message: done}}
    healthStatus: {status: Healthy, reason: Completed, message: "done"}
  - input: {apiVersion: rollouts.kruise.io/v1beta1, kind: Rollout, status: {phase: Healthy, message: cancelled, conditions: [{type: Succeeded, status: "False"}]}}
    healthStatus: {status: Degraded, reason: RolledBack, message: "its last release did not succeed: cancelled"}
  - input: {apiVersion: rollouts.kruise.io/v1beta1, kind: Rollout, status: {phase: Progressing, message: confirm step 1, blueGreenStatus: {currentStepState: StepPaused}}}
    healthStatus: {status: Suspended, reason: Paused, blocking: true, message: "confirm step 1"}
  - input: {apiVersion: rollouts.kruise.io/v1beta1, kind: Rollout, spec: {strategy: {canary: {steps: [{pause: {duration: 60}}]}}}, status: {phase: Progressing, canaryStatus: {currentStepIndex: 1, currentStepState: StepPaused}}}
    healthStatus: {status: Progressing, reason: Progressing, message: "phase is Progressing"}
  - input: {apiVersion: rollouts.kruise.io/v1beta1, kind: Rollout, spec: {disabled: true}, status: {phase: Disabled}}
    healthStatus: {status: Suspended, reason: Disabled, blocking: false, message: "disabled in its spec"}
  - input: {apiVersion: rollouts.kruise.io/v1beta1, kind: Rollout, status: {phase: Disabled}}
    healthStatus: {status: Degraded, reason: Disabled, message: "disabled, although its spec does not ask for that"}

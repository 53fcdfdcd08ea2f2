tests:
  - input: {apiVersion: argoproj.io/v1alpha1, kind: Rollout}
    healthStatus: {status: Progressing, reason: RollingOut, message: '0 of 1 replicas updated, 0 available'}
  - input:
      apiVersion: argoproj.io/v1alpha1
      kind: Rollout
      status: {phase: Healthy, updatedReplicas: 1, availableReplicas: 1}
    healthStatus: {status: Healthy, reason: RolledOut, message: '1 of 1 replicas updated, 1 available'}
  - input:
      apiVersion: argoproj.io/v1alpha1
      kind: Rollout
      metadata: {generation: 2}
      status: {phase: Healthy, observedGeneration: '1'}
    healthStatus:
      status: Progressing
      reason: StaleStatus
      message: waiting for its controller to observe generation 2; the status describes 1
  - input:
      apiVersion: argoproj.io/v1alpha1
      kind: Rollout
      metadata: {annotations: {rollout.argoproj.io/workload-generation: '2'}}
      spec: {workloadRef: {name: web}}
      status: {phase: Healthy, workloadObservedGeneration: '1'}
    healthStatus:
      status: Progressing
      reason: StaleStatus
      message: waiting for Argo Rollouts to observe workload generation 2
  - input: {apiVersion: argoproj.io/v1alpha1, kind: Rollout, spec: {paused: true}}
    healthStatus: {status: Suspended, reason: Paused, message: paused by spec.paused}
  - input:
      apiVersion: argoproj.io/v1alpha1
      kind: Rollout
      spec: {strategy: {canary: {steps: [{setWeight: 10}, {pause: {}}]}}}
      status: {phase: Paused, currentStepIndex: 1, pauseConditions: [{reason: CanaryPauseStep}]}
    healthStatus:
      status: Suspended
      reason: AwaitingPromotion
      message: 'paused at step 2 of 2: CanaryPauseStep'
      blocking: true
  - input:
      apiVersion: argoproj.io/v1alpha1
      kind: Rollout
      spec: {paused: true}
      status: {abort: true, message: analysis failed}
    healthStatus: {status: Degraded, reason: Aborted, message: 'aborted: analysis failed', terminal: true}
  - input: {apiVersion: argoproj.io/v1alpha1, kind: Rollout, spec: {workloadRef: {name: web}}, status: {abort: true}}
    healthStatus: {status: Degraded, reason: Aborted, message: aborted, terminal: false}
  - input:
      apiVersion: argoproj.io/v1alpha1
      kind: Rollout
      status: {conditions: [{type: InvalidSpec, status: 'True', message: no Service web}]}
    healthStatus: {status: Degraded, reason: InvalidSpec, message: 'invalid: no Service web', terminal: false}
  - input:
      apiVersion: argoproj.io/v1alpha1
      kind: Rollout
      status: {conditions: [{type: Progressing, status: 'False', reason: ProgressDeadlineExceeded, message: timed out}]}
    healthStatus: {status: Degraded, reason: ProgressDeadlineExceeded, message: 'past its progress deadline: timed out'}
  - input: {apiVersion: argoproj.io/v1alpha1, kind: Rollout, status: {phase: Degraded, message: no quota}}
    healthStatus: {status: Degraded, reason: Degraded, message: 'degraded: no quota'}
  - input:
      apiVersion: argoproj.io/v1alpha1
      kind: Rollout
      status: {currentPodHash: b, stableRS: b, replicas: 1, updatedReplicas: 1, availableReplicas: 1}
    healthStatus: {status: Healthy, reason: RolledOut, message: '1 of 1 replicas updated, 1 available'}
  - input:
      apiVersion: argoproj.io/v1alpha1
      kind: Rollout
      spec: {strategy: {blueGreen: {}}}
      status: {currentPodHash: b, blueGreen: {activeSelector: a}, updatedReplicas: 1, availableReplicas: 1}
    healthStatus: {status: Progressing, reason: RollingOut, message: '1 of 1 replicas updated, 1 available'}

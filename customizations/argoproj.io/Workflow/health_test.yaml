tests:
  - input: {apiVersion: argoproj.io/v1alpha1, kind: Workflow}
    healthStatus: {status: Progressing, reason: Pending, message: waiting to start}
  - input: {apiVersion: argoproj.io/v1alpha1, kind: Workflow, status: {phase: Running, progress: 1/3}}
    healthStatus: {status: Progressing, reason: Running, message: 'running, 1/3 steps done'}
  - input: {apiVersion: argoproj.io/v1alpha1, kind: Workflow, status: {phase: Succeeded}}
    healthStatus: {status: Healthy, reason: Succeeded, message: succeeded}
  - input: {apiVersion: argoproj.io/v1alpha1, kind: Workflow, status: {phase: Failed, message: exit code 1}}
    healthStatus: {status: Degraded, reason: Failed, message: 'failed: exit code 1', terminal: true}
  - input: {apiVersion: argoproj.io/v1alpha1, kind: Workflow, spec: {suspend: true}, status: {phase: Running}}
    healthStatus: {status: Suspended, reason: Suspended, message: suspended by spec.suspend}

tests:
  - input: {apiVersion: argoproj.io/v1alpha1, kind: Experiment}
    healthStatus: {status: Progressing, reason: Pending, message: its phase is Pending}
  - input: {apiVersion: argoproj.io/v1alpha1, kind: Experiment, status: {phase: Successful}}
    healthStatus: {status: Healthy, reason: Successful, message: its phase is Successful}
  - input: {apiVersion: argoproj.io/v1alpha1, kind: Experiment, status: {phase: Error, message: no template}}
    healthStatus: {status: Degraded, reason: Error, message: 'its phase is Error: no template', terminal: true}
  - input: {apiVersion: argoproj.io/v1alpha1, kind: Experiment, status: {phase: Inconclusive}}
    healthStatus: {status: Unknown, reason: Inconclusive, message: its phase is Inconclusive}

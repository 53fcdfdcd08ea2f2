tests:
  - input: {apiVersion: argoproj.io/v1alpha1, kind: AnalysisRun}
    healthStatus: {status: Progressing, reason: Pending, message: its phase is Pending}
  - input: {apiVersion: argoproj.io/v1alpha1, kind: AnalysisRun, status: {phase: Successful}}
    healthStatus: {status: Healthy, reason: Successful, message: its phase is Successful}
  - input:
      apiVersion: argoproj.io/v1alpha1
      kind: AnalysisRun
      status: {phase: Failed, metricResults: [{name: latency, phase: Failed}, {name: errors, phase: Successful}]}
    healthStatus: {status: Degraded, reason: Failed, message: 'its phase is Failed: metric latency', terminal: true}
  - input: {apiVersion: argoproj.io/v1alpha1, kind: AnalysisRun, status: {phase: Inconclusive}}
    healthStatus: {status: Unknown, reason: Inconclusive, message: its phase is Inconclusive}

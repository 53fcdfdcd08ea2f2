tests:
  - input: {apiVersion: metrics.keptn.sh/v1, kind: Analysis, status: {state: Progressing}}
    healthStatus: {status: Progressing, reason: Pending, message: "waiting for the analysis to complete"}
  - input: {apiVersion: metrics.keptn.sh/v1, kind: Analysis, status: {state: Completed, pass: true}}
    healthStatus: {status: Healthy, reason: Passed}
  - input: {apiVersion: metrics.keptn.sh/v1, kind: Analysis, status: {state: Completed, warning: true}}
    healthStatus: {status: Healthy, reason: Warning, message: "it reached only the warning score"}
  - input: {apiVersion: metrics.keptn.sh/v1, kind: Analysis, status: {state: Completed}}
    healthStatus: {status: Degraded, reason: Failed, terminal: true, message: "it missed its objectives"}

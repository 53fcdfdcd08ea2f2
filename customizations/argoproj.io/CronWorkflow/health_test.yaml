tests:
  - input: {apiVersion: argoproj.io/v1alpha1, kind: CronWorkflow}
    healthStatus: {status: Healthy, reason: Scheduled, message: scheduled}
  - input: {apiVersion: argoproj.io/v1alpha1, kind: CronWorkflow, spec: {suspend: true}}
    healthStatus: {status: Suspended, reason: Suspended, message: suspended by spec.suspend, blocking: false}
  - input: {apiVersion: argoproj.io/v1alpha1, kind: CronWorkflow, status: {phase: Stopped}}
    healthStatus: {status: Healthy, reason: Stopped, message: stopped by its stopStrategy}
  - input:
      apiVersion: argoproj.io/v1alpha1
      kind: CronWorkflow
      status: {conditions: [{type: SpecError, status: 'True', message: bad schedule}]}
    healthStatus: {status: Degraded, reason: SpecError, message: 'invalid: bad schedule', blocking: false}
  - input:
      apiVersion: argoproj.io/v1alpha1
      kind: CronWorkflow
      status: {conditions: [{type: SubmissionError, status: 'True', message: forbidden}]}
    healthStatus:
      status: Degraded
      reason: SubmissionError
      message: 'its last run could not be submitted: forbidden'
      blocking: false

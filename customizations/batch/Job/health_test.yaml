tests:
  - name: new
    healthStatus: {status: Progressing, reason: Running, message: 0 of 1 completions}
    input: {apiVersion: batch/v1, kind: Job}
  - name: retrying
    healthStatus: {status: Progressing, reason: Running, message: 1 of 3 completions; 2 pods failed}
    input: {apiVersion: batch/v1, kind: Job, spec: {completions: 3}, status: {succeeded: 1, failed: 2, active: 1}}
  - name: the counts do not end it
    healthStatus: {status: Progressing, reason: Running, message: 1 of 1 completions}
    input: {apiVersion: batch/v1, kind: Job, spec: {completions: 1}, status: {succeeded: 1}}
  - name: a work queue
    healthStatus: {status: Progressing, reason: Running, message: '1 succeeded, 3 active'}
    input: {apiVersion: batch/v1, kind: Job, spec: {parallelism: 4}, status: {succeeded: 1, active: 3}}
  - name: no parallelism
    healthStatus:
      status: Progressing
      reason: Running
      message: 0 of 1 completions; parallelism is 0, so no pod will start
    input: {apiVersion: batch/v1, kind: Job, spec: {parallelism: 0}}
  - name: complete after a retry
    healthStatus: {status: Healthy, reason: Complete, message: 1 of 1 completions}
    input:
      apiVersion: batch/v1
      kind: Job
      status: {succeeded: 1, failed: 1, conditions: [{type: Complete, status: 'True'}]}
  - name: suspended after it was complete
    healthStatus: {status: Healthy, reason: Complete, message: 1 of 1 completions}
    input:
      apiVersion: batch/v1
      kind: Job
      spec: {suspend: true}
      status: {succeeded: 1, conditions: [{type: Complete, status: 'True'}]}
  - name: success is settled
    healthStatus: {status: Progressing, reason: Finishing, message: succeeded; waiting for its last pods to stop}
    input:
      apiVersion: batch/v1
      kind: Job
      spec: {completions: 3}
      status: {succeeded: 1, conditions: [{type: SuccessCriteriaMet, status: 'True'}]}
  - name: failed
    healthStatus:
      status: Degraded
      reason: BackoffLimitExceeded
      message: out of retries
      terminal: true
      blocking: true
    input:
      apiVersion: batch/v1
      kind: Job
      status: {conditions: [{type: Failed, status: 'True', reason: BackoffLimitExceeded, message: out of retries}]}
  - name: failure is settled
    healthStatus:
      status: Degraded
      reason: DeadlineExceeded
      message: DeadlineExceeded
      terminal: true
      blocking: true
    input:
      apiVersion: batch/v1
      kind: Job
      status: {conditions: [{type: FailureTarget, status: 'True', reason: DeadlineExceeded}]}
  - name: suspended in its spec
    healthStatus: {status: Suspended, reason: Suspended, message: suspended at 0 of 1 completions, blocking: true}
    input: {apiVersion: batch/v1, kind: Job, spec: {suspend: true}}
  - name: resumed, which its controller has yet to see
    healthStatus: {status: Progressing, reason: Resuming, message: resuming at 0 of 1 completions}
    input:
      apiVersion: batch/v1
      kind: Job
      spec: {suspend: false}
      status: {conditions: [{type: Suspended, status: 'True'}]}
  - name: resumed is not finished
    healthStatus: {status: Progressing, reason: Running, message: 0 of 1 completions}
    input:
      apiVersion: batch/v1
      kind: Job
      spec: {suspend: false}
      status: {active: 1, conditions: [{type: Suspended, status: 'False', reason: JobResumed}]}

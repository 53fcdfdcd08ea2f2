# The AWX resource operator's AnsibleJob, which carries the status of the job in AWX.
version: 1
rules:
  - {when: {path: .status.ansibleJobResult.status, equals: successful}, status: Healthy, reason: Succeeded}
  - when: {path: .status.ansibleJobResult.status, in: [failed, error, canceled]}
    status: Degraded
    reason: Failed
    message: the job ended with status {.status.ansibleJobResult.status}
    terminal: true
  - when: {path: .status.ansibleJobResult.status, exists: true}
    status: Progressing
    reason: Running
    message: the job is {.status.ansibleJobResult.status}
  - when: {path: '.status.conditions[?(@.type=="Failure")].status', equals: "True"}
    status: Degraded
    reason: LaunchFailed
    message: '{.status.conditions[?(@.type=="Failure")].message}'
  - {status: Progressing, reason: Pending, message: waiting for the job to be launched}

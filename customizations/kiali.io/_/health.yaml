# Kiali and OSSMConsole, with the conditions of an Ansible operator: Running stays true between runs, and its reason changes.
version: 1
rules:
  - when: {path: '.status.conditions[?(@.type=="Failure")].status', equals: "True"}
    status: Degraded
    reason: Failure
    message: 'its last run failed: {.status.conditions[?(@.type=="Failure")].message}'
  - when: {path: '.status.conditions[?(@.type=="Running")].reason', equals: Running}
    status: Progressing
    reason: Reconciling
    message: the Kiali operator is reconciling it
  - when: {path: '.status.conditions[?(@.status=="True")].reason', equals: Successful}
    status: Healthy
    reason: Successful
  - {status: Progressing, reason: AwaitingStatus, message: waiting for the Kiali operator to report}

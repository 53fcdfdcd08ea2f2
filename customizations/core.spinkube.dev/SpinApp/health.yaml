# SpinKube's SpinApp, which copies the conditions of its Deployment. The generic check reads those.
version: 1
rules:
  - when: {path: ".status.conditions[*]", exists: false}
    status: Progressing
    reason: AwaitingStatus
    message: waiting for the Spin operator to report

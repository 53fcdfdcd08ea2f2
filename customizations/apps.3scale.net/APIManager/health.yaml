# 3scale's APIManager. Its Warning conditions are advice, and do not count.
version: 1
rules:
  - when: {path: '.status.conditions[?(@.type=="Available")].reason', equals: MissingWatchedSecrets}
    status: Degraded
    reason: MissingWatchedSecrets
    message: 'a Secret is missing: {.status.conditions[?(@.type=="Available")].message}'
  - when: {path: ".status.deployments.starting[*]", exists: true}
    status: Progressing
    reason: Starting
    message: "starting: {.status.deployments.starting[*]}"
  - when: {path: '.status.conditions[?(@.type=="Available")].status', equals: "True"}
    status: Healthy
    reason: Available
  - when: {path: ".status.conditions[*]", exists: false}
    status: Progressing
    reason: AwaitingStatus
    message: waiting for the 3scale operator to report

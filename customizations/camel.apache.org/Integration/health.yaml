# Camel K's Integration. Conditions such as CronJobAvailable are false by design, so only the phase and Ready count.
version: 1
rules:
  - when: {path: .status.phase, in: [Error, Cannot Build]}
    status: Degraded
    reason: Error
    message: &described 'phase is {.status.phase}: {.status.conditions[?(@.type=="Ready")].message}'
  - when: {path: '.status.conditions[?(@.type=="Ready")].reason', equals: Error}
    status: Degraded
    reason: Error
    message: *described
  - when:
      - {path: .status.phase, equals: Running}
      - {path: '.status.conditions[?(@.type=="Ready")].status', equals: "True"}
    status: Healthy
    reason: Running
  - when: {path: '.status.conditions[?(@.type=="Ready")].message', exists: true}
    status: Progressing
    reason: NotReady
    message: *described
  - when: {path: .status.phase, exists: true}
    status: Progressing
    reason: NotReady
    message: phase is {.status.phase}
  - {status: Progressing, reason: AwaitingStatus, message: waiting for Camel K to report}

version: 1
rules:
  - when: {path: .status.phase, in: [Failed, Expired]}
    status: Degraded
    reason: "{.status.phase}"
    message: "the backup did not finish: {.status.error}"
    terminal: true
  - when:
      - {path: '.status.conditions[?(@.type=="Uploaded")].status', equals: "True"}
      - {path: .status.copies, default: 0, atLeast: "{.spec.copies}"}
    status: Healthy
    message: "stored in {.status.locations[*].name}"
  - status: Progressing
    reason: Running
    message: waiting for {.spec.copies} copies

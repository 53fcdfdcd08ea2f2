# mariadb-operator's former group. All its kinds report Ready or Complete, which the generic check reads.
version: 1
rules:
  # A scheduled backup is not Complete between runs, which may be days apart.
  - when:
      - {path: '.status.conditions[?(@.type=="Complete")].reason', equals: CronJobScheduled}
      - {path: '.status.conditions[?(@.type=="Complete")].message', notEquals: Failed}
    status: Healthy
    reason: CronJobScheduled
  - when: {path: ".status.conditions[*]", exists: false}
    status: Progressing
    reason: AwaitingStatus
    message: waiting for mariadb-operator to report

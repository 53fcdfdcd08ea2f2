tests:
  - input: {apiVersion: mariadb.mmontes.io/v1alpha1, kind: MariaDB}
    healthStatus: {status: Progressing, reason: AwaitingStatus, message: "waiting for mariadb-operator to report"}
  - input: {apiVersion: mariadb.mmontes.io/v1alpha1, kind: MariaDB, status: {conditions: [{type: Ready, status: "False", reason: Failed, message: no Secret}]}}
    healthStatus: {status: Degraded, reason: Failed, message: "Ready=False: no Secret"}
  - input: {apiVersion: mariadb.mmontes.io/v1alpha1, kind: Backup, status: {conditions: [{type: Complete, status: "False", reason: CronJobScheduled, message: Scheduled}]}}
    healthStatus: {status: Healthy, reason: CronJobScheduled}
